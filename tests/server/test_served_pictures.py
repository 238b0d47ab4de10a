"""Serving a mode's own pictures, and taking up one that is saved."""

from urllib.request import urlopen

import pytest

from support import running
from support.fleet import get
from support.page import python_player, wait_for
from support.pictures import mode_with, png, svg

pytestmark = pytest.mark.usefixtures("no_database")

LAY = """
def on_join(self, player):
    player.tank.respawn(500, 500)
    self.game.add_body("coin", 700, 500)
"""


def fetched(url):
    with urlopen(url) as response:
        return response.read()


def test_only_the_named_files_are_served_from_memory_and_may_run_nothing(tmp_path):
    files = {"mine.svg": svg(), "coin.png": png()}
    mode = mode_with(tmp_path, files, LAY)
    (tmp_path / "other.svg").write_bytes(svg())
    with running("serve", "--port", 0, "--mode", mode) as server, python_player(server.url) as bob:
        assert [body.look for body in bob.view.bodies] == ["coin"]
        (tmp_path / "mine.svg").unlink()
        paths = dict(bob.client.welcome["looks"])
        assert [fetched(server.url + path) for path in paths.values()] == [*files.values()]
        _, headers = get(server.url + paths["mine"])
        assert headers["Content-Type"] == "image/svg+xml"
        assert headers["X-Content-Type-Options"] == "nosniff"
        (policy,) = headers.get_all("Content-Security-Policy")
        assert {"default-src 'none'", "sandbox"} <= {*policy.split("; ")}
        for path in "other.svg", "looks/other.svg", "looks/coin.png", "looks/../gallery.py":
            assert get(server.url + path)[0] == 404


def test_a_saved_picture_is_reloaded_and_a_broken_one_is_not(tmp_path):
    mode, log = mode_with(tmp_path, {"art/coin.svg": svg()}, LAY), tmp_path / "log"
    with (
        log.open("w") as errors,
        running("serve", "--port", 0, "--mode", mode, "--reload", stderr=errors) as server,
        python_player(server.url) as bob,
    ):
        wait_for(lambda: "watching" in log.read_text())
        (tmp_path / "art/coin.svg").write_text("<svg")
        wait_for(lambda: "the last good version plays on" in log.read_text())
        (tmp_path / "art/coin.svg").write_bytes(new := svg('viewBox="0 0 20 20"'))
        wait_for(lambda: fetched(server.url + bob.client.welcome["looks"][0][1]) == new)
        wait_for(lambda: [body.look for body in bob.view.bodies] == ["coin"])
