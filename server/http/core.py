"""Plain HTTP: reading a request, and answering from a table of routes."""

import gzip
import hashlib
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from email.utils import formatdate
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

import h11
import trio

from tanksim.protocol import to_json

MAX_HEAD_BYTES = 16384
MAX_BODY_BYTES = 4096
BODY_SECONDS = 5
READ_BYTES = 4096
ABSOLUTE_TARGET = re.compile(rb"(?:http|ws)s?://([^/?@]+)(?:/|(?=\?)|$)(.*)", re.IGNORECASE)
ZERO_WEIGHT = re.compile(rb"q=0(\.0*)?")
WEB_FOLDER = Path(__file__).parents[1] / "web"
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}
SECURITY_HEADERS = [
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
]


@dataclass(frozen=True)
class Request:
    method: bytes
    path: bytes
    headers: dict[bytes, bytes]
    """Lower-case names. Repeated headers are joined with commas."""
    head: bytes
    """The request as it came, for trio-websocket to read again."""
    early: bytes
    """What came after it."""
    query: bytes
    keep_alive: bool
    """Whether the connection is kept for another. One with a body, or a pipeline, is not."""
    peer: str
    """The address at the other end of the connection, which may be a proxy's."""

    @property
    def host(self) -> bytes:
        return self.headers.get(b"host", b"")

    @property
    def origin(self) -> str:
        return self.headers.get(b"origin", b"").decode("latin-1")

    @property
    def forwarded_for(self) -> bytes:
        return self.headers.get(b"x-forwarded-for", b"")

    @property
    def accepts_gzip(self) -> bool:
        listed = b"".join(self.headers.get(b"accept-encoding", b"").lower().split()).split(b",")
        weights = dict(coding.partition(b";")[::2] for coding in listed)
        weight = weights.get(b"gzip", weights.get(b"x-gzip", weights.get(b"*", b"q=0")))
        return not ZERO_WEIGHT.fullmatch(weight)

    @property
    def parameters(self) -> dict[str, str]:
        return dict(parse_qsl(self.query.decode("latin-1")))


@dataclass(frozen=True)
class Response:
    body: bytes
    content_type: str = "text/plain; charset=utf-8"
    status: HTTPStatus = HTTPStatus.OK
    cache_control: str = "no-store"
    headers: tuple[tuple[str, str], ...] = ()
    policy: str | None = None
    """A content security policy in place of the page's."""
    temporary_file: Path | None = None
    """It is sent in place of `body`, and then deleted."""

    @cached_property
    def digest(self) -> str:
        return hashlib.blake2b(self.body, digest_size=12).hexdigest()

    @cached_property
    def gzipped(self) -> bytes:
        return gzip.compress(self.body, compresslevel=6, mtime=0)


class Post(NamedTuple):
    """A route that takes a body, which is read only once `check` has let the request through."""

    check: Callable[[Request], Awaitable[None]]
    answer: Callable[[bytes], Awaitable[Response]]


Route = Response | Callable[[Request], Awaitable[Response]] | Post
Headers = list[tuple[str, str]]


def json_response(document: object) -> Response:
    return Response(to_json(document), "application/json")


class HttpError(Exception):
    def __init__(
        self, status: HTTPStatus, why: str = "", headers: Iterable[tuple[str, str]] = ()
    ) -> None:
        body = f"{why or status.phrase}\n".encode()
        self.response = Response(body, status=status, headers=tuple(headers))


def check_method(request: Request, *allowed: str) -> None:
    if request.method.decode() not in allowed:
        raise HttpError(HTTPStatus.METHOD_NOT_ALLOWED, headers=[("Allow", ", ".join(allowed))])


def page_routes() -> dict[bytes, Route]:
    """The page's files are read once, so no request's path ever reaches the file system."""
    routes: dict[bytes, Route] = {
        f"/{path.relative_to(WEB_FOLDER).as_posix()}".encode(): Response(
            path.read_bytes(), CONTENT_TYPES[path.suffix], cache_control="no-cache"
        )
        for path in WEB_FOLDER.rglob("*")
        if path.suffix in CONTENT_TYPES
    }
    return routes | {b"/": routes[b"/index.html"]}


def _next_event(parser: h11.Connection) -> object:
    try:
        return parser.next_event()
    except h11.RemoteProtocolError as error:
        error.__traceback__ = None  # h11 leaves the error in a cycle with its own frames
        raise HttpError(HTTPStatus(error.error_status_hint)) from None


async def read_request(stream: trio.abc.ReceiveStream, start: bytes, peer: str) -> Request:
    """`start` is what has been read of it already."""
    parser, received = h11.Connection(h11.SERVER, MAX_HEAD_BYTES), bytearray(start)
    if start:
        parser.receive_data(start)
    while (event := _next_event(parser)) is h11.NEED_DATA:
        received += (data := await stream.receive_some(READ_BYTES))
        parser.receive_data(bytes(data))
    if not isinstance(event, h11.Request):
        raise trio.BrokenResourceError
    headers: dict[bytes, bytes] = {}
    for name, value in event.headers:
        headers[name] = headers[name] + b"," + value if name in headers else value
    early = parser.trailing_data[0]
    head = bytes(received[: len(received) - len(early)])
    target = event.target
    if absolute := ABSOLUTE_TARGET.fullmatch(target):  # its host overrules the header
        headers[b"host"], target = absolute[1], b"/" + absolute[2]
    path, _, query = target.partition(b"?")
    has_more = early or headers.keys() & {b"content-length", b"transfer-encoding"}
    says_close = event.http_version < b"1.1" or b"close" in headers.get(b"connection", b"").lower()
    keep_alive = not (has_more or says_close)
    return Request(event.method, path, headers, head, early, query, keep_alive, peer)


async def _read_body(stream: trio.abc.ReceiveStream, request: Request) -> bytes:
    parser, body, received = h11.Connection(h11.SERVER, MAX_HEAD_BYTES), b"", len(request.early)
    parser.receive_data(request.head + request.early)
    with trio.move_on_after(BODY_SECONDS):
        while received <= MAX_BODY_BYTES:
            match _next_event(parser):
                case h11.EndOfMessage():
                    return body
                case h11.Data(data=data):
                    body += data
                case h11.NEED_DATA:
                    received += len(more := await stream.receive_some(READ_BYTES))
                    parser.receive_data(bytes(more))
        why = f"a request's body has at most {MAX_BODY_BYTES:,} bytes"
        raise HttpError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, why)
    raise HttpError(HTTPStatus.REQUEST_TIMEOUT)


async def answer(
    routes: dict[bytes, Route], request: Request, stream: trio.abc.ReceiveStream
) -> Response:
    if (route := routes.get(request.path)) is None:
        raise HttpError(HTTPStatus.NOT_FOUND)
    if isinstance(route, Post):
        await route.check(request)
        check_method(request, "POST")
        return await route.answer(await _read_body(stream, request))
    check_method(request, "GET", "HEAD")
    return await route(request) if callable(route) else route


async def send(
    stream: trio.abc.SendStream, response: Response, request: Request | None, more: Headers
) -> None:
    """All but a temporary file's contents."""
    asked = request.headers if request else {}
    status, body = response.status, response.body
    headers = [("Content-Type", response.content_type), ("Cache-Control", response.cache_control)]
    if response.cache_control != "no-store":
        headers += [("ETag", f'W/"{response.digest}"'), ("Vary", "Accept-Encoding")]
        if request and request.accepts_gzip:
            body = response.gzipped
            headers.append(("Content-Encoding", "gzip"))
        if (held := asked.get(b"if-none-match", b"")) == b"*" or response.digest.encode() in held:
            status = HTTPStatus.NOT_MODIFIED
    size = response.temporary_file.stat().st_size if response.temporary_file else len(body)
    headers += [("Content-Length", str(size)), ("Date", formatdate(usegmt=True))]
    headers += [*response.headers, *SECURITY_HEADERS, *more]
    head = h11.Response(status_code=status, reason=status.phrase, headers=headers)
    is_bare = status == HTTPStatus.NOT_MODIFIED or (request and request.method == b"HEAD")
    await stream.send_all(h11.Connection(h11.SERVER).send(head) + (b"" if is_bare else body))
