"""The URLs that reach a server which listens on every interface."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil

FAMILIES = {"0.0.0.0": socket.AF_INET, "::": socket.AF_INET6}
LOOPBACKS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _at(url: str, host: str) -> str:
    parts, host = urlsplit(url), f"[{host}]" if ":" in host else host
    return parts._replace(netloc=f"{host}:{parts.port}").geturl()


def local_url(url: str) -> str:
    """For this machine. Not every system or browser takes 0.0.0.0 to mean that."""
    loopback = LOOPBACKS.get(urlsplit(url).hostname or "")
    return _at(url, loopback) if loopback else url


def network_urls(url: str) -> list[str]:
    """For other machines: one for each address of an interface that is up."""
    if not (family := FAMILIES.get(urlsplit(url).hostname or "")):
        return []
    try:
        addresses, interfaces = psutil.net_if_addrs(), psutil.net_if_stats()
    except OSError:  # an emulator or a sandbox may not tell
        return []
    found = [
        ip_address(each.address)
        for name, interface in interfaces.items()
        for each in addresses.get(name, ())
        if interface.isup and each.family == family
    ]
    return [_at(url, str(ip)) for ip in found if not (ip.is_loopback or ip.is_link_local)]
