"""`tanksim new`, and `serve --reload` on what it writes."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from support import run, running
from support.page import python_player, wait_for
from tanksim import Map

pytestmark = pytest.mark.usefixtures("no_database")


@pytest.mark.parametrize(("kind", "name"), [("mode", "gem-rush"), ("mode", "kit"), ("bot", "Ada")])
def test_new_writes_a_file_whose_test_passes_and_overwrites_nothing(tmp_path, kind, name):
    assert f"{name}.py" in run("new", kind, name, cwd=tmp_path).stdout
    testing = [sys.executable, "-m", "pytest", "-q", "-W", "error"]
    tested = subprocess.run(testing, cwd=tmp_path, capture_output=True, text=True)
    assert tested.returncode == 0, tested.stdout
    (tmp_path / f"{name}.py").write_text("mine")
    assert "is already there" in run("new", kind, name, cwd=tmp_path).stderr
    assert (tmp_path / f"{name}.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("../up", "will not do"), ("2fast", "will not do"), ("random", "would hide")],
)
def test_new_refuses_a_name_that_would_not_work(tmp_path, name, cause):
    done = run("new", "mode", name, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, [*tmp_path.iterdir()]) == (1, True, [])


MODE = """from tanksim import Mode
from words import WORD

class Edited(Mode):
    map, bots = "maps/field.json", 2

    def on_start(self):
        self.game.status = f"one {WORD} {self.game.map.width:g} {self.game.rules.hit_points}"
"""


@contextmanager
def editing(folder):
    (folder / "maps").mkdir()
    Map(900, 500).save(folder / "maps/field.json")
    files = {"edited.py": MODE, "words.py": "WORD = 'a'", "rules.toml": "hit_points = 2"}
    for name, text in files.items():
        (folder / name).write_text(text)
    options = "--mode", "edited.py", "--rules", "rules.toml", "--reload", "--port", 0
    with (
        (folder / "log").open("w") as log,
        running("serve", *options, cwd=folder, stderr=log) as server,
        python_player(server.url) as bob,
    ):
        wait_for(lambda: "watching" in (folder / "log").read_text())
        yield server, bob.client


def test_saving_a_mode_its_module_map_or_rules_restarts_the_round_on_one_connection(tmp_path):
    with editing(tmp_path) as (_, bob):
        resume, socket = bob.welcome["resume"], bob._connections

        def plays(status):
            wait_for(lambda: bob.welcome["status"] == status)

        (tmp_path / "new.tmp").write_text(MODE.replace("one", "two").replace("Edited", "Renamed"))
        (tmp_path / "new.tmp").replace(tmp_path / "edited.py")
        plays("two a 900 2")
        (tmp_path / "words.py").write_text("WORD = 'b'")
        plays("two b 900 2")
        Map(1100, 500).save(tmp_path / "maps/field.json")
        plays("two b 1100 2")
        (tmp_path / "test_other.py").write_text("")
        (tmp_path / "rules.toml").write_text("hit_points = 7")
        plays("two b 1100 7")
        assert (bob.welcome["resume"], bob._connections, bob.welcome["round"]) == (
            resume,
            socket,
            5,
        )
        assert len(bob.names) == 2


def test_a_save_that_comes_while_the_last_is_loading_is_not_lost(tmp_path):
    slow = MODE + "import pathlib, time\npathlib.Path('loading').touch()\ntime.sleep(1.5)\n"
    with editing(tmp_path) as (_, bob):
        (tmp_path / "edited.py").write_text(slow.replace("one", "two"))
        wait_for((tmp_path / "loading").exists)
        (tmp_path / "edited.py").write_text(slow.replace("one", "three"))
        wait_for(lambda: bob.welcome["status"] == "three a 900 2")


SECOND_MAP_FAILS = MODE + "        1 / (self.game.map.width - 1200)\n    maps = [map, 'pit']\n"
BROKEN = [
    ("edited.py", MODE + "  oops(", "edited.py"),
    ("edited.py", MODE + "        1 / 0\n", "edited.py, line 9: ZeroDivisionError"),
    ("edited.py", MODE + "while True: pass\n", "edited.py, line 9: the mode did not finish"),
    ("edited.py", MODE + "    check_map = lambda m: gamemap\n", "edited.py, line 9: NameError"),
    ("edited.py", MODE.replace("field", "gone"), "gone.json: no such file"),
    ("edited.py", SECOND_MAP_FAILS, "fails as its round begins"),
    ("maps/field.json", "{", "field.json"),
    ("rules.toml", "tick_rate = 40", "tick_rate can be changed only by a restart"),
]


def test_a_broken_save_is_reported_and_the_last_good_version_plays_on(tmp_path):
    with editing(tmp_path) as (server, bob):
        for number, (name, text, cause) in enumerate(BROKEN):
            good, known = (tmp_path / name).read_text(), len((tmp_path / "log").read_text())

            def is_logged(words, known=known):
                return lambda: words in (tmp_path / "log").read_text()[known:]

            (tmp_path / name).write_text(text)
            wait_for(is_logged(cause))
            with python_player(server.url, arena=f"new {number}") as newcomer:
                assert newcomer.client.welcome["status"] == "one a 900 2"
            (tmp_path / name).write_text(good)
            wait_for(is_logged("the files are again"))
        assert bob.welcome["round"] == 1
