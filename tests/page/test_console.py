"""The host's console, and the password, in Chromium."""

import pytest

from support import running
from support.admin import KEY, admin_now
from support.databases import free_port
from support.nginx import PREFIX, nginx_before
from support.page import join, python_player, says, screenshot, served_fleet, stats_where, wait_for

NAME = "<img src=x onerror=>"
LINE = '<script>window.broken = true</script><b id="injected">hi</b> & "bye"'
CUT_CARDS = """() => [...document.querySelectorAll(".card")]
  .filter((card) => card.scrollWidth > card.clientWidth).map((card) => card.textContent)"""


def sign_in(page, key):
    page.fill("#key", key)
    page.keyboard.press("Enter")


def act(console, name, button, /, **fields):
    console.locator("#players tr", has_text=name).get_by_text(button, exact=True).click()
    says(console, "#action-title", name)
    for field, value in fields.items():
        console.fill(f"#action [name={field}]", value)
    screenshot(console, f"console-{button.lower()}")
    console.click("#confirm")
    console.wait_for_selector("#acting", state="hidden")


def chat(page, line):
    page.keyboard.press("Enter")
    page.keyboard.insert_text(line)
    page.keyboard.press("Enter")


def test_the_console_shows_markup_as_text_and_acts_on_a_fleet(new_player):
    with served_fleet("--admin-key", KEY) as server:
        console, player, urls = new_player(1280, 900), new_player(), []
        console.on("request", lambda request: urls.append(request.url))
        console.goto(server.url + "admin")
        sign_in(console, "a guess")
        says(console, "#problem", "That is not this server's admin key.")
        screenshot(console, "console-sign-in")
        sign_in(console, KEY)
        says(console, "#totals", "0 players in 0 arenas on 2 nodes")
        player.goto(f"http://127.0.0.1:{server.port + 1}/?arena=<i>ours</i>")
        join(player, NAME)
        with python_player(server.url, "bob", mode="ctf", roam=False):
            chat(player, LINE)
            for shown in console, player:
                says(shown, "#chat", LINE)
                says(shown, "#chat", NAME)
            says(console, "#players", "bob")
            says(console, "#players", " ms")
            console.fill("#announcement", "<u>Lunch</u> in five")
            console.keyboard.press("Enter")
            says(player, "#chat", "<u>Lunch</u> in five")

            console.locator("#arenas tr", has_text="<i>ours</i>").get_by_text("Watch").click()
            frame = console.wait_for_selector("#watching iframe").content_frame()
            frame.wait_for_selector("#watch-bar")
            stats_where(frame, lambda now: now["arena"] == "<i>ours</i>")
            assert NAME in frame.text_content("#follow")
            frame.evaluate("window.drawOneFrame?.()")
            screenshot(console, "console-watching")
            console.click("#stop-watching")

            act(console, NAME, "Mute", reason="<hr>")
            says(console, "#sanctions", "<hr>")
            chat(player, "let me speak")
            says(player, "#chat", "The host has muted you: <hr> (60 minutes left).")
            for width, height in (360, 1700), (1280, 900):
                console.set_viewport_size({"width": width, "height": height})
                assert console.evaluate("document.documentElement.scrollWidth") <= width
                assert console.evaluate(CUT_CARDS) == []
                screenshot(console, f"console-{width}")
            console.fill("#search", "IMG")
            wait_for(lambda: console.locator("#players tr").count() == 1)
            console.fill("#search", "")
        for shown in console, player:
            assert shown.locator("#injected, img[src=x], main u, main hr, main i").count() == 0
            assert shown.evaluate("window.broken") is None

        act(console, NAME, "Rename", name="<a>Nice</a>")
        says(player, "#scores", "<a>Nice</a>")
        act(console, "Nice", "Kick", reason="<s>cool off</s>")
        says(player, "#problem", "The host has removed you: <s>cool off</s>")
        player.click("#play")
        says(player, "#scores", "<a>Nice</a>")
        act(console, "Nice", "Ban", reason="rude")
        says(player, "#problem", "You are banned: rude (60 minutes left)")
        screenshot(player, "banned")
        console.reload()
        console.locator("#sanctions").get_by_text("Unban").click()
        says(console, "#outcome", "is no longer banned")
        console.click("#sign-out")
        console.reload()
        console.wait_for_selector("#key")
        assert not any(KEY in url for url in urls)
        assert console.context.cookies() == []


def test_the_console_works_through_nginx_and_another_site_cannot_use_it(new_player, tmp_path):
    port = free_port()
    url = f"http://127.0.0.1:{port}{PREFIX}"
    options = "--public-url", url, "--trusted-proxy", "127.0.0.1", "--admin-key", KEY
    with (
        running("serve", "--port", 0, *options) as server,
        nginx_before(server.url, port, tmp_path),
        python_player(url, "bob"),
    ):
        console = new_player()
        console.goto(url + "admin/")
        sign_in(console, KEY)
        says(console, "#players", "bob")
        other_site = console.context.new_page()
        other_site.goto(f"http://localhost:{port}/")  # nginx's own page, from another origin
        other_site.evaluate(
            """(url) => fetch(url + "api/admin/kick", {
                method: "POST", mode: "no-cors", credentials: "include", body: '{"player": "bob"}'
            })""",
            url,
        )
        assert "bob" in admin_now(url, "who")
    log = (tmp_path / "access").read_text()
    assert f'POST {PREFIX}api/admin/kick HTTP/1.1" 403' in log
    assert KEY not in log


@pytest.mark.parametrize("button", ["private", "watch"])
def test_the_page_asks_for_the_password_once(open_page, button):
    with running("serve", "--port", 0, "--db", "none", "--password", "open sesame") as server:
        page = open_page(server.url)
        page.click(f"#{button}")
        page.fill("#password", "wrong")
        page.keyboard.press("Enter")
        says(page, "#password-problem", "That password is wrong.")
        screenshot(page, "password")
        page.keyboard.type("open sesame\n")
        stats_where(page, lambda now: True)
        assert page.is_visible("#watch-bar" if button == "watch" else "#link")
        assert "sesame" not in page.url
        page.goto(server.url + "?mode=duel")
        join(page)
