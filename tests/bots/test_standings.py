"""The table and the report of tournaments whose results are scripted, so no process starts."""

import csv
import re
from pathlib import Path

import pytest

from tanksim.bots import Setup
from tanksim.bots._output import Fault, Transcript
from tanksim.bots._tournament import round_robin
from tanksim.bots._tournament.entrants import Entrant
from tanksim.bots._tournament.pool import Pool
from tanksim.bots._tournament.report import page
from tanksim.bots._tournament.report.clip import Clip
from tanksim.bots._tournament.report.draft import drafting
from tanksim.bots._tournament.round_robin import Keeping, RoundRobin
from tanksim.bots._tournament.standings import as_csv, as_text, standings_of
from tanksim.bots._tournament.tasks import MatchResult, Trial, TrialResult
from tanksim.replays._format import SIGNATURE

MARKUP = '</script><img src="x">'


class Scripted(Pool):
    """A bot's name says how it does. One that is a number makes that many kills in each match."""

    def __init__(self, *, is_reversed=False):
        super().__init__(1, Setup())
        self.take = self._waiting.pop if is_reversed else self._waiting.popleft

    def results(self):
        while self._waiting:
            task = self.take()
            yield self.try_out(task.entrant) if isinstance(task, Trial) else self.play(task)

    def close(self):
        pass

    def try_out(self, entrant):
        transcript = Transcript()
        if entrant.name.startswith("unfit"):
            transcript.add_load_error(MARKUP)
        elif entrant.name.startswith("silent"):
            transcript.add_fault(Fault("stuck", "it is stuck", "it is stuck"))
        return TrialResult(entrant, not transcript.faults, transcript)

    def play(self, match):
        names = [entrant.name for entrant in match.fixture.entrants]
        kills = [int(name) if name.isdigit() else 0 for name in names]
        lines = [
            {"won": own > other, "score": own, "kills": own, "deaths": other, "turns": 9}
            | {"missed_turns": 9 * (name == "flaky")}
            for name, own, other in zip(names, kills, kills[::-1], strict=True)
        ]
        transcripts = [Transcript(), Transcript()]
        for transcript in transcripts:
            transcript.add_text("hello")
            transcript.add_fault(Fault("oops", f"{MARKUP} {match.fixture.number}", "oops"))
        for folder in match.folders:
            (folder / match.fixture.replay_name).write_bytes(SIGNATURE)
        clip = Clip("map", "play" * 25) if match.makes_clip else None
        return MatchResult(match.fixture, {"bots": lines}, transcripts, clip)


def league_of(*names, rounds=1):
    entrants = [Entrant(Path(f"{name}.py"), name, f"bot{i}") for i, name in enumerate(names)]
    return RoundRobin(entrants, range(rounds))


def table_of(*names):
    league = league_of(*names)
    assert sorted(league.play(Scripted(), Keeping(), lambda _: None)) == league.fixtures
    rows = csv.reader(as_csv(standings_of(league)).decode("utf-8-sig").splitlines()[1:])
    return [" ".join(row).strip() for row in rows], league


def report_of(league, folder, **options):
    with drafting(folder, league) as draft:
        list(league.play(Scripted(**options), Keeping(report=draft.replays), lambda _: None))
        return draft.publish(Setup(), standings_of(league)).read_text("utf-8")


def test_a_bot_that_never_answers_forfeits_and_ranks_below_the_worst_that_works():
    rows, league = table_of("unfit", "silent", "silent too", "flaky", "idle", "3")
    assert rows == [
        "1 '3 24 8 8 0 0 6 0 0",
        "2 idle 18 8 6 0 2 0 6 0",
        "3 flaky 12 8 4 0 4 0 0 36 forfeits 4 of its matches, in which it never answered",
        "4 silent 0 8 0 0 8 0 0 0 forfeits, as it never answered: it is stuck",
        "4 silent too 0 8 0 0 8 0 0 0 forfeits, as it never answered: it is stuck",
        f"6 unfit 0 0 0 0 0 0 0 0 cannot be loaded: {MARKUP}",
    ]
    assert len(league.results) == 6


def test_equals_share_a_place_and_a_draw_gives_a_point():
    assert table_of("ada", "2", "ben")[0] == [
        "1 '2 12 4 4 0 0 8 0 0",
        "2 ada 2 4 0 2 2 0 4 0",
        "2 ben 2 4 0 2 2 0 4 0",
    ]


def test_with_fewer_than_two_bots_the_reasons_come_before_the_error():
    shown = []
    with pytest.raises(ValueError, match="two bots that can be loaded, and has 1"):
        list(league_of("ada", "unfit").play(Scripted(), Keeping(), shown.append))
    assert shown == [f"[unfit] It cannot be loaded: {MARKUP}"]


def test_names_that_a_spreadsheet_would_convert_are_marked_as_text():
    names = "@ada", "007", "TRUE", "sept2", "marvin"
    assert [*map(as_text, names)] == ["'@ada", "'007", "'TRUE", "'sept2", "marvin"]


def test_a_report_keeps_markup_as_text_whatever_the_order_of_the_results(tmp_path):
    names = MARKUP, "unfit", "silent", "1", "2"
    html = report_of(league_of(*names), tmp_path / "one")
    assert (html.count("<img"), html.count("</script>")) == (0, 1)
    assert html == report_of(league_of(*names), tmp_path / "two", is_reversed=True)
    logs = [(tmp_path / folder / "bot0.log").read_text() for folder in ("one", "two")]
    assert logs[0] == logs[1]


def test_a_report_replaces_an_earlier_one_and_keeps_every_other_file(tmp_path):
    (tmp_path / "notes.txt").write_text("kept")
    first = report_of(league_of("1", "2", "3"), tmp_path)
    before = sorted(tmp_path.rglob("*"))
    assert report_of(league_of("1", "2"), tmp_path) != first
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "notes.txt").read_text() == "kept"


def test_a_page_without_room_for_every_clip_keeps_those_of_the_best_bots(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "CLIP_BYTES", 250)
    html = report_of(league_of("1", "2", "3"), tmp_path)
    assert re.findall(r'data-title="(.*?),.*data-clip', html) == ["3 v 2", "2 v 3"]
    assert "room to show 2 matches" in html


def test_late_matches_of_a_long_tournament_keep_only_their_errors(tmp_path, monkeypatch):
    for module in page, round_robin:
        monkeypatch.setattr(module, "DETAILED_MATCHES", 4)
    html = report_of(league_of("1", "2", rounds=3), tmp_path)
    log = (tmp_path / "bot0.log").read_text()
    assert (html.count("data-title="), log.count("hello"), log.count("oops")) == (4, 4, 6)
    assert len([*(tmp_path / "replays").iterdir()]) == 6
