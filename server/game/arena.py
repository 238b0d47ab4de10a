"""One game on the server: it ties a Game to a room of the tick loop, and to its sessions."""

import hashlib
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from tanksim import Player
from tanksim.modes._engine.display import MAX_ANNOUNCEMENTS
from tanksim.protocol import PROTOCOL_VERSION, REMOVED, Close, Disconnected, encode
from tanksim.server.game.mode_config import ModeConfig
from tanksim.server.game.results import PendingResults
from tanksim.server.game.spectators import Spectator
from tanksim.server.net.second_connections import PlayerConnections
from tanksim.server.recording.store import ArenaRecorder, ReplayStore
from tanksim.server.settings import Settings
from tanksim.server.storage.stats_tracker import StatsTracker
from tanksim.server.tick._seats import PlayerSeat, Room
from tanksim.server.transport._transport import Transport

FAILED = "the arena had an error"
WITHDRAWN = "this server no longer offers that game"
AIMS_A_SECOND = 4  # how often spectators are turned to a new leader

log = logging.getLogger(__name__)


def player_id(token: str) -> str:
    """The public name of a secret token, and all that is ever stored of it."""
    return hashlib.blake2b(token.encode(), digest_size=16).hexdigest()


@dataclass(eq=False, slots=True)
class Session:
    """A person with a tank, connected or not."""

    arena: "Arena"
    player: Player
    token: str
    address: str = ""
    """Where they last connected from."""
    resume: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    seat: PlayerSeat | None = None
    new_seat: "NewSeat | None" = None
    """Makes a seat of the same kind, as a new world needs."""
    connections: PlayerConnections | None = None
    is_dismissed: bool = False
    """The server or the mode has sent them away, so their tank cannot be resumed."""
    is_expelled: bool = False
    """They were dismissed by the host or the mode, and not with their arena."""
    id: str = field(init=False)

    def __post_init__(self) -> None:
        self.id = player_id(self.token)

    @property
    def name(self) -> str:
        """The one to store, without the number that tells twins apart."""
        return self.player._unnumbered_name

    @property
    def mode(self) -> str:
        return self.arena.config.mode.name

    @property
    def round(self) -> int:
        return self.arena.game.round

    @property
    def is_playing(self) -> bool:
        return self.arena.game.is_playing

    def restore(self) -> None:
        self.arena.run(self.arena.game.restore, self.player, self.player.saved)

    def take_new_seat(self) -> PlayerSeat | None:
        """If they are connected."""
        if self.seat and self.new_seat and self.connections:
            self.seat.leave()
            self.seat = self.connections.seated(partial(self.new_seat, self))
        return self.seat

    def credentials(self) -> dict[str, object]:
        tank = self.player.tank.id
        return {"player": self.id, "token": self.token, "resume": self.resume, "tank": tank}

    def tell(self, message: dict[str, Any]) -> None:
        if self.seat:
            self.seat.send_text(encode(**message))


NewSeat = Callable[[Session, Transport], PlayerSeat]


class Host(Protocol):
    """What an arena needs of the lobby."""

    stats: StatsTracker
    replay_store: ReplayStore | None
    settings: Settings
    run_id: str

    def note_room(self, arena: "Arena") -> None: ...
    def swap_rooms(self, old: Room, new: Room) -> None: ...
    def remove_soon(self, session: Session) -> None: ...


class Arena:
    """Everything that it does goes through `run`, so an error here costs no other arena."""

    def __init__(self, config: ModeConfig, host: Host, name: str | None, owner: str | None) -> None:
        """One with no `name` is public. `owner` is the address that it counts against."""
        self._host, self._results = host, PendingResults(host.stats)
        self.config, self.owner = config, owner
        self.name, self.public = name or secrets.token_hex(6), name is None
        self.has_strangers = self.public
        """Whether its people met by matchmaking, here or in the match that this is a rematch of."""
        self.next_config: ModeConfig | None = None
        self._last_round: int | None = None  # of a mode that is no longer offered
        self.game = config.new_game(seed := secrets.randbits(63))
        self.sessions: dict[Player, Session] = {}
        self.connected = 0
        """How many of the sessions are."""
        self.spectators: list[Spectator] = []
        self._open_room()
        for line in self.game.take_news().get("announce", ()):  # a newcomer is told all the rest
            self.game.announce(line)
        self._recorder: ArenaRecorder | None = None
        if host.replay_store:
            self._recorder = ArenaRecorder(host.replay_store, self.game, seed, owner)
        self._ended_round = self._aimed_tick = 0
        self.has_failed = False

    @property
    def is_attended(self) -> bool:
        return bool(self.connected or self.spectators)

    @property
    def is_over(self) -> bool:
        """Whether it will have no other round."""
        game = self.game
        return self.has_failed or game.is_finished or not (game.is_playing or game.has_next_round)

    @property
    def is_in_round(self) -> bool:
        """A game with no end, or a duel that still waits for a player, has no round to finish."""
        game = self.game
        return game.is_in_match or (game.is_playing and bool(game.mode.round_seconds))

    @property
    def has_chat(self) -> bool:
        games = self._host.settings.chat
        return games == "all" or (games == "private" and not self.has_strangers)

    @property
    def is_holding_results(self) -> bool:
        return self.is_attended and self._results.seconds_left is not None

    def run(self, action: Callable[..., object], *arguments: object) -> None:
        """Do something that may run the mode, and pass on what comes of it."""
        try:
            if not self.has_failed:
                action(*arguments)
                self._deliver()
        except Exception:
            self._fail()

    def join(self, name: str, id: str) -> Player:
        try:
            return self.game.join(name, id)
        except ValueError as error:
            raise Disconnected(Close.TRY_LATER, str(error)) from None
        except Exception:
            self._fail()
            raise Disconnected(Close.SERVER_ERROR, FAILED) from None

    def welcome(self, session: Session, seat: PlayerSeat, *, resumed: bool) -> None:
        self.run(self._welcome_player, session, seat, resumed)
        if self._recorder and self.config.is_match and self._host.settings.max_per_address:
            # One address can open many public matches too, by filling both seats.
            addresses = [each.address for each in self.sessions.values()]
            if len(addresses) > 1 and len(set(addresses)) == 1:
                self._recorder.charge_to(session.address)

    def show_to(self, spectator: Spectator) -> None:
        self.spectators.append(spectator)
        self.run(self._welcome_spectator, spectator)

    def update(self, config: ModeConfig | None, *, now: bool) -> bool:
        """Play another version of the mode from the next round on, or with None, close then.

        One that only waits for players has no round to finish. Returns whether it has changed.
        """
        game = self.game
        awaits_opponent = game.max_players == 2 and len(game.players) < 2 and game.mode.one_round
        now = now or game.is_waiting or (awaits_opponent and not self.is_in_round)
        self._last_round = None if config else game.round
        if config:
            self.next_config = config
            self.run(partial(game._update, config.setup, now=now))
        elif now:
            self.dismiss_all(Disconnected(Close.NORMAL, WITHDRAWN))
        return now

    def publish(self) -> None:
        """Post what has changed, as one message for everyone."""
        self.run(self._publish)

    def send_everyone_away(self, why: Disconnected) -> None:
        """Those who are connected."""
        for session in self.sessions.values():
            if session.seat:
                self.dismiss(session, why)
        for spectator in self.spectators:
            spectator.end(why)

    def close(self) -> None:
        """Undo the cycles, so that it is freed without the collector."""
        self.room.on_events = self.room.on_error = None
        self._results.release()
        recorder, self._recorder = self._recorder, None
        try:
            if recorder:
                recorder.close()
            self.game.close()
        except Exception:
            log.exception("an arena of the mode %s did not close cleanly", self.config.mode.name)

    def _open_room(self) -> None:
        self._world, self.room = self.game.world, Room(self.game.world)
        self.room.on_events, self.room.on_error = self._react, self._fail

    def _follow_world(self) -> None:
        """The round is on another map, so each connection gets a new seat and a new welcome."""
        self._results.release()
        old = self.room
        old.on_events = old.on_error = None
        self._open_room()
        self._host.swap_rooms(old, self.room)
        for session in self.sessions.values():
            if session.player.tank.present and (seat := session.take_new_seat()):
                self._welcome_player(session, seat, True)
        for spectator in self.spectators:
            spectator.move_to(self.room)
            self._welcome_spectator(spectator)

    def _welcome_player(self, session: Session, seat: PlayerSeat, resumed: bool) -> None:
        display = self.game.whole_display() | self.game.display.prompt_of(session.player)
        if "result" in display:
            display["result"] = (session.player.result or {}) | display["result"]
        seat.send_text(self._welcome(display, **session.credentials(), resumed=resumed))

    def _welcome_spectator(self, spectator: Spectator) -> None:
        spectator.seat.send_text(self._welcome(self.game.whole_display(), spectating=True))
        spectator.aim(anew=True)

    def _welcome(self, display: dict[str, Any], **personal: object) -> bytes:
        rules = self.game.rules
        return encode(
            "welcome",
            protocol=PROTOCOL_VERSION,
            **personal,
            arena=self.name,
            public=self.public,
            mode=self.config.mode.name,
            run=self._host.run_id,
            resume_seconds=self.config.mode.resume_seconds,
            respawn=rules.respawn,
            has_chat=self.has_chat,
            map=self.config.downloads[id(self.game.map)].path,
            looks=self.config.pictures.looks,
            view=[rules.view_width, rules.view_height],
            **display,
        )

    def _react(self) -> None:
        self.run(self.game.react)

    def _fail(self) -> None:
        """The game has a boundary of its own around the mode. This error has got past that."""
        log.exception("an arena of the mode %s failed, and is closed", self.config.mode.name)
        self.has_failed, self.game.is_open = True, False
        self.room.on_events = None
        self._results.release()
        self.dismiss_all(Disconnected(Close.SERVER_ERROR, FAILED))

    def _deliver(self) -> None:
        """After the mode may have run: pass on what cannot wait, and set the alarm."""
        game = self.game
        if self.next_config and self.next_config.setup is game._setup:
            self.config, self.next_config = self.next_config, None
        if game.world is not self._world:
            self._follow_world()
        has_moved_on = game.is_playing or game.is_waiting or game.is_finished
        if has_moved_on or self._results.seconds_left == 0:
            self._results.release()  # a result must come before what follows it
        if self._recorder:
            self._recorder.tend()
        if game.display.is_urgent:
            self._publish()
        self._serve_spectators()
        if game.display.outbox:
            self._send_outbox()
        self.room.alarm_ticks = min(filter(None, self._alarms()), default=0)
        if game.is_finished:
            self.dismiss_all(Disconnected(Close.NORMAL, "the match is over"))
        elif self._last_round is not None and game.round > self._last_round:
            self.dismiss_all(Disconnected(Close.NORMAL, WITHDRAWN))
        elif self.public and game.has_room:
            self._host.note_room(self)

    def _send_outbox(self) -> None:
        """A person's lines go in one message, however many the mode has written."""
        outbox, self.game.display.outbox = self.game.display.outbox, []
        addressed = [(self.sessions[to], message) for to, message in outbox if to in self.sessions]
        news: dict[Session, dict[str, Any]] = {}
        for session, message in addressed:
            if message["type"] == "news":
                own = news.setdefault(session, {})
                lines = [*own.get("announce", ()), *message.get("announce", ())]
                own |= message | ({"announce": lines[-MAX_ANNOUNCEMENTS:]} if lines else {})
        for session, own in news.items():
            session.tell(own)
        for session, message in addressed:
            if message["type"] == "result":
                self._tell_result(session, message)
        for session, message in addressed:
            if message["type"] == "removed":
                self.dismiss(session, Disconnected(Close.REMOVED, message["reason"] or REMOVED))

    def _tell_result(self, session: Session, result: dict[str, Any]) -> None:
        """Being sent away is no loss."""
        if "saved" in result or session.is_dismissed:
            session.tell(result | {"saved": False})
        else:
            self._results.store_and_tell(session, result, session.tell)

    def dismiss(self, session: Session, why: Disconnected) -> None:
        if not session.is_dismissed:
            session.is_dismissed, session.is_expelled = True, why.code == Close.REMOVED
            if session.connections:
                session.connections.end(why)
            else:
                self._host.remove_soon(session)

    def dismiss_all(self, why: Disconnected) -> None:
        self.send_everyone_away(why)
        for session in self.sessions.values():
            self.dismiss(session, why)

    @property
    def _aiming_ticks(self) -> int:
        return self.game.rules.tick_rate // AIMS_A_SECOND

    def _alarms(self) -> tuple[int | None, ...]:
        held_seconds = self._results.seconds_left
        return (
            self.game.ticks_to_next_timer,
            None if held_seconds is None else 1 + self.game.rules.ticks(held_seconds),
            self._recorder.ticks_to_tending if self._recorder else None,
            self._aiming_ticks if self.spectators else None,
        )

    def _serve_spectators(self) -> None:
        game = self.game
        if self.spectators and (game.world.tick - self._aimed_tick) % 2**32 >= self._aiming_ticks:
            self._aimed_tick = game.world.tick
            for spectator in self.spectators:
                spectator.aim()
        if not game.is_playing and self._ended_round != game.round:
            self._ended_round = game.round
            if result := game.result:
                for spectator in self.spectators:
                    spectator.seat.send_text(encode(**result))
                if self._recorder:
                    self._recorder.tell(result)

    def _publish(self) -> None:
        if changes := self.game.take_news():
            self.room.broadcast(encode("news", **changes))
            if self._recorder:
                self._recorder.tell({"type": "news", **changes})
