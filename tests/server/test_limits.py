import math
import os
import socket
import ssl
import subprocess
import time
from itertools import pairwise

import pytest
import trio
import trustme
from wsproto import events

import tanksim
from support import on_posix, run, running
from support.databases import free_port
from support.network import RawClient, memory_server, quiet_settings, until, view_where
from support.nginx import PREFIX, nginx_before
from tanksim.bench.network.proxy import Network
from tanksim.server import open_server
from tanksim.server.http.core import WEB_FOLDER
from tanksim.server.net import rate_limits

ADDRESS = "192.0.2.1"


async def status_of(served, path=b"/healthz", peer=ADDRESS):
    return await served.status_of(path, peer)


async def refusal(served, peer=ADDRESS, **hello):
    """The reason, or None if the hello is welcomed. The client is kept in `served.clients`."""
    raw = await RawClient.opened(await served.dial(peer))
    served.__dict__.setdefault("clients", []).append(raw)
    await raw.hello(**hello)
    return getattr(await raw.event(), "reason", None)


async def test_a_class_of_thirty_behind_one_address_loads_the_page_twice_and_plays(autojump_clock):
    names = [path.relative_to(WEB_FOLDER).as_posix() for path in WEB_FOLDER.rglob("*.*")]
    files = [f"/{name}".encode() for name in names]
    statuses = []

    async def fetch(paths):
        statuses.extend([await status_of(served, path) for path in paths])

    async with memory_server() as served:
        async with trio.open_nursery() as nursery:
            for lane in range(30 * 6):
                nursery.start_soon(fetch, 2 * files[lane % 6 :: 6])
        assert statuses == [200] * 60 * len(files)
        assert [await refusal(served) for _ in range(30)] == [None] * 30


async def test_one_address_has_a_rate_of_requests_which_others_do_not_share(autojump_clock):
    async with memory_server(quiet_settings(max_per_address=1)) as served:
        statuses = [await status_of(served) for _ in range(140)]
        assert statuses[:128] == [200] * 128
        assert (statuses[-1], await status_of(served, peer="192.0.2.2")) == (429, 200)
        await trio.sleep(60)
        assert await status_of(served) == 200


async def test_one_address_has_a_rate_of_joins(autojump_clock):
    async with memory_server(quiet_settings(max_per_address=1)) as served:
        reasons = []
        for _ in range(5):
            reasons.append(await refusal(served))
            await served.clients[-1].stream.aclose()
            await trio.sleep(0.1)
        assert reasons == [None] * 4 + ["too many joins from your address"]


async def test_unfinished_requests_are_limited_by_address_and_in_all(autojump_clock, monkeypatch):
    monkeypatch.setattr(rate_limits, "MAX_PENDING", 12)
    async with memory_server(quiet_settings(max_per_address=1)) as served:
        for peer, count, status in (ADDRESS, 8, 429), ("192.0.2.2", 4, 503):
            for _ in range(count):
                await served.dial(peer)
            await trio.sleep(0.1)
            assert await status_of(served, peer=peer) == status
        await trio.sleep(7)
        assert await status_of(served) == 200


async def test_zero_lifts_every_limit_by_address(autojump_clock):
    async with memory_server(quiet_settings(max_per_address=0, arena_size=50)) as served:
        assert {await refusal(served) for _ in range(300)} == {None}


async def test_connections_and_arenas_are_limited_and_each_refusal_is_counted(autojump_clock):
    async with memory_server(quiet_settings(max_connections=3, max_arenas=2)) as served:
        reasons = [await refusal(served, arena=name) for name in "abc"]
        await trio.sleep(2)
        reasons += [await refusal(served, arena="a") for _ in range(2)]
        no_arena, full = "the server has no room for another arena", "the server is full"
        assert reasons == [None, None, no_arena, None, full]
        metrics = (await served.server.frontend.metrics.answer(None)).body.decode()
        assert all(f'{{reason="{reason}"}} 1.0' in metrics for reason in (no_arena, full))


async def test_a_player_who_touches_nothing_is_sent_away(autojump_clock):
    async with (
        memory_server(quiet_settings(idle_seconds=5)) as served,
        served.join("busy") as busy,
        served.join("idle") as idle,
    ):
        busy.drive(steer=1)
        with pytest.raises(tanksim.Disconnected, match="no control was touched"):
            await view_where(idle, lambda view: False, seconds=6)
        await trio.sleep(10)
        assert served.server.statistics()["players"] == 1


@pytest.mark.parametrize("mode", ["stars", "ctf"])
async def test_dying_and_being_pushed_about_do_not_count_as_playing(autojump_clock, mode):
    settings = quiet_settings(mode=mode, map=None, bots=None, idle_seconds=12)
    async with memory_server(settings, Network(80)) as served, served.join("idle") as idle:
        (session,) = served.server.lobby.sessions.values()
        session.arena.game.every(2, session.player.tank.respawn)
        with pytest.raises(tanksim.Disconnected, match="no control was touched"):
            await view_where(idle, lambda view: False, seconds=14)


async def test_aiming_counts_as_playing(autojump_clock):
    async with memory_server(quiet_settings(idle_seconds=3)) as served, served.join("ada") as ada:
        for turn in range(10):
            ada.drive(aim=turn / 10)
            await trio.sleep(1)
        assert served.server.statistics()["players"] == 1


def slow_down(server, clock, seconds):
    """Make each tick take that long."""
    tick = type(server.ticker)._tick

    def slow_tick(ticked):
        tick(server.ticker, ticked)
        clock.jump(seconds)

    server.ticker._tick = slow_tick


async def snapshot_gaps(client):
    ticks = [(await client.next_view()).tick for _ in range(8)]
    return {later - earlier for earlier, later in pairwise(ticks[2:])}


async def test_under_overload_newcomers_are_refused_and_snapshots_thinned(autojump_clock):
    async with memory_server() as served, served.join("ada") as ada:
        slow_down(served.server, autojump_clock, 0.0162)
        await until(lambda: served.server.ticker.is_overloaded)
        assert await refusal(served) == "the server is too busy for a newcomer"
        assert await snapshot_gaps(ada) == {6}
        assert await status_of(served, b"/readyz") == 503
        assert served.server.registry.servers(None) == []
        assert served.server.statistics()["ticks_dropped"] == 0
        slow_down(served.server, autojump_clock, 0.001)
        await until(lambda: not served.server.ticker.is_overloaded)
        assert (await snapshot_gaps(ada), await refusal(served)) == ({3}, None)
        assert await status_of(served, b"/readyz") == 200


@pytest.mark.parametrize(("stall", "ticks"), [(0.08, 64), (10, 61)])
async def test_after_a_stall_only_a_few_ticks_are_caught_up(autojump_clock, stall, ticks):
    async with memory_server() as served:
        await trio.sleep(1.001)
        before = served.server.ticker.ticks
        autojump_clock.jump(stall)
        await trio.sleep(1.001)
        assert served.server.ticker.ticks - before == ticks


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """For 127.0.0.1, from an authority that this process trusts."""
    authority, files = trustme.CA(), (tmp_path / "cert.pem", tmp_path / "key.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(files[0])
    issued.private_key_pem.write_to_path(files[1])
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return files


async def drives(url):
    async with tanksim.connect(url, "ada") as client:
        client.drive(steer=1)
        start = (await client.next_view()).me.heading
        return await view_where(client, lambda view: not math.isclose(view.me.heading, start))


async def test_the_game_is_played_over_tls_beside_clients_that_speak_none(certificate, caplog):
    cert, key = map(str, certificate)
    async with open_server(quiet_settings(tls_cert=cert, tls_key=key)) as server:
        assert server.url.startswith("https://")
        for data in b"", b"GET / HTTP/1.1\r\nHost: x\r\n\r\n", b"\x16\x03\x01\x02":
            async with await trio.open_tcp_stream("127.0.0.1", server.port) as stream:
                await stream.send_all(data)
        assert await drives(server.url)
        context = ssl.create_default_context()
        async with await trio.open_ssl_over_tcp_stream(
            "127.0.0.1", server.port, ssl_context=context, https_compatible=True
        ) as stream:
            raw = await RawClient.joined(stream)
            await raw.send(events.BytesMessage(b"short"))
            assert (await raw.close_frame()).code == 1003
    assert not caplog.records


async def test_a_client_says_that_it_does_not_trust_a_certificate(certificate, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    cert, key = map(str, certificate)
    async with open_server(quiet_settings(tls_cert=cert, tls_key=key)) as server:
        with pytest.raises(tanksim.Disconnected, match="CERTIFICATE_VERIFY_FAILED"):
            await drives(server.url)


def test_a_forgotten_key_is_asked_for(certificate):
    assert "there is no --tls-key" in run("serve", "--tls-cert", certificate[0]).stderr


def test_a_certificate_that_cannot_be_used_is_named(certificate):
    done = run("serve", "--tls-cert", certificate[1], "--tls-key", "nowhere.pem")
    assert "nowhere.pem" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_game_is_played_behind_nginx_under_a_prefix(certificate, tmp_path):
    port = free_port()
    url = f"https://127.0.0.1:{port}{PREFIX}"
    with (
        running(
            "serve", "--port", 0, "--public-url", url, "--trusted-proxy", "127.0.0.1"
        ) as server,
        nginx_before(server.url, port, tmp_path, certificate),
    ):
        assert trio.run(drives, url)


def limited(kind, most):
    import resource

    return lambda: resource.setrlimit(getattr(resource, kind), (most, most))


@on_posix
def test_play_goes_on_when_the_descriptors_run_out():
    async def exhaust(server):
        async with tanksim.connect(server.url, "ada") as ada:
            idle = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(120)]
            start = (await ada.next_view()).tick
            await view_where(ada, lambda view: view.tick > start + 90)
            for connection in idle:
                connection.close()
            assert await drives(server.url)
            assert not ada.welcome["resumed"]

    options = {"preexec_fn": limited("RLIMIT_NOFILE", 80), "stderr": subprocess.PIPE}
    with running("serve", "--port", 0, **options) as server:
        trio.run(exhaust, server)
        server.kill()
        assert "Too many open files" in server.stderr.read()


@on_posix
def test_play_goes_on_when_nothing_more_can_be_written(tmp_path):
    options = {"preexec_fn": limited("RLIMIT_FSIZE", 100), "stderr": subprocess.PIPE}
    options["env"] = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    stores = "--record", tmp_path / "replays", "--db", f"sqlite:///{tmp_path}/scores.db"
    with running("serve", "--port", 0, *stores, **options) as server:
        for _ in range(3):
            assert trio.run(drives, server.url)
            time.sleep(1)
        assert server.poll() is None
        server.kill()
        log = server.stderr.read()
        assert "ends early: File too large" in log
        assert "the database is unavailable, so writes wait" in log
