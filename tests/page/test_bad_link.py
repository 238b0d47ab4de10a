"""The page on a link that loses packets."""

import pytest

from support import running
from support.page import SPY, join, python_player, says, screenshot, stats_where, wait_for
from tanksim import Map

pytestmark = pytest.mark.usefixtures("no_database")
OPEN = "sockets.filter((socket) => socket.readyState === WebSocket.OPEN)"


def test_it_opens_a_second_connection_says_so_and_outlives_either(open_page, tmp_path):
    Map(900, 500).save(tmp_path / "field.json")
    serve = "serve", "--port", 0, "--mode", "deathmatch", "--bots", 0
    with (
        running(*serve, "--map", tmp_path / "field.json") as server,
        running("bench", "proxy", "--server-port", server.port, "--port", 0, "--loss", 5) as proxy,
    ):
        page = open_page(proxy.url, SPY, 800, 600)
        join(page)
        page.keyboard.press("n")
        stats_where(page, lambda now: now["connections"] == 2 and now["lossPercent"] > 0, 60)
        says(page, "#net-text", "connections 2")
        says(page, "#bad-link", "Weak signal")
        screenshot(page, "bad-link")
        # With nothing sent on the first, the server can have the key only from its copy.
        start = stats_where(page, lambda now: now["connections"] == 2)
        page.evaluate(f"{OPEN}[0].send = () => {{}}")
        page.keyboard.down("d")
        with python_player(server.url) as bob:
            wait_for(lambda: any(abs(t.heading - start["heading"]) > 1 for t in bob.view.tanks))
        page.evaluate(
            """() => {
                window.statuses = [];
                const status = document.getElementById("status");
                new MutationObserver(() => statuses.push(status.textContent))
                    .observe(status, { childList: true });
            }"""
        )
        for which in 0, 1:
            opened = page.evaluate(f"{OPEN}[{which}].close(4001), sockets.length")
            wait_for(lambda opened=opened: page.evaluate("sockets.length") > opened, 60)
            stats_where(page, lambda now: now["connections"] == 2, 60)
        assert not any("Reconnecting" in status for status in page.evaluate("statuses"))
        page.click("#leave")
        wait_for(lambda: not page.evaluate(f"{OPEN}.length"))
