"""Which map each round is played on."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from tanksim.maps import Map


class MapRotation:
    def __init__(self, names: Sequence[object], maps: Sequence[Map], *, turn: int = 0) -> None:
        """`names` are the maps as the mode wrote them."""
        self._names, self._maps, self.turn = names, maps, turn % len(maps)
        self._next: object = None

    @property
    def current(self) -> Map:
        return self._maps[self.turn]

    @property
    def next(self) -> object:
        return self._next

    @next.setter
    def next(self, name: object) -> None:
        stems = {Path(each).stem: each for each in self._names if isinstance(each, str | PathLike)}
        if isinstance(name, str) and name not in self._names:
            name = stems.get(name, name)
        if name is not None and name not in self._names:
            listed = ", ".join(f"{each!r:.40}" for each in self._names)
            raise ValueError(
                f"next_map must be one of the mode's maps ({listed}), not {name!r:.60}"
            )
        self._next = name

    def advance(self) -> None:
        name, self._next = self._next, None
        self.turn = (self.turn + 1) % len(self._maps) if name is None else self._names.index(name)
