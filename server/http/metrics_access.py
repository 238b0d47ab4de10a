"""Who may read /metrics."""

import re
from http import HTTPStatus
from ipaddress import ip_network

from tanksim.server.http import core as http
from tanksim.server.http.client_address import client_address, is_within
from tanksim.server.settings import Settings

LOOPBACK = ip_network("127.0.0.0/8"), ip_network("::1")
LOOPBACK_HOST = re.compile(rb"(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])(:\d+)?|", re.IGNORECASE)
FORWARDING_HEADER = re.compile(rb"via|.*forwarded.*|.*-(real|client|connecting)-ip")


def _is_from_a_page(request: http.Request) -> bool:
    """A browser says `none` for an address that its user typed."""
    return bool(request.origin) or request.headers.get(b"sec-fetch-site", b"none") != b"none"


class MetricsAccess:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def check(self, request: http.Request) -> None:
        if _is_from_a_page(request):
            raise http.HttpError(HTTPStatus.FORBIDDEN, "a web page may not read the metrics")
        if not (self._is_local(request) or self._is_named(request)):
            why = "to read the metrics from here, name your address with --metrics-from"
            raise http.HttpError(HTTPStatus.FORBIDDEN, why)

    def _is_local(self, request: http.Request) -> bool:
        """Another host name is a proxy's, or that of a site which has pointed it at loopback."""
        return (
            is_within(request.peer, LOOPBACK)
            and bool(LOOPBACK_HOST.fullmatch(request.host))
            and not _is_forwarded(request)
            and not self._may_be_proxy(request.peer)
        )

    def _may_be_proxy(self, peer: str) -> bool:
        """One that adds no header looks like any other program on this machine."""
        proxies = self._settings.trusted_proxy
        return is_within(peer, proxies) if proxies else bool(self._settings.public_url)

    def _is_named(self, request: http.Request) -> bool:
        """A proxy whose own address is named does not thereby let in all its visitors."""
        named, proxies = self._settings.metrics_from, self._settings.trusted_proxy
        if not _is_forwarded(request):
            return is_within(request.peer, named)
        client = client_address(request.peer, request.forwarded_for, proxies)
        is_known = is_within(request.peer, proxies) and not is_within(client, proxies)
        return is_known and is_within(client, named)


def _is_forwarded(request: http.Request) -> bool:
    return any(map(FORWARDING_HEADER.fullmatch, request.headers))
