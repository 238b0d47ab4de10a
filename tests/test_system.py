"""What differs between systems, and the way that children are started."""

import os
import socket
import subprocess
import sys
import threading

import pytest

from support import on_linux, on_posix
from tanksim import _system as system
from tanksim._util import child_process
from tanksim._util.channel import Channel, framed

ECHO = """
import os, sys

def main(parent):
    print("printed", flush=True)
    parent.send((os.getpid(), sys.prefix, sys.stdin.read(), os.environ["GREETING"]))
    while True:
        parent.send_bytes(parent.receive_bytes())
"""


@pytest.fixture
def channels():
    ours, theirs = socket.socketpair()
    with Channel(ours) as ours, Channel(theirs) as theirs:
        yield ours, theirs


def test_messages_arrive_whole_however_their_bytes_do(channels):
    ours, theirs = channels
    taken = []
    for byte in framed(b"one") + framed(b"") + framed(b"three"):
        theirs.socket.send(bytes([byte]))
        ours.read_once()
        taken.append(ours.take_message())
    assert [message for message in taken if message is not None] == [b"one", b"", b"three"]


def test_half_a_message_from_a_process_that_has_ended_is_no_message(channels):
    ours, theirs = channels
    theirs.socket.sendall(framed(b"whole") + framed(b"torn")[:-1])
    theirs.socket.close()
    assert ours.receive_bytes() == b"whole"
    with pytest.raises(EOFError):
        ours.receive_bytes()
    for _ in range(3):
        ours.send("to nobody")


def test_a_child_is_this_python_and_ends_quietly_with_its_channel(tmp_path):
    (tmp_path / "echo.py").write_text(ECHO)
    path = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    output, its_end = system.selectable_pipe()
    environment = {"PYTHONPATH": path, "GREETING": "hello"}
    process, channel = child_process.start("echo:main", environment=environment, output=its_end)
    os.close(its_end)
    with channel:
        assert channel.receive() == (process.pid, sys.prefix, "", "hello")
        large = os.urandom(5_000_000)
        threading.Thread(target=channel.send_bytes, args=[large]).start()
        assert channel.receive_bytes() == large
    with output:
        assert (process.wait(30), output.readall().strip()) == (0, b"printed")


@on_linux
@pytest.mark.parametrize(("portable", "expected"), [("0", "1 _Forking"), ("1", "0 _Spawning")])
def test_linux_can_do_without_epoll_and_fork(portable, expected):
    code = """
import pathlib
from tanksim.bots._launcher import new_launcher
from tanksim.server.tick._loop import TickLoop

loop, launcher = TickLoop(60), new_launcher()
held = [str(path.resolve()) for path in pathlib.Path("/proc/self/fd").iterdir()]
print(sum("eventpoll" in name for name in held), type(launcher).__name__)
launcher.close()
"""
    environment = os.environ | {"TANKSIM_PORTABLE": portable}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == expected


@on_posix
def test_the_limit_on_sockets_is_raised_on_a_system_that_refuses_its_own_maximum(monkeypatch):
    import resource

    limits = [256, resource.RLIM_INFINITY]

    def set_as_macos_does(_, wanted):
        if wanted[0] > 24_576:
            raise ValueError("current limit exceeds maximum limit")
        limits[:] = wanted

    monkeypatch.setattr(resource, "getrlimit", lambda _: limits)
    monkeypatch.setattr(resource, "setrlimit", set_as_macos_does)
    system.allow_many_sockets()
    assert limits == [16_384, resource.RLIM_INFINITY]
