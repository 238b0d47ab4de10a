"""How many requests, joins and WebSockets each address may have."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from tanksim.protocol import Close, Disconnected
from tanksim.server.http.client_address import client_address, is_within
from tanksim.server.http.core import HttpError, Request
from tanksim.server.net.joining import End
from tanksim.server.net.second_connections import SpareConnections
from tanksim.server.settings import Settings
from tanksim.server.token_bucket import TokenBuckets

MAX_PENDING = 4096  # requests and handshakes under way, from all addresses
# These are multiples of max_per_address, the players that one address may have. A page is some
# fifty requests, six at a time.
PENDING_A_PLAYER = 8
REQUESTS_A_PLAYER, REQUESTS_REFILL_SECONDS = 128, 60
JOINS_A_PLAYER, JOINS_REFILL_SECONDS = 4, 30


class _Count:
    def __init__(self) -> None:
        self.most = 0
        self._held: Counter[str] = Counter()

    def is_full(self, address: str) -> bool:
        return 0 < self.most <= self._held[address]

    @contextmanager
    def holding(self, address: str) -> Iterator[None]:
        self._held[address] += 1
        try:
            yield
        finally:
            self._held[address] -= 1
            if not self._held[address]:
                del self._held[address]


class RateLimits:
    def __init__(self, settings: Settings, spares: SpareConnections) -> None:
        self._spares = spares
        self._sockets, self._pending = _Count(), _Count()
        self._requests = TokenBuckets(0, REQUESTS_REFILL_SECONDS)
        self._joins = TokenBuckets(0, JOINS_REFILL_SECONDS)
        self.requests_under_way = self.websockets = 0
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        players, self._proxies = settings.max_per_address, settings.trusted_proxy
        self._sockets.most, self._pending.most = players, PENDING_A_PLAYER * players
        self._requests.burst = REQUESTS_A_PLAYER * players
        self._joins.burst = JOINS_A_PLAYER * players

    def address_of(self, request: Request) -> str:
        return client_address(request.peer, request.forwarded_for, self._proxies)

    @contextmanager
    def requesting(self, peer: str) -> Iterator[None]:
        """For as long as a request is being read or answered. A proxy speaks for many."""
        address = client_address(peer, b"", self._proxies)
        if self._pending.is_full(address) and not is_within(peer, self._proxies):
            raise HttpError(HTTPStatus.TOO_MANY_REQUESTS, "too many requests at once")
        if self.requests_under_way >= MAX_PENDING:
            raise HttpError(HTTPStatus.SERVICE_UNAVAILABLE, "too many requests are under way")
        self.requests_under_way += 1
        try:
            with self._pending.holding(address):
                yield
        finally:
            self.requests_under_way -= 1

    def note_request(self, address: str) -> None:
        if not self._requests.allows(address):
            raise HttpError(HTTPStatus.TOO_MANY_REQUESTS, "too many requests from your address")

    @contextmanager
    def playing(self, address: str, end: End, *, is_second: bool) -> Iterator[None]:
        """For as long as a WebSocket is open. A second connection gives way to any other."""
        if self._sockets.is_full(address) and (is_second or not self._spares.close_one(address)):
            raise Disconnected(Close.TRY_LATER, "too many connections from your address")
        if not self._joins.allows(address):
            raise Disconnected(Close.TRY_LATER, "too many joins from your address")
        if is_second:
            self._spares.add(address, end)
        self.websockets += 1
        try:
            with self._sockets.holding(address):
                yield
        finally:
            self.websockets -= 1
            self._spares.remove(address, end)
