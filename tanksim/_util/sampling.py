"""Looks at what a thread is running, at intervals."""

import sys
import threading
from contextlib import AbstractContextManager

from tanksim import _system as system

OnSample = system.OnAlarm


def sampling(seconds: float, on_sample: OnSample) -> AbstractContextManager[None]:
    """`on_sample` is given this thread's top frame: in a signal handler, or else in a thread."""
    if system.may_use_alarm():
        return system.alarm_every(seconds, on_sample)
    watched = threading.get_ident()
    return system.repeating_in_thread(
        seconds, lambda: on_sample(sys._current_frames().get(watched))
    )
