"""`serve --record`: a replay for each round of each arena, written by a thread under a disk cap."""

import logging
import os
import re
import secrets
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tanksim import Game
from tanksim._validation import explain
from tanksim.replays._recorder import Piece, Recorder

FILE_SECONDS = 600
SPARE_SECONDS = 30  # for a timed round, so that one of just that length is whole with its result
RETRY_SECONDS = 30  # from a file that could not be written to the next
MAX_BACKLOG_SECONDS = 20  # a disk that is further behind loses files, so that memory is bounded
FILES_IN_CAP = 8  # at least, so that making room never deletes all there is
SURVEYS_IN_CAP = 50  # other workers write to the folder too
OWN_NAME = re.compile(r"\d{8}-\d{6}-[\w-]+-[0-9a-f]{8}\.replay")

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _File:
    path: Path
    size: int = 0
    is_broken: bool = False
    """It ends where it is, as if cut short."""


class Archive:
    """The folder. It deletes only files with names of its own making, the oldest first."""

    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self._folder, self.cap_bytes = folder, cap_bytes
        self._thread = ThreadPoolExecutor(1, "replays")
        self._queued_at: deque[float] = deque()
        self._room_bytes = 0  # that may be written before the folder is looked at again

    def new_file(self, mode: str) -> _File:
        """Not named for the arena, whose name is all that keeps a private one private."""
        started = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        return _File(self._folder / f"{started}-{mode}-{secrets.token_hex(4)}.replay")

    def write(self, file: _File, piece: Piece) -> None:
        now = time.monotonic()
        with suppress(IndexError):
            if now - self._queued_at[0] > MAX_BACKLOG_SECONDS:
                _give_up(file, "the disk is too slow")
        if not file.is_broken:
            self._queued_at.append(now)
            self._thread.submit(self._append, file, piece)

    def flush(self) -> None:
        """Block until all that was given to `write` is in its file."""
        self._thread.submit(int).result()

    def _append(self, file: _File, piece: Piece) -> None:
        try:
            if not file.is_broken:
                data = piece()
                if not file.size:
                    self._folder.mkdir(parents=True, exist_ok=True)
                self._make_room(len(data))
                with file.path.open("r+b" if file.size else "xb") as opened:
                    opened.seek(file.size)
                    file.size += opened.write(data)
        except Exception as error:  # nobody waits for this thread, so it must tell by itself
            _give_up(file, explain(error))
        self._queued_at.popleft()

    def _make_room(self, size: int) -> None:
        if size > self.cap_bytes:
            raise ValueError("one piece of it is larger than the cap")
        if size > self._room_bytes:
            self._room_bytes = max(size, self.cap_bytes // SURVEYS_IN_CAP)
            self._shrink_to(self.cap_bytes - self._room_bytes)
        self._room_bytes -= size

    def _shrink_to(self, most_bytes: int) -> None:
        files = []
        for name in filter(OWN_NAME.fullmatch, os.listdir(self._folder)):  # noqa: PTH208
            with suppress(FileNotFoundError):
                status = (self._folder / name).stat()
                files.append((status.st_mtime_ns, name, status.st_size))
        used = sum(size for *_, size in files)
        for _, name, size in sorted(files):
            if used > most_bytes:
                (self._folder / name).unlink(missing_ok=True)
                used -= size


def _give_up(file: _File, why: str) -> None:
    if not file.is_broken:
        file.is_broken = True
        log.error("the replay %s ends early: %s", file.path, why)


class Reel:
    """One arena's recording, which goes on from file to file."""

    def __init__(self, archive: Archive, game: Game, seed: int, owner: str | None) -> None:
        self._archive, self._game, self._seed, self._owner = archive, game, seed, owner
        self._begin()

    @property
    def ticks_to_tending(self) -> int:
        return self._recorder.ticks_to_cut

    def tell(self, message: dict[str, Any]) -> None:
        self._recorder.tell(message)

    def tend(self) -> None:
        self._recorder.tend()
        if self._game.round != self._round or self._is_full():
            self._game.whole_display()  # if that raises, the old file is still open
            self.close()
            self._begin()

    def close(self) -> None:
        self._recorder.close()

    def _is_full(self) -> bool:
        seconds = self._recorder.ticks / self._game.rules.tick_rate
        if self._file.is_broken:
            return seconds >= RETRY_SECONDS
        most = FILE_SECONDS + (SPARE_SECONDS if self._game.mode.round_seconds else 0)
        return seconds >= most or self._file.size * FILES_IN_CAP > self._archive.cap_bytes

    def _begin(self) -> None:
        archive, file = self._archive, self._archive.new_file(type(self._game.mode).name)
        self._file, self._round = file, self._game.round
        self._recorder = Recorder(self._game, self._seed, lambda piece: archive.write(file, piece))
