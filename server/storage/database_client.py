"""The serving process's end of the database worker: the child process that talks to the database.

A call is a message of JSON each way. The child holds nothing that is not in the database, so one
that dies or hangs is replaced at no loss.
"""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

import msgspec
import trio

from tanksim.server import children

WORKER = "tanksim.server.storage.worker.main:main"
CALL_SECONDS = 30
EXIT_SECONDS = 2
LOCK_LOG_SECONDS = 10
POLL = "poll"  # it only reads, so it is answered even on a full disk, and shows no recovery

log = logging.getLogger(__name__)


class UnavailableError(Exception):
    """The call may or may not have taken effect, and can be made again."""


class LockedError(UnavailableError):
    """Another client of the database holds a lock. Calls that do not need it are still answered."""


class RejectedError(UnavailableError):
    """The database will never take this data, so a write must not be tried again."""


@dataclass
class _Call:
    method: str
    request: bytes
    answer: dict[str, Any] = field(default_factory=dict)
    answered: trio.Event = field(default_factory=trio.Event)


class DatabaseClient:
    def __init__(self, url: str) -> None:
        self._url = url
        self._calls, self._incoming = trio.open_memory_channel[_Call](0)
        # The methods whose last call met another's lock: since when, and when to log it again.
        self._locked_out: dict[str, tuple[float, float]] = {}
        self.is_up: bool | None = None
        """Whether the database answered the latest call. None before the first."""

    async def call(self, method: str, *arguments: object) -> Any:
        """Run a method of `Store`. Calls are taken in turn, and may be cancelled."""
        try:
            call = _Call(method, msgspec.json.encode([method, *arguments]))
        except (TypeError, UnicodeError) as error:  # a mode can put anything in a name
            raise RejectedError(str(error)) from None
        await self._calls.send(call)
        await call.answered.wait()
        if "unavailable" not in call.answer:
            self._note_locks(method, call.answer.get("locked"))
        if "locked" in call.answer:
            raise LockedError
        if "unavailable" in call.answer:
            raise UnavailableError
        if "rejected" in call.answer:
            raise RejectedError(call.answer["rejected"])
        return call.answer["value"]

    async def run(self) -> NoReturn:
        while True:
            try:
                child = await children.start_child(WORKER, has_console=False)
            except OSError as error:
                self._note(f"its process cannot be started: {error.strerror}")
            else:
                try:
                    await child.channel.send(self._url)
                    await self._relay_calls(child.channel)
                finally:
                    await child.end(EXIT_SECONDS if self.is_up else 0)
            await trio.sleep(1)

    async def _relay_calls(self, worker: children.AsyncChannel) -> None:
        """Returns when the child is of no more use."""
        async for call in self._incoming:
            reply = b""
            with trio.move_on_after(CALL_SECONDS), suppress(EOFError):
                await worker.send_bytes(call.request)
                reply = await worker.receive_bytes()
            call.answer = json.loads(reply) if reply else {"unavailable": "its process is silent"}
            call.answered.set()
            for warning in call.answer.get("warnings", ()):
                log.warning("%s", warning)
            if call.method != POLL or self.is_up is not False:
                self._note(call.answer.get("unavailable"))
            if not reply:
                return

    def _note(self, problem: str | None) -> None:
        if problem and self.is_up is not False:
            log.warning("the database is unavailable, so writes wait: %s", problem)
        elif not problem and self.is_up is False:
            log.info("the database is back")
        self.is_up = not problem

    def _note_locks(self, method: str, problem: str | None) -> None:
        """The database is up, and answers whatever needs none of the rows that are locked."""
        now = trio.current_time()
        if not problem:
            if self._locked_out.pop(method, None):
                log.info("a %s no longer waits for another client of the database", method)
        elif method not in self._locked_out:
            self._locked_out[method] = now, now + LOCK_LOG_SECONDS
            log.warning("a %s waits for another client of the database: %s", method, problem)
        elif method == "write" and now >= self._locked_out[method][1]:
            since = self._locked_out[method][0]
            self._locked_out[method] = since, now + LOCK_LOG_SECONDS
            log.error(
                "nothing has been stored for %d s, as another client has locked the database:"
                " end its transaction, which in SQLite may be one that only reads",
                now - since,
            )
