"""Follows a game, and hands its replay over piece by piece. The slow work is left to the taker."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import msgspec

from tanksim import World
from tanksim._util.validation import error_context
from tanksim._world import save as saved_world
from tanksim.modes._engine.setup import GameSetup
from tanksim.protocol import to_json
from tanksim.replays._capture import COLUMNS, Capture
from tanksim.replays._format import FORMAT_NAME, SIGNATURE, Slots, planes, record

RELEASE = version("tanksim")
STRETCH_SECONDS = 2

Piece = Callable[[], bytes]
"""Makes the next bytes of a file. It can be called later, and from another thread."""


class Recordable(Protocol):
    """A Game, or an episode of learning."""

    @property
    def world(self) -> World: ...

    @property
    def _setup(self) -> GameSetup: ...

    def whole_display(self) -> dict[str, Any]: ...


def _opening(world: World, start: bytes, setup: GameSetup, seed: int, first_tick: int) -> bytes:
    header = {
        "release": RELEASE,
        "mode": setup.kind.name,
        "seed": int(seed),
        "first_tick": first_tick,
        "map": msgspec.Raw(world.map._json),
        "rules": world.rules.model_dump(),
        "slots": {name: len(world._arrays[name]) for name in Slots.model_fields}
        | {"bodies": world.rules.max_bodies},
        "picture_bytes": {name: len(each.data) for name, each in setup.pictures.items()},
        "columns": COLUMNS,
    }
    pictures = b"".join(each.data for each in setup.pictures.values())
    return SIGNATURE + record(to_json(header), pictures + start)


def _stretch(notes: dict[str, Any], tables: dict[str, bytes], ticks: int) -> bytes:
    sizes = {name: len(rows) for name, rows in tables.items()}
    data = b"".join(planes(name, rows) for name, rows in tables.items())
    return record(to_json(notes | {"table_bytes": sizes}), data, ticks)


class Recorder:
    """One file's worth of a game, from now until `close`. Call `tend` between steps."""

    def __init__(self, game: Recordable, seed: int, write: Callable[[Piece], object]) -> None:
        self._game, self._write, self._capture = game, write, Capture()
        self._display = game.whole_display()
        self._messages: list[tuple[int, dict[str, Any]]] = []
        self._stretch_ticks = game.world.rules.ticks(STRETCH_SECONDS)
        self.ticks = 0
        """Handed over so far."""
        self._world = world = game.world  # which the next round may leave
        self._capture.attach(world)
        start = saved_world.save(world, with_map=False)
        write(partial(_opening, world, start, game._setup, seed, world.tick))

    @property
    def ticks_to_cut(self) -> int:
        return max(self._stretch_ticks - self._capture.now, 1)

    def tell(self, message: dict[str, Any]) -> None:
        """Keep a message that went to everyone."""
        self._messages.append((self._capture.now, message))

    def tend(self) -> None:
        if self._capture.now >= self._stretch_ticks:
            display = self._game.whole_display()
            self._cut(is_last=False)
            self._display = display

    def close(self) -> None:
        self._cut(is_last=True)
        self._capture.detach(self._world)

    def _cut(self, *, is_last: bool) -> None:
        world, ticks = self._world, self._capture.now
        commands, tables = self._capture.cut(world)
        notes = {
            "display": self._display,
            "messages": self._messages,
            "commands": commands,
            "checksum": f"{world.checksum():016x}",
            "is_last": is_last,
        }
        self._messages = []
        self.ticks += ticks
        self._write(partial(_stretch, notes, tables, ticks))


def _check_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if not FORMAT_NAME.startswith(file.read(len(FORMAT_NAME))):
                raise ValueError("it is not a replay, and recording would overwrite it")


@contextmanager
def recording(game: Recordable, path: str | PathLike[str], seed: int = 0) -> Iterator[Recorder]:
    """Record a game that runs without a server, writing as it goes."""
    with error_context(path):
        _check_replaceable(Path(path))
        file = Path(path).open("wb", buffering=0)  # noqa: SIM115

    def write(piece: Piece) -> None:
        with error_context(path):
            left = memoryview(piece())
            while left:
                left = left[file.write(left) :]

    with file:
        recorder = Recorder(game, seed, write)
        try:
            yield recorder
        finally:
            recorder.close()
