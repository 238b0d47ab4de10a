"""All that storage knows of a person who is playing."""

from typing import Protocol

from tanksim import Player


class Tracked(Protocol):
    id: str
    address: str
    player: Player

    @property
    def name(self) -> str: ...

    @property
    def mode(self) -> str: ...

    @property
    def round(self) -> int: ...

    @property
    def is_playing(self) -> bool:
        """False between two rounds."""

    def restore(self) -> None:
        """Called once `player.saved` has been read."""
