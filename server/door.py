"""Lets in whoever has said hello: a player, a player who speaks JSON, or a spectator."""

from collections import Counter
from contextlib import suppress
from functools import partial

from pydantic import ValidationError

from tanksim._validation import explain
from tanksim.protocol import Choice, Close, Disconnected, Hello
from tanksim.server._hub import Port
from tanksim.server.arena import Member
from tanksim.server.dialect import Narrator, TextControls
from tanksim.server.lobby import Lobby
from tanksim.server.settings import Settings
from tanksim.server.spectators import End, Visit


def _take_choice(member: Member, message: str | bytes) -> None:
    with suppress(ValidationError):
        member.arena.game.choose(member.player, Choice.model_validate_json(message).choice)
        member.arena.deliver()


def _take_controls(member: Member, port: Port, message: str | bytes) -> None:
    try:
        given = TextControls.model_validate_json(message)
    except ValidationError as error:
        if not any(fault["loc"] == ("type",) for fault in error.errors()):
            raise Disconnected(Close.REFUSED, f"bad controls: {explain(error)}") from None
        _take_choice(member, message)
    else:
        port.drive(given.throttle, given.steer, given.aim, given.fire)


def _seat(lobby: Lobby, hello: Hello, port: Port, end: End) -> Visit:
    member = lobby.enter(hello, port, end)
    hear = partial(_take_choice, member)
    if hello.format == "json":
        port.speak_text(Narrator(member.arena.game, member.player.tank).describe)
        hear = partial(_take_controls, member, port)
    return Visit(hear, lambda may_return: lobby.part(member, port, may_return=may_return))


def _check_room(counts: Counter[str], kind: str, most: int) -> None:
    if not most:
        raise Disconnected(Close.REFUSED, f"this server takes no {kind}")
    if counts[kind] >= most:
        raise Disconnected(Close.TRY_LATER, f"this server has its limit of {most} {kind}")


def _counted(counts: Counter[str], kind: str, visit: Visit) -> Visit:
    def leave(may_return: bool) -> None:
        counts[kind] -= 1
        visit.leave(may_return)

    counts[kind] += 1
    return Visit(visit.hear, leave)


def admit(lobby: Lobby, settings: Settings, hello: Hello, port: Port, end: End) -> Visit:
    if hello.spectate or lobby.usher:
        if hello.format == "json":
            raise Disconnected(Close.REFUSED, "a spectator cannot have the JSON format")
        kind, most, enter = "spectators", settings.max_spectators, lobby.usher or lobby.watch
    elif hello.format == "json":
        kind, most, enter = "JSON clients", settings.max_json_clients, partial(_seat, lobby)
    else:
        return _seat(lobby, hello, port, end)
    _check_room(lobby.limited, kind, most)
    return _counted(lobby.limited, kind, enter(hello, port, end))
