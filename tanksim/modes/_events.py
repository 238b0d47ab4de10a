"""Turns a world's events into calls of a mode's hooks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tanksim._records import EVENT_KINDS, Event, EventKind
from tanksim.modes._display import FEED_LINES
from tanksim.modes._mode import Mode

if TYPE_CHECKING:
    from tanksim.modes._game import Game


def needed_by(mode: type[Mode]) -> list[EventKind]:
    """A mode should not pay for events that neither its hooks nor the game act on."""
    unhooked = [
        kind
        for kind in ("hit", "break")
        if getattr(mode, f"on_{kind}") is getattr(Mode, f"on_{kind}")
    ]
    return [kind for kind in EVENT_KINDS if kind not in unhooked]


def _hit(game: "Game", event: Event) -> None:
    players = game._roster.by_tank
    if player := players.get(event.tank):
        game._call(game.mode.on_hit, player, players.get(event.by))


def _kill(game: "Game", event: Event) -> None:
    players = game._roster.by_tank
    if event.tank and event.by:
        game.display.note("feed", (event.by.id, event.tank.id), FEED_LINES)
    if player := players.get(event.tank):
        game._drop_load(player)
        game._call(game.mode.on_kill, player, players.get(event.by))


def _spawn(game: "Game", event: Event) -> None:
    if player := game._roster.by_tank.get(event.tank):
        if not game.is_playing:
            game._freeze(player)
        game._call(game.mode.on_spawn, player)


def _take(game: "Game", event: Event) -> None:
    """An item has been taken, or has expired."""
    if event.prop and (item := game._lying.get(event.prop)):
        item.remove()
        if player := game._roster.by_tank.get(event.tank):
            game._call(game.mode.on_pickup, player, item)


def _break(game: "Game", event: Event) -> None:
    game._call(game.mode.on_break, game._roster.by_tank.get(event.tank), event.x, event.y)


def _enter(game: "Game", event: Event) -> None:
    if event.zone and (player := game._roster.by_tank.get(event.tank)):
        player.zones.append(event.zone)
        game._call(game.mode.on_enter, player, event.zone)


def _exit(game: "Game", event: Event) -> None:
    if (player := game._roster.by_tank.get(event.tank)) and event.zone in player.zones:
        player.zones.remove(event.zone)
        game._call(game.mode.on_exit, player, event.zone)


HANDLERS: dict[EventKind, Callable[["Game", Event], None]] = {
    "hit": _hit,
    "kill": _kill,
    "spawn": _spawn,
    "pickup": _take,
    "expire": _take,
    "break": _break,
    "enter": _enter,
    "exit": _exit,
}
