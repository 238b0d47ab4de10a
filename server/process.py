"""What a process that does nothing but serve sets up for itself."""

import gc
import resource
from contextlib import suppress

NEVER = 2**30


def allow_many_sockets() -> None:
    """The usual soft limit of 1,024 descriptors is far below what a core can serve."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 1 << 20), hard))


def collect_only_young_garbage() -> None:
    """A full collection stalls a busy server for many ticks.

    Connections and arenas leave no cycles behind, so there is nothing for one to find. The two
    young generations, a few thousand objects at most, are still collected.
    """
    gc.freeze()
    gc.set_threshold(700, 5, NEVER)
