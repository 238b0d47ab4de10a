"""Who a connection is from, and how many each address may have."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv4Address, IPv6Address, ip_address

from tanksim.protocol import Close, Disconnected
from tanksim.server.settings import Settings


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class Addresses:
    def __init__(self, settings: Settings) -> None:
        self._limit, self._proxies = settings.max_per_address, settings.trusted_proxy
        self._connections: Counter[str] = Counter()

    def client_of(self, peer: str, forwarded_for: bytes) -> str:
        """Each proxy appends the address that it saw, so only a trusted one's entry is believed.

        One IPv6 subscriber has a whole /64, which therefore counts as one address.
        """
        address, hops = _parse(peer), forwarded_for.decode("latin-1").split(",")
        if address is None:
            return peer
        while hops and any(address in network for network in self._proxies):
            if (earlier := _parse(hops.pop())) is None:
                break
            address = earlier
        return str(address if address.version == 4 else IPv6Address(int(address) >> 64 << 64))

    @contextmanager
    def counting(self, address: str) -> Iterator[None]:
        if self._limit and self._connections[address] >= self._limit:
            raise Disconnected(Close.TRY_LATER, "too many connections from your address")
        self._connections[address] += 1
        try:
            yield
        finally:
            self._connections[address] -= 1
            if not self._connections[address]:
                del self._connections[address]
