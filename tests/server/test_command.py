import gzip
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from http.client import HTTPConnection
from types import SimpleNamespace

import psutil
import pytest
import trio

from support import IS_WINDOWS, run, running
from support.network import RawClient
from support.processes import CTRL_BREAK, CTRL_C, send_console_event
from tanksim.server import Settings
from tanksim.server.cli import _announce

if IS_WINDOWS:
    send, STOP_SIGNALS = send_console_event, [CTRL_C, CTRL_BREAK]
else:
    send, STOP_SIGNALS = (
        subprocess.Popen.send_signal,
        [signal.SIGINT, signal.SIGTERM, signal.SIGHUP],
    )


def get(port, path, method="GET", **headers):
    connection = HTTPConnection("127.0.0.1", port)
    try:
        connection.request(
            method, path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        response = connection.getresponse()
        return response, response.read()
    finally:
        connection.close()


def test_the_page_is_served_compressed_cacheable_and_under_a_strict_policy():
    with running("serve", "--port", 0) as server:
        assert get(server.port, "/healthz")[0].status == 200
        page, body = get(server.port, "/?arena=x")
        assert b'id="name"' in body
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert gzip.decompress(get(server.port, "/", Accept_Encoding="gzip")[1]) == body
        assert get(server.port, "/", If_None_Match=page.headers["ETag"])[0].status == 304
        assert get(server.port, "/", "HEAD")[0].headers["Content-Length"] == str(len(body))
        assert get(server.port, "/kernel.wasm")[0].headers["Content-Type"] == "application/wasm"


@pytest.mark.parametrize(
    ("stop", "workers"), [*((stop, 1) for stop in STOP_SIGNALS), (STOP_SIGNALS[0], 2)]
)
async def test_a_signal_tells_the_players_and_exits_cleanly(stop, workers):
    with running("serve", "--port", 0, "--workers", workers, stderr=subprocess.PIPE) as server:
        async with await trio.open_tcp_stream("127.0.0.1", server.port) as stream:
            raw = await RawClient.joined(stream)
            send(server, stop)
            assert (await raw.close_frame()).code == 1001
        assert server.wait(10) == 0
        assert "Traceback" not in server.stderr.read()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "--map", "nowhere.json"], "nowhere.json: no such file"),
        (["serve", "--rules", "nowhere.toml"], "nowhere.toml"),
        (["serve", "--scale", "-1"], "scale"),
        (["serve", "--port", "70000"], "port"),
        (["serve", "--trusted-proxy", "somewhere"], "somewhere"),
    ],
)
def test_bad_arguments_get_one_message_and_no_traceback(arguments, cause):
    done = run(*arguments)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--port", port := taken.getsockname()[1])
    assert f"port {port}: Address already in use" in done.stderr


def test_a_server_on_every_interface_names_the_addresses_that_reach_it(monkeypatch, capsys):
    def address(text):
        return SimpleNamespace(
            address=text, family=socket.AF_INET6 if ":" in text else socket.AF_INET
        )

    interfaces = {
        "loopback": (True, ["127.0.0.1", "::1"]),
        "wifi": (True, ["192.168.1.5", "fe80::1%wifi", "fd00::5"]),
        "unplugged": (False, ["10.0.0.2"]),
        "unanswered": (True, ["169.254.3.4"]),
    }
    stats = {name: SimpleNamespace(isup=is_up) for name, (is_up, _) in interfaces.items()}
    addresses = {name: [*map(address, texts)] for name, (_, texts) in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_stats", lambda: stats)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    for listening, printed in {
        "http://0.0.0.0:80/": ["http://127.0.0.1:80/", "http://192.168.1.5:80/"],
        "https://[::]:90/": ["https://[::1]:90/", "https://[fd00::5]:90/"],
        "http://127.0.0.1:80/": ["http://127.0.0.1:80/"],
    }.items():
        with ExitStack() as until_exit:
            _announce(Settings(), until_exit, listening)
        assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()] == printed


def test_importing_tanksim_loads_no_server_code():
    code = "import sys, tanksim; tanksim.maps.tightness_warning, tanksim.World, dir(tanksim)\n"
    code += "print([m for m in sys.modules if 'server' in m or m == 'trio'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
