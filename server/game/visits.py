"""Logs who joins and leaves, and remembers who has just left, whom a host may still want to ban."""

import logging
from collections import OrderedDict
from typing import NamedTuple

from tanksim.server.game.arena import Arena, Session

MOST_REMEMBERED = 1000

log = logging.getLogger(__name__)


class Visitor(NamedTuple):
    name: str
    address: str


def _place(arena: Arena) -> str:
    """Its name is all that keeps an arena private, so it is not logged."""
    where = f"the arena {arena.name}" if arena.public else "a private arena"
    return f"{arena.config.mode.name} in {where}"


class Visits:
    def __init__(self) -> None:
        self.departed: OrderedDict[str, Visitor] = OrderedDict()
        """By id, the latest last."""

    def note_join(self, session: Session) -> None:
        log.info("%r (%s) joined %s", session.name, session.id, _place(session.arena))

    def note_leave(self, session: Session) -> None:
        log.info("%r (%s) left %s", session.name, session.id, _place(session.arena))
        self.departed[session.id] = Visitor(session.name, session.address)
        self.departed.move_to_end(session.id)
        if len(self.departed) > MOST_REMEMBERED:
            self.departed.popitem(last=False)
