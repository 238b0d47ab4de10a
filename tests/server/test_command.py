import gzip
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection

import pytest
import trio

from support import run, running
from support.network import RawClient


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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
async def test_a_signal_tells_the_players_and_exits_cleanly(stop):
    with running("serve", "--port", 0, stderr=subprocess.PIPE) as server:
        async with await trio.open_tcp_stream("127.0.0.1", server.port) as stream:
            raw = await RawClient.joined(stream)
            server.send_signal(stop)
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


def test_importing_tanksim_loads_no_server_code():
    code = "import sys, tanksim; tanksim.maps.tightness_warning, tanksim.World, dir(tanksim)\n"
    code += "print([m for m in sys.modules if 'server' in m or m == 'trio'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
