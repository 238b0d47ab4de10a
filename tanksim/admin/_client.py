"""Requests to a server's admin API. No redirect or proxy is followed, as it would get the key."""

import json
import os
import shutil
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from tanksim._util.validation import error_context, explain
from tanksim.admin._key import checked_key, key_path, stored_key
from tanksim.admin._local_servers import local_urls

USUAL_URL = "http://127.0.0.1:8000/"
ANSWER_SECONDS = 60
MOST_ERROR_BYTES = 4000
SQLITE_TYPE, JSON_TYPE = "application/vnd.sqlite3", "application/json"


def _default_url(has_key: bool) -> str:
    """The stored key is not for whatever other program may be on the usual port."""
    if len(urls := local_urls()) > 1:
        raise ValueError(f"several servers are running, so choose with --url: {', '.join(urls)}")
    if not (urls or has_key):
        raise ValueError("you have no `tanksim serve` running on this machine: name one with --url")
    return urls[0] if urls else USUAL_URL


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


class AdminClient:
    def __init__(self, url: str | None, key: str | None) -> None:
        self._url = url = _default_url(key is not None) if url is None else url
        with error_context("--url"):
            self._parts = parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError(f"must be like {USUAL_URL}")
        self._host: str = parts.hostname
        own_hosts = {urlsplit(each).hostname for each in local_urls()}
        self._is_local = _is_loopback(self._host) or self._host in own_hosts
        with error_context("--admin-key"):
            self._key = checked_key(key) or self._stored_key()

    def ask(self, command: str, **arguments: object) -> dict[str, Any]:
        with self._request(command, arguments, JSON_TYPE) as response:
            answer: dict[str, Any] = json.load(response)
            return answer

    def download_backup(self, target: Path) -> int:
        """Returns its size. `target` comes to exist only once it is whole."""
        if os.path.lexists(target):
            raise ValueError(f"{target} is already there: name a new file")
        with error_context(target):
            descriptor, name = tempfile.mkstemp(dir=target.parent, suffix=".partial")
        try:
            with os.fdopen(descriptor, "wb") as file:
                with self._request("backup", {}, SQLITE_TYPE) as response:
                    shutil.copyfileobj(response, file)
                    if response.length:
                        raise ConnectionError("the connection ended before the backup did")
                with error_context(target):
                    file.flush()
                    os.fsync(file.fileno())
            with error_context(target):
                return Path(name).rename(target).stat().st_size
        finally:
            Path(name).unlink(missing_ok=True)

    def _stored_key(self) -> str:
        if not self._is_local:
            raise ValueError(
                "give it, or TANKSIM_ADMIN_KEY, as this machine's own key is sent to no other."
                " By default, a server's key is in admin.key in its data folder"
            )
        if not (key := stored_key()):
            raise ValueError(f"give it, or TANKSIM_ADMIN_KEY, as {key_path()} has no key")
        return key

    def _connection(self) -> HTTPConnection:
        """A certificate is for the name that players use, and not for this machine's address."""
        port = self._parts.port
        if self._parts.scheme == "http":
            return HTTPConnection(self._host, port or 80, ANSWER_SECONDS)
        context = ssl.create_default_context()
        if self._is_local:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return HTTPSConnection(self._host, port or 443, timeout=ANSWER_SECONDS, context=context)

    @contextmanager
    def _request(
        self, command: str, arguments: dict[str, object], expected_type: str
    ) -> Iterator[HTTPResponse]:
        prefix = quote(self._parts.path, safe="/%").rstrip("/").removesuffix("/admin")
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": JSON_TYPE}
        body = json.dumps(arguments, ensure_ascii=False).encode(errors="replace")
        try:
            with closing(self._connection()) as connection:
                connection.request("POST", f"{prefix}/api/admin/{command}", body, headers)
                with connection.getresponse() as response:
                    self._check(response, expected_type)
                    yield response
        except ConnectionRefusedError:
            raise ValueError(f"no server is running at {self._url}") from None
        except (OSError, HTTPException) as error:
            raise ValueError(f"{command} at {self._url} failed: {explain(error)}") from None

    def _check(self, response: HTTPResponse, expected_type: str) -> None:
        kind = response.headers.get_content_type()
        if (response.status, kind) == (HTTPStatus.OK, expected_type):
            return
        is_refusal = response.status >= HTTPStatus.BAD_REQUEST and kind == "text/plain"
        if is_refusal and response.status != HTTPStatus.NOT_FOUND:
            raise ValueError(response.read(MOST_ERROR_BYTES).decode(errors="replace").strip())
        status = f"{response.status} {response.reason}"
        raise ValueError(f"{self._url} has no admin API of tanksim: it answered {status}")
