"""Who a connection is from, and how much each address may ask for."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from http import HTTPStatus
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Generic, TypeVar
from urllib.parse import urlsplit

import trio

from tanksim.protocol import Close, Disconnected
from tanksim.server.http.core import HttpError
from tanksim.server.settings import Settings

# All are multiples of max_per_address, the players that one address may have. A page is some
# fifty requests, six at a time.
PENDING_A_PLAYER = 8
REQUESTS_A_PLAYER, REQUESTS_REFILL_SECONDS = 128, 60
JOINS_A_PLAYER, JOINS_REFILL_SECONDS = 4, 30

Key = TypeVar("Key", bound=Hashable)
Thing = TypeVar("Thing", bound=Hashable)


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port, and put an IPv6 address in brackets."""
    text = text.strip()
    try:
        has_port = text.startswith("[") or text.count(":") == 1
        address = ip_address((urlsplit(f"//{text}").hostname or "") if has_port else text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class Groups(Generic[Key, Thing]):
    """Things by key, the oldest first. A key with none takes no memory."""

    def __init__(self) -> None:
        self._groups: dict[Key, dict[Thing, None]] = {}

    def __getitem__(self, key: Key) -> Collection[Thing]:
        return self._groups.get(key, ())

    def values(self) -> Iterable[Collection[Thing]]:
        return self._groups.values()

    def largest(self) -> Key | None:
        return max(self._groups, key=lambda key: len(self._groups[key]), default=None)

    def add(self, key: Key, thing: Thing) -> None:
        self._groups.setdefault(key, {})[thing] = None

    def remove(self, key: Key, thing: Thing) -> None:
        """It need not be there."""
        if thing in self[key]:
            del self._groups[key][thing]
            if not self._groups[key]:
                del self._groups[key]


class Rate:
    """Each address may use `burst` at once, and gets it all back over `refill_seconds`."""

    def __init__(self, burst: int, refill_seconds: float) -> None:
        self._refill_seconds, self._cost = refill_seconds, refill_seconds / burst if burst else 0
        self._full_at: OrderedDict[str, float] = OrderedDict()  # the longest unseen first

    def allows(self, address: str) -> bool:
        now, full_at = trio.current_time(), self._full_at
        while full_at and next(iter(full_at.values())) <= now:
            full_at.popitem(last=False)
        then = max(full_at.get(address, now), now) + self._cost
        if then > now + self._refill_seconds + 1e-6:
            return False
        full_at[address] = then
        full_at.move_to_end(address)
        return True


class _Count:
    def __init__(self, most: int) -> None:
        self._most = most
        self._held: Counter[str] = Counter()

    def is_full(self, address: str) -> bool:
        return 0 < self._most <= self._held[address]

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
    def __init__(self, settings: Settings) -> None:
        players, self._proxies = settings.max_per_address, settings.trusted_proxy
        self._sockets, self._pending = _Count(players), _Count(PENDING_A_PLAYER * players)
        self._requests = Rate(REQUESTS_A_PLAYER * players, REQUESTS_REFILL_SECONDS)
        self._joins = Rate(JOINS_A_PLAYER * players, JOINS_REFILL_SECONDS)

    def _is_proxy(self, address: IPv4Address | IPv6Address | None) -> bool:
        return address is not None and any(address in network for network in self._proxies)

    def client_of(self, peer: str, forwarded_for: bytes) -> str:
        """Each proxy appends the address that it saw, so only a trusted one's entry is believed.

        One IPv6 subscriber has a whole /64, which therefore counts as one address.
        """
        address, hops = _parse(peer), forwarded_for.decode("latin-1").split(",")
        if address is None:
            return peer
        while hops and self._is_proxy(address):
            if (earlier := _parse(hops.pop())) is None:
                break
            address = earlier
        return str(address if address.version == 4 else IPv6Address(int(address) >> 64 << 64))

    def pending(self, peer: str) -> AbstractContextManager[None]:
        """For as long as a request is being read or answered. A proxy speaks for many."""
        address = self.client_of(peer, b"")
        if self._pending.is_full(address) and not self._is_proxy(_parse(peer)):
            raise HttpError(HTTPStatus.TOO_MANY_REQUESTS, "too many requests at once")
        return self._pending.holding(address)

    def note_request(self, address: str) -> None:
        if not self._requests.allows(address):
            raise HttpError(HTTPStatus.TOO_MANY_REQUESTS, "too many requests from your address")

    def playing(self, address: str) -> AbstractContextManager[None]:
        """For as long as a WebSocket is open."""
        if self._sockets.is_full(address):
            raise Disconnected(Close.TRY_LATER, "too many connections from your address")
        if not self._joins.allows(address):
            raise Disconnected(Close.TRY_LATER, "too many joins from your address")
        return self._sockets.holding(address)
