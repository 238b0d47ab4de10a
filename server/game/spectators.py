"""People without a tank, who get the view of one that they choose, or of the leader's."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from tanksim import Tank, World
from tanksim.protocol import Choice, Disconnected, encode
from tanksim.server.tick._loop import Port, Room

End = Callable[[Disconnected], None]
"""Closes a connection from our side."""


class ClientHandler(NamedTuple):
    """What a connection does with whoever has been let in on it."""

    hear: Callable[[str | bytes], None]
    """Takes each text message. What is not understood is ignored, so that newer clients work."""
    leave: Callable[[bool], None]
    """Is told whether the client may be back."""
    evict: End | None = None
    """Sends a player away through no fault of their own."""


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
    def __init__(self, port: Port, room: Room, end: End) -> None:
        self.port, self._room, self.end = port, room, end
        self._wanted: int | None = None
        self._followed: int | None = None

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
            self.port.watch(self._room, tank)
            is_leader = chosen is None or chosen != self._wanted
            self.port.send_text(encode("following", tank=chosen, leader=is_leader))
