"""A server whose Python, kernel, terminal or log collector is not as it would wish."""

import errno
import gc
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import trio

import tanksim
from support import IS_WINDOWS, on_linux, on_posix, running
from support.fleet import api, metrics
from support.network import quiet_settings, until, view_where
from support.processes import CONSOLE_CLOSED, interrupt, python_of, send_console_event
from tanksim.server import open_server
from tanksim.server.net import listener
from tanksim.server.storage.database_url import sqlite_path
from tanksim.server.tick._loop import TickLoop
from tanksim.server.transport._transport import StreamTransport

LINES = 1200  # few and long, or on a busy machine the watchdog would interrupt the mode
NOISY = f"""
import logging, warnings, tanksim

class Noisy(tanksim.Mode):
    bots = None

    def on_start(self):
        self.left = {LINES}
        self.game.every(0.02, self.chatter)

    def chatter(self):
        for _ in range(min(self.left, 20)):
            self.left -= 1
            print("printed", "x" * 2500)
            logging.getLogger("noisy").warning("logged %s", "x" * 2500)
            warnings.warn(f"warned {{self.left}}")
"""
EMBEDDED = """
import logging, trio, tanksim
from tanksim.server import Settings, open_server

async def main():
    usual = logging.lastResort
    async with open_server(Settings(port=0)) as server, tanksim.connect(server.url, "ada") as ada:
        for number in range(500):
            logging.getLogger("tanksim.server").warning("line %d %s", number, "x" * 500)
        await ada.next_view()
        logging.getLogger("tanksim.server").warning("the last")
    assert logging.lastResort is usual

trio.run(main)
"""


@pytest.fixture
def noisy(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    return "serve", "--port", 0, "--db", "none", "--mode", tmp_path / "noisy.py"


async def outlast_the_noise(url):
    async with tanksim.connect(url, "ada") as ada:
        await view_where(ada, lambda view: view.tick > 150)


@pytest.mark.parametrize("fate", ["unread", "broken", pytest.param("closed", marks=on_posix)])
async def test_games_go_on_and_the_server_exits_whatever_becomes_of_its_output(noisy, fate):
    closing = {"preexec_fn": lambda: os.close(2)} if fate == "closed" else {}
    with running(*noisy, stderr=subprocess.PIPE, **closing) as server:
        if fate == "broken":
            server.stdout.close()
            server.stderr.close()
        await outlast_the_noise(server.url)
        assert (await metrics(server.url))["tanksim_log_lines_dropped_total"] > 0
        interrupt(server)
        assert server.wait(30) == 0


@on_posix
async def test_asking_for_a_traceback_does_not_wait_for_a_full_pipe(noisy):
    with running(*noisy, stderr=subprocess.PIPE) as server:
        await outlast_the_noise(server.url)
        for _ in range(20):  # more than the room that whole lines leave in the pipe
            server.send_signal(signal.SIGUSR1)
            await trio.sleep(0.01)
        with trio.fail_after(20):
            assert (await metrics(server.url))["tanksim_log_lines_dropped_total"] > 0
        server.terminate()
        assert "most recent call first" in server.communicate(timeout=30)[1]


@on_posix
def test_asking_for_a_traceback_does_not_end_a_supervisor():
    with running("serve", "--port", 0, "--workers", 2) as supervisor:
        supervisor.send_signal(signal.SIGUSR1)
        supervisor.terminate()
        assert supervisor.wait(30) == 0


async def test_a_reader_that_returns_is_told_how_many_lines_it_missed(noisy):
    with running(*noisy, stderr=subprocess.PIPE) as server:
        await outlast_the_noise(server.url)
        interrupt(server)
        printed, logged = server.communicate(timeout=30)
    for stream, arrived, written in [
        ("output", printed.count("printed"), LINES),
        ("error", logged.count("logged") + logged.count("warned"), 2 * LINES),
    ]:
        told = re.findall(rf"(\d+) lines were dropped, since standard {stream}", logged)
        own = [words not in logged for words in (") joined ", ") left ")]
        assert 0 < sum(map(int, told)) == written - arrived + sum(own) * (stream == "error")


def test_a_program_with_no_logging_set_up_is_not_held_up_and_loses_no_last_line():
    embedded = [sys.executable, "-c", EMBEDDED]
    with subprocess.Popen(embedded, stderr=subprocess.PIPE) as unread:
        try:
            assert unread.wait(60) == 0
        finally:
            unread.kill()
    done = subprocess.run(embedded, capture_output=True, text=True)
    assert done.stderr.splitlines() == [*(f"line {n} {'x' * 500}" for n in range(500)), "the last"]


@on_posix
def test_a_forked_process_can_print_and_an_unfinished_line_arrives():
    code = """
import os
from tanksim.server import logs

logs.take_over()
if not os.fork():
    print("child")
    os._exit(0)
os.wait()
print("parent", end="")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "child\nparent"


async def close_the_terminal(db, workers):
    terminal, line = os.openpty()
    serve = "serve", "--port", 0, "--db", db, "--mode", "deathmatch", "--workers", workers
    with running(*serve, "--drain-seconds", 600, preexec_fn=lambda: attach(line)) as server:
        os.close(line)
        async with tanksim.connect(server.url, "ada") as ada:
            await ada.next_view()
            os.close(terminal)
            server.send_signal(signal.SIGHUP)  # as the shell does, after the kernel
            await until(lambda: ada.result)
        assert server.wait(30) == 0
    return ada


# Wine 8 keeps every event from a process that ignores Ctrl-C, as a worker does.
HEEDING = """
import ctypes, tanksim

ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)

class Heeding(tanksim.Mode):
    pass
"""


async def close_the_console(db, workers):
    """The youngest process on it is told first."""
    (mode := sqlite_path(db).with_name("heeding.py")).write_text(HEEDING)
    serve = "serve", "--port", 0, "--db", db, "--mode", "deathmatch", "--mode", mode
    with running(*serve, "--workers", workers) as server:
        children = python_of(server).children() if workers > 1 else []
        *_, youngest = server, *(child for child in children if "cluster" in child.cmdline()[-1])
        async with tanksim.connect(server.url, "ada") as ada:
            await ada.next_view()
            send_console_event(youngest, CONSOLE_CLOSED)
            await until(lambda: ada.result)
        assert server.wait(30) == 0
    return ada


def attach(line):
    """As the controlling terminal and standard error. Standard output stays the test's pipe."""
    stdout = os.dup(1)
    os.login_tty(line)
    os.dup2(stdout, 1)


@pytest.mark.parametrize("workers", [1, 2])
async def test_closing_the_terminal_ends_the_round_and_saves_it(tmp_path, workers):
    close = close_the_console if IS_WINDOWS else close_the_terminal
    ada = await close(db := f"sqlite:///{tmp_path}/game.db", workers)
    async with open_server(quiet_settings(db=db)) as later:
        assert (await api(later.url, f"player?id={ada.welcome['player']}"))["rounds"] == 1


@on_posix
async def test_under_nohup_a_hangup_changes_nothing():
    ignore = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    with running("serve", "--port", 0, "--db", "none", preexec_fn=ignore) as server:
        server.send_signal(signal.SIGHUP)
        async with tanksim.connect(server.url, "ada") as ada:
            await view_where(ada, lambda view: view.tick > 20)
        assert server.poll() is None


@on_linux
def test_unsent_data_is_limited_on_a_python_that_has_no_name_for_the_option():
    code = """
import socket, trio
vars(socket).pop("TCP_NOTSENT_LOWAT", None), vars(trio.socket).pop("TCP_NOTSENT_LOWAT", None)
from tanksim.server.net import listener

async def main():
    (opened,) = await listener.open_listeners("127.0.0.1", 0)
    with socket.create_connection(opened.socket.getsockname()):
        await listener._accept(opened, lambda s, peer: print(s.getsockopt(6, 25), peer))

trio.run(main)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2048 127.0.0.1\n"


async def test_an_option_that_the_kernel_refuses_does_not_lose_the_address(monkeypatch):
    monkeypatch.setattr(listener, "TCP_NOTSENT_LOWAT", 9999)
    async with open_server(quiet_settings()) as server:
        assert await metrics(server.url)


@pytest.mark.parametrize("error", [OSError(errno.EINVAL, "no good"), TypeError("no good")])
@pytest.mark.parametrize(
    ("owner", "name"), [(trio.SocketListener, "accept"), (tanksim.server.frontend, "Connection")]
)
async def test_no_error_in_accepting_ends_the_server(monkeypatch, caplog, owner, name, error):
    def fail_once(*_):
        monkeypatch.undo()
        raise error

    monkeypatch.setattr(owner, name, fail_once)
    async with open_server(quiet_settings()) as server:
        await (await trio.open_tcp_stream("127.0.0.1", server.port)).aclose()
        async with tanksim.connect(server.url, "ada") as ada:
            await ada.next_view()
    assert caplog.messages == ["cannot accept a connection: no good"]


@on_linux
@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="there are no huge pages"
)
def test_what_is_reserved_for_connections_gets_no_huge_pages():
    def exempt_kilobytes():
        smaps = Path("/proc/self/smaps").read_text()
        mappings = re.findall(r"^Size: +(\d+).*?^VmFlags:(.*?)$", smaps, re.MULTILINE | re.DOTALL)
        return sum(int(size) for size, flags in mappings if "nh" in flags.split())

    transports = TickLoop(60).transports
    gc.collect()
    before, ports = exempt_kilobytes(), [StreamTransport(transports) for _ in range(100)]
    assert exempt_kilobytes() - before >= 256 * len(ports)
