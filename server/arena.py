"""One game on the server: it ties a Game to a room of the hub, and to its people's ports."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tanksim import Player
from tanksim.protocol import Close, Disconnected, encode
from tanksim.server._hub import Port, Room
from tanksim.server.offers import Offer
from tanksim.server.storage.records import Records


def player_id(token: str) -> str:
    """The public name of a secret token, and all that is ever stored of it."""
    return hashlib.blake2b(token.encode(), digest_size=16).hexdigest()


@dataclass(eq=False, slots=True)
class Member:
    """A person with a tank, connected or not."""

    arena: "Arena"
    player: Player
    token: str
    resume: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    port: Port | None = None
    end_connection: Callable[[Disconnected], None] | None = None
    id: str = field(init=False)

    def __post_init__(self) -> None:
        self.id = player_id(self.token)

    def tell(self, message: dict[str, Any]) -> None:
        if self.port:
            self.port.send_text(encode(**message))


class Arena:
    def __init__(self, name: str, offer: Offer, records: Records, *, public: bool) -> None:
        self._records = records
        self.name, self.offer, self.public = name, offer, public
        self.game = offer.new_game(secrets.randbits(63))
        self.members: dict[Player, Member] = {}
        self.room = Room(self.game.world)
        self.room.on_events = self._react
        self.game.display.take_changes(self.game)  # each newcomer is told the whole

    def description(self) -> dict[str, Any]:
        rules = self.game.rules
        return {
            "arena": self.name,
            "mode": self.game.mode.name,
            "map": self.offer.map_path,
            "view": [rules.view_width, rules.view_height],
            **self.game.display.whole(self.game),
        }

    def _react(self) -> None:
        self.game.react()
        self.deliver()

    def deliver(self) -> None:
        """After the mode may have run: pass on what cannot wait, and set the alarm."""
        game = self.game
        if game.is_playing or game.is_finished:  # a result must come before what follows it
            self._records.release_results(self)
        if game.display.is_urgent:
            self.publish()
        for player, message in game.mail:
            if (member := self.members.get(player)) and message["type"] == "result":
                self._records.take_result(member, message)
            elif member:
                member.tell(message)
        game.mail.clear()
        self.room.alarm_ticks = game.ticks_to_next_timer or 0
        if game.is_finished:
            self.send_everyone_away(Disconnected(Close.NORMAL, "the match is over"))

    def publish(self) -> None:
        """Post what has changed, as one message for everyone."""
        game = self.game
        try:
            if changes := game.display.take_changes(game):
                self.room.post(encode("news", **changes))
        except Exception:  # what a mode left there to be shown can be anything
            game.fail()
            self.deliver()

    def send_everyone_away(self, why: Disconnected) -> None:
        for member in self.members.values():
            if member.end_connection:
                member.end_connection(why)

    def close(self) -> None:
        """Undo the cycles, so that it is freed without the collector."""
        self.room.on_events = None
        self.game.close()
