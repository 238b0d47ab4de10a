"""CORS, the WebSocket's check of Origin, and the page's content security policy."""

import re
from http import HTTPStatus
from urllib.parse import urlsplit

from tanksim.server.http import core as http
from tanksim.server.registry import Registry

DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# A proxy keeps little room for a response's head: nginx, 4 KB.
MAX_SOURCES_BYTES = 2048
POLICY_HOST = re.compile(r"[a-z0-9.-]+")  # a policy cannot name any other, such as an IPv6 address
POLICY = (
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "
    "img-src 'self' data:; connect-src {connect}; frame-src {frames}; base-uri 'none'; "
    "form-action 'none'; frame-ancestors {ancestors}"
)
IDENTITY_PATH = b"/identity.html"  # which the fleet's other pages put in a frame


def _origin_of(url: str) -> str:
    """As a browser spells it."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(DEFAULT_PORTS[parts.scheme])


def _source_of(origin: str, *, any_port: bool) -> str:
    parts = urlsplit(origin)
    host = parts.hostname if POLICY_HOST.fullmatch(parts.hostname or "") else "*"
    _, colon, port = parts.netloc.rpartition("]")[2].partition(":")
    return f"{parts.scheme}://{host}{':*' if any_port else colon + port}"


def _sources(origins: list[str]) -> str:
    """As narrow as fits. Leaving a node out would keep the page from moving to it."""
    for any_port in False, True:
        distinct = dict.fromkeys(_source_of(origin, any_port=any_port) for origin in origins)
        sources = "".join(f" {each} ws{each.removeprefix('http')}" for each in distinct)
        if len(sources) <= MAX_SOURCES_BYTES:
            return sources
    schemes = dict.fromkeys(origin.partition(":")[0] for origin in origins)
    return "".join(f" {each}: ws{each.removeprefix('http')}:" for each in schemes)


class Cors:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def _of_nodes(self, request: http.Request) -> list[str]:
        """A node that has lately gone counts, since it may be back while the page is open.

        The page's own IPv6 address is left to 'self', which is narrower than a wildcard.
        """
        own = request.host.decode("latin-1").lower()
        urls = self._registry.page_urls(request.host)
        origins = dict.fromkeys(_origin_of(url) for url in urls if url)
        return [each for each in origins if not ("[" in own and each.endswith(f"//{own}"))]

    def _is_of_fleet(self, request: http.Request, origin: str) -> bool:
        urls = self._registry.page_urls(request.host)
        return any(origin == _origin_of(url) for url in urls if url)

    def check(self, request: http.Request) -> None:
        """Refuse a WebSocket to another site's page. Programs send no origin, and are let in."""
        origin = request.origin
        is_own = origin.partition("://")[2] == request.host.decode("latin-1")
        if origin and not is_own and not self._is_of_fleet(request, origin):
            why = "this page is not one of the fleet's: behind a proxy, set --public-url"
            raise http.HttpError(HTTPStatus.FORBIDDEN, why)

    def headers(self, request: http.Request | None, response: http.Response) -> http.Headers:
        allowed = dict.fromkeys(("connect", "frames", "ancestors"), "'self'")
        headers = [("Vary", "Origin")]
        if request and response.content_type == http.CONTENT_TYPES[".html"]:
            sources = _sources(self._of_nodes(request))
            pages = "".join(f" {each}" for each in sources.split() if each.startswith("http"))
            if request.path == IDENTITY_PATH:
                allowed["ancestors"] += pages
            else:
                allowed["connect"] += sources
                allowed["frames"] += pages
        if request and request.origin and self._is_of_fleet(request, request.origin):
            headers.append(("Access-Control-Allow-Origin", request.origin))
        return [*headers, ("Content-Security-Policy", response.policy or POLICY.format(**allowed))]
