"""Processes that hang where Python cannot interrupt them. Each wait is long, so they share it."""

import signal
import subprocess
from contextlib import ExitStack, suppress

import psutil
import pytest
import trio

import tanksim
from support import command, on_posix, running
from support.fleet import worker_on
from support.network import RawClient, until
from support.processes import has_ended
from tanksim.server.cluster.supervisor import SILENT_SECONDS

pytestmark = on_posix
# A function in C that keeps the GIL and looks at no signal. It uses no processor time.
STUCK = """
import ctypes, pathlib, tanksim

def hang():
    pathlib.Path(__file__).with_suffix(".hung").touch()
    python = ctypes.pythonapi
    python.PyThread_allocate_lock.restype = ctypes.c_void_p
    lock = ctypes.c_void_p(python.PyThread_allocate_lock())
    python.PyThread_acquire_lock(lock, 1)
    python.PyThread_acquire_lock(lock, 1)

class Stuck(tanksim.Mode):
    def on_join(self, player):
        hang()
"""


@pytest.fixture
def serve(tmp_path):
    """Starts a server. Whatever is left of it at the end is killed."""

    def start(name, workers):
        (mode := tmp_path / f"{name}.py").write_text(STUCK)
        arguments = "--port", 0, "--workers", workers, "--mode", "deathmatch", "--mode", mode
        server = stack.enter_context(running("serve", *arguments, stderr=subprocess.PIPE))
        server.hung, server.process = mode.with_suffix(".hung"), psutil.Process(server.pid)
        server.family = [server.process, *server.process.children(recursive=True)]
        stack.callback(kill, server.family)
        return server

    with ExitStack() as stack:
        yield start


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


async def hang(server):
    async with await trio.open_tcp_stream("127.0.0.1", server.port) as stream:
        await (await RawClient.opened(stream)).hello(mode="stuck")
        await until(server.hung.exists)


async def hang_one_and_stop_the_other(supervisor):
    workers = [worker_on(supervisor, supervisor.port + n) for n in (0, 1)]
    await hang(supervisor)
    workers[1].suspend()
    return workers


async def plays(url):
    async with tanksim.connect(url, "ada", roam=False) as ada:
        return (await ada.next_view()).tick >= 0


async def test_hung_and_stopped_workers_are_replaced_and_outlive_no_supervisor(serve):
    kept, interrupted, killed = supervisors = [serve(name, 2) for name in "abc"]
    workers = [w for each in supervisors for w in await hang_one_and_stop_the_other(each)]
    interrupted.send_signal(signal.SIGINT)
    killed.kill()
    await until(lambda: all(map(has_ended, workers + interrupted.family + killed.family)), 60)
    assert interrupted.wait() == 0
    for port in kept.port, kept.port + 1:
        await until(lambda port=port: worker_on(kept, port), 60)
        assert await plays(f"http://127.0.0.1:{port}/")
    kept.terminate()
    logged = kept.stderr.read()
    assert 'a.py", line 10 in hang' in logged
    assert f"port {kept.port + 1} has been silent" in logged


async def test_a_signal_ends_a_hung_node_and_a_suspension_ends_no_healthy_one(serve, tmp_path):
    hung, alone, fleet = serve("a", 1), serve("b", 1), serve("c", 2)
    (mode := tmp_path / "loading.py").write_text(STUCK + "hang()")
    with subprocess.Popen(command("serve", "--port", 0, "--mode", mode)) as loading:  # noqa: ASYNC220
        try:
            await hang(hung)
            await until(mode.with_suffix(".hung").exists)
            hung.send_signal(signal.SIGINT)
            loading.terminate()
            for process in alone.family + fleet.family:
                process.suspend()
            await trio.sleep(SILENT_SECONDS + 2)
            for process in alone.family + fleet.family:
                process.resume()
            assert (hung.wait(30), loading.wait(30)) == (1, 1)
        finally:
            loading.kill()
    assert 'a.py", line 10 in hang' in hung.stderr.read()
    await trio.sleep(1.5)
    assert [await plays(server.url) for server in (alone, fleet)] == [True, True]
    assert not any(map(has_ended, alone.family + fleet.family))
