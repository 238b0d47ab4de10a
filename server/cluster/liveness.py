"""What becomes of a node that hangs where Python cannot interrupt it, as in a C function."""

import threading
from typing import NoReturn

import trio

from tanksim import _system as system
from tanksim.server import process
from tanksim.server.cluster import _liveness

HUNG_SECONDS = 7
LOADING_SECONDS = 600  # modes and maps, with no beat
BEAT_SECONDS = 0.5


async def beat() -> NoReturn:
    """Run it once the server has started, and until it has stopped."""
    while True:
        _liveness.allow(HUNG_SECONDS)
        await trio.sleep(BEAT_SECONDS)


def watch(*, is_supervised: bool) -> None:
    """From now on a hang prints its traceback, except on Windows. Call it within `stop_signals`.

    A worker then exits, to be replaced. A node on its own exits only if it has been told to stop:
    nothing would start it again, and it may be waiting in a debugger.
    """
    if tracebacks := system.tracebacks_on_signal():  # so none waits for standard error's reader
        threading.Thread(target=_liveness.copy_to_stderr, args=[tracebacks], daemon=True).start()
    if is_supervised:
        _liveness.make_fatal()
    for number in process.stopping_signals():
        _liveness.make_fatal_after(number, HUNG_SECONDS)
    _liveness.allow(LOADING_SECONDS)
    threading.Thread(target=_liveness.watch, args=[system.TRACEBACK_SIGNAL], daemon=True).start()
