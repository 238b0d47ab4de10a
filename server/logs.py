"""Logs and prints that never wait for their reader, since a tick would wait with them."""

import atexit
import io
import logging
import os
import queue
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TextIO

QUEUE_BYTES = 1 << 20
WRITE_BYTES = 4096  # a Linux pipe takes this much in one piece, so workers' lines do not mix
EXIT_SECONDS = 2  # that each stream's reader gets to take the last lines
STREAM_NAMES = {1: "standard output", 2: "standard error"}

log = logging.getLogger(__name__)


class _QueuedFile(io.BufferedIOBase):
    """A thread writes what it is given. What does not fit in the queue is dropped and counted.

    It takes no lock, so a signal handler may write to it, or raise in the middle of a write.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self.name, self._pid = descriptor, STREAM_NAMES[descriptor], os.getpid()
        self._file = io.open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115, UP020
        self._queue: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._bytes_given = self._bytes_done = self._lines_told = self.lines_dropped = 0
        threading.Thread(target=self._run, name=self.name, daemon=True).start()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return self._file.isatty()

    def close(self) -> None:
        """Several text streams share it, and none of them owns it."""

    @property
    def queued_bytes(self) -> int:
        return self._bytes_given - self._bytes_done

    def write(self, buffer: Any) -> int:
        size = len(data := bytes(buffer))
        if os.getpid() != self._pid:  # a process that a mode has forked has no thread, and no tick
            self._send(data)
        elif self.queued_bytes < QUEUE_BYTES:
            self._bytes_given += size
            self._queue.put(data)
        else:
            self.lines_dropped += data.count(b"\n")
        return size

    def finish(self) -> None:
        deadline = time.monotonic() + EXIT_SECONDS
        while (self.queued_bytes or not _can_log()) and time.monotonic() < deadline:
            time.sleep(0.005)
        self._tell_of_drops()

    def _run(self) -> None:
        batch = b""
        while True:
            data = self._queue.get()
            if len(batch) + len(data) > WRITE_BYTES:
                self._send(batch)
                batch = b""
            batch += data
            if self._queue.empty():
                self._send(batch)
                batch = b""

    def _send(self, batch: bytes) -> None:
        left = batch
        with suppress(OSError):  # a broken pipe, a closed terminal or a full disk
            while left:
                if (size := self._file.write(left)) is None:  # it was set not to block
                    time.sleep(0.05)
                left = left[size:]
        self.lines_dropped += left.count(b"\n")
        if not left and len(batch) == self.queued_bytes and _can_log():
            self._tell_of_drops()
        self._bytes_done += len(batch)

    def _tell_of_drops(self) -> None:
        if lines := self.lines_dropped - self._lines_told:
            self._lines_told += lines
            log.warning("%d lines were dropped, since %s did not take them", lines, self.name)


_files: dict[int, _QueuedFile] = {}


def _can_log() -> bool:
    """Otherwise the count of dropped lines could be dropped itself."""
    return _files[2].queued_bytes < QUEUE_BYTES // 2


@cache
def _queued(descriptor: int, encoding: str) -> TextIO:
    file = _files[descriptor] = _QueuedFile(descriptor)
    stream = io.TextIOWrapper(file, encoding, "backslashreplace", line_buffering=True)
    atexit.register(file.finish)
    atexit.register(stream.flush)  # which runs first
    return stream


def lines_dropped() -> int:
    return sum(file.lines_dropped for file in _files.values())


def _fill_closed_descriptors() -> None:
    """Otherwise a player's socket would take the number of a closed stream, and get its text."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


class _SingleLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\\n".join(super().format(record).splitlines())


def take_over(prefix: str = "") -> None:
    """Queue both standard streams, and log to the second.

    A collector takes a line for an event. Only at a terminal does a traceback keep its shape.
    """
    _fill_closed_descriptors()
    # Standard error is finished last, so that it can tell what the other dropped.
    sys.stderr = _queued(2, sys.stderr.encoding if sys.stderr else "utf-8")
    sys.stdout = _queued(1, sys.stdout.encoding if sys.stdout else "utf-8")
    handler = logging.StreamHandler()
    formatter = logging.Formatter if sys.stderr.isatty() else _SingleLines
    handler.setFormatter(formatter(f"%(asctime)s %(levelname)s {prefix}%(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])


class _LastResort(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.usual, self.users = logging.lastResort, 0

    def emit(self, record: logging.LogRecord) -> None:
        """A stream that the program has put in place of the real one is written to as usual."""
        stream: TextIO | None = sys.stderr
        if sys.__stderr__ and sys.__stderr__ is stream:
            with suppress(OSError):  # its descriptor has been closed
                stream = _queued(2, sys.stderr.encoding)
        logging.StreamHandler(stream).emit(record)


_last_resort = _LastResort()


@contextmanager
def queued_last_resort() -> Iterator[None]:
    """For a program that has set up no logging, whose warnings Python writes to standard error."""
    if logging.lastResort and logging.lastResort is _last_resort.usual:
        logging.lastResort = _last_resort
    _last_resort.users += 1
    try:
        yield
    finally:
        _last_resort.users -= 1
        if not _last_resort.users and logging.lastResort is _last_resort:
            logging.lastResort = _last_resort.usual
