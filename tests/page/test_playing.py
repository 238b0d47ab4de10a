import math
import ssl
from urllib.parse import parse_qs, urlsplit

import pytest
import trio
import trustme

from support import running
from support.page import (
    SPY,
    in_background,
    join,
    python_player,
    screenshot,
    stats,
    stats_where,
    wait_for,
)
from tanksim import Map

pytestmark = pytest.mark.usefixtures("no_database")

SERVE = "serve", "--port", 0, "--bots", 0, "--mode", "deathmatch"


@pytest.fixture
def server(tmp_path):
    Map(1400, 500, spawns=[(400, 250), (1000, 250)]).save(tmp_path / "facing.json")
    with running(*SERVE, "--map", tmp_path / "facing.json") as server:
        yield server


def speed(now):
    return math.hypot(now["vx"], now["vy"])


def points_at(angle):
    return lambda now: abs(math.remainder(now["turret"] - angle, math.tau)) < 0.25


def test_the_page_and_a_python_client_see_each_other_move_and_each_kills_the_other(
    server, open_page
):
    page = open_page(server.url, width=960, height=540)
    start = join(page)
    with python_player(server.url) as bob:
        bob_x = bob.view.me.x
        page.keyboard.down("w")
        wait_for(lambda: abs(bob.view.tanks[0].x - start["x"]) > 20)
        page.keyboard.up("w")
        bob.controls = {"throttle": -0.3}
        stats_where(page, lambda now: now["tanks"] and abs(now["tanks"][0]["x"] - bob_x) > 20)
        bob.controls = {"throttle": 0}
        page.keyboard.down("Space")
        wait_for(lambda: bob.view.deaths)
        page.keyboard.up("Space")
        wait_for(lambda: page.text_content("#feed") == "ada▸bob")
        screenshot(page, "kill")
        own = stats_where(page, lambda now: now["tanks"] and now["tanks"][0]["hp"])
        me = wait_for(lambda: bob.view.me.alive and bob.view.me)
        bob.controls = {"aim": math.atan2(own["y"] - me.y, own["x"] - me.x), "fire": True}
        wait_for(lambda: page.is_visible("#death"))
        assert page.text_content("#death-cause") == "Destroyed by bob"
        screenshot(page, "death")


def test_through_150_ms_a_key_moves_the_tank_in_the_next_frame(server, open_page):
    with running("bench", "proxy", "--server-port", server.port, "--port", 0) as proxy:
        page = open_page(proxy.url)
        join(page)
        stats_where(page, lambda now: now["snapshots"] > 20)
        before, after = page.evaluate("""async () => {
            const before = tanksim.stats();
            dispatchEvent(new KeyboardEvent("keydown", {code: "KeyW"}));
            await new Promise(requestAnimationFrame);
            return [before, tanksim.stats()];
        }""")
    assert after["frames"] == before["frames"] + 1
    assert after["x"] != before["x"]


def test_keys_work_by_position_and_typing_a_name_does_not_drive(server, open_page):
    page = open_page(server.url, SPY)
    page.focus("#name")
    page.keyboard.type("wasd m")
    page.keyboard.down("w")
    page.keyboard.press("Enter")
    still = stats_where(page, lambda now: now["snapshots"] > 15)
    assert (still["name"], speed(still), page.text_content("#mute")) == ("wasd mw", 0, "Sound on")
    for letter, direction in ("z", "down"), ("z", "up"), ("ц", "down"):
        page.evaluate(
            f"dispatchEvent(new KeyboardEvent('key{direction}', {{code: 'KeyW', key: '{letter}'}}))"
        )
        stats_where(
            page, lambda now, direction=direction: bool(speed(now)) == (direction == "down")
        )


def test_the_turret_follows_the_keys_and_the_mouse(server, open_page):
    page = open_page(server.url)
    heading = join(page)["heading"]
    page.keyboard.down("l")
    stats_where(page, lambda now: math.remainder(now["turret"] - heading, math.tau) > 0.5)
    page.keyboard.up("l")
    page.mouse.move(320, 5)
    stats_where(page, points_at(-math.pi / 2))
    page.mouse.move(60, 148)
    stats_where(page, points_at(math.pi))


def test_losing_focus_sends_neutral_controls_at_once(server, open_page):
    page = open_page(server.url, SPY)
    join(page)
    for key in "w", "d", "Space":
        page.keyboard.down(key)
    wait_for(lambda: page.evaluate("sent.at(-1)[6] === 127 && sent.at(-1)[9] === 1"))
    last = page.evaluate("""() => {
        for (const until = performance.now() + 10; performance.now() < until; );
        dispatchEvent(new Event("blur"));
        return sent.at(-1);
    }""")
    assert (last[5], last[6], last[9]) == (0, 0, 0)


def test_two_thumbs_drive_and_fire_on_a_phone(server, open_page):
    page = open_page(server.url, width=740, height=360, has_touch=True, is_mobile=True)
    assert page.is_visible("#thumbs")
    join(page)
    touch = page.context.new_cdp_session(page)
    for kind, dy in ("touchStart", 0), ("touchMove", 60):
        points = [{"id": 1, "x": 150, "y": 200 + dy}, {"id": 2, "x": 560, "y": 220 - dy}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    stats_where(page, lambda now: now["y"] > 300 and now["reloaded"] < 1)
    stats_where(page, points_at(-math.pi / 2))
    screenshot(page, "phone")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    stats_where(page, lambda now: speed(now) == 0 and now["reloaded"] == 1)


def test_names_are_only_ever_text(server, open_page):
    page, name = open_page(server.url), "<img src=x><b>&amp;"
    with python_player(server.url, name):
        join(page)
        wait_for(lambda: name in page.text_content("#scores"))
    assert page.locator("#hud img, #scores b").count() == 0


def test_an_invitation_brings_a_friend_to_the_same_arena(server, open_page):
    page = open_page(server.url + "?arena=den")
    join(page)
    page.click("#invite")
    assert "private. This link works only on this computer." in page.inner_text("#notice")
    assert parse_qs(urlsplit(page.url).query) == {"mode": ["deathmatch"], "arena": ["den"]}
    with python_player(server.url, "stranger"), python_player(server.url, "friend", arena="den"):
        seen = stats_where(page, lambda now: now["tanks"] and now["tanks"][0]["name"])
    assert [tank["name"] for tank in seen["tanks"]] == ["friend"]


def test_a_dropped_page_says_so_and_resumes_its_tank(server, open_page):
    proxying = "bench", "proxy", "--server-port", server.port, "--rtt-ms", 0, "--port"
    with running(*proxying, 0) as proxy:
        page = open_page(proxy.url)
        tank = join(page)["id"]
    wait_for(lambda: "Reconnecting" in page.inner_text("#status"))
    with running(*proxying, proxy.port):
        assert stats_where(page, lambda now: True)["id"] == tank
        assert page.is_hidden("#status")


def test_a_refused_page_says_why(open_page):
    with running(*SERVE, "--max-per-address", 1) as server, python_player(server.url):
        page = open_page(server.url)
        page.fill("#name", "ada")  # which waits for the field, and focuses it
        page.keyboard.press("Enter")
        wait_for(lambda: "too many connections from your address" in page.inner_text("#problem"))


def test_a_frozen_tab_wakes_to_a_right_view_and_sends_no_burst(server, open_page):
    page = open_page(server.url, SPY)
    tank = join(page)["id"]
    with python_player(server.url) as bob:
        debugger = page.context.new_cdp_session(page)
        debugger.send("Debugger.enable")
        sent, (tick, x) = page.evaluate("sent.length"), (bob.view.tick, bob.view.me.x)
        debugger.send("Debugger.pause")
        bob.controls = {"throttle": -1}
        wait_for(lambda: bob.view.tick > tick + 8 * 60)
        debugger.send("Debugger.resume")
        woken = stats_where(
            page, lambda now: not now["tanks"] or abs(now["tanks"][0]["x"] - x) > 360
        )
        assert (woken["id"], page.evaluate("sockets.length")) == (tank, 1)
        assert page.evaluate("sent.length") - sent < 25


def test_without_webgl2_the_page_says_so(server, open_page):
    script = """
    const real = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind) {
      return kind === "webgl2" ? null : real.call(this, kind);
    };"""
    page = open_page(server.url, script)
    wait_for(lambda: "needs WebGL2" in page.inner_text("#problem"))
    assert page.is_disabled("#play")
    assert page.is_disabled("#watch")


def test_enter_before_a_link_to_watch_has_loaded_opens_one_socket(server, open_page):
    held = """
    const real = fetch, gate = new Promise((resolve) => (window.release = resolve));
    window.fetch = (...given) => gate.then(() => real(...given));"""
    page = open_page(server.url + "?spectate", SPY + held)
    page.press("#name", "Enter")
    page.evaluate("release()")
    stats_where(page, lambda now: now["snapshots"] > 10)
    assert page.evaluate("sockets.length") == 1


def middle_pixel(page):
    return page.evaluate("""() => new Promise((resolve) => requestAnimationFrame(() => {
        const gl = document.getElementById("game").getContext("webgl2"), pixel = new Uint8Array(4);
        gl.readPixels(320, 150, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
        resolve([...pixel]);
    }))""")


@pytest.mark.draws_every_frame
def test_a_lost_context_is_reported_and_then_drawn_again(server, open_page):
    page = open_page(server.url)
    join(page)
    sand = middle_pixel(page)
    assert sand[0] > sand[2] > 60
    page.evaluate("""window.loser = document.getElementById("game").getContext("webgl2")
        .getExtension("WEBGL_lose_context"); loser.loseContext()""")
    wait_for(lambda: "graphics were reset" in page.inner_text("#status"))
    page.evaluate("loser.restoreContext()")
    wait_for(lambda: middle_pixel(page) == sand and page.is_hidden("#status"))


@pytest.mark.parametrize("size", [(1280, 720), (3000, 500), (400, 900)])
def test_no_window_shows_more_than_the_view(server, open_page, size):
    corners = open_page(server.url).evaluate(
        """async ([width, height]) => {
        const camera = new (await import("./view/camera.js")).Camera();
        camera.resize(width, height);
        camera.x = camera.y = 0;
        // The ground point under a pixel is where the bearings from two known points cross.
        return [[0, 0], [width, 0], [0, height], [width, height]].map((pixel) => {
            const [a, b] = [-9000, 9000].map((x) => Math.tan(camera.bearingTo(x, 0, ...pixel)));
            const x = (9000 * (a + b)) / (b - a);
            return [Math.abs(x), Math.abs(a * (x + 9000))];
        });
    }""",
        size,
    )
    reach = max(max(x / 960, y / 540) for x, y in corners)
    assert 0.95 < reach < 1.02


def test_the_game_works_behind_a_tls_proxy_under_a_prefix(server, open_page):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)

    async def copy(source, sink):
        async for data in source:
            await sink.send_all(data.replace(b"GET /games/tanks/", b"GET /"))
        await sink.aclose()

    async def forward(client):
        try:
            async with client, await trio.open_tcp_stream("127.0.0.1", server.port) as upstream:
                head = await client.receive_some()
                if head.startswith(b"GET /games/tanks/"):
                    await upstream.send_all(head.replace(b"/games/tanks", b"", 1))
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(copy, client, upstream)
                        nursery.start_soon(copy, upstream, client)
        except* (trio.BrokenResourceError, trio.ClosedResourceError, trio.BusyResourceError):
            pass

    async def proxy(ready):
        listeners = await trio.open_ssl_over_tcp_listeners(
            0, context, host="127.0.0.1", https_compatible=True
        )
        ready(listeners[0].transport_listener.socket.getsockname()[1])
        await trio.serve_listeners(forward, listeners)

    with in_background(proxy) as port:
        page = open_page(f"https://127.0.0.1:{port}/games/tanks/", ignore_https_errors=True)
        join(page)
        page.keyboard.down("w")
        assert stats_where(page, speed)["playing"]
        assert stats(page)["snapshots"] > 0
        listed = [
            {"url": url, "region": "", "players": 0, "capacity": 9, "here": False}
            for url in (server.url, page.url.partition("?")[0])
        ]
        page.route("**/api/servers*", lambda route: route.fulfill(json=listed))
        tried = page.evaluate("import('./net/fleet.js').then((f) => f.serversToTry({}, {}))")
        assert tried == [listed[1]["url"]]  # a node on plain HTTP is skipped
        page.close()  # or it would find the proxy gone, and log that
