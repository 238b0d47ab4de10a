"""Puts people into arenas, and keeps a tank for a while for someone whose connection dropped."""

import secrets
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import trio

from tanksim.protocol import Close, Disconnected, Hello
from tanksim.server._hub import Hub, Port
from tanksim.server.archive import Archive
from tanksim.server.arena import Arena, Member
from tanksim.server.offers import Offer
from tanksim.server.settings import Settings
from tanksim.server.spectators import End, Spectator, Visit
from tanksim.server.storage.records import Records

STOPPING = "the server is stopping"


class Lobby:
    def __init__(
        self, hub: Hub, offers: dict[str, Offer], records: Records, settings: Settings
    ) -> None:
        self._max_arenas = settings.max_arenas
        self._hub, self._offers, self._records = hub, offers, records
        self.is_draining = False
        """Whether newcomers are sent elsewhere."""
        self.is_overloaded = False
        """Then newcomers are refused, and the node says so."""
        record, most_bytes = settings.record, settings.record_megabytes * 10**6
        self.archive = Archive(Path(record), most_bytes) if record else None
        self.usher: Callable[[Hello, Port, End], Visit] | None = None
        """If set, it takes everyone as a spectator of its own, and no arena is opened."""
        self.limited: Counter[str] = Counter()
        """How many are connected, of the kinds of client that have a limit."""
        self.arenas: dict[str, Arena] = {}
        self.members: dict[str, Member] = {}  # by resume secret
        # By mode: the public arenas that had room when last seen, and the people who are away.
        self._welcoming: dict[Offer, dict[Arena, None]] = {offer: {} for offer in offers.values()}
        self._away: dict[Offer, dict[Member, float]] = {offer: {} for offer in offers.values()}

    def enter(self, hello: Hello, port: Port, end: End) -> Member:
        """Seat a newcomer, or give a tank back. `end` closes the connection from our side."""
        resumed = self.members.get(hello.resume or "")
        member = resumed or self._new_member(hello)
        if member.port and member.end_connection:
            member.port.stand()
            member.end_connection(Disconnected(Close.DISPLACED, "the tank was resumed elsewhere"))
        self._away[member.arena.offer].pop(member, None)
        member.port, member.end_connection = port, end
        port.send_text(member.arena.welcome(**member.credentials(), resumed=resumed is not None))
        port.sit(member.arena.room, member.player.tank)
        member.arena.deliver()
        return member

    def part(self, member: Member, port: Port, *, may_return: bool) -> None:
        """The connection on `port` has ended."""
        if member.port is not port:
            return
        port.stand()
        member.port = member.end_connection = None
        offer = member.arena.offer
        if may_return and offer.mode.resume_seconds and member.player.tank.present:
            member.player.tank.drive(throttle=0, steer=0, fire=False)
            self._away[offer][member] = trio.current_time() + offer.mode.resume_seconds
        else:
            self._remove(member)

    def watch(self, hello: Hello, port: Port, end: End) -> Visit:
        """Seat a spectator, who keeps the arena open as a player does."""
        self._check_open()
        arena = self.arenas.get(hello.arena or "") or self._busiest_arena(hello)
        port.send_text(arena.welcome(spectating=True))
        spectator = Spectator(port, arena.room, end)
        spectator.aim(anew=True)
        arena.spectators.append(spectator)
        arena.deliver()

        def leave(_: bool) -> None:
            port.stand()
            arena.spectators.remove(spectator)
            self._close_if_empty(arena)

        return Visit(spectator.hear, leave)

    def give_up_on_absent(self, most: int) -> None:
        now = trio.current_time()
        for away in self._away.values():
            for member in [m for m, until in islice(away.items(), most) if until <= now]:
                del away[member]
                self._remove(member)

    def give_up_on_all_absent(self) -> None:
        """For a server that has stopped ticking. That closes the last arenas and their replays."""
        for away in self._away.values():
            while away:
                self._remove(away.popitem()[0])
        if self.archive:
            self.archive.flush()

    def waiting(self) -> dict[str, int]:
        """By mode, how many people are in the arena that a newcomer would join."""
        return {
            offer.mode.name: max((len(a.members) for a in arenas if a.game.has_room), default=0)
            for offer, arenas in self._welcoming.items()
        }

    def _check_open(self) -> None:
        if self.is_draining:
            raise Disconnected(Close.GOING_AWAY, STOPPING)

    def _new_member(self, hello: Hello) -> Member:
        self._check_open()
        arena = self.arenas.get(hello.arena or "") or self._find_arena(hello)
        try:
            player = arena.game.join(hello.name)
        except ValueError as error:
            self._close_if_empty(arena)
            raise Disconnected(Close.TRY_LATER, str(error)) from None
        member = Member(arena, player, hello.token or secrets.token_urlsafe(24))
        self.members[member.resume] = arena.members[player] = member
        self._records.enter(member, is_returning=hello.token is not None)
        return member

    def _offer_for(self, hello: Hello) -> Offer:
        offer = self._offers.get(hello.mode or next(iter(self._offers)))
        if offer is None:
            raise Disconnected(Close.REFUSED, f"this server offers {', '.join(self._offers)}")
        return offer

    def _busiest_arena(self, hello: Hello) -> Arena:
        offer = self._offer_for(hello)
        shown = [
            arena
            for arena in self.arenas.values()
            if arena.public and arena.offer is offer and not arena.game.is_finished
        ]
        if shown and not hello.arena:
            return max(shown, key=lambda arena: len(arena.members))
        return self._find_arena(hello)

    def _find_arena(self, hello: Hello) -> Arena:
        """A new one if it is named, and otherwise the fullest with room, so that people meet."""
        offer = self._offer_for(hello)
        welcoming = {arena: None for arena in self._welcoming[offer] if arena.game.has_room}
        self._welcoming[offer] = welcoming
        if welcoming and not hello.arena:
            return max(welcoming, key=lambda arena: len(arena.members))
        if len(self.arenas) >= self._max_arenas:
            raise Disconnected(Close.TRY_LATER, "the server has no room for another arena")
        name = hello.arena or secrets.token_hex(6)
        arena = Arena(name, offer, self._records, self.archive, public=not hello.arena)
        self.arenas[arena.name] = arena
        self._hub.rooms.append(arena.room)
        if arena.public:
            welcoming[arena] = None
        return arena

    def _remove(self, member: Member) -> None:
        arena = member.arena
        del self.members[member.resume], arena.members[member.player]
        with self._records.leaving(member):
            arena.game.leave(member.player)
        arena.deliver()
        if arena.public:
            self._welcoming[arena.offer][arena] = None
        self._close_if_empty(arena)

    def _close_if_empty(self, arena: Arena) -> None:
        if not (arena.members or arena.spectators):
            del self.arenas[arena.name]
            self._welcoming[arena.offer].pop(arena, None)
            self._hub.rooms.remove(arena.room)
            arena.close()
