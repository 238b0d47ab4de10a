"""A player's second connection, which carries a copy of everything while their link is bad."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tanksim.protocol import RETRIED, Close, Disconnected, Second
from tanksim.server.groups import Groups
from tanksim.server.net.joining import End, JoinRequest
from tanksim.server.tick._seats import PlayerSeat
from tanksim.server.transport._pair import PairedTransport
from tanksim.server.transport._transport import Transport

NO_ROOM = "there is no room for a second connection"


class SpareConnections:
    """A node's second connections, from their handshake on. Each gives way to a newcomer."""

    def __init__(self) -> None:
        self._by_address = Groups[str, End]()

    def count(self, address: str | None = None) -> int:
        if address is None:
            return sum(map(len, self._by_address.values()))
        return len(self._by_address[address])

    def add(self, address: str, end: End) -> None:
        self._by_address.add(address, end)

    def remove(self, address: str, end: End) -> None:
        self._by_address.remove(address, end)

    def close_one(self, address: str | None = None) -> bool:
        """Of that address, or of the one that has the most. Returns whether there was one."""
        address = self._by_address.largest() if address is None else address
        if address is None or not self._by_address[address]:
            return False
        *_, newest = self._by_address[address]
        self.remove(address, newest)
        newest(Disconnected(Close.TIMED_OUT, NO_ROOM))  # retried, should the first be dead
        return True


class _Member(NamedTuple):
    number: int
    transport: Transport
    end: End
    address: str


class PlayerConnections:
    """One, or two. `on_end` is given the close code of the last."""

    __slots__ = "_members", "_seat", "_spares", "_transport", "on_end"

    def __init__(self, request: JoinRequest, spares: SpareConnections) -> None:
        self._members = [_Member(0, request.transport, request.end, request.address)]
        self._transport, self._spares = request.transport, spares
        self._seat: PlayerSeat | None = None
        self.on_end: Callable[[int], None] | None = None

    def seated(self, new_seat: Callable[[Transport], PlayerSeat]) -> PlayerSeat:
        """The seat stays on whatever carries the player."""
        self._seat = new_seat(self._transport)
        return self._seat

    def end(self, why: Disconnected) -> None:
        for member in self._members:
            member.end(why)

    def add(self, request: JoinRequest, second: Second) -> Callable[[int], None]:
        """It replaces any that the client has given up. Returns what is to be told of its end."""
        kept = next((each for each in self._members if each.number == second.beside), None)
        if kept is None or second.number == second.beside:
            raise Disconnected(Close.REFUSED, "the player has no such first connection")
        if request.address != kept.address:  # bans and limits know a player by one address
            raise Disconnected(Close.REFUSED, "the player's first connection has another address")
        for stale in [each for each in self._members if each is not kept]:
            self._remove(stale)
            stale.end(Disconnected(Close.TIMED_OUT, "another connection has replaced it"))
        first, new = kept.transport, request.transport
        pair = PairedTransport(first.owner, first, new, second.number, second.inputs)
        pair.open()
        self._move_to(pair)
        self._members.append(_Member(second.number, new, request.end, request.address))
        return partial(self.part, new)

    def part(self, transport: Transport, code: int) -> None:
        """One of them has ended with that close code."""
        for member in [each for each in self._members if each.transport is transport]:
            self._remove(member)
            if not self._members and (on_end := self.on_end):
                self.on_end = None
                on_end(code)
            elif code not in RETRIED:
                fault, closed = transport.fault, Disconnected(code, "the other connection closed")
                self.end(fault if fault and fault.code == code else closed)

    def _remove(self, member: _Member) -> None:
        newest = self._members[-1]
        self._members.remove(member)
        if isinstance(pair := self._transport, PairedTransport):
            self._spares.remove(newest.address, newest.end)
            pair.split(kept := self._members[0].transport)
            self._move_to(kept)

    def _move_to(self, transport: Transport) -> None:
        self._transport = transport
        if self._seat:
            self._seat.move_to(transport)
