"""People without a tank, who get the view of one that they choose, or of the leader's."""

from contextlib import suppress

import numpy as np
from pydantic import ValidationError

from tanksim import Tank, World
from tanksim.protocol import Choice, Close, Disconnected, Hello, encode
from tanksim.server.net.joining import JoinRequest
from tanksim.server.tick._seats import Room, SpectatorSeat


def check_spectator(hello: Hello) -> None:
    if hello.format == "json":
        raise Disconnected(Close.REFUSED, "a spectator cannot have the JSON format")


def read_command(message: str | bytes) -> tuple[str, str]:
    """A spectator's choice, such as "follow 12", as its verb and the rest."""
    with suppress(ValidationError):
        verb, _, rest = Choice.model_validate_json(message).choice.partition(" ")
        return verb, rest
    return "", ""


def _choose(world: World, wanted: int | None, followed: int | None) -> int | None:
    """The lead changes hands only when it is overtaken, so that a tie does not shake the view."""
    ids, scores = world.tanks.id, world.tanks.score
    if wanted and wanted in ids:
        return wanted
    present = np.flatnonzero(ids)
    if not len(present):
        return None
    leaders = present[scores[present] == scores[present].max()]
    return followed if followed in ids[leaders] else int(ids[leaders].min())


class Spectator:
    def __init__(self, request: JoinRequest, room: Room) -> None:
        self._transport, self.end = request.transport, request.end
        self.token, self.address = request.hello.token, request.address
        self.seat, self._room = SpectatorSeat(request.transport, room), room
        self._wanted: int | None = None
        self._followed: int | None = None

    def move_to(self, room: Room) -> None:
        """Tanks have other ids there."""
        self.seat.leave()
        self.seat, self._room = SpectatorSeat(self._transport, room), room
        self._wanted = self._followed = None

    def hear(self, message: str | bytes) -> None:
        verb, rest = read_command(message)
        if verb == "follow":
            self._wanted = int(rest) if rest.isdecimal() and len(rest) <= 10 else None
            self.aim(anew=True)

    def aim(self, *, anew: bool = False) -> None:
        """Turn to the right tank. With none to show, say so again, as the client hears no more."""
        world = self._room.world
        chosen = _choose(world, self._wanted, self._followed)
        if anew or chosen is None or chosen != self._followed:
            self._followed = chosen
            tank: Tank | None = next((t for t in world.all_tanks() if t.id == chosen), None)
            self.seat.follow(tank)
            is_leader = chosen is None or chosen != self._wanted
            self.seat.send_text(encode("following", tank=chosen, leader=is_leader))
