"""Puts people into arenas, and keeps a tank for a while for someone whose connection dropped."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from tanksim import Tank
from tanksim.protocol import PROTOCOL_VERSION, Close, Disconnected, Hello, encode
from tanksim.server._hub import Hub, Port, Room
from tanksim.server.arena import Arena
from tanksim.server.settings import Settings


@dataclass(eq=False, slots=True)
class Member:
    """A person with a tank, connected or not."""

    arena: Arena
    tank: Tank
    token: str
    resume: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    port: Port | None = None
    end_connection: Callable[[Disconnected], None] | None = None


def player_id(token: str) -> str:
    """The public name of a secret token."""
    return hashlib.blake2b(token.encode(), digest_size=8).hexdigest()


class Lobby:
    def __init__(self, hub: Hub, settings: Settings, map_path: str) -> None:
        self._hub, self._settings, self._map_path = hub, settings, map_path
        self.arenas: dict[str, Arena] = {}
        self.by_room: dict[Room, Arena] = {}
        self.members: dict[str, Member] = {}  # by resume secret
        self._away: dict[Member, float] = {}  # and when each is given up, soonest first

    def enter(self, hello: Hello, port: Port, end: Callable[[Disconnected], None]) -> Member:
        """Seat a newcomer, or give a tank back. `end` is called if another socket resumes it."""
        resumed = self.members.get(hello.resume or "")
        member = resumed or self._new_member(hello)
        if member.port and member.end_connection:
            member.port.stand()
            member.end_connection(Disconnected(Close.DISPLACED, "the tank was resumed elsewhere"))
        self._away.pop(member, None)
        member.port, member.end_connection = port, end
        port.send_text(self._welcome(member, resumed=resumed is not None))
        port.sit(member.arena.room, member.tank)
        return member

    def part(self, member: Member, port: Port, *, may_return: bool) -> None:
        """The connection on `port` has ended."""
        if member.port is not port:
            return
        port.stand()
        member.port = member.end_connection = None
        if may_return and self._settings.resume_seconds:
            member.tank.drive(throttle=0, steer=0, fire=False)
            self._away[member] = trio.current_time() + self._settings.resume_seconds
        else:
            self._remove(member)

    def give_up_on_absent(self, most: int) -> None:
        for _ in range(most):
            member = next(iter(self._away), None)
            if member is None or self._away[member] > trio.current_time():
                return
            del self._away[member]
            self._remove(member)

    def _welcome(self, member: Member, *, resumed: bool) -> bytes:
        return encode(
            "welcome",
            protocol=PROTOCOL_VERSION,
            player=player_id(member.token),
            token=member.token,
            resume=member.resume,
            resumed=resumed,
            tank=member.tank.id,
            map=self._map_path,
            **member.arena.description(),
        )

    def _new_member(self, hello: Hello) -> Member:
        if hello.mode not in (None, Arena.mode):
            raise Disconnected(Close.REFUSED, f"this server offers only {Arena.mode}")
        arena = self._named_arena(hello.arena) if hello.arena else self._public_arena()
        try:
            tank = arena.join(hello.name)
        except ValueError as error:
            self._close_if_empty(arena)
            raise Disconnected(Close.TRY_LATER, str(error)) from None
        member = Member(arena, tank, hello.token or secrets.token_urlsafe(24))
        self.members[member.resume] = member
        return member

    def _public_arena(self) -> Arena:
        """The fullest with room, so that people meet."""
        candidates = [arena for arena in self.arenas.values() if arena.public and arena.has_room]
        return max(candidates, key=lambda arena: arena.people, default=None) or self._open(None)

    def _named_arena(self, name: str) -> Arena:
        arena = self.arenas.get(name) or self._open(name)
        if not arena.has_room:
            raise Disconnected(Close.TRY_LATER, "that arena is full")
        return arena

    def _open(self, name: str | None) -> Arena:
        arena = Arena(name or secrets.token_hex(4), self._settings, public=name is None)
        self.arenas[arena.name] = self.by_room[arena.room] = arena
        arena.room.on_events = arena.handle_events
        self._hub.rooms.append(arena.room)
        return arena

    def _remove(self, member: Member) -> None:
        del self.members[member.resume]
        member.arena.leave(member.tank)
        self._close_if_empty(member.arena)

    def _close_if_empty(self, arena: Arena) -> None:
        if not arena.people:
            del self.arenas[arena.name], self.by_room[arena.room]
            self._hub.rooms.remove(arena.room)
            arena.room.on_events = None  # or the two would keep each other alive
