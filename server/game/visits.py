"""Logs who joins and leaves, and remembers who has just left, whom a host may still want to ban."""

import logging
from collections import OrderedDict
from typing import NamedTuple

import trio

from tanksim.server.game.arena import Arena, Session

MOST_REMEMBERED = 1000
BETWEEN_GAMES_SECONDS = 30

log = logging.getLogger(__name__)


class Visitor(NamedTuple):
    name: str
    address: str
    expected_until: float


def _place(arena: Arena) -> str:
    """Its name is all that keeps an arena private, so it is not logged."""
    where = f"the arena {arena.name}" if arena.public else "a private arena"
    return f"{arena.config.mode.name} in {where}"


class Visits:
    def __init__(self) -> None:
        self.departed: OrderedDict[str, Visitor] = OrderedDict()
        """By id, the latest last."""

    def is_between_games(self, id: str) -> bool:
        """As for a rematch, or when friends change their game."""
        return id in self.departed and trio.current_time() < self.departed[id].expected_until

    def note_join(self, session: Session) -> None:
        log.info("%r (%s) joined %s", session.name, session.id, _place(session.arena))

    def note_leave(self, session: Session) -> None:
        log.info("%r (%s) left %s", session.name, session.id, _place(session.arena))
        seconds = 0 if session.is_expelled else BETWEEN_GAMES_SECONDS
        until = trio.current_time() + seconds
        self.departed[session.id] = Visitor(session.name, session.address, until)
        self.departed.move_to_end(session.id)
        if len(self.departed) > MOST_REMEMBERED:
            self.departed.popitem(last=False)
