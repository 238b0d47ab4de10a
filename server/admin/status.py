"""What one node tells the host of its players, its arenas and its load. No address is in it."""

import heapq
from collections import deque
from typing import Any, NoReturn

import trio

from tanksim.server.admin.pacing import paced
from tanksim.server.game.arena import Arena, Session
from tanksim.server.game.chat import ChatRelay
from tanksim.server.game.lobby import Lobby
from tanksim.server.game.sanctions import Sanctions
from tanksim.server.tick.ticker import Ticker

HISTORY_SECONDS = 180
MOST_ROWS = 100  # of each of the console's tables, from one node
PONG_SECONDS, PONG_POLL_SECONDS = 1, 0.05

Row = dict[str, Any]


def _ping(session: Session) -> Session | None:
    if not session.seat:
        return None
    session.seat.transport.ping()
    return session


def _if_awaited(session: Session) -> Session | None:
    return session if session.seat and session.seat.transport.awaits_pong else None


def _arena_row(arena: Arena) -> Row:
    counts = {"players": arena.connected, "spectators": len(arena.spectators)}
    return {"arena": arena.name, "mode": arena.config.mode.name, "public": arena.public} | counts


class Status:
    def __init__(self, lobby: Lobby, ticker: Ticker, sanctions: Sanctions, chat: ChatRelay) -> None:
        self._lobby, self._ticker, self._sanctions, self._chat = lobby, ticker, sanctions, chat
        self._history: deque[tuple[int, float, float]] = deque(maxlen=HISTORY_SECONDS)

    async def run(self) -> NoReturn:
        """For the graphs: each second's players, and its mean and longest tick in milliseconds."""
        while True:
            await trio.sleep(1)
            mean, longest = (round(1000 * seconds, 2) for seconds in self._ticker.take_durations())
            self._history.append((self._count_connected(), mean, longest))

    async def who(self) -> list[Row]:
        """Everyone who is connected, each with a round trip that is measured now."""
        sessions = waiting = await paced(self._ticker, self._lobby.sessions.values(), _ping)
        with trio.move_on_after(PONG_SECONDS):
            while waiting:
                await trio.sleep(PONG_POLL_SECONDS)
                waiting = await paced(self._ticker, waiting, _if_awaited)
        return await paced(self._ticker, sessions, self._player_row)

    async def overview(self, search: str) -> Row:
        """The newest players who match. Their round trips are from the overview before."""
        lobby, wanted = self._lobby, search.casefold()

        def if_wanted(session: Session) -> Session | None:
            texts = session.player.name.casefold(), session.id, session.arena.name.casefold()
            return session if session.seat and any(wanted in text for text in texts) else None

        newest = [*reversed(lobby.sessions.values())]
        if wanted:
            newest = await paced(self._ticker, newest, if_wanted)
        shown = await paced(self._ticker, newest[:MOST_ROWS], _ping)
        players = await paced(self._ticker, shown, self._player_row)
        await self._ticker.wait_for_slack()
        attended = [arena for arena in lobby.arenas.values() if arena.is_attended]
        busiest = heapq.nlargest(MOST_ROWS, attended, key=lambda arena: arena.connected)
        return {
            "region": lobby.settings.region,
            "state": self._state,
            "player_count": self._count_connected(),
            "arena_count": len(attended),
            "history": [*self._history],
            "players": players,
            "arenas": [*map(_arena_row, busiest)],
            "chat": [line._asdict() for line in self._chat.recent],
        }

    @property
    def _state(self) -> str:
        if self._lobby.is_draining:
            return "draining"
        return "overloaded" if self._ticker.is_overloaded else "serving"

    def _count_connected(self) -> int:
        return sum(arena.connected for arena in self._lobby.arenas.values())

    def _player_row(self, session: Session) -> Row | None:
        if not session.seat or session.is_dismissed:
            return None
        return {
            "player": session.id,
            "name": session.player.name,
            "mode": session.mode,
            "arena": session.arena.name,
            "rtt_ms": session.seat.transport.rtt_ms,
            "muted": self._sanctions.of("mute", session.id) is not None,
        }
