"""The games that a server offers: each mode with the map and rules that it is played with here."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from inspect import getdoc

from tanksim import Game, Map, MapWarning, Mode, Rules
from tanksim._util.validation import error_context
from tanksim.maps import tightness_warning
from tanksim.modes import BUILTIN_MODES, load_mode
from tanksim.modes._engine.setup import GameSetup
from tanksim.server.game.downloads import MapDownload, PictureDownloads
from tanksim.server.http import core as http
from tanksim.server.settings import MAX_ARENA_SIZE, Settings


@dataclass(frozen=True, eq=False)
class ModeConfig:
    mode: type[Mode]
    setup: GameSetup
    version: object = field(default_factory=object)
    """Shared by two loads of a mode between which its code, maps and rules did not change."""

    @property
    def rules(self) -> Rules:
        return self.setup.rules

    @property
    def max_players(self) -> int:
        return self.setup.max_players

    @property
    def is_match(self) -> bool:
        """Whether it is played by a few against each other, and not joined and left at will."""
        return bool(self.mode.one_round) or self.mode.max_players <= 2

    @cached_property
    def downloads(self) -> dict[int, MapDownload]:
        """By the `id` of each map."""
        return {id(each): MapDownload(each) for each in self.setup.maps}

    @cached_property
    def pictures(self) -> PictureDownloads:
        return PictureDownloads(self.setup.pictures)

    def routes(self) -> dict[bytes, http.Response]:
        return dict(each.route for each in self.downloads.values()) | self.pictures.routes

    def listing(self) -> dict[str, object]:
        summary = (getdoc(self.mode) or "").partition("\n")[0] if self.mode.__doc__ else ""
        names: dict[str, object] = {"name": self.mode.name, "title": self.mode.title}
        shape = {"max_players": self.max_players, "one_round": bool(self.mode.one_round)}
        return names | {"description": summary} | shape

    def new_game(self, seed: int) -> Game:
        return Game(self.setup, seed=seed)


def chosen_map(settings: Settings) -> Map | None:
    if not isinstance(settings.map, str):
        if settings.scale != 1 or settings.solid:
            raise ValueError("scale and solid apply to the file given as map, and there is none")
        return settings.map
    game_map = Map.load(settings.map, settings.scale, settings.solid)
    if message := tightness_warning(game_map, settings.scale):
        warnings.warn(message, MapWarning, stacklevel=1)
    return game_map


def _mode_config(given: str | type[Mode], given_map: Map | None, settings: Settings) -> ModeConfig:
    mode = load_mode(given)
    # The setting can enlarge an arena beyond the usual size, but not a mode that is made for few.
    most = mode.max_players if mode.max_players < Mode.max_players else MAX_ARENA_SIZE
    size = min(settings.arena_size, most)
    with error_context(f"the mode {mode.name}"):
        return ModeConfig(mode, GameSetup.of(mode, given_map, settings.rules, settings.bots, size))


def mode_configs(settings: Settings) -> dict[str, ModeConfig]:
    """By name, the default first. With no modes named, the built-in ones that the map can host."""
    game_map = chosen_map(settings)
    made = [_mode_config(mode, game_map, settings) for mode in settings.mode]
    for name in () if made else BUILTIN_MODES:
        with suppress(ValueError):
            made.append(_mode_config(name, game_map, settings))
    if len(rates := {config.rules.tick_rate for config in made}) > 1:
        raise ValueError(
            f"the modes of a server share one tick_rate, but these have {sorted(rates)}"
        )
    by_name = {config.mode.name: config for config in made}
    if len(by_name) < len(made):
        raise ValueError("two of the modes have the same name")
    return by_name
