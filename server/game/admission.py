"""Lets in whoever has said hello: a player, a player who speaks JSON, or a spectator."""

from contextlib import suppress
from functools import partial

from pydantic import ValidationError

from tanksim._util.validation import explain
from tanksim.protocol import Choice, Close, Disconnected, Hello
from tanksim.server.game.json_protocol import JsonViews, TextControls
from tanksim.server.game.lobby import Lobby
from tanksim.server.game.sessions import Session
from tanksim.server.game.spectators import ClientHandler, End
from tanksim.server.tick._loop import Port


def _take_choice(session: Session, message: str | bytes) -> None:
    with suppress(ValidationError):
        choice = Choice.model_validate_json(message).choice
        session.arena.run(session.arena.game.choose, session.player, choice)


def _take_controls(session: Session, port: Port, message: str | bytes) -> None:
    try:
        given = TextControls.model_validate_json(message)
    except ValidationError as error:
        if not any(fault["loc"] == ("type",) for fault in error.errors()):
            raise Disconnected(Close.REFUSED, f"bad controls: {explain(error)}") from None
        _take_choice(session, message)
    else:
        port.drive(given.throttle, given.steer, given.aim, given.fire)


def _seat(lobby: Lobby, hello: Hello, port: Port, end: End, address: str) -> ClientHandler:
    session = lobby.enter(hello, port, end, address)
    hear = partial(_take_choice, session)
    if hello.format == "json":
        port.speak_text(JsonViews(session.arena.game, session.player.tank).describe)
        hear = partial(_take_controls, session, port)
    evict = partial(session.arena.dismiss, session)
    return ClientHandler(
        hear, lambda may_return: lobby.part(session, port, may_return=may_return), evict
    )


def admit(lobby: Lobby, hello: Hello, port: Port, end: End, address: str) -> ClientHandler:
    if hello.spectate or lobby.usher:
        if hello.format == "json":
            raise Disconnected(Close.REFUSED, "a spectator cannot have the JSON format")
        watch = lobby.usher or partial(lobby.watch, address=address)
        return lobby.spectator_slots.admit(address, end, partial(watch, hello, port, end))
    seat = partial(_seat, lobby, hello, port, end, address)
    return lobby.json_slots.admit(address, end, seat) if hello.format == "json" else seat()
