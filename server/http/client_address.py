"""Whose a request is, when it may have come through proxies."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

Networks = Iterable[IPv4Network | IPv6Network]


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port, and put an IPv6 address in brackets."""
    text = text.strip()
    try:
        has_port = text.startswith("[") or text.count(":") == 1
        address = ip_address((urlsplit(f"//{text}").hostname or "") if has_port else text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_within(text: str, networks: Networks) -> bool:
    return any((address := _parse(text)) is not None and address in each for each in networks)


def client_address(peer: str, forwarded_for: bytes, trusted_proxies: Networks) -> str:
    """Each proxy appends the address that it saw, so only a trusted one's entry is believed.

    One IPv6 subscriber has a whole /64, which therefore counts as one address.
    """
    address, hops = _parse(peer), forwarded_for.decode("latin-1").split(",")
    if address is None:
        return peer
    while hops and any(address in network for network in trusted_proxies):
        if (earlier := _parse(hops.pop())) is None:
            break
        address = earlier
    return str(address if address.version == 4 else IPv6Address(int(address) >> 64 << 64))
