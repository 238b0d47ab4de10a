import socket
from contextlib import AsyncExitStack
from functools import partial

import pytest
import trio
from wsproto import events

import tanksim
from support.fleet import api, api_where, get, open_fleet
from support.network import RawClient, quiet_settings, until
from tanksim.bench.network.proxy import Network, relay
from tanksim.client._endpoint import Endpoint
from tanksim.client._server_selection import ServerSelection
from tanksim.server import Settings, open_server
from tanksim.server.http import core as http
from tanksim.server.registry import preference


def listing(url, players=0, waiting=0):
    return {"url": url, "players": players, "capacity": 500, "waiting": {"duel": waiting}}


def test_nodes_rank_by_room_then_company_then_load():
    best_first = [
        listing("waits", players=499, waiting=1),
        listing("a", players=99),
        listing("b", players=0),
        listing("_busier", players=100),
        listing("_full", players=500, waiting=1),
    ]
    assert (
        sorted(best_first[2:] + best_first[:2], key=lambda node: preference(node, "duel"))
        == best_first
    )


async def test_duellists_who_come_by_different_nodes_meet_and_a_full_node_is_passed_over(tmp_path):
    settings = Settings(port=0, bots=0, node_size=4, db=f"sqlite:///{tmp_path}/game.db")
    async with open_fleet(settings, settings) as nodes, AsyncExitStack() as stack:
        first, last = sorted(node.url for node in nodes)

        async def join(url, **options):
            return await stack.enter_async_context(
                tanksim.connect(url, "p", mode="duel", **options)
            )

        ada, bob = await join(last), await join(first)
        assert (ada.url, ada.welcome["arena"]) == (bob.url, bob.welcome["arena"])
        waiting = await join(last, roam=False, token=ada.welcome["token"])
        assert (waiting.url, waiting.welcome["player"]) == (last, ada.welcome["player"])
        await api_where(first, "servers?mode=duel", lambda listed: listed[0]["url"] == last)
        assert (await join(first)).welcome["arena"] == waiting.welcome["arena"]

        friends = [await join(first, arena=name) for name in ("den", "den")]
        assert [friend.url for friend in friends] == [first, first]
        assert (await join(first)).url == last
        assert await api(first, "servers?mode=chess") == []


async def test_the_nearest_region_comes_first_and_a_dead_one_last(nursery):
    async def through_delay(stream):
        await relay(
            stream, await trio.open_tcp_stream("127.0.0.1", server.port), Network(rtt_ms=300)
        )

    async def servers(_):
        return http.json_response(listed)

    (proxy,) = await nursery.start(partial(trio.serve_tcp, through_delay, 0, host="127.0.0.1"))
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        async with open_server(quiet_settings()) as server:
            ports = [unanswered.getsockname()[1], proxy.socket.getsockname()[1], server.port]
            urls = [f"http://127.0.0.1:{port}/" for port in ports]
            listed = [listing(url) | {"region": url, "here": False} for url in urls]
            server.frontend.routes[b"/api/servers"] = servers
            plan = await ServerSelection(Endpoint(server.url), roam=True).plan(None, None)
    assert [node.url for node in plan] == urls[::-1]


async def test_policy_cors_and_origin_check_admit_the_fleet_and_nobody_else(tmp_path):
    settings = quiet_settings(db=f"sqlite:///{tmp_path}/game.db")
    proxied = settings.replace(public_url="https://Tanks.example:443/eu/{port}")
    async with open_fleet(settings.replace(public_url="http://a.example:{port}"), proxied) as nodes:
        node, _ = nodes

        async def headers(path, **asked):
            return (await trio.to_thread.run_sync(partial(get, node.url + path, **asked)))[1]

        async def is_let_in(origin):
            async with await trio.open_tcp_stream("127.0.0.1", node.port) as stream:
                raw = RawClient(stream)
                await raw.send(events.Request("test", "/ws", extra_headers=[("Origin", origin)]))
                return isinstance(await raw.event(), events.AcceptConnection)

        policy = (await headers(""))["Content-Security-Policy"]
        assert policy.split("connect-src ")[1].split(";")[0].split() == [
            "'self'",
            *(f"{scheme}://a.example:{node.port}" for scheme in ("http", "ws")),
            *(f"{scheme}://tanks.example" for scheme in ("https", "wss")),
        ]
        ours = "https://tanks.example"
        for origin in ours, "http://tanks.example", "https://tanks.example.org", "null":
            allowed = (await headers("api/servers", Origin=origin))["Access-Control-Allow-Origin"]
            assert allowed == (ours if origin == ours else None)
            assert await is_let_in(origin) == (origin == ours)
        assert await is_let_in("http://test")


async def test_two_servers_on_one_sqlite_file_are_not_a_fleet(tmp_path):
    settings = quiet_settings(db=f"sqlite:///{tmp_path}/game.db")
    async with open_server(settings) as one, open_server(settings) as two:
        await until(lambda: all(s.statistics()["database_up"] for s in (one, two)), 60)
        await trio.sleep(1.5)  # a heartbeat each, after both have registered
        for server in one, two:
            assert [node["url"] for node in await api(server.url, "servers")] == [server.url]
            async with tanksim.connect(server.url, "ada") as ada:
                assert ada.url == server.url


@pytest.mark.parametrize("url", ["tanks.example", "https://a.example/; script-src *", "http://u@a"])
def test_a_public_url_that_is_not_plain_is_refused(url):
    with pytest.raises(ValueError, match="public_url: must be like"):
        Settings(public_url=url)
