"""Lets in whoever has said hello: a player, a player who speaks JSON, or a spectator."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pydantic import ValidationError

from tanksim._util.validation import explain
from tanksim.protocol import Choice, Close, Disconnected
from tanksim.server.game.arena import Session
from tanksim.server.game.arena_claims import ArenaClaims
from tanksim.server.game.client_quotas import ClientQuota
from tanksim.server.game.json_protocol import JsonViews, TextControls
from tanksim.server.game.lobby import Lobby
from tanksim.server.game.spectators import check_spectator
from tanksim.server.net.joining import ClientHandler, JoinRequest
from tanksim.server.settings import Settings
from tanksim.server.tick._seats import JsonSeat, PlayerSeat
from tanksim.server.tick.ticker import Ticker
from tanksim.server.transport._transport import Transport


def _take_choice(session: Session, message: str | bytes) -> None:
    with suppress(ValidationError):
        choice = Choice.model_validate_json(message).choice
        session.arena.run(session.arena.game.choose, session.player, choice)


def _take_controls(session: Session, message: str | bytes) -> None:
    try:
        given = TextControls.model_validate_json(message)
    except ValidationError as error:
        if not any(fault["loc"] == ("type",) for fault in error.errors()):
            raise Disconnected(Close.REFUSED, f"bad controls: {explain(error)}") from None
        _take_choice(session, message)
    else:
        if isinstance(session.seat, JsonSeat):
            session.seat.drive(given.throttle, given.steer, given.aim, given.fire)


def _binary_seat(transport: Transport, idle_seconds: int, session: Session) -> PlayerSeat:
    return PlayerSeat(transport, session.arena.room, session.player.tank, idle_seconds)


def _json_seat(transport: Transport, idle_seconds: int, session: Session) -> JsonSeat:
    arena, tank = session.arena, session.player.tank
    return JsonSeat(transport, arena.room, tank, idle_seconds, JsonViews(arena.game, tank).describe)


class Admission:
    def __init__(
        self,
        lobby: Lobby,
        claims: ArenaClaims | None,
        ticker: Ticker,
        settings: Settings,
        check_room: Callable[[], None],
    ) -> None:
        self._lobby, self._claims = lobby, claims
        self._ticker, self._check_room = ticker, check_room
        self._idle_seconds = settings.idle_seconds
        self._spectators = ClientQuota("spectators", settings.max_spectators, settings)
        self._json_clients = ClientQuota("JSON clients", settings.max_json_clients, settings)

    async def admit(self, request: JoinRequest) -> ClientHandler:
        hello = request.hello
        if hello.token and not hello.spectate:
            await self._lobby.stats.wait_for_start()
        if self._claims and hello.arena and self._lobby.prepare_to_open(hello, request.address):
            self._check_room()
            await self._claims.claim(hello.arena, request.host_header)
        await self._ticker.wait_for_slack()  # opening an arena can take most of a tick
        if hello.resume not in self._lobby.sessions:
            self._check_room()
        if hello.spectate:
            check_spectator(hello)
            return self._spectators.admit(request, self._lobby.watch)
        if hello.format == "json":
            return self._json_clients.admit(request, self._seat_json_player)
        return self._seat_player(request)

    def _seat_player(self, request: JoinRequest) -> ClientHandler:
        return self._enter(request, _binary_seat, _take_choice)

    def _seat_json_player(self, request: JoinRequest) -> ClientHandler:
        return self._enter(request, _json_seat, _take_controls)

    def _enter(
        self,
        request: JoinRequest,
        new_seat: Callable[[Transport, int, Session], PlayerSeat],
        hear: Callable[[Session, str | bytes], None],
    ) -> ClientHandler:
        session = self._lobby.enter(
            request, partial(new_seat, request.transport, self._idle_seconds)
        )
        leave = partial(self._lobby.part, session, request.end)
        return ClientHandler(partial(hear, session), leave, partial(session.arena.dismiss, session))
