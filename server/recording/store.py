"""`serve --record`: a replay for each round of each arena, written by a thread under a disk cap."""

import logging
import queue
import secrets
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tanksim import Game
from tanksim._util.validation import explain
from tanksim.replays._recorder import Piece, Recorder
from tanksim.server.recording.retention import Retention

FILE_SECONDS = 600
SPARE_SECONDS = 30  # for a timed round, so that one of just that length is whole with its result
RETRY_SECONDS = 30  # from a file that could not be written to the next
MAX_BACKLOG_SECONDS = 20  # a disk that is further behind loses files, so that memory is bounded
FILES_IN_CAP = 8  # at least, so that making room never deletes all there is
FLUSH_SECONDS = 5

Job = Callable[[], object]

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _File:
    path: Path
    owner: str | None
    """The address whose share of the folder it counts against."""
    size: int = 0
    is_broken: bool = False
    """It ends where it is, as if cut short."""


def _work(jobs: queue.SimpleQueue[Job | None]) -> None:
    while job := jobs.get():
        job()
        del job  # it would keep the store, whose end ends this thread


class ReplayStore:
    """The folder. Only its thread touches the disk, and a stuck one does not hold up the exit."""

    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self._folder, self.cap_bytes = folder, cap_bytes
        self._retention = Retention(folder, cap_bytes)
        self._queued_at: deque[float] = deque()
        self._is_step_queued = False
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        threading.Thread(target=_work, args=[self._jobs], name="replays", daemon=True).start()
        weakref.finalize(self, self._jobs.put, None)

    def new_file(self, mode: str, owner: str | None) -> _File:
        """Not named for the arena, whose name is all that keeps a private one private."""
        started = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        return _File(self._folder / f"{started}-{mode}-{secrets.token_hex(4)}.replay", owner)

    def write(self, file: _File, piece: Piece) -> None:
        now = time.monotonic()
        with suppress(IndexError):
            if now - self._queued_at[0] > MAX_BACKLOG_SECONDS:
                _give_up(file, "the disk is too slow")
        if not file.is_broken:
            self._queued_at.append(now)
            self._jobs.put(partial(self._append, file, piece))

    def flush(self) -> None:
        """Block until all that was given to `write` is in its file, or for FLUSH_SECONDS."""
        self._jobs.put((done := threading.Event()).set)
        if not done.wait(FLUSH_SECONDS):
            log.error("the replays that are being written end early: the disk is too slow")

    def _append(self, file: _File, piece: Piece) -> None:
        try:
            if not file.is_broken:
                self._store(file, piece())
        except Exception as error:  # nobody waits for this thread, so it must tell by itself
            _give_up(file, explain(error))
        self._queued_at.popleft()
        self._queue_step()

    def _store(self, file: _File, data: bytes) -> None:
        if is_new := not file.size:
            self._folder.mkdir(parents=True, exist_ok=True)
        self._retention.make_room(len(data))
        with file.path.open("xb" if is_new else "r+b") as opened:
            opened.seek(file.size)
            file.size += opened.write(data)
        if is_new:
            log.info("recording to %s", file.path)
        if file.owner:
            self._retention.note_owner(file.path.name, file.owner)

    def _queue_step(self) -> None:
        """A long survey takes turns with the writes."""
        if self._retention.is_surveying and not self._is_step_queued:
            self._is_step_queued = True
            self._jobs.put(self._step)

    def _step(self) -> None:
        self._is_step_queued = False
        try:
            self._retention.step()
        except Exception as error:
            log.error("no room can be made in %s: %s", self._folder, explain(error))
        self._queue_step()


def _give_up(file: _File, why: str) -> None:
    if not file.is_broken:
        file.is_broken = True
        log.error("the replay %s ends early: %s", file.path, why)


class ArenaRecorder:
    """One arena's recording, which goes on from file to file."""

    def __init__(self, replay_store: ReplayStore, game: Game, seed: int, owner: str | None) -> None:
        self._store, self._game, self._seed, self._owner = replay_store, game, seed, owner
        self._begin()

    @property
    def ticks_to_tending(self) -> int:
        return self._recorder.ticks_to_cut

    def tell(self, message: dict[str, Any]) -> None:
        self._recorder.tell(message)

    def charge_to(self, address: str) -> None:
        self._owner = self._file.owner = self._owner or address

    def tend(self) -> None:
        """The new round's display must not get into the old round's file."""
        if self._game.round == self._round:
            self._recorder.tend()
        if self._game.round != self._round or self._is_full():
            self.close()
            self._begin()

    def close(self) -> None:
        self._recorder.close()

    def _is_full(self) -> bool:
        seconds = self._recorder.ticks / self._game.rules.tick_rate
        if self._file.is_broken:
            return seconds >= RETRY_SECONDS
        most = FILE_SECONDS + (SPARE_SECONDS if self._game.mode.round_seconds else 0)
        return seconds >= most or self._file.size * FILES_IN_CAP > self._store.cap_bytes

    def _begin(self) -> None:
        replay_store = self._store
        file = replay_store.new_file(type(self._game.mode).name, self._owner)
        self._file, self._round = file, self._game.round
        self._recorder = Recorder(
            self._game, self._seed, lambda piece: replay_store.write(file, piece)
        )
