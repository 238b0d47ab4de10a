"""Lets in whoever has said hello: a player, a player who speaks JSON, or a spectator."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Protocol

from pydantic import Field, TypeAdapter, ValidationError

from tanksim._util.validation import explain
from tanksim.protocol import Chat, Choice, Close, Disconnected, Second
from tanksim.server.game.arena import Session, player_id
from tanksim.server.game.arena_claims import ArenaClaims
from tanksim.server.game.chat import ChatRelay
from tanksim.server.game.client_quotas import ClientQuota
from tanksim.server.game.json_protocol import JsonViews, TextControls
from tanksim.server.game.lobby import Lobby
from tanksim.server.game.password import Password
from tanksim.server.game.sanctions import Sanctions
from tanksim.server.game.spectators import check_spectator
from tanksim.server.net.joining import ClientHandler, JoinRequest
from tanksim.server.net.second_connections import PlayerConnections, SpareConnections
from tanksim.server.settings import Settings
from tanksim.server.tick._seats import JsonSeat, PlayerSeat
from tanksim.server.tick.ticker import Ticker
from tanksim.server.transport._transport import Transport

_TEXT = TypeAdapter[Choice | Chat](Annotated[Choice | Chat, Field(discriminator="type")])


def _take_text(chat: ChatRelay, session: Session, message: str | bytes) -> None:
    try:
        given = _TEXT.validate_json(message)
    except ValidationError:
        return
    if isinstance(given, Chat):
        chat.hear(session, given)
    else:
        session.arena.run(session.arena.game.choose, session.player, given.choice)


def _take_controls(chat: ChatRelay, session: Session, message: str | bytes) -> None:
    try:
        given = TextControls.model_validate_json(message)
    except ValidationError as error:
        if not any(fault["loc"] == ("type",) for fault in error.errors()):
            raise Disconnected(Close.REFUSED, f"bad controls: {explain(error)}") from None
        _take_text(chat, session, message)
    else:
        if isinstance(session.seat, JsonSeat):
            session.seat.drive(given.throttle, given.steer, given.aim, given.fire)


def _binary_seat(idle_seconds: int, session: Session, transport: Transport) -> PlayerSeat:
    return PlayerSeat(transport, session.arena.room, session.player.tank, idle_seconds)


def _json_seat(idle_seconds: int, session: Session, transport: Transport) -> JsonSeat:
    arena, tank = session.arena, session.player.tank
    return JsonSeat(transport, arena.room, tank, idle_seconds, JsonViews(arena.game, tank).describe)


class Capacity(Protocol):
    """Each check raises Disconnected if the node has no room."""

    spares: SpareConnections

    def check_room(self) -> None: ...
    def check_room_for_second(self) -> None: ...


class Admission:
    def __init__(
        self,
        lobby: Lobby,
        claims: ArenaClaims | None,
        ticker: Ticker,
        sanctions: Sanctions,
        capacity: Capacity,
    ) -> None:
        self._lobby, self._claims = lobby, claims
        self._ticker, self._capacity = ticker, capacity
        self._sanctions, self.chat = sanctions, ChatRelay(sanctions)
        self._password, settings = Password(lobby), lobby.settings
        self._spectators = ClientQuota("spectators", settings.max_spectators, settings)
        self._json_clients = ClientQuota("JSON clients", settings.max_json_clients, settings)

    def configure(self, settings: Settings) -> None:
        self._password.change_to(settings.password)
        self._spectators.configure(settings.max_spectators, settings)
        self._json_clients.configure(settings.max_json_clients, settings)

    async def admit(self, request: JoinRequest) -> ClientHandler:
        hello = request.hello
        if hello.second:
            return self._pair(request, hello.second)
        self._password.check(hello, request.address)
        await self._sanctions.wait_until_loaded()
        self._apply_sanctions(request)  # before an arena is claimed, or closed to make room
        if hello.token and not hello.spectate:
            await self._lobby.stats.wait_for_start()
        if self._claims and hello.arena and self._lobby.prepare_to_open(hello, request.address):
            self._capacity.check_room()
            await self._claims.claim(hello.arena, request.host_header)
        await self._ticker.wait_for_slack()  # opening an arena can take most of a tick
        request = self._apply_sanctions(request)
        if hello.resume not in self._lobby.sessions:
            self._capacity.check_room()
        if hello.spectate:
            check_spectator(hello)
            return self._spectators.admit(request, self._lobby.watch)
        if hello.format == "json":
            return self._json_clients.admit(request, self._seat_json_player)
        return self._seat_player(request)

    def _pair(self, request: JoinRequest, second: Second) -> ClientHandler:
        """The tank's secret lets it in, and it never gets a tank of its own."""
        self._apply_sanctions(request)
        session = self._lobby.sessions.get(request.hello.resume or "")
        if not (session and session.connections) or session.is_dismissed:
            raise Disconnected(Close.REFUSED, "no connected player has that secret")
        if isinstance(session.seat, JsonSeat):
            raise Disconnected(Close.REFUSED, "a JSON client can have no second connection")
        self._capacity.check_room_for_second()
        leave = session.connections.add(request, second)
        return ClientHandler(partial(_take_text, self.chat, session), leave)

    def _apply_sanctions(self, request: JoinRequest) -> JoinRequest:
        """Refuse one who is banned, and give one who has been renamed that name."""
        id = player_id(request.hello.token) if request.hello.token else None
        if refusal := self._sanctions.refusal_of(id, request.address):
            raise Disconnected(refusal.code, refusal.reason)  # a local would be in a cycle
        if rename := self._sanctions.of("rename", id):
            return request._replace(hello=request.hello.model_copy(update={"name": rename.name}))
        return request

    def _seat_player(self, request: JoinRequest) -> ClientHandler:
        return self._enter(request, _binary_seat, _take_text)

    def _seat_json_player(self, request: JoinRequest) -> ClientHandler:
        return self._enter(request, _json_seat, _take_controls)

    def _enter(
        self,
        request: JoinRequest,
        new_seat: Callable[[int, Session, Transport], PlayerSeat],
        hear: Callable[[ChatRelay, Session, str | bytes], None],
    ) -> ClientHandler:
        lobby, connections = self._lobby, PlayerConnections(request, self._capacity.spares)
        session = lobby.enter(request, connections, partial(new_seat, lobby.settings.idle_seconds))
        connections.on_end = partial(lobby.part, session, connections)
        leave = partial(connections.part, request.transport)
        evict = partial(session.arena.dismiss, session)
        return ClientHandler(partial(hear, self.chat, session), leave, evict)
