"""A process that imports tanksim once, and forks one for each bot.

The match cannot fork them itself, as a process's string hashes are seeded when Python starts.
"""

# It is used only where the system can fork.
# mypy: disable-error-code="attr-defined"

import gc
import importlib
import os
import socket
from contextlib import suppress

from tanksim import _system as system
from tanksim._util.channel import Channel
from tanksim.bots import _child

# An order is one byte on the channel's socket, since descriptors come with it.
START, END_ALL = b"S", b"E"


def ask_to_start(server: Channel, connection: int, output: int) -> None:
    with suppress(ConnectionError):
        socket.send_fds(server.socket, [START], [connection, output])


def ask_to_end_all(server: Channel) -> None:
    with suppress(ConnectionError):
        server.socket.send(END_ALL)


def _end(children: list[int]) -> None:
    for child in children:
        system.kill_group(child)
    while children:
        os.waitpid(children.pop(), 0)


def _obey(orders: socket.socket) -> socket.socket:
    """Returns only in a new process, with its connection to the match."""
    children: list[int] = []
    while True:
        order, descriptors, *_ = socket.recv_fds(orders, 1, 2)
        if order != START:
            _end(children)
            if not order:
                os._exit(0)
        elif child := os.fork():
            with suppress(PermissionError):  # it has done so, and has gone on to exec
                os.setpgid(child, child)
            for descriptor in descriptors:
                os.close(descriptor)
            children.append(child)
        else:
            os.setpgid(0, 0)  # on both sides, as either may run first
            connection, output = descriptors
            os.set_inheritable(connection, False)
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.close(output)
            return socket.socket(fileno=connection)


def main(match: Channel) -> None:
    importlib.import_module("numpy.random")  # which each bot's process seeds
    gc.freeze()  # or a collection in a bot's process would copy every page
    with match:
        connection = _obey(match.socket)
    _child.serve(Channel(connection))
