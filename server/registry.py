"""The fleet's registry: heartbeats, which nodes are in it, and where a newcomer should go."""

import logging
import re
import socket
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlsplit

import trio

from tanksim.server.settings import Settings
from tanksim.server.storage.database_client import DatabaseClient, UnavailableError
from tanksim.server.storage.database_url import is_shared

HEARTBEAT_SECONDS = 1
EXPIRY_SECONDS = 10
PAGE_SECONDS = 3600  # how long the pages that a node served are let in after it has gone
# Loads that differ by less count as equal. Every node then ranks the fleet alike, though their
# news differs in age, and two people who arrive together are sent to the same one.
LOAD_STEP = 100
EVERY_INTERFACE = ("0.0.0.0", "::")
HOST_HEADER = re.compile(rb"([\w.-]{1,253}|\[[0-9a-fA-F:.]{2,45}\])(:\d+)?")

Listing = dict[str, Any]

log = logging.getLogger(__name__)


class Load(NamedTuple):
    players: int
    waiting: dict[str, int]
    """By mode, the people in the arena that a newcomer would join."""
    refuses_newcomers: bool


def _with_host(url: str, host: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=f"{host}:{parts.port}").geturl()


def preference(node: Listing, mode: str) -> tuple[object, ...]:
    """Sorts first a node with room where people wait for company, and then the least busy."""
    is_full = node["players"] >= node["capacity"]
    company = 0 if is_full else node["waiting"].get(mode, 0)
    return is_full, -company, node["players"] // LOAD_STEP, node["url"]


class Registry:
    """Its list is kept in memory, so requests cost no query and outlast an outage."""

    def __init__(
        self, settings: Settings, modes: list[str], fleet: str, load: Callable[[], Load]
    ) -> None:
        self._settings, self._load, self._modes = settings, load, modes
        self.fleet = "" if is_shared(settings.db) else fleet
        self._others: dict[str, Listing] = {}
        self._departed: dict[str, float] = {}
        self._trusted_from = 0.0
        self.url = ""

    def configure(self, settings: Settings, modes: list[str]) -> None:
        self._settings, self._modes = settings, modes

    @property
    def trusts_heartbeats(self) -> bool:
        """After a database outage every heartbeat is old, until each node has had its turn."""
        return trio.current_time() >= self._trusted_from

    def locate(self, listening_url: str, port: int) -> None:
        """Work out the URL by which players reach this node."""
        if public_url := self._settings.public_url:
            self.url = public_url.replace("{port}", str(port))
        elif not self.fleet and urlsplit(listening_url).hostname in EVERY_INTERFACE:
            self.url = _with_host(listening_url, socket.gethostname())
        else:
            self.url = listening_url

    def _own_listing(self) -> Listing:
        load = self._load()
        return {
            "url": self.url,
            "region": self._settings.region,
            "modes": self._modes,
            "players": load.players,
            "capacity": self._settings.node_size,
            "waiting": load.waiting,
            "draining": load.refuses_newcomers,
        }

    def as_seen_from(self, url: str, host_header: bytes) -> str:
        """The workers of one command share a machine, by whichever name the client has for it."""
        named = HOST_HEADER.fullmatch(host_header)
        if url and named and self.fleet and not self._settings.public_url:
            return _with_host(url, named[1].decode())
        return url

    def urls(self, host_header: bytes = b"") -> list[str]:
        """This node's first. Those that are draining count: their pages are still open."""
        return [self.as_seen_from(url, host_header) for url in (self.url, *self._others)]

    def page_urls(self, host_header: bytes) -> list[str]:
        """Also of the nodes that have lately gone, whose players have to come to the others."""
        departed = [self.as_seen_from(url, host_header) for url in self._departed]
        return [*self.urls(host_header), *departed]

    def servers(self, mode: str | None, host_header: bytes = b"") -> list[Listing]:
        """The nodes that take newcomers, to `mode` if one is named, the best first."""
        nodes = [
            node
            for node in (self._own_listing(), *self._others.values())
            if not node["draining"] and (not mode or mode in node["modes"])
        ]
        nodes.sort(key=lambda node: preference(node, mode or self._modes[0]))
        return [
            {key: value for key, value in node.items() if key != "draining"}
            | {"url": self.as_seen_from(node["url"], host_header)}
            | {"here": node["url"] == self.url and not self._settings.public_url}
            for node in nodes
        ]

    async def run(self, database: DatabaseClient) -> NoReturn:
        while True:
            try:
                found = await database.call(
                    "heartbeat", self.fleet, self._own_listing(), EXPIRY_SECONDS
                )
            except UnavailableError:
                self._trusted_from = trio.current_time() + 3 * HEARTBEAT_SECONDS
            else:
                kept = {} if self.trusts_heartbeats else self._others
                self._update(kept | {node["url"]: node for node in found})
            await trio.sleep(HEARTBEAT_SECONDS)

    def _update(self, others: dict[str, Listing]) -> None:
        for url in others.keys() ^ self._others.keys():
            log.info("the node %s has %s the fleet", url, "joined" if url in others else "left")
        now = trio.current_time()
        departed = self._departed | dict.fromkeys(self._others.keys() - others.keys(), now)
        self._departed = {url: at for url, at in departed.items() if now - at < PAGE_SECONDS}
        self._others = others
