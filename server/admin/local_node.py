"""The calls that a node answers, for itself or for another. Arguments and answers are JSON."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from tanksim.server.admin.moderation import Moderation
from tanksim.server.admin.status import Status
from tanksim.server.reload.loader import Loaded, Loader

Answer = dict[str, Any]
"""It has a `value` or an `error`."""

log = logging.getLogger(__name__)


class LocalNode:
    def __init__(
        self,
        status: Status,
        moderation: Moderation,
        loader: Loader,
        apply: Callable[[Loaded, bool], Awaitable[list[str]]],
    ) -> None:
        self._loader, self._apply = loader, apply
        self._prepared: dict[str, Loaded] = {}  # only the latest, by its id
        self._methods: dict[str, Callable[..., Awaitable[object]]] = {
            "who": status.who,
            "overview": status.overview,
            "find": moderation.find,
            "players_at": moderation.players_at,
            "kick": moderation.kick,
            "say": moderation.say,
            "prepare_reload": self._prepare_reload,
            "commit_reload": self._commit_reload,
        }

    async def answer(self, method: str, *arguments: object) -> Answer:
        """An error in a call ends no game."""
        try:
            return {"value": await self._methods[method](*arguments)}
        except ValueError as error:
            return {"error": str(error).encode(errors="replace").decode()}  # a path may not encode
        except Exception:
            log.exception("the call %s failed", method)
            return {"error": "it had an error, which is in its log"}

    async def _prepare_reload(self, id: str) -> None:
        self._prepared = {id: await self._loader.load()}

    async def _commit_reload(self, id: str, now: bool) -> list[str]:
        if id not in self._prepared:
            raise ValueError("another reload has overtaken this one")
        return await self._apply(self._prepared.pop(id), now)
