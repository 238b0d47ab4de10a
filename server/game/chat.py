"""Chat: who may speak, how often, and who hears it."""

import time
from collections import deque
from typing import NamedTuple

from tanksim.protocol import Chat, chat_line, encode
from tanksim.server.game.arena import Session
from tanksim.server.game.sanctions import Sanctions
from tanksim.server.token_bucket import TokenBuckets

# Lines at once, and the seconds in which they come back.
PLAYERS_RATE = 5, 10
ARENAS_RATE = 20, 4  # a crowd's lines must not overrun the arena's broadcast ring
KEPT_LINES = 50


class Line(NamedTuple):
    at: float
    player: str
    name: str
    arena: str
    text: str
    team: bool
    hidden: bool
    """By the mode."""


class ChatRelay:
    def __init__(self, sanctions: Sanctions) -> None:
        self._sanctions = sanctions
        self._players, self._arenas = TokenBuckets(*PLAYERS_RATE), TokenBuckets(*ARENAS_RATE)
        self.recent: deque[Line] = deque(maxlen=KEPT_LINES)
        """For the console."""

    def hear(self, session: Session, chat: Chat) -> None:
        try:
            if session.is_dismissed or not (line := chat_line(chat.text)):
                return
            self._check(session, to_team=chat.team)
        except ValueError as error:
            session.tell({"type": "news", "chat_refused": str(error)})
        else:
            session.arena.run(self._pass_on, session, line, chat.team)

    def _check(self, session: Session, *, to_team: bool) -> None:
        arena = session.arena
        if not arena.has_chat:
            raise ValueError("chat is off in this game")
        if mute := self._sanctions.of("mute", session.id):
            raise ValueError(mute.explained("the host has muted you"))
        if not arena.game.can_chat:
            raise ValueError("chat opens when the round begins")
        if to_team and not session.player.team:
            raise ValueError("you are on no team")
        if not self._players.allows(session.id):
            raise ValueError("too many lines: wait a moment")
        if not self._arenas.allows(arena.name):
            raise ValueError("too many people are talking: wait a moment")

    def _pass_on(self, session: Session, line: str, to_team: bool) -> None:
        """Past the recorder, so that it is in no replay."""
        arena, player, team = session.arena, session.player, session.player.team
        hidden = not (arena.game.chat(player, line) and player.tank.present)
        self.recent.append(
            Line(time.time(), session.id, player.name, arena.name, line, to_team, hidden)
        )
        if hidden:
            return
        arena.publish()  # so that the speaker's name comes first
        rows = [(player.tank.id, line)]
        if to_team:
            message = encode("news", team_chat=rows)
            for each in arena.sessions.values():
                if each.seat and each.player.team == team:
                    each.seat.send_text(message)
        else:
            arena.room.broadcast(encode("news", chat=rows))
