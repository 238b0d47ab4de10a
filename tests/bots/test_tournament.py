"""Whole tournaments, with real processes. test_standings.py has the rules of the table."""

import csv
import os
import subprocess
from contextlib import chdir, closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from support import command
from support.page import wait_for
from support.processes import has_ended, interrupt, python_of
from tanksim import Map
from tanksim.__main__ import main
from tanksim.bots import Setup
from tanksim.bots._launcher import new_launcher
from tanksim.bots._tournament import tasks
from tanksim.bots._tournament.entrants import Entrant, find_entrants, passed_over
from tanksim.bots._tournament.files import check_replaceable, file_stems
from tanksim.bots._tournament.pool import Pool
from tanksim.bots._tournament.standings import CSV_MARK
from tanksim.bots._tournament.tasks import Trial
from tanksim.bots.cli import _setup
from tanksim.modes.builtin import deathmatch
from tanksim.replays import Replay, verify

SHAKY = """
from tanksim import Controls
def act(view):
    print("<b>tick", view.tick)
    if view.tick % 60 == 3:
        raise KeyError(view.me.x)
    return Controls()
"""


def tanksim(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def files_in(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def play(folder, jobs):
    out = folder / f"jobs{jobs}"
    options = "--report", out, "--csv", out / "table.csv", "--record", out / "kept"
    setup = "--map", folder / "field.json", "--seconds", 10
    done = tanksim("tournament", folder, "--jobs", jobs, *setup, *options)
    assert done.exit_code == 0, done.stderr
    return done, out


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    with chdir(folder):
        tanksim("new", "bot", "first-bot")
    (folder / "[bold]shaky.py").write_text(SHAKY)
    (folder / "=1+1.py").write_text("def act(")
    Map(900, 600).save(folder / "field.json")
    return folder, *play(folder, 1)


def test_every_file_has_a_row_and_one_that_cannot_load_has_its_reason(played):
    _, done, out = played
    rows = list(csv.DictReader((out / "table.csv").read_text("utf-8-sig").splitlines()))
    assert [[row[key] for key in ("place", "name", "played", "won")] for row in rows] == [
        ["1", "first-bot", "2", "2"],
        ["2", "'[bold]shaky", "2", "0"],
        ["3", "'=1+1", "0", "0"],
    ]
    assert [row["reason"][:29] for row in rows] == ["", "", "cannot be loaded: SyntaxError"]
    lines = done.stdout.splitlines()
    assert [line.split()[1] for line in lines] == ["Name", "first-bot", "[bold]shaky", "=1+1"]
    assert lines[3].endswith(rows[2]["reason"])


def test_each_error_is_printed_once_and_the_logs_have_the_rest(played):
    _, done, out = played
    assert [done.output.count(text) for text in ("KeyError:", "SyntaxError", "<b>")] == [1, 1, 0]
    log = (out / "[bold]shaky.log").read_text("utf-8")
    assert (log.count("KeyError:"), log.count("<b>tick 0\n")) == (2, 2)
    assert "SyntaxError" in (out / "=1+1.log").read_text("utf-8")


def test_the_second_match_of_a_pair_swaps_their_spawns(played):
    starts, (_, _, out) = [], played
    assert files_in(out / "kept") == files_in(out / "replays")
    for pair in "first-bot v [bold]shaky", "[bold]shaky v first-bot":
        path = out / "replays" / f"{pair}, seed 1.replay"
        assert verify(path).is_whole
        with Replay(path) as replay:
            starts.append(replay.stretch(0).rows("poses", 2).between(0, 0).values.tolist())
    assert starts[0] == starts[1]


def test_two_jobs_give_what_one_gives(played):
    folder, done, out = played
    again, other = play(folder, 2)
    assert again.stdout == done.stdout
    assert files_in(other) == files_in(out)


def test_ctrl_c_leaves_no_process_and_no_file(tmp_path, write_bot):
    for name in "ada", "ben":
        write_bot(name, f"import time\nopen('{name}.began', 'w').close()\ntime.sleep(60)")
    options = "--jobs", 2, "--csv", "table.csv", "--report", "new/report", "--record", "kept"
    playing = command("tournament", ".", *options)
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    with subprocess.Popen(playing, cwd=tmp_path, env=environment, stderr=-1, text=True) as parent:
        try:
            wait_for(lambda: len([*tmp_path.glob("*.began")]) == 2, 60)
            family = python_of(parent).children(recursive=True)
            interrupt(parent)
            errors = parent.communicate(timeout=30)[1]
        finally:
            parent.kill()
    assert (parent.returncode, errors.split()[-1], "Traceback" in errors) == (1, "Aborted!", False)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".began"] * 2 + [".py"] * 2
    assert [process for process in family if not has_ended(process)] == []


def test_a_workers_error_and_its_death_are_one_message(write_bot):
    source = """
        import os, pathlib
        if (mark := pathlib.Path(__file__).with_suffix(".ran")).exists():
            os._exit(1)
        mark.touch()
    """
    trial = Trial(Entrant(Path(write_bot("ada", "")), "ada", "ada"), 1)
    with closing(Pool(1, Setup(write_bot("mode", source)))) as pool:
        for cause in "defines no subclass", "playing matches has died":
            pool.submit(trial)
            with pytest.raises(ValueError, match=cause):
                next(pool.results())


@pytest.fixture(scope="module")
def launcher():
    with closing(new_launcher()) as opened:
        yield opened


@pytest.mark.parametrize(
    ("body", "attempts", "has_answered"),
    [
        ("while True: pass", 1, False),
        ("return {'fire': True}", 3, False),
        ("return view.nearest_enemy() and Controls()", 2, True),
        ("return __import__('time').sleep(3.2 * (view.tick == 0)) or Controls()", 1, True),
    ],
)
def test_a_trial_gives_up_at_once_only_on_a_bot_that_hangs(
    launcher, write_bot, tmp_path, monkeypatch, body, attempts, has_answered
):
    if "while" in body:
        monkeypatch.setattr(tasks, "TRIAL_RESERVE_SECONDS", 0.3)
    loads = tmp_path / "loads"
    bot = write_bot("ada", f"print(1, file=open({str(loads)!r}, 'a'))\ndef act(view):\n  {body}")
    far_apart = Setup(map=Map(9000, 600, spawns=[(100, 300), (8900, 300)]), seconds=1)
    result = Trial(Entrant(Path(bot), "ada", "ada"), 1).run(launcher, far_apart)
    assert (result.has_answered, len(loads.read_text().split())) == (has_answered, attempts)


@pytest.mark.parametrize("name", ["index.html", "ada.log", "replays/ada v ben, seed 1.replay"])
def test_a_report_does_not_replace_a_file_that_is_not_a_reports(tmp_path, write_bot, name):
    write_bot("ada", ""), write_bot("ben", "")
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text("the teacher's own")
    before = sorted(tmp_path.rglob("*"))
    done = tanksim("tournament", tmp_path, "--report", tmp_path)
    assert (
        done.stderr == f"Error: {path}: it is not from a report, and this one would overwrite it\n"
    )
    assert (sorted(tmp_path.rglob("*")), path.read_text()) == (before, "the teacher's own")


def test_the_table_replaces_only_a_table(tmp_path, write_bot, played):
    write_bot("ada", ""), write_bot("ben", "")
    (grades := tmp_path / "grades.csv").write_text("name,grade")
    assert "not from a tournament" in tanksim("tournament", tmp_path, "--csv", grades).stderr
    assert grades.read_text() == "name,grade"
    check_replaceable(played[2] / "table.csv", CSV_MARK, "tournament")


def test_a_report_that_cannot_be_put_in_place_is_kept_and_so_is_the_table(tmp_path, write_bot):
    out, idle = tmp_path / "out", "def act(view): return Controls()"
    write_bot("ada", idle)
    write_bot("ben", f"open({str(out / 'ada.log')!r}, 'w').write('mine')\n{idle}")
    done = tanksim(
        "tournament", tmp_path, "--seconds=1", "--jobs=1", "--report", out, "--csv", out / "t.csv"
    )
    (draft,) = out.glob(".tanksim-*")
    assert f"The rest of the report is in {draft}" in done.stderr
    assert {"index.html", "replays/ada v ben, seed 1.replay"} <= files_in(draft).keys()
    assert ((out / "ada.log").read_text(), (out / "t.csv").exists()) == ("mine", True)


@pytest.mark.parametrize("option", ["--csv", "--report", "--record"])
def test_a_path_that_cannot_be_written_is_named_before_any_match(tmp_path, write_bot, option):
    write_bot("ben", "")
    done = tanksim("tournament", tmp_path, option, path := Path(write_bot("ada", ""), "out"))
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(f"Error: {path}: ")


def test_helpers_and_tests_are_not_entered_but_a_bot_named_like_a_test_is(tmp_path, write_bot):
    for name in "my-bot", "test_my_bot", "_helper", ".hidden", "test_alone", "ada":
        write_bot(name, "")
    write_bot("test_ada", "def act(view): pass")
    for name in "zoe.PY", "sam/bot.py", "_library/part.py", "notes/plan.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    names = [entrant.name for entrant in find_entrants(tmp_path)]
    assert names == ["ada", "my-bot", "test_ada", "test_alone", "zoe"]
    assert passed_over(tmp_path) == [tmp_path / "sam"]


def test_file_names_are_ones_that_every_system_takes_and_tells_apart():
    names = {
        "Ada": "Ada",
        "ada": "ada 2",
        "Zo\u00eb": "Zo\u00eb",
        "Zoe\u0308": "Zoe\u0308 2",
        "CON": "_CON",
        "nul.v2": "_nul.v2",
        "conrad": "conrad",
        '<a:"b">?': "_a__b___",
        "a\nb\udcff": "a_nb_udcff",
        "я" * 30: "я" * 10,
    }
    assert file_stems(names, 21) == [*names.values()]


@pytest.mark.parametrize(
    ("mode", "players", "given", "bots", "expected"),
    [
        ("deathmatch", 2, None, 0, "pit"),
        ("royale", 2, None, 4, "pit"),
        ("deathmatch", 2, "forts", 0, "forts"),
        ("deathmatch", 5, None, 0, "outpost"),
        ("deathmatch", 2, None, 5, "outpost"),
        ("ctf", 2, None, 0, "forts"),
        (deathmatch.__file__, 2, None, 0, "outpost"),
    ],
)
def test_few_tanks_in_a_built_in_mode_without_a_map_get_a_small_one(
    mode, players, given, bots, expected
):
    with closing(_setup(players, mode, given, None, None, bots).new_game(1, players)) as game:
        assert game.map.packed == Map.load(expected).packed
