"""One game on the server: it ties a Game to a room of the hub, and to its people's ports."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tanksim import Player
from tanksim.protocol import PROTOCOL_VERSION, Close, Disconnected, encode
from tanksim.replays._recorder import shared_result
from tanksim.server._hub import Port, Room
from tanksim.server.archive import Archive, Reel
from tanksim.server.offers import Offer
from tanksim.server.spectators import Spectator
from tanksim.server.storage.records import Records

AIMS_A_SECOND = 4  # how often spectators are turned to a new leader


def player_id(token: str) -> str:
    """The public name of a secret token, and all that is ever stored of it."""
    return hashlib.blake2b(token.encode(), digest_size=16).hexdigest()


@dataclass(eq=False, slots=True)
class Member:
    """A person with a tank, connected or not."""

    arena: "Arena"
    player: Player
    token: str
    address: str = ""
    """Where they last connected from."""
    resume: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    port: Port | None = None
    end_connection: Callable[[Disconnected], None] | None = None
    id: str = field(init=False)

    def __post_init__(self) -> None:
        self.id = player_id(self.token)

    @property
    def name(self) -> str:
        """The one to store."""
        return self.player.name

    def credentials(self) -> dict[str, object]:
        tank = self.player.tank.id
        return {"player": self.id, "token": self.token, "resume": self.resume, "tank": tank}

    def tell(self, message: dict[str, Any]) -> None:
        if self.port:
            self.port.send_text(encode(**message))


class Arena:
    def __init__(
        self, name: str, offer: Offer, records: Records, archive: Archive | None, *, public: bool
    ) -> None:
        self._records = records
        self.name, self.offer, self.public = name, offer, public
        self.game = offer.new_game(seed := secrets.randbits(63))
        self.members: dict[Player, Member] = {}
        self.room = Room(self.game.world)
        self.room.on_events = self._react
        self.game.display.take_changes(self.game)  # each newcomer is told the whole
        self.spectators: list[Spectator] = []
        self._reel = Reel(archive, self.game, seed, None) if archive else None
        self._ended_round = self._aimed_tick = 0

    def welcome(self, **personal: object) -> bytes:
        return encode(
            "welcome",
            protocol=PROTOCOL_VERSION,
            **personal,
            arena=self.name,
            mode=self.game.mode.name,
            map=self.offer.map_path,
            view=[self.game.rules.view_width, self.game.rules.view_height],
            **self.game.display.whole(self.game),
        )

    def _react(self) -> None:
        self.game.react()
        self.deliver()

    def deliver(self) -> None:
        """After the mode may have run: pass on what cannot wait, and set the alarm."""
        game = self.game
        if game.is_playing or game.is_finished:  # a result must come before what follows it
            self._records.release_results(self)
        self._tend_reel()
        if game.display.is_urgent:
            self.publish()
        self._serve_onlookers()
        for player, message in game.mail:
            if (member := self.members.get(player)) and message["type"] == "result":
                self._records.take_result(member, message)
            elif member:
                member.tell(message)
        game.mail.clear()
        self.room.alarm_ticks = min(filter(None, self._alarms()), default=0)
        if game.is_finished:
            self.send_everyone_away(Disconnected(Close.NORMAL, "the match is over"))

    @property
    def _aiming_ticks(self) -> int:
        return self.game.rules.tick_rate // AIMS_A_SECOND

    def _alarms(self) -> tuple[int | None, ...]:
        return (
            self.game.ticks_to_next_timer,
            self._reel.ticks_to_tending if self._reel else None,
            self._aiming_ticks if self.spectators else None,
        )

    def _tend_reel(self) -> None:
        try:
            if self._reel:
                self._reel.tend()
        except Exception:  # it reads the display, as `publish` does
            self.game.fail()

    def _serve_onlookers(self) -> None:
        game = self.game
        if self.spectators and (game.world.tick - self._aimed_tick) % 2**32 >= self._aiming_ticks:
            self._aimed_tick = game.world.tick
            for spectator in self.spectators:
                spectator.aim()
        if not game.is_playing and self._ended_round != game.round:
            self._ended_round = game.round
            if result := shared_result(game):
                for spectator in self.spectators:
                    spectator.port.send_text(encode(**result))
                if self._reel:
                    self._reel.tell(result)

    def publish(self) -> None:
        """Post what has changed, as one message for everyone."""
        game = self.game
        try:
            if changes := game.display.take_changes(game):
                self.room.post(encode("news", **changes))
                if self._reel:
                    self._reel.tell({"type": "news", **changes})
        except Exception:  # what a mode left there to be shown can be anything
            game.fail()
            self.deliver()

    def send_everyone_away(self, why: Disconnected) -> None:
        for member in self.members.values():
            if member.end_connection:
                member.end_connection(why)
        for spectator in self.spectators:
            spectator.end(why)

    def close(self) -> None:
        """Undo the cycles, so that it is freed without the collector."""
        self.room.on_events = None
        if self._reel:
            self._reel.close()
            self._reel = None
        self.game.close()
