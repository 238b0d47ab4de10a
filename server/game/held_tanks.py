"""The tanks that are held for players whose connection dropped, until they resume."""

from collections.abc import Iterator
from itertools import islice, takewhile

import trio

from tanksim.server.game.arena import Session
from tanksim.server.groups import Groups


class HeldTanks:
    def __init__(self) -> None:
        # Those that are held equally long expire in the order that they came.
        self._by_seconds, self._by_id = Groups[float, Session](), Groups[str, Session]()
        self._terms: dict[Session, tuple[float, float]] = {}

    def hold(self, session: Session, seconds: float) -> None:
        self.release(session)
        self._terms[session] = seconds, trio.current_time() + seconds
        self._by_seconds.add(seconds, session)
        self._by_id.add(session.id, session)

    def release(self, session: Session) -> None:
        if session in self._terms:
            self._by_seconds.remove(self._terms.pop(session)[0], session)
            self._by_id.remove(session.id, session)

    def __iter__(self) -> Iterator[Session]:
        return iter(self._terms)

    def of(self, id: str) -> Iterator[Session]:
        return iter(self._by_id[id])

    def expired(self, most: int) -> list[Session]:
        now = trio.current_time()
        return [
            session
            for held in self._by_seconds.values()
            for session in takewhile(lambda m: self._terms[m][1] <= now, islice(held, most))
        ]
