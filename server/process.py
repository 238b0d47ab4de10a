"""What a process that does nothing but serve sets up for itself."""

import gc
import signal
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import trio

from tanksim._system import HANG_UP_SIGNALS
from tanksim._system import allow_many_sockets as allow_many_sockets

NEVER = 2**30


def collect_only_young_garbage() -> None:
    """A full collection stalls a busy server for many ticks.

    Connections and arenas leave no cycles behind, so there is nothing for one to find. The two
    young generations, a few thousand objects at most, are still collected.
    """
    gc.freeze()
    gc.set_threshold(700, 5, NEVER)


def stopping_signals() -> list[signal.Signals]:
    """SIGHUP is among them unless it is being ignored, as under `nohup`."""
    heeded = [number for number in HANG_UP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    return [signal.SIGINT, signal.SIGTERM, *heeded]


@contextmanager
def stop_signals() -> Iterator[AsyncIterator[int]]:
    """Only SIGTERM asks for a drain. Those that come while the process is stopping are dropped.

    A terminal that closes sends SIGHUP twice, so that one stays harmless until the exit.
    """
    before = {number: signal.signal(number, lambda *_: None) for number in stopping_signals()}
    try:
        with trio.open_signal_receiver(*before) as signals:
            yield signals
    finally:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, before[number])
