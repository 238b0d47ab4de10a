"""Matchmaking: puts people into arenas, and gives a tank back after a drop."""

import secrets
from collections import OrderedDict
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from tanksim.protocol import STOPPING, Close, Disconnected, Hello
from tanksim.server.game.arena import Arena, NewSeat, Session, player_id
from tanksim.server.game.held_tanks import HeldTanks
from tanksim.server.game.mode_config import ModeConfig
from tanksim.server.game.spectators import Spectator
from tanksim.server.game.visits import Visits
from tanksim.server.groups import Groups
from tanksim.server.net.joining import ClientHandler, JoinRequest
from tanksim.server.net.second_connections import PlayerConnections
from tanksim.server.recording.store import ReplayStore
from tanksim.server.settings import Settings
from tanksim.server.storage.stats_tracker import StatsTracker
from tanksim.server.tick._loop import TickLoop
from tanksim.server.tick._seats import PlayerSeat, Room

NEWS_A_SECOND = 4
LEAST_HELD_SEATS = 8
MOST_WAITING_TABS = 2  # of one token, in public matches
REMEMBERED_MATCHES = 10_000
RELOAD_SECONDS = 10  # for which a tank waits for a page that has been unloaded


def _crowd(arena: Arena) -> tuple[int, int]:
    """Newcomers go to the largest, so that people meet."""
    return arena.connected, len(arena.sessions)


def _seconds_to_hold(config: ModeConfig, code: int) -> float:
    """A browser says that it is going away alike for a reload and for a closed tab."""
    if code == Close.GOING_AWAY:
        return RELOAD_SECONDS
    return config.mode.resume_seconds if code in (Close.DROPPED, Close.TIMED_OUT) else 0


class Lobby:
    def __init__(
        self,
        loop: TickLoop,
        configs: dict[str, ModeConfig],
        stats: StatsTracker,
        settings: Settings,
    ) -> None:
        self._loop, self.stats, self.visits = loop, stats, Visits()
        self.configs, self.settings = configs, settings  # which a reload replaces
        self.is_draining = False
        """Whether newcomers are sent elsewhere."""
        self.run_id = secrets.token_hex(4)
        """From which a client can tell that its server has restarted."""
        record, most_bytes = settings.record, settings.record_megabytes * 10**6
        self.replay_store = ReplayStore(Path(record), most_bytes) if record else None
        self.arenas: dict[str, Arena] = {}
        self.sessions: dict[str, Session] = {}  # by resume secret
        self._held, self._ticking = HeldTanks(), set[Arena]()
        # By mode, the public arenas that had room when they were last seen.
        self._welcoming = Groups[str, Arena]()
        self._matches_of_strangers: OrderedDict[str, None] = OrderedDict()  # by name
        self._sessions_from, self._arenas_from = Groups[str, Session](), Groups[str, Arena]()

    def enter(
        self, request: JoinRequest, connections: PlayerConnections, new_seat: NewSeat
    ) -> Session:
        """Seat a newcomer, or give a tank back."""
        resumed = self._tank_to_resume(request.hello)
        session = resumed or self._new_session(request.hello, request.address)
        try:
            seat = connections.seated(partial(new_seat, session))
        except BaseException:
            if not resumed:
                self._remove(session)
            raise
        if session.seat and session.connections:
            session.connections.end(Disconnected(Close.DISPLACED, "the tank was resumed elsewhere"))
            self._unseat(session, session.seat)
        self._held.release(session)
        session.seat, session.new_seat, session.connections = seat, new_seat, connections
        session.arena.connected += 1
        session.arena.welcome(session, seat, resumed=resumed is not None)
        self._count_against(request.address, session)
        self._review(session.arena)
        return session

    def part(self, session: Session, connections: PlayerConnections, code: int) -> None:
        """The last of those connections has ended with that close code."""
        if not session.seat or session.connections is not connections:
            return
        self._unseat(session, session.seat)
        seconds = _seconds_to_hold(session.arena.config, code)
        if seconds and not session.is_dismissed:
            self._held.hold(session, seconds)
            session.arena.run(session.player.tank.drive, 0, 0, None, False)
            self._review(session.arena)
            self._free_seats(session.arena, session.address)
        else:
            self._remove(session)

    def watch(self, request: JoinRequest) -> ClientHandler:
        """Seat a spectator, who keeps the arena open as a player does."""
        hello = request.hello
        self._check_open(hello)
        arena = self._named_arena(hello) or self._busiest_arena(hello, request.address)
        arena.show_to(spectator := Spectator(request, arena.room))
        self._review(arena)

        def leave(_: int) -> None:
            spectator.seat.leave()
            arena.spectators.remove(spectator)
            self._review(arena)

        return ClientHandler(spectator.hear, leave)

    def prepare_to_open(self, hello: Hello, address: str) -> bool:
        """Whether the arena that it names would be new here. If so, this refuses or makes room."""
        if hello.arena in self.arenas or hello.resume in self.sessions or self.is_draining:
            return False
        self._config_for(hello)
        self._make_room(self._owner(hello.arena, address))
        return True

    def replace(self, arena: Arena, why: str) -> None:
        """Send its people to whichever arena has its name next."""
        if self.has(arena):
            self._free_name(arena)
            arena.dismiss_all(Disconnected(Close.REPLACED, why))

    def note_room(self, arena: Arena) -> None:
        self._welcoming.add(arena.config.mode.name, arena)

    def swap_rooms(self, old: Room, new: Room) -> None:
        """In place, since the tick loop may be going through them."""
        if old in self._loop.rooms:
            self._loop.rooms[self._loop.rooms.index(old)] = new

    def has(self, kept: Arena | Session) -> bool:
        """For one that may have gone since it was looked up."""
        if isinstance(kept, Session):
            return kept.resume in self.sessions
        return self.arenas.get(kept.name) is kept

    def remove_soon(self, session: Session) -> None:
        """For one who is not connected. An arena must not close in the middle of its own tick."""
        self._held.hold(session, 0)

    def before_tick(self, number: int) -> None:
        """Each arena's news goes out a few times a second, and not all on one tick."""
        news_ticks = self._loop.tick_rate // NEWS_A_SECOND
        for arena in islice(self.arenas.values(), number % news_ticks, None, news_ticks):
            if arena.game.display.is_stale:
                arena.publish()

    def after_tick(self, budget: int) -> None:
        for session in self._held.expired(budget):
            self._remove(session)

    def give_up_on_all_absent(self) -> None:
        """For a server that has stopped ticking. That closes the last arenas and their replays."""
        for session in [*self._held]:
            session.is_dismissed = True
            self._remove(session)
        if self.replay_store:
            self.replay_store.flush()

    def waiting(self) -> dict[str, int]:
        """By mode, how many people are in the arena that a newcomer would join."""
        return {
            name: max((arena.connected for arena in self._with_room(config)), default=0)
            for name, config in self.configs.items()
        }

    def describe(self, name: str) -> dict[str, object] | None:
        """For one who has an arena's name, and is not in it."""
        if (arena := self.arenas.get(name)) is None or arena.is_over or not arena.connected:
            return None
        state = {"public": arena.public, "has_room": arena.game.has_room}
        return {"mode": arena.config.mode.name, "people": arena.connected} | state

    # Choosing a tank and an arena.

    def _check_open(self, hello: Hello) -> None:
        """A draining node still lets people join their friends, whose arena no other can open."""
        arena = self.arenas.get(hello.arena or "")
        is_joinable = arena and arena.is_attended and not (arena.is_over or hello.switch)
        if self.is_draining and not is_joinable:
            raise Disconnected(Close.GOING_AWAY, STOPPING)

    def _config_for(self, hello: Hello) -> ModeConfig:
        if (config := self.configs.get(self._mode_for(hello))) is None:
            raise Disconnected(Close.REFUSED, f"this server offers {', '.join(self.configs)}")
        return config

    def _mode_for(self, hello: Hello) -> str:
        return hello.mode or next(iter(self.configs))

    def _named_arena(self, hello: Hello) -> Arena | None:
        """One that is over gives its name up, so that a rematch need not wait for it to close."""
        arena = self.arenas.get(hello.arena or "")
        if arena and arena.is_over:
            self._free_name(arena)
            return None
        return arena

    def _wants_another_game(self, hello: Hello, arena: Arena) -> bool:
        """Spectators who came before any player do not decide what is played."""
        may_choose = hello.switch or not (arena.sessions or arena.public)
        return bool(may_choose and hello.mode) and hello.mode != arena.config.mode.name

    def _free_name(self, arena: Arena) -> None:
        del self.arenas[arena.name]
        arena.name = secrets.token_hex(6)
        self.arenas[arena.name] = arena

    def _tank_to_resume(self, hello: Hello) -> Session | None:
        """The one that the hello names, or else one that is held for its token in that game."""
        if (session := self.sessions.get(hello.resume or "")) and not session.is_dismissed:
            return session
        for session in self._held.of(player_id(hello.token)) if hello.token else ():
            arena = session.arena
            is_same_game = (
                not hello.arena and arena.public and session.mode == self._mode_for(hello)
            )
            is_wanted = is_same_game or arena.name == hello.arena
            is_wanted &= not (arena.is_over or self._wants_another_game(hello, arena))
            if is_wanted and session.name == hello.name and not session.is_dismissed:
                return session
        return None

    def _new_session(self, hello: Hello, address: str) -> Session:
        self._check_open(hello)
        token, arena = hello.token or secrets.token_urlsafe(24), self._named_arena(hello)
        if arena and not self._wants_another_game(hello, arena):
            return self._join(arena, hello, token, address)
        if arena and not arena.public:
            return self._join(self._switch(arena, hello), hello, token, address)
        if hello.arena and not arena:
            arena = self._open_arena(self._config_for(hello), hello.arena, address)
            return self._join(arena, hello, token, address)
        return self._join_public(hello, token, address)

    def _switch(self, arena: Arena, hello: Hello) -> Arena:
        """Open the game that `hello` asks for in a private arena's place."""
        config, name = self._config_for(hello), arena.name
        if arena.game.is_in_match:  # or a losing player could call it off
            raise Disconnected(Close.TRY_LATER, "a match is being played in that arena")
        if arena.connected >= config.max_players:
            raise Disconnected(Close.TRY_LATER, "that game has too few places for everyone")
        self.replace(arena, f"{hello.name} chose {config.mode.title}")
        return self._add_arena(config, name, arena.owner)

    def _join_public(self, hello: Hello, token: str, address: str) -> Session:
        config, id, name = self._config_for(hello), player_id(token), None
        public = self._with_room(config)
        # In a match nobody meets their own other tab, and strangers do not each get an idle one.
        others = [a for a in public if not (config.is_match and a.game.has_person(id))]
        if others:
            with suppress(Disconnected):  # its map may have no ground left
                return self._join(max(others, key=_crowd), hello, token, address)
        elif len(public) >= MOST_WAITING_TABS:
            name = secrets.token_hex(6)
        return self._join(self._open_arena(config, name, address), hello, token, address)

    def _join(self, arena: Arena, hello: Hello, token: str, address: str) -> Session:
        try:
            player = arena.join(hello.name, player_id(token))
        except Disconnected:
            self._review(arena)
            raise
        session = Session(arena, player, token, address)
        self.sessions[session.resume] = arena.sessions[player] = session
        self.stats.enter(session, is_returning=hello.token is not None)
        self.visits.note_join(session)
        return session

    def _with_room(self, config: ModeConfig) -> list[Arena]:
        """Not those that play an older version, nor a match with a page that may have closed."""
        mode = config.mode.name
        for arena in [arena for arena in self._welcoming[mode] if not arena.game.has_room]:
            self._welcoming.remove(mode, arena)
        return [
            a
            for a in self._welcoming[mode]
            if a.config.version is config.version
            if a.connected or not (config.is_match and a.sessions)
        ]

    def _busiest_arena(self, hello: Hello, address: str) -> Arena:
        config = self._config_for(hello)
        shown = [
            arena
            for arena in self.arenas.values()
            if arena.public and arena.config.mode.name == config.mode.name
            if not (arena.game.is_finished or arena.has_failed)
        ]
        if shown and not hello.arena:
            return max(shown, key=_crowd)
        return self._open_arena(config, hello.arena, address)

    def _open_arena(self, config: ModeConfig, name: str | None, address: str) -> Arena:
        self._make_room(owner := self._owner(name, address))
        return self._add_arena(config, name, owner)

    def _owner(self, name: str | None, address: str) -> str | None:
        return address if name and self.settings.max_per_address else None

    def _make_room(self, owner: str | None) -> None:
        if owner is not None and 2 * len(self._arenas_from[owner]) >= self.settings.max_per_address:
            self._close_unattended(owner, "too many named arenas from your address")
        if len(self.arenas) >= self.settings.max_arenas:
            self._close_unattended(
                self._arenas_from.largest(), "the server has no room for another arena"
            )

    def _add_arena(self, config: ModeConfig, name: str | None, owner: str | None) -> Arena:
        arena = Arena(config, self, name, owner)
        self.arenas[arena.name] = arena
        if owner is not None:
            self._arenas_from.add(owner, arena)
        matches = self._matches_of_strangers  # a rematch is played under the same name
        arena.has_strangers |= name in matches
        if arena.has_strangers and config.is_match:
            matches[arena.name] = None
            if len(matches) > REMEMBERED_MATCHES:
                matches.popitem(last=False)
        return arena

    # Letting go.

    def _close_unattended(self, owner: str | None, refusal: str) -> None:
        """Make room by giving up the oldest of an address's arenas that nobody is connected to."""
        owned = () if owner is None else self._arenas_from[owner]
        if (arena := next((arena for arena in owned if not arena.is_attended), None)) is None:
            raise Disconnected(Close.TRY_LATER, refusal)
        for session in [*arena.sessions.values()]:
            self._remove(session)

    def _count_against(self, address: str, session: Session) -> None:
        """An address has as many tanks as it may have sockets. A held one yields to a live one."""
        self._sessions_from.remove(session.address, session)
        session.address = address
        self._sessions_from.add(address, session)
        tanks = self._sessions_from[address]
        is_over = 0 < self.settings.max_per_address < len(tanks)
        if is_over and (oldest := next((other for other in tanks if not other.seat), None)):
            self._remove(oldest)

    def _free_seats(self, arena: Arena, address: str) -> None:
        """One address's held tanks take at most half the seats of a public arena."""
        held = [s for s in self._sessions_from[address] if s.arena is arena and not s.seat]
        most = max(arena.config.max_players // 2, LEAST_HELD_SEATS)
        if arena.public and arena.game.is_open and len(held) > most:
            self._remove(held[0])

    def _unseat(self, session: Session, seat: PlayerSeat) -> None:
        seat.leave()
        session.seat = session.new_seat = session.connections = None
        session.arena.connected -= 1

    def _remove(self, session: Session) -> None:
        arena = session.arena
        with self.stats.leaving(session):
            arena.run(arena.game.leave, session.player)
        del self.sessions[session.resume], arena.sessions[session.player]
        self.visits.note_leave(session)
        self._held.release(session)
        self._sessions_from.remove(session.address, session)
        self._review(arena)

    def _review(self, arena: Arena) -> None:
        """An arena ticks only while someone is connected, and closes when nobody can come back."""
        if arena.is_attended and arena not in self._ticking:
            self._ticking.add(arena)
            self._loop.rooms.append(arena.room)
        elif not arena.is_attended and arena in self._ticking:
            self._ticking.remove(arena)
            self._loop.rooms.remove(arena.room)
        if not (arena.sessions or arena.spectators):
            del self.arenas[arena.name]
            self._welcoming.remove(arena.config.mode.name, arena)
            if arena.owner is not None:
                self._arenas_from.remove(arena.owner, arena)
            arena.close()
