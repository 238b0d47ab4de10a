"""Draining, for a graceful stop: emptying a node without spoiling the rounds."""

import trio

from tanksim.protocol import STOPPING, Close, Disconnected
from tanksim.server.game.arena import Arena
from tanksim.server.game.lobby import Lobby

POLL_SECONDS = 0.05


def _is_worth_waiting_for(arena: Arena) -> bool:
    """After its one round an arena closes by itself, and its players do not want another."""
    is_closing = arena.game.mode.one_round and not arena.game.is_playing
    return arena.connected > 0 and (is_closing or arena.is_in_round)


def _end_rounds(lobby: Lobby) -> None:
    """As if time were up. Otherwise the last to be sent away would win by the others' leaving."""
    for arena in [arena for arena in lobby.arenas.values() if arena.is_in_round]:
        arena.run(lambda game: game.end_round(game.leader, STOPPING), arena.game)


async def _send_away_when_free(lobby: Lobby, *, patient: bool) -> None:
    while True:
        busy = {
            arena
            for arena in lobby.arenas.values()
            if arena.is_holding_results or (patient and _is_worth_waiting_for(arena))
        }
        for arena in lobby.arenas.values():
            if arena not in busy:
                arena.send_everyone_away(Disconnected(Close.GOING_AWAY, STOPPING))
        if not busy:
            return
        await trio.sleep(POLL_SECONDS)


async def drain(lobby: Lobby, seconds: float) -> None:
    lobby.is_draining = True
    with trio.move_on_after(seconds):
        await _send_away_when_free(lobby, patient=True)
    _end_rounds(lobby)
    await _send_away_when_free(lobby, patient=False)
