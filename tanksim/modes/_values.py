"""Checks on what a mode sets, made as it is set, so that a traceback names the mode's own line."""

import difflib
import operator
import warnings
from collections import UserDict, UserList
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from types import MappingProxyType
from typing import Any, ClassVar, Self, SupportsIndex, TypeVar

MAX_TEXT_LENGTH = 200
MAX_TEAM = 255
MAX_TEAM_SCORE = 2**53  # a page counts exactly up to there
NEAR_ENOUGH = 0.8  # of two names, for one to be taken as the other misspelt

T = TypeVar("T")


class ModeWarning(UserWarning):
    """A line of a mode does nothing, and seems to be a slip."""


def text(value: object) -> str:
    """A mode's words, cut to a length that a banner and a message can hold. None is no words."""
    return "" if value is None else str(value)[:MAX_TEXT_LENGTH].encode(errors="replace").decode()


def of_type(what: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{what} must be of type {kind.__name__}, not {value!r:.60}")
    return value


def team_number(what: str, team: Any) -> int:
    if hasattr(team, "__index__") and 0 <= operator.index(team) <= MAX_TEAM:
        return operator.index(team)
    raise ValueError(f"{what} must be a team's number, from 0 to {MAX_TEAM}, not {team!r:.60}")


def team_score(team: object, score: Any) -> list[int]:
    """As the page is told it."""
    number = team_number("a key of team_scores", team)
    if not (isinstance(score, Real) and abs(score) <= MAX_TEAM_SCORE):  # type: ignore[operator]
        raise ValueError(f"team_scores[{number}] must be a finite number, not {score!r:.60}")
    return [number, int(float(score))]


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that `name` seems to be a misspelling of."""
    plain = {known.replace("_", ""): known for known in names}
    matches = difflib.get_close_matches(name.lower().replace("_", ""), plain, 1, NEAR_ENOUGH)
    return plain[matches[0]] if matches else None


class SpellChecked:
    """A mode may keep attributes of its own here, but is told if one looks like a slip."""

    _settable: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """How each name that a mode may mean to set is written in full."""
    _read_only: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """What to do instead of setting each of these."""

    def __setattr__(self, name: str, value: object) -> None:
        if name[0] == "_":  # the engine's own, which it sets for every event
            self.__dict__[name] = value
            return
        declared = getattr(type(self), name, None)
        if callable(declared):
            raise AttributeError(f"{name} is a command: call it, as in {name}(...)")
        if name in self._read_only:
            raise AttributeError(f"{name} cannot be set here: {self._read_only[name]}")
        is_new = declared is None and name not in vars(self)
        if is_new and (meant := nearest(name, self._settable)):
            why = f"{name} does nothing to the game: did you mean {self._settable[meant]}?"
            warnings.warn(why, ModeWarning, stacklevel=2)
        object.__setattr__(self, name, value)


def as_list(what: str, values: Any, check: Callable[[object], object]) -> list[Any]:
    """A list is kept and not copied, as the mode may go on changing it."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise ValueError(f"{what} must be a list, not {values!r:.60}")
    kept = values.data if isinstance(values, UserList) else values
    kept = kept if isinstance(kept, list) else list(kept)
    for value in kept:
        check(value)
    return kept


class CheckedList(UserList[T]):
    """A view of a list that checks what is put into it."""

    _check: Callable[[object], object] = staticmethod(id)

    @classmethod
    def over(cls, values: list[T], check: Callable[[object], object]) -> Self:
        view: Self = cls()
        view.data, view._check = values, check
        return view

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            value = as_list("a slice", value, self._check)
        else:
            self._check(value)
        self.data[index] = value

    def insert(self, index: SupportsIndex, value: T) -> None:
        self[index:index] = [value]

    def append(self, value: T) -> None:
        self.insert(len(self), value)

    def extend(self, values: Iterable[T]) -> None:
        self[len(self) :] = values


class TeamScores(UserDict[int, int]):
    """A view of a dictionary that checks what is put into it."""

    @classmethod
    def over(cls, scores: Any) -> Self:
        """A dictionary is kept and not copied, as the mode may go on changing it."""
        view = cls()
        kept = scores.data if isinstance(scores, UserDict) else scores
        view.data = of_type("team_scores", kept, dict)
        return view

    def rows(self) -> list[list[int]]:
        return [team_score(*pair) for pair in self.data.items()]

    def __getitem__(self, team: int) -> int:
        try:
            return self.data[team]  # so that a Counter still has its zeros
        except KeyError:
            raise KeyError(
                f"game.team_scores has no team {team!r:.60}. Set `teams = 2` in the mode's class "
                "to have teams 1 and 2, or use player.score in a game without teams"
            ) from None

    def __setitem__(self, team: int, score: int) -> None:
        team_score(team, score)
        self.data[team] = score
