"""Which of a fleet's nodes the Python client tries, and in what order."""

import math
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlencode

import trio
from pydantic import AfterValidator, BaseModel, TypeAdapter

from tanksim.client._endpoint import NETWORK_ERRORS, Endpoint
from tanksim.client._timings import (
    LATENCY_TOLERANCE_SECONDS,
    PROBES_PER_REGION,
    REQUEST_TIMEOUT_SECONDS,
)


class _Node(BaseModel):
    url: Annotated[str, AfterValidator(lambda url: Endpoint(url).url)]
    region: str
    players: int
    capacity: int
    here: bool


_NODES = TypeAdapter(list[_Node])


async def _fetch(url: str, path: str) -> bytes:
    with trio.fail_after(REQUEST_TIMEOUT_SECONDS):
        return await Endpoint(url).get(path)


async def _probe(node: _Node, latencies: dict[str, float]) -> None:
    """The better of two, as the first also pays for finding the address."""
    with suppress(ValueError, *NETWORK_ERRORS):
        for _ in range(2):
            start = trio.current_time()
            await _fetch(node.url, "healthz")
            latencies[node.region] = min(latencies[node.region], trio.current_time() - start)


async def _nearest_first(nodes: list[_Node]) -> list[_Node]:
    latencies = {node.region: math.inf for node in nodes}
    if len(latencies) < 2:
        return nodes
    async with trio.open_nursery() as nursery:
        for region in latencies:
            for node in [node for node in nodes if node.region == region][:PROBES_PER_REGION]:
                nursery.start_soon(_probe, node, latencies)
    near = min(latencies.values()) + LATENCY_TOLERANCE_SECONDS
    return sorted(nodes, key=lambda n: (n.players >= n.capacity, max(near, latencies[n.region])))


class ServerSelection:
    """The fleet ranks its nodes by room and company. Only a client can measure the distance."""

    def __init__(self, entrance: Endpoint, *, roam: bool) -> None:
        self._entrance, self._roam = entrance, roam
        self._known: list[_Node] = []

    @property
    def has_alternatives(self) -> bool:
        return len(self._known) > 1

    async def plan(self, mode: str | None, arena: str | None) -> list[Endpoint]:
        if not self._roam:
            return [self._entrance]
        nodes, entrance = await self._list(mode), self._entrance.url
        if arena:  # without the database, friends meet only if they all pick the same node
            urls = [entrance, *sorted(node.url for node in nodes)]
        else:
            urls = [*(node.url for node in await _nearest_first(nodes)), entrance]
        return [Endpoint(url) for url in dict.fromkeys(urls)]

    def redirected_to(self, url: str) -> Endpoint | None:
        with suppress(ValueError):
            return Endpoint(url) if self._roam else None
        return None

    async def _list(self, mode: str | None) -> list[_Node]:
        path = "api/servers?" + urlencode({"mode": mode or ""})
        for url in dict.fromkeys([self._entrance.url, *(node.url for node in self._known)]):
            with suppress(ValueError, *NETWORK_ERRORS):
                if nodes := _NODES.validate_json(await _fetch(url, path)):
                    # A proxy that the node has not been told of may be the only way to it.
                    self._known = [
                        n.model_copy(update={"url": url}) if n.here else n for n in nodes
                    ]
                    break
        return self._known
