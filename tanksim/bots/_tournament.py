"""A round robin: every pair of bots plays each seed twice, with their spawns swapped."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from tanksim import Map, World
from tanksim._util.validation import error_context
from tanksim.bots._launcher import Launcher
from tanksim.bots._match import Setup, distinct_names, play_match
from tanksim.bots._process import Report, bot_processes
from tanksim.bots._script import name_of

WIN_POINTS, DRAW_POINTS = 3, 1
WORDY_VALUE = re.compile(
    r"true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]+", re.IGNORECASE
)


@dataclass
class Standing:
    name: str
    points: int = 0
    played: int = 0
    won: int = 0
    drawn: int = 0
    lost: int = 0
    kills: int = 0
    deaths: int = 0
    missed_turns: int = 0

    def count(self, line: dict[str, Any], *, is_draw: bool) -> None:
        self.played += 1
        self.won += line["won"]
        self.drawn += is_draw
        self.lost = self.played - self.won - self.drawn
        self.points = WIN_POINTS * self.won + DRAW_POINTS * self.drawn
        self.kills += line["kills"]
        self.deaths += line["deaths"]
        self.missed_turns += line["missed_turns"]


HEADINGS = ("place", *(field.name for field in fields(Standing)))


class Fixture(NamedTuple):
    seed: int
    names: tuple[str, ...]


def _fit_bots(launcher: Launcher, folder: Path, report: Report) -> Iterator[str]:
    with error_context(folder):
        files = sorted(path for path in folder.iterdir() if path.suffix == ".py" and path.is_file())
    world = World(Map(100, 100), max_tanks=1)
    for bot in (str(path) for path in files if not path.name.startswith(("_", "."))):
        with bot_processes(launcher, {name_of(bot): bot}, 0, world, report) as (process,):
            try:
                process.wait_until_loaded()
            except ValueError as error:
                report(f"Left out: {error}")
                continue
        yield bot


class Tournament:
    def __init__(
        self, launcher: Launcher, folder: Path, setup: Setup, seeds: Iterable[int], report: Report
    ) -> None:
        self._launcher, self._setup, self._report = launcher, setup, report
        bots = list(_fit_bots(launcher, folder, report))
        if len(bots) < 2:
            raise ValueError(f"{folder}: a tournament needs two bot files, and it has {len(bots)}")
        self._bots = dict(zip(distinct_names(bots), bots, strict=True))
        self._standings = {name: Standing(name) for name in self._bots}
        self.fixtures = [Fixture(s, pair) for s in seeds for pair in permutations(self._bots, 2)]

    def play(self, fixture: Fixture, replays: Path | None) -> None:
        seed, names = fixture
        outcome = play_match(
            [self._bots[name] for name in names],
            self._setup,
            seed,
            self._report,
            record=replays and replays / f"{' v '.join(names)}, seed {seed}.replay",
            names=names,
            on_unfit=self._report,
            launcher=self._launcher,
        )
        is_draw = not any(line["won"] for line in outcome["bots"])
        for line in outcome["bots"]:
            self._standings[line["name"]].count(line, is_draw=is_draw)

    def rows(self) -> list[tuple[Any, ...]]:
        """Under HEADINGS, the best first. Kills less deaths part those with equal points."""
        merits = {name: (-s.points, s.deaths - s.kills) for name, s in self._standings.items()}
        return [
            (1 + sum(other < merits[name] for other in merits.values()), *astuple(standing))
            for name, standing in sorted(self._standings.items(), key=lambda item: merits[item[0]])
        ]


def _as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from reading a formula, a number, a truth or a date."""
    return name if name[0].isalpha() and not WORDY_VALUE.fullmatch(name) else f"'{name}"


def write_csv(file: TextIO, rows: Iterable[tuple[Any, ...]]) -> None:
    lines = [(place, _as_text(name), *rest) for place, name, *rest in rows]
    csv.writer(file).writerows([HEADINGS, *lines])
