import json
import re
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from support import command, run, running
from support.page import python_player, wait_for
from support.processes import has_ended, interrupt, python_of
from tanksim import Map, Mode, Rules
from tanksim._system import CAN_FORK
from tanksim.bots import Setup, _process, play_match
from tanksim.bots._launcher import new_launcher
from tanksim.bots._script import Script
from tanksim.modes import BUILTIN_MODES
from tanksim.replays import Replay, verify

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "bots"
HUNTER = "builtin:hunter"
SMALL = Setup(map=Map(900, 600), seconds=20)


def against_hunter(bot, setup=SMALL):
    lines = []
    outcome = play_match([bot, HUNTER], setup, 1, lines.append)
    assert outcome["bots"][1]["missed_turns"] == 0
    return outcome["bots"][0], "\n".join(lines)


def test_one_seed_gives_one_output_even_for_bots_that_use_chance_and_sets(write_bot):
    source = """
        import random, numpy
        def act(view):
            print("noise")
            return Controls(random.random(), hash("turn") % 3 - 1, numpy.random.rand(), True)
    """
    bot = write_bot("dice", source)
    playing = "match", bot, HUNTER, "--json", "--seconds", 30, "--seed"
    first, again, other = (run(*playing, seed) for seed in (5, 5, 6))
    assert first.stdout == again.stdout
    outcome = json.loads(first.stdout)
    assert outcome["checksum"] != json.loads(other.stdout)["checksum"]
    assert [(bot["turns"], bot["missed_turns"]) for bot in outcome["bots"]] == [(600, 0)] * 2
    assert first.stderr.count("[dice] noise\n") == 200


def test_a_match_lasts_as_long_as_its_modes_round():
    class Brief(Mode):
        round_seconds = 7

    assert play_match([HUNTER], Setup(Brief), 1, pytest.fail)["bots"][0]["turns"] == 140


@pytest.mark.parametrize("mode", [*BUILTIN_MODES, str(ROOT / "examples" / "king_of_the_hill.py")])
def test_a_match_in_any_mode_ends_and_its_replay_verifies(tmp_path, mode):
    setup, bots = Setup(mode, seconds=20, bots=6), [HUNTER, str(EXAMPLES / "dodger.py")]
    outcome = play_match(bots, setup, 1, pytest.fail, record=tmp_path / "match.replay")
    assert [bot["missed_turns"] for bot in outcome["bots"]] == [0, 0]
    assert verify(tmp_path / "match.replay").ticks == outcome["ticks"] + 60


def test_a_bot_sees_the_flags_and_bases_that_the_page_shows(write_bot):
    source = """
        def act(view):
            print(view.me.name, [zone.name for zone in view.zones], [m.look for m in view.markers])
            return Controls()
    """
    _, printed = against_hunter(write_bot("spy", source), Setup("ctf", seconds=1))
    assert set(printed.split("\n")) == {"[spy] spy ['base', 'base'] ['flag', 'flag']"}


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("1 / 0", 'bad.py", line 2, in act'),
        ("exit()", "SystemExit"),
        ("return None", "act must return tanksim.Controls, not None"),
        ("return Controls(aim=float('nan'))", "aim is nan, not a finite number"),
        ("__import__('os')._exit(3)", "its process has ended"),
        ("raise OSError('\\x1b[2J')", "OSError: \\x1b[2J"),
    ],
)
def test_a_bot_that_fails_misses_its_turns_and_is_shown_why_once(write_bot, body, shown):
    line, printed = against_hunter(write_bot("bad", f"def act(view): {body}"))
    assert (line["turns"], line["missed_turns"], line["won"]) == (400, 400, False)
    assert printed.count(shown) == 1
    assert "_script.py" not in printed


def test_a_bot_that_hangs_is_shown_where_and_the_match_goes_on(write_bot, monkeypatch):
    monkeypatch.setattr(_process, "RESERVE_SECONDS", 2)
    source = """
        def act(view):
            while view.tick >= 30: pass
            return Controls()
    """
    line, printed = against_hunter(write_bot("stuck", source))
    assert (line["turns"], line["missed_turns"]) == (400, 390)
    assert 'stuck.py", line 4, in act' in printed


def test_under_20_ticks_a_second_each_turn_has_a_tick_of_its_own(write_bot):
    bot = write_bot("clock", "def act(view): print(view.tick); return Controls()")
    setup = Setup(map=SMALL.map, rules=Rules(tick_rate=10, snapshot_rate=10), seconds=1)
    assert against_hunter(bot, setup)[1].split()[1::2] == [str(tick) for tick in range(10)]


@pytest.mark.parametrize("ends", [False, True])
def test_a_mode_that_takes_a_bot_out_is_named(ends):
    class Strict(Mode):
        name = "strict"

        def on_start(self):
            self.game.after(1, self.expel)

        def expel(self):
            self.game.leave(self.game.players[0])
            if ends:
                self.game.end_round()

    with pytest.raises(ValueError, match="the mode strict took hunter out of the match"):
        play_match([HUNTER, HUNTER], Setup(Strict), 1, pytest.fail)


def test_matches_that_share_a_launcher_share_no_state(write_bot):
    source = """
        import random, tanksim
        tanksim.loads = getattr(tanksim, "loads", 0) + 1
        def act(view): return Controls(1 / tanksim.loads, random.random())
    """
    play = partial(play_match, [write_bot("counter", source), HUNTER], SMALL, 1, pytest.fail)
    with closing(new_launcher(spares=2)) as launcher:
        assert play(launcher=launcher) == play(launcher=launcher) == play()


def test_a_killed_match_leaves_no_bot_and_nothing_that_a_bot_started(write_bot):
    source = """
        import subprocess, sys, time
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        print("loading")
        time.sleep(60)
    """
    expected = 3 + CAN_FORK  # two bots, what one of them starts, and any fork server
    playing = command("match", write_bot("sleeper", source), HUNTER)
    with subprocess.Popen(playing, stderr=subprocess.PIPE, text=True) as match:
        try:
            assert match.stderr.readline() == "[sleeper] loading\n"
            wait_for(lambda: len(python_of(match).children(recursive=True)) >= expected)
            family = python_of(match).children(recursive=True)
        finally:
            match.kill()

    wait_for(lambda: all(map(has_ended, family)))


def test_a_name_keeps_its_letters_in_a_pipe(write_bot):
    bot = write_bot("Zoë Ада", "def act(view): print('привет'); return Controls()")
    done = run("match", bot, HUNTER, "--seconds", 1)
    assert ("Zoë Ада" in done.stdout, "[Zoë Ада] привет" in done.stderr) == (True, True)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_python_cannot_decode_is_told_how_to_be_saved(tmp_path, encoding):
    (path := tmp_path / "zoe.py").write_text("NAME = 'Zoë'", encoding)
    with pytest.raises(ValueError, match=r"zoe\.py: .*save it as UTF-8"):
        Script(str(path), pytest.fail)


def test_a_replay_replaces_only_a_replay(tmp_path):
    SMALL.map.save(field := tmp_path / "field.json")
    with pytest.raises(ValueError, match=r"field\.json: it is not a replay"):
        play_match([HUNTER], SMALL, 1, pytest.fail, record=field)
    assert Map.load(field).width == 900
    for seed in 1, 2:
        play_match([HUNTER], SMALL, seed, pytest.fail, record=tmp_path / "match.replay")
    with Replay(tmp_path / "match.replay") as replay:
        assert replay.header.seed == 2


@pytest.mark.parametrize(
    ("source", "cause"),
    [("x = 1", "defines no function act"), ("def act(", "SyntaxError"), ("1 / 0", "line 2: Zero")],
)
def test_a_file_that_is_no_bot_gets_one_clear_message(write_bot, source, cause):
    done = run("match", write_bot("broken", source), HUNTER)
    assert done.returncode == 1
    assert re.fullmatch(rf"Error: \S*broken.py: .*{cause}.*\n", done.stderr)


def test_the_manuals_first_bot_plays_and_leaves_a_replay(tmp_path):
    manual = (ROOT / "docs" / "bots.md").read_text()
    (tmp_path / "mybot.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    done = run(*re.search(r"^tanksim (match .*)", manual, re.MULTILINE)[1].split(), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    watched = re.search(r"^tanksim replay watch (\S+)", manual, re.MULTILINE)[1]
    assert verify(tmp_path / watched).is_whole


def test_the_same_file_plays_live_and_outlasts_its_own_errors(tmp_path, write_bot):
    source = (EXAMPLES / "turret.py").read_text() + (
        "aim, faults = act, [1]\n"
        "def act(view): return aim(view) if not faults else faults.pop() / 0\n"
    )
    Map(900, 600).save(tmp_path / "field.json")
    serving = "--port", 0, "--bots", 0, "--mode", "deathmatch", "--map", tmp_path / "field.json"
    with running("serve", "--db", "none", *serving) as server, python_player(server.url) as bob:
        playing = command("bot", write_bot("sentry", source), "--connect", server.url)
        with subprocess.Popen(playing, stdout=-1, stderr=-1, text=True) as bot:
            try:
                wait_for(lambda: bob.view.deaths)
                assert bob.view.tanks[0].name == "sentry"
            finally:
                interrupt(bot)
            printed, errors = bot.communicate(timeout=20)
    assert bot.returncode == 0
    assert re.search(r"sentry missed [1-9]\d* of \d+ turns", printed)
    assert errors.count("Traceback") == errors.count("ZeroDivisionError") == 1
