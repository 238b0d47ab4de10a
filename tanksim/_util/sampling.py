"""Looks at what a thread is running, at intervals."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

from tanksim import _system as system

OnSample = Callable[[FrameType | None], object]


@contextmanager
def _by_thread(seconds: float, on_sample: OnSample) -> Iterator[None]:
    watched, is_over = threading.get_ident(), threading.Event()

    def watch() -> None:
        while not is_over.wait(seconds):
            on_sample(sys._current_frames().get(watched))

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        is_over.set()


def sampling(seconds: float, on_sample: OnSample) -> AbstractContextManager[None]:
    """`on_sample` is given this thread's top frame: by a signal where it may be, or by a thread.

    Only a signal gets into a regular expression, which keeps the GIL.
    """
    return (system.alarm_every if system.may_use_alarm() else _by_thread)(seconds, on_sample)
