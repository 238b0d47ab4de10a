"""Calls to every node of a fleet, and the poll by which a node learns of calls and sanctions.

They go through the database. So nodes need not reach each other, nor share a key.
"""

import logging
import secrets
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import trio

from tanksim.protocol import to_json
from tanksim.server.admin.local_node import Answer, LocalNode
from tanksim.server.admin.moderation import Moderation
from tanksim.server.registry import Registry
from tanksim.server.storage.database_client import DatabaseClient, UnavailableError

POLL_SECONDS = 0.5
ANSWER_POLL_SECONDS = 0.2
CALL_SECONDS = 5
END_SECONDS = 1
REMEMBERED_CALLS = 1000

log = logging.getLogger(__name__)


class Answers(NamedTuple):
    """Both are by the node's URL."""

    values: dict[str, Any]
    errors: dict[str, str]


class Fleet:
    def __init__(
        self,
        registry: Registry,
        database: DatabaseClient | None,
        node: LocalNode,
        moderation: Moderation,
    ) -> None:
        self._registry, self._database = registry, database
        self._node, self._moderation = node, moderation
        self._taken: deque[str] = deque(maxlen=REMEMBERED_CALLS)  # so that none is run twice
        self._turn = trio.Lock()
        if not database:
            moderation.sanctions.stop_waiting()

    async def call(self, *request: object, seconds: float = CALL_SECONDS) -> Answers:
        """A method of `LocalNode`, and its arguments. A node that is silent has an error."""
        own, *others = self._registry.urls()
        answers: dict[str, Answer] = {url: {"error": "it did not answer"} for url in (own, *others)}
        async with trio.open_nursery() as nursery:
            if others and self._database and self._database.is_up:
                nursery.start_soon(self._call_others, self._database, request, answers, seconds)
            answers[own] = await self._node.answer(*request)  # type: ignore[arg-type]
        return Answers(
            {url: each["value"] for url, each in answers.items() if "value" in each},
            {url: each["error"] for url, each in answers.items() if "error" in each},
        )

    async def run(self) -> None:
        if self._database:
            async with trio.open_nursery() as nursery:
                while True:
                    for id, request in (await self.poll()).items():
                        if id not in self._taken:
                            self._taken.append(id)
                            nursery.start_soon(self._answer, self._database, id, request)
                    self._moderation.sanctions.stop_waiting()
                    await trio.sleep(POLL_SECONDS)

    async def poll(self) -> dict[str, str]:
        """Bring the sanctions up to date. Returns the requests that wait for this node, by id."""
        registry, moderation = self._registry, self._moderation
        if not self._database:
            return {}
        async with self._turn:
            try:
                news = await self._database.call(
                    "poll", registry.fleet, registry.url, moderation.version
                )
            except UnavailableError:
                return {}
            if news["sanctions"]:
                await moderation.take(news["sanctions"])
        requests: dict[str, str] = news["calls"]
        return requests

    async def load_sanctions(self) -> None:
        """Raises UnavailableError if they have never been read, and cannot be now."""
        await self.poll()
        if self._database and self._moderation.version is None:
            raise UnavailableError

    async def _answer(self, database: DatabaseClient, id: str, request: str) -> None:
        try:
            answer = to_json(await self._node.answer(*msgspec.json.decode(request))).decode()
        except Exception:
            log.exception("a call from another node could not be answered")
        else:
            with suppress(UnavailableError):
                await database.call("answer_call", id, self._registry.url, answer)

    async def _call_others(
        self, database: DatabaseClient, request: object, answers: dict[str, Answer], seconds: float
    ) -> None:
        id, (_, *awaited) = secrets.token_hex(12), answers
        with trio.move_on_after(seconds), suppress(UnavailableError):
            text = to_json(request).decode()
            await database.call("place_call", id, self._registry.fleet, awaited, text)
            while awaited:
                await trio.sleep(ANSWER_POLL_SECONDS)
                for url, answer in (await database.call("answers_to_call", id, awaited)).items():
                    answers[url] = msgspec.json.decode(answer)
                    awaited.remove(url)
        with trio.move_on_after(END_SECONDS), suppress(UnavailableError):
            await database.call("end_call", id)
