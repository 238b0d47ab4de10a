"""People with a tank, and the tanks that are held for those whose connection dropped."""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

import trio

from tanksim import Player
from tanksim.protocol import Disconnected, encode
from tanksim.server.net.rate_limits import Groups
from tanksim.server.tick._loop import Port

if TYPE_CHECKING:
    from tanksim.server.game.arena import Arena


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
    port: Port | None = None
    end_connection: Callable[[Disconnected], None] | None = None
    is_dismissed: bool = False
    """The server or the mode has sent them away, so their tank cannot be resumed."""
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

    def credentials(self) -> dict[str, object]:
        tank = self.player.tank.id
        return {"player": self.id, "token": self.token, "resume": self.resume, "tank": tank}

    def tell(self, message: dict[str, Any]) -> None:
        if self.port:
            self.port.send_text(encode(**message))


class HeldTanks:
    def __init__(self) -> None:
        # Those that are held equally long expire in the order that they came.
        self._by_seconds, self._by_id = Groups[float, Session](), Groups[str, Session]()
        self._terms: dict[Session, tuple[float, float]] = {}

    def hold(self, session: Session, seconds: float) -> None:
        self.release(session)
        self._terms[session] = seconds, trio.current_time() + seconds
        self._by_seconds.add(seconds, session)
        self._by_id.add(session.id, session)

    def release(self, session: Session) -> None:
        if session in self._terms:
            self._by_seconds.remove(self._terms.pop(session)[0], session)
            self._by_id.remove(session.id, session)

    def __iter__(self) -> Iterator[Session]:
        return iter(self._terms)

    def of(self, id: str) -> Iterator[Session]:
        return iter(self._by_id[id])

    def expired(self, most: int) -> list[Session]:
        now = trio.current_time()
        return [
            session
            for held in self._by_seconds.values()
            for session in takewhile(lambda m: self._terms[m][1] <= now, islice(held, most))
        ]
