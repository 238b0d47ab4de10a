"""The one way that tanksim starts a process: a new Python, which calls a function with a channel.

`multiprocessing` would import the user's main script again, and could not set the hash seed.
"""

import os
import pkgutil
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from tanksim import _system as system
from tanksim._util.channel import Channel

PROGRAM = f"from {__name__} import run; run()"


class Child(NamedTuple):
    process: subprocess.Popen[bytes]
    channel: Channel


def start(
    function: str,
    *,
    environment: Mapping[str, str] = {},
    output: int | None = None,
    has_console: bool = True,
) -> Child:
    """`function` is named as "module:name". The descriptor `output` gets all that it prints.

    The child gets no Ctrl-C, so its parent decides the order of stopping. Without a console, it
    also outlives a Windows console that is closed. What it must know is sent on the channel, where
    `ps` does not show it.
    """
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            process = system.start_python(
                ["-P", "-c", PROGRAM, function],
                theirs,
                has_console=has_console,
                env={**os.environ, **environment},
                stdout=output,
                stderr=output,
            )
        except BaseException:
            ours.close()
            raise
    return Child(process, Channel(ours))


def run() -> None:
    """The child's side. It ends quietly when the function finds the channel closed."""
    with Channel(system.connection_to_parent()) as channel, suppress(EOFError):
        pkgutil.resolve_name(sys.argv.pop())(channel)
