"""Which pages may talk to this node, and to which nodes its page may talk."""

from http import HTTPStatus
from urllib.parse import urlsplit

from tanksim.server import http
from tanksim.server.directory import Directory

DEFAULT_PORTS = {"http": ":80", "https": ":443"}
POLICY = (
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; "
    "connect-src {}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


def _origin_of(url: str) -> str:
    """As a browser spells it."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(DEFAULT_PORTS[parts.scheme])


class Origins:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def _urls(self, request: http.Request) -> list[str]:
        return [url for url in self._directory.urls(request.host) if url]

    def _is_of_fleet(self, request: http.Request, origin: str) -> bool:
        urls = self._directory.page_urls(request.host)
        return any(origin == _origin_of(url) for url in urls if url)

    def check(self, request: http.Request) -> None:
        """Refuse a WebSocket to another site's page. Programs send no origin, and are let in."""
        origin = request.origin
        is_own = origin.partition("://")[2] == request.host.decode("latin-1")
        if origin and not is_own and not self._is_of_fleet(request, origin):
            why = "this page is not one of the fleet's: behind a proxy, set --public-url"
            raise http.HttpError(HTTPStatus.FORBIDDEN, why)

    def headers(self, request: http.Request | None, response: http.Response) -> http.Headers:
        sources, headers = ["'self'"], [("Vary", "Origin")]
        if request and response.content_type == http.CONTENT_TYPES[".html"]:
            for url in self._urls(request):
                sources += [url, "ws" + url.removeprefix("http")]
        if request and request.origin and self._is_of_fleet(request, request.origin):
            headers.append(("Access-Control-Allow-Origin", request.origin))
        return [*headers, ("Content-Security-Policy", POLICY.format(" ".join(sources)))]
