"""The admin API's routes, and who may use them.

The key comes only in a header, which no other site can have a browser send. There is no cookie.
"""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import Any

import trio

from tanksim._util.validation import explain
from tanksim.server.admin import arguments
from tanksim.server.admin.commands import Commands
from tanksim.server.guesses import Guesses, TooManyGuessesError
from tanksim.server.http import core as http
from tanksim.server.http.client_address import client_address
from tanksim.server.http.cors import Cors
from tanksim.server.settings import Settings
from tanksim.server.storage import backup
from tanksim.server.storage.database_client import UnavailableError

WRONG_KEYS_A_MINUTE = 10
WRONG_KEY_SECONDS = 0.25
COMMAND_SECONDS = 45
CONSOLE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
NO_DATABASE = "the database is unavailable, so this may not have been done: try again"

Command = Callable[[Any], Awaitable[dict[str, Any] | http.Response]]

log = logging.getLogger(__name__)


def _unauthorised(why: str) -> http.HttpError:
    return http.HttpError(HTTPStatus.UNAUTHORIZED, why, [("WWW-Authenticate", "Bearer")])


class AdminApi:
    def __init__(self, commands: Commands, cors: Cors, settings: Callable[[], Settings]) -> None:
        self._cors, self._settings, self._guesses = cors, settings, Guesses(WRONG_KEYS_A_MINUTE)
        self._commands: dict[str, tuple[type[arguments.Nothing], Command]] = {
            "who": (arguments.Nothing, commands.who),
            "overview": (arguments.Search, commands.overview),
            "kick": (arguments.Kick, commands.kick),
            "ban": (arguments.Ban, commands.ban),
            "unban": (arguments.Target, partial(commands.lift, "ban")),
            "bans": (arguments.Nothing, commands.bans),
            "mute": (arguments.Mute, commands.mute),
            "unmute": (arguments.Target, partial(commands.lift, "mute")),
            "rename": (arguments.Rename, commands.rename),
            "unrename": (arguments.Target, partial(commands.lift, "rename")),
            "say": (arguments.Say, commands.say),
            "reload": (arguments.Reload, commands.reload),
            "backup": (arguments.Nothing, self._backup),
        }

    def routes(self, pages: dict[bytes, http.Route]) -> dict[bytes, http.Route]:
        console = pages[b"/admin.html"]
        assert isinstance(console, http.Response)
        console = replace(console, policy=CONSOLE_POLICY)
        back = http.Response(b"", status=HTTPStatus.FOUND, headers=(("Location", "../admin"),))
        return {b"/admin": console, b"/admin.html": console, b"/admin/": back} | {
            f"/api/admin/{name}".encode(): http.Post(self._check, partial(self._answer, name))
            for name in self._commands
        }

    async def _check(self, request: http.Request) -> None:
        settings = self._settings()
        self._cors.check(request)
        if not settings.admin_key:
            why = "this server has no admin key: give it one with --admin-key"
            raise http.HttpError(HTTPStatus.FORBIDDEN, why)
        scheme, _, guess = request.headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer" or not guess:
            raise _unauthorised("this needs the admin key")
        # The visitors of a proxy that is not trusted must not lock out its own machine.
        guesser = client_address(request.peer, request.forwarded_for, settings.trusted_proxy)
        guesser += " forwarded" * bool(request.forwarded_for)
        try:
            if self._guesses.is_right(guess.decode("latin-1"), settings.admin_key, guesser):
                return
        except TooManyGuessesError:
            why = "too many wrong keys from your address: wait a minute"
            raise http.HttpError(HTTPStatus.TOO_MANY_REQUESTS, why) from None
        log.warning("admin: refused a request with a wrong key")
        await trio.sleep(WRONG_KEY_SECONDS)
        raise _unauthorised("that is not this server's admin key")

    async def _answer(self, name: str, body: bytes) -> http.Response:
        kind, command = self._commands[name]
        try:
            given = kind.model_validate_json(body or b"{}")
            with trio.fail_after(COMMAND_SECONDS):
                answer = await command(given)
        except ValueError as error:
            log.warning("admin: refused %s: %s", name, explain(error))
            raise http.HttpError(HTTPStatus.BAD_REQUEST, explain(error)) from None
        except (UnavailableError, trio.TooSlowError):
            raise http.HttpError(HTTPStatus.SERVICE_UNAVAILABLE, NO_DATABASE) from None
        return answer if isinstance(answer, http.Response) else http.json_response(answer)

    async def _backup(self, _: arguments.Nothing) -> http.Response:
        try:
            copy = await trio.to_thread.run_sync(backup.temporary_copy, self._settings().db)
        except OSError as error:
            raise ValueError(f"there is no room for a temporary copy: {explain(error)}") from None
        log.info("admin: took a backup")
        return http.Response(b"", "application/vnd.sqlite3", temporary_file=copy)
