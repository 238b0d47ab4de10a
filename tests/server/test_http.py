"""What the RFCs ask of an answer, the page's policy, and who may read the metrics."""

import gzip
import json
from email.utils import parsedate_to_datetime

import h11
import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from support.network import RawClient, memory_server, quiet_settings
from tanksim.bench.network.bad_clients import UPGRADE


async def exchange(served, data, peer="127.0.0.1"):
    """The status, the headers and the body."""
    stream, parser = await served.dial(peer), h11.Connection(h11.CLIENT)
    parser.send(h11.Request(method="GET", target="/", headers=[("Host", "x")]))
    await stream.send_all(data)
    parser.receive_data(b"".join([part async for part in stream]))
    head, body = parser.next_event(), parser.next_event()
    headers = {name.decode(): value.decode() for name, value in head.headers}
    return head.status_code, headers, getattr(body, "data", b"")


async def ask(served, target, headers=(), method="GET", peer="127.0.0.1"):
    headers = {"Host": "localhost:8000", "Connection": "close"} | dict(headers)
    lines = [f"{method} {target} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    return await exchange(served, "\r\n".join(lines).encode(), peer)


@pytest.mark.parametrize("target", ["/", "/healthz", "/nothing", "/ws"])
async def test_every_answer_has_a_date(autojump_clock, target):
    async with memory_server() as served:
        date = (await ask(served, target))[1]["date"]
    assert parsedate_to_datetime(date).strftime("%a, %d %b %Y %H:%M:%S GMT") == date


@pytest.mark.parametrize(("target", "allowed"), [("/", "GET, HEAD"), ("/ws", "GET")])
async def test_a_refused_method_is_told_which_are_allowed(autojump_clock, target, allowed):
    async with memory_server() as served:
        status, headers, _ = await ask(served, target, method="POST")
    assert (status, headers["allow"]) == (405, allowed)


async def test_an_absolute_target_is_served_and_overrules_the_host(autojump_clock):
    async with memory_server() as served:
        served.server.registry.url = "http://127.0.0.1:8000/"
        page = (await ask(served, "/"))[2]
        for target in "http://a.example", "HTTP://a.example:80/", "https://[::1]?mode=duel":
            assert (await ask(served, target))[2] == page
        (node,) = json.loads((await ask(served, "http://a.example/api/servers?mode="))[2])
        assert node["url"] == "http://a.example:8000/"
        assert (await ask(served, "http://a.example/api/servers?mode=chess"))[2] == b"[]"
        await (stream := await served.dial()).send_all(UPGRADE.replace(b"/ws", b"http://test/ws"))
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 101")
        await stream.aclose()


async def test_gzip_goes_only_to_those_who_accept_it(autojump_clock):
    accepting = ["gzip", "br, GZIP;q=0.001", "x-gzip", "*", "*;q=0, gzip", "br;q=0,gzip ; q=1.0"]
    refusing = ["", "gzip;q=0", "gzip ; Q=0.000, br", "*, gzip;q=0.", "*;q=0", "notgzip"]
    async with memory_server() as served:
        page = (await ask(served, "/"))[2]
        for accepted in accepting + refusing:
            _, headers, body = await ask(served, "/", {"Accept-Encoding": accepted})
            assert ("content-encoding" in headers) == (accepted in accepting), accepted
            assert (gzip.decompress(body) if accepted in accepting else body) == page


async def test_another_websocket_version_is_told_ours(autojump_clock):
    async with memory_server() as served:
        status, headers, _ = await exchange(served, UPGRADE.replace(b"13", b"8"))
        assert (status, headers["sec-websocket-version"]) == (400, "13")
        assert (await RawClient.joined(await served.dial())).welcome["tank"]


async def test_metrics_come_in_the_format_that_is_asked_for(autojump_clock):
    async with memory_server() as served:
        _, headers, _ = await ask(served, "/metrics")
        assert headers["content-type"].startswith("text/plain; version=0.0.4")
        accept = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5"
        _, headers, body = await ask(served, "/metrics", {"Accept": accept})
    assert headers["content-type"].startswith("application/openmetrics-text; version=1.0.0")
    assert "tanksim_ticks" in [each.name for each in text_string_to_metric_families(body.decode())]


PROXIED = {"trusted_proxy": "10.0.0.0/24", "metrics_from": ["10.0.0.0/8", "2001:db8::/48"]}


@pytest.mark.parametrize(
    ("settings", "peer", "headers", "status"),
    [
        ({}, "127.0.0.1", {}, 200),
        ({}, "::1", {"Host": "[::1]:8000"}, 200),
        ({}, "::ffff:127.0.0.1", {"Sec-Fetch-Site": "none"}, 200),
        ({}, "192.0.2.1", {}, 403),
        ({}, "", {}, 403),
        ({}, "192.0.2.1", {"X-Forwarded-For": "127.0.0.1"}, 403),
        *(
            ({}, "127.0.0.1", {name: "127.0.0.1"}, 403)
            for name in ("X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "Via", "X-Real-IP")
        ),
        ({}, "127.0.0.1", {"Host": "127.0.0.1.example.com:8000"}, 403),
        ({}, "127.0.0.1", {"Origin": "http://localhost:3000"}, 403),
        ({}, "127.0.0.1", {"Sec-Fetch-Site": "cross-site"}, 403),
        ({"trusted_proxy": "127.0.0.1"}, "127.0.0.1", {}, 403),
        ({"public_url": "https://a.example"}, "127.0.0.1", {}, 403),
        ({"public_url": "https://a.example", "metrics_from": "127.0.0.1"}, "127.0.0.1", {}, 200),
        ({"public_url": "https://a.example"} | PROXIED, "127.0.0.1", {}, 200),
        ({"metrics_from": "127.0.0.1"}, "127.0.0.1", {"X-Forwarded-For": "192.0.2.1"}, 403),
        (PROXIED, "10.0.0.7", {"Host": "pod:8000"}, 200),
        (PROXIED, "2001:db8::7", {}, 200),
        (PROXIED, "192.0.2.1", {}, 403),
        (PROXIED, "10.0.0.7", {"X-Forwarded-For": "10.1.1.1"}, 200),
        (PROXIED, "10.0.0.7", {"X-Forwarded-For": "10.1.1.1, 192.0.2.1"}, 403),
        (PROXIED, "10.0.0.7", {"X-Forwarded-For": "10.0.0.8"}, 403),
        (PROXIED, "10.0.0.7", {"X-Real-IP": "192.0.2.1"}, 403),
        (PROXIED, "10.1.1.1", {"X-Forwarded-For": "10.1.1.2"}, 403),
    ],
)
async def test_who_may_read_the_metrics(autojump_clock, settings, peer, headers, status):
    async with memory_server(quiet_settings(**settings)) as served:
        found, _, body = await ask(served, "/metrics", headers, peer=peer)
    assert (found, b"tanksim_players" in body) == (status, status == 200)


@pytest.mark.parametrize(
    ("urls", "host", "sources"),
    [
        ([f"https://a.example/{n}/" for n in range(50)], "x", "https://a.example wss://a.example"),
        ([f"http://a.example:{8000 + n}/" for n in range(99)], "x", "http://a.example:* ws://a.example:*"),
        ([f"https://node-{n}.example/" for n in range(500)], "x", "https: wss:"),
        (["http://[::1]:8000/", "http://[::1]:8001/"], "[::1]:8000", "http://*:8001 ws://*:8001"),
        (["https://[2001:db8::1]/", "https://a_b.example/"], "x", "https://* wss://*"),
    ],
)  # fmt: skip
async def test_the_policy_admits_any_fleet_in_a_head_that_a_proxy_takes(
    autojump_clock, monkeypatch, urls, host, sources
):
    async with memory_server() as served:
        monkeypatch.setattr(served.server.registry, "urls", lambda _: urls)
        _, headers, _ = await ask(served, "/", {"Host": host})
    assert f"; connect-src 'self' {sources}; " in headers["content-security-policy"]
