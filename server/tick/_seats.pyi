from collections.abc import Callable
from typing import Self, final

from typing_extensions import disjoint_base

from tanksim import Tank, World
from tanksim.server.transport._transport import Transport

@final
class Room:
    on_events: Callable[[], None] | None
    on_error: Callable[[], None] | None
    alarm_ticks: int
    def __new__(cls, world: World, live: bool = True) -> Room: ...
    @property
    def world(self) -> World: ...
    def broadcast(self, text: bytes) -> None: ...

@disjoint_base
class Seat:
    def __new__(cls, transport: Transport, room: Room) -> Self: ...
    @property
    def transport(self) -> Transport: ...
    def send_text(self, text: bytes) -> None: ...
    def move_to(self, transport: Transport) -> None: ...
    def leave(self) -> None: ...

@final
class SpectatorSeat(Seat):
    def follow(self, tank: Tank | None) -> None: ...

@disjoint_base
class PlayerSeat(Seat):
    def __new__(
        cls, transport: Transport, room: Room, tank: Tank, idle_seconds: int = 0
    ) -> Self: ...

@final
class JsonSeat(PlayerSeat):
    def __new__(
        cls,
        transport: Transport,
        room: Room,
        tank: Tank,
        idle_seconds: int,
        describe: Callable[[], bytes],
    ) -> JsonSeat: ...
    def drive(self, throttle: float, steer: float, aim: float | None, fire: bool) -> None: ...
