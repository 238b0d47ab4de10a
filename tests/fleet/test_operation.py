import errno
import os
import signal
import subprocess

import psutil
import pytest
import trio

import tanksim
from support import command, on_posix, run, running
from support.fleet import api, api_where, get, metrics, worker_on
from support.network import RawClient, memory_server, quiet_settings, until
from support.page import wait_for
from support.processes import has_ended, interrupt
from tanksim import Mode
from tanksim._system import count_descriptors
from tanksim.server import children, open_server
from tanksim.server.cluster.supervisor import _Supervisor

SLOW_IN_A_WORKER = """
import pathlib, sys, time, tanksim

class Slow(tanksim.Mode):
    pass

if "serve" not in sys.argv:
    pathlib.Path(__file__).with_suffix(".loading").touch()
    time.sleep(120)
"""


class Short(Mode):
    bots, round_seconds = None, 20


async def test_workers_form_a_fleet_on_sqlite_are_restarted_and_end_with_their_supervisor():
    with running("serve", "--port", 0, "--workers", 2, "--mode", "deathmatch") as supervisor:
        port = supervisor.port
        assert port + 1 < 32_768  # where the ports of outgoing connections begin
        listed = await api(f"http://localhost:{port}", "servers")
        assert [node["url"] for node in listed] == [f"http://localhost:{port + n}/" for n in (0, 1)]
        async with tanksim.connect(supervisor.url, "ada") as ada:
            (first := worker_on(supervisor, port)).kill()
            await until(lambda: ada.url == f"http://127.0.0.1:{port + 1}/")
        await until(lambda: worker_on(supervisor, port) not in (None, first))
        await api_where(supervisor.url, "servers", lambda listed: len(listed) == 2)
        family = psutil.Process(supervisor.pid).children(recursive=True)
        supervisor.kill()
        await until(lambda: all(map(has_ended, family)))
    assert len(family) == 4


def test_ctrl_c_does_not_wait_for_workers_that_are_still_loading(tmp_path):
    (mode := tmp_path / "slow.py").write_text(SLOW_IN_A_WORKER)
    serve = command("serve", "--port", 0, "--workers", 2, "--mode", mode)
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as supervisor:
        wait_for(mode.with_suffix(".loading").exists)
        interrupt(supervisor)
        assert (supervisor.communicate(timeout=60)[1], supervisor.returncode) == ("", 0)


async def test_a_worker_that_cannot_be_forked_again_is_retried(autojump_clock, monkeypatch, caplog):
    async def refuse(*arguments, **options):
        raise OSError(errno.EAGAIN, "no more processes")

    monkeypatch.setattr(children, "start_child", refuse)
    supervisor = _Supervisor({"options": {}}, range(8000, 8001), lambda url: None)
    supervisor._note_ready(8000, "http://test/")
    descriptors = count_descriptors(os.getpid())
    async with trio.open_nursery() as nursery:
        nursery.start_soon(supervisor.run)
        await until(lambda: caplog.text.count("(no more processes): restarting") == 3)
        supervisor.stop(signal.SIGINT)
    assert (supervisor.failure, count_descriptors(os.getpid())) == ("", descriptors)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--db", "none"], "db cannot be none"), (["--public-url", "http://a.example"], "{port}")],
)
def test_workers_that_could_not_work_are_refused_in_one_line(arguments, cause):
    (line,) = run("serve", "--workers", 2, *arguments).stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize(("seconds", "reason"), [(60, "time is up"), (5, "the server is stopping")])
async def test_draining_lets_a_round_finish_up_to_the_deadline(autojump_clock, seconds, reason):
    async with memory_server(quiet_settings(mode=[Short, "duel"])) as served:
        waiting = await served.raw(mode="duel")
        async with served.join("ada") as ada, trio.open_nursery() as nursery:
            nursery.start_soon(served.server.drain, seconds)
            assert (await waiting.close_frame()).code == 1001
            late = await RawClient.opened(await served.dial())
            await late.hello()
            assert (await late.close_frame()).code == 1001
            assert ada.result is None
            await until(lambda: ada.result, 30)
    assert ada.result["reason"] == reason


@on_posix
async def test_sigterm_leaves_the_registry_saves_the_round_and_sends_players_on(postgres):
    db = postgres.new_database()
    serve = "serve", "--port", 0, "--db", db, "--mode", "deathmatch", "--bots", 2
    with running(*serve, "--drain-seconds", 4, stderr=subprocess.PIPE) as leaving:
        async with (
            tanksim.connect(leaving.url, "ada") as ada,
            open_server(quiet_settings(db=db)) as staying,
        ):
            for url in leaving.url, staying.url:
                await api_where(url, "servers", lambda listed: len(listed) == 2)
            assert get(leaving.url + "readyz")[0] == 200
            leaving.terminate()
            await api_where(staying.url, "servers", lambda listed: len(listed) == 1)
            assert [get(leaving.url + path)[0] for path in ("readyz", "healthz")] == [503, 200]
            await until(lambda: ada.url == staying.url)
            assert ada.result["saved"]
            assert (await api(staying.url, f"player?id={ada.welcome['player']}"))["rounds"] == 1
        assert leaving.wait(20) == 0
        assert all(line[:4].isdigit() for line in leaving.stderr)


async def test_metrics_count_ticks_players_bytes_and_refusals_by_reason():
    async with (
        open_server(quiet_settings(max_per_address=1)) as server,
        tanksim.connect(server.url, "ada") as ada,
    ):
        await ada.next_view()
        with pytest.raises(tanksim.Disconnected):
            async with tanksim.connect(server.url, "bob"):
                pass
        with pytest.raises(ConnectionError, match="400"):
            await api(server.url, "leaderboard?period=decade")
        found = await metrics(server.url)
    assert found["tanksim_players"] == 1
    assert found["tanksim_refusals_total too many connections from your address"] == 1
    assert found["tanksim_refusals_total bad request"] == 1
    assert found["tanksim_snapshot_bytes_total"] > 0
    assert found["tanksim_snapshots_skipped_total"] == found["tanksim_writes_overflowed_total"] == 0
    for name in "lateness", "duration":
        assert found[f"tanksim_tick_{name}_seconds_count"] == found["tanksim_ticks_total"] > 0


async def test_a_traceback_is_logged_as_one_line(tmp_path):
    source = "import tanksim\nclass Bad(tanksim.Mode):\n def on_start(self): raise KeyError('a')"
    (tmp_path / "bad.py").write_text(source)
    with running(
        "serve", "--port", 0, "--mode", tmp_path / "bad.py", stderr=subprocess.PIPE
    ) as node:
        async with tanksim.connect(node.url, "ada"):
            line = node.stderr.readline()
    assert "the mode bad failed" in line
    assert line.endswith("KeyError: 'a'\n")
