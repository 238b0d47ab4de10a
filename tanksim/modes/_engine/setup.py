"""What a game is played with: a mode, and whatever overrides the mode's own attributes."""

from dataclasses import dataclass
from os import PathLike
from typing import Self

from tanksim._core import World
from tanksim._util.validation import error_context
from tanksim.looks import Picture
from tanksim.maps import Map
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._loading import find_mode, load_maps, map_names
from tanksim.modes._pictures import load_pictures
from tanksim.modes._values import of_type
from tanksim.rules import Rules

OWN_BOTS = 16  # places beyond max_players, so that a mode's own bots keep no person out


@dataclass(frozen=True, eq=False)
class GameSetup:
    kind: type[BaseMode]
    maps: tuple[Map, ...]
    """One for each of `map_names(kind)`."""
    rules: Rules
    max_players: int
    filled_to: int
    """How many tanks bots fill it to."""
    pictures: dict[str, Picture]

    @classmethod
    def of(
        cls,
        mode: type[BaseMode] | str | PathLike[str],
        map: Map | None = None,
        rules: Rules | None = None,
        bots: int | None = None,
        max_players: int | None = None,
    ) -> Self:
        kind = find_mode(mode)
        names = map_names(kind)
        maps = load_maps(kind) if map is None else (of_type("map", map, Map),) * len(names)
        for name, each in zip(names, maps, strict=True):
            if kind.maps and map is None:
                with error_context(f"the map {name!s:.60}"):
                    kind.check_map(each)
            else:
                kind.check_map(each)
        rules = kind.rules.overridden_by(of_type("rules", rules, Rules)) if rules else kind.rules
        most = kind.max_players if max_players is None else max_players
        if not (hasattr(most, "__index__") and most > 0):
            raise ValueError(f"max_players must be a whole number above 0, not {most!r:.60}")
        if kind.min_players > most:
            raise ValueError(f"min_players is {kind.min_players}, but there is room for {most}")
        wanted = 0 if kind.bots is None else kind.bots if bots is None else bots
        return cls(kind, maps, rules, most, min(wanted, most), load_pictures(kind))

    @property
    def reads_chat(self) -> bool:
        return self.kind.on_chat is not BaseMode.on_chat

    def new_world(self, map: Map, seed: int) -> World:
        return World(map, self.rules, self.max_players + OWN_BOTS, seed, looks=self.pictures)
