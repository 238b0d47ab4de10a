"""Who won each fixture, the table that follows from that, and its CSV."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from tanksim.bots._output import Fault, printable
from tanksim.bots._tournament.entrants import Entrant
from tanksim.bots._tournament.round_robin import RoundRobin
from tanksim.bots._tournament.tasks import Fixture, Line, TrialResult, has_answered

WIN_POINTS, DRAW_POINTS = 3, 1
COLUMNS = (
    "place",
    "name",
    "points",
    "played",
    "won",
    "drawn",
    "lost",
    "kills",
    "deaths",
    "missed_turns",
)
CSV_MARK = ",".join(COLUMNS[:3]).encode()
SUMMARY_LENGTH = 200
WORDY_VALUE = re.compile(
    r"true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]+", re.IGNORECASE
)

Verdict = Literal["won", "drawn", "lost", "forfeited"]


def verdicts_of(league: RoundRobin, fixture: Fixture) -> list[Verdict]:
    """For each of its two bots. There are none if either file cannot be loaded."""
    trials = [league.trials[entrant] for entrant in fixture.entrants]
    if any(trial.transcript.load_error for trial in trials):
        return []
    lines = lines_of(league, fixture)
    answers = [*map(has_answered, lines)] or [trial.has_answered for trial in trials]
    if not all(answers):
        return ["won" if answer else "forfeited" for answer in answers]
    if not any(line["won"] for line in lines):
        return ["drawn", "drawn"]
    return ["won" if line["won"] else "lost" for line in lines]


def lines_of(league: RoundRobin, fixture: Fixture) -> list[Line]:
    """There are none if it was not played."""
    result = league.results.get(fixture)
    return result.outcome["bots"] if result else []


def summary_of(fault: Fault) -> str:
    summary = printable(fault.summary)
    return summary if len(summary) <= SUMMARY_LENGTH else f"{summary[:SUMMARY_LENGTH]}..."


@dataclass
class Standing:
    trial: TrialResult
    place: int = 0
    verdicts: list[Verdict] = field(default_factory=list)
    kills: int = 0
    deaths: int = 0
    missed_turns: int = 0

    @property
    def entrant(self) -> Entrant:
        return self.trial.entrant

    @property
    def points(self) -> int:
        return WIN_POINTS * self.verdicts.count("won") + DRAW_POINTS * self.verdicts.count("drawn")

    @property
    def rank(self) -> tuple[int, ...]:
        """Less is better. Kills less deaths part those with equal points."""
        is_unfit, is_silent = bool(self.trial.transcript.load_error), not self.trial.has_answered
        return is_unfit, is_silent, -self.points, self.deaths - self.kills

    @property
    def reason(self) -> str:
        """Why it played no match, or forfeited some. It is empty for a bot that works."""
        transcript = self.trial.transcript
        if self.trial.has_answered or transcript.load_error or not transcript.faults:
            return self.brief_reason
        return f"{self.brief_reason}: {summary_of(transcript.faults[-1])}"

    @property
    def brief_reason(self) -> str:
        """Without an error that the terminal has shown already."""
        if self.trial.transcript.load_error:
            return f"cannot be loaded: {summary_of(self.trial.transcript.faults[-1])}"
        if not self.trial.has_answered:
            return "forfeits, as it never answered"
        if forfeits := self.verdicts.count("forfeited"):
            return f"forfeits {forfeits} of its matches, in which it never answered"
        return ""

    def cells(self) -> tuple[int | str, ...]:
        """Under COLUMNS."""
        played = len(self.verdicts)
        won, drawn = self.verdicts.count("won"), self.verdicts.count("drawn")
        results = self.points, played, won, drawn, played - won - drawn
        return self.place, self.entrant.name, *results, self.kills, self.deaths, self.missed_turns


def standings_of(league: RoundRobin) -> list[Standing]:
    """The best first."""
    table = {entrant: Standing(league.trials[entrant]) for entrant in league.entrants}
    for fixture in league.fixtures:
        verdicts, sides = verdicts_of(league, fixture), [table[each] for each in fixture.entrants]
        for side, verdict in zip(sides, verdicts, strict=False):
            side.verdicts.append(verdict)
        for side, line in zip(sides, lines_of(league, fixture), strict=False):
            side.missed_turns += line["missed_turns"]
            if "forfeited" not in verdicts:
                side.kills += line["kills"]
                side.deaths += line["deaths"]
    standings = sorted(table.values(), key=lambda standing: standing.rank)
    ranks = [standing.rank for standing in standings]
    for standing in standings:
        standing.place = 1 + ranks.index(standing.rank)
    return standings


def as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from reading a formula, a number, a truth or a date."""
    return name if name[0].isalpha() and not WORDY_VALUE.fullmatch(name) else f"'{name}"


def as_csv(standings: Iterable[Standing]) -> bytes:
    writer = csv.writer(sheet := io.StringIO())
    writer.writerow([*COLUMNS, "reason"])
    for standing in standings:
        place, name, *counts = standing.cells()
        writer.writerow([place, as_text(str(name)), *counts, standing.reason])
    return sheet.getvalue().encode("utf-8-sig")
