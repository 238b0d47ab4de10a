"""Every pair of bots plays each seed twice, with their spawns swapped."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from tanksim.bots._output import Echo, Report, Transcript
from tanksim.bots._tournament.entrants import STEM_BYTES, Entrant
from tanksim.bots._tournament.files import file_stems
from tanksim.bots._tournament.pool import Pool
from tanksim.bots._tournament.tasks import Fixture, Match, MatchResult, Trial, TrialResult

DETAILED_MATCHES = 2000  # of later ones a report has only the replay, the result and the errors


class Keeping(NamedTuple):
    """The folders for replays."""

    record: Path | None = None
    report: Path | None = None


def _fixtures(entrants: list[Entrant], seeds: range) -> list[Fixture]:
    pairings = [(seed, (a, b)) for seed in seeds for a, b in permutations(entrants, 2)]
    titles = (f"{a.stem} v {b.stem}, seed {seed}" for seed, (a, b) in pairings)
    stems = file_stems(titles, 2 * STEM_BYTES + 50)
    return [
        Fixture(number, seed, pair, f"{stem}.replay")
        for number, ((seed, pair), stem) in enumerate(zip(pairings, stems, strict=True))
    ]


class RoundRobin:
    def __init__(self, entrants: list[Entrant], seeds: range) -> None:
        self.entrants, self.seeds, self.fixtures = entrants, seeds, _fixtures(entrants, seeds)
        self.trials: dict[Entrant, TrialResult] = {}
        self.results: dict[Fixture, MatchResult] = {}
        """Of the fixtures whose bots both passed their trials, in no fixed order."""
        self.has_unshown_output = False
        self._shown: set[tuple[Entrant, str]] = set()

    def play(self, pool: Pool, keeping: Keeping, report: Report) -> Iterator[Fixture]:
        """Yields each fixture when it is settled. `report` gets each distinct error once.

        A match need only wait for its own two trials, so a file that hangs holds up no other.
        """
        fixtures_of: dict[Entrant, list[Fixture]] = defaultdict(list)
        for fixture in self.fixtures:
            for entrant in fixture.entrants:
                fixtures_of[entrant].append(fixture)
        for entrant in self.entrants:
            pool.submit(Trial(entrant, self.seeds[0]))
        for result in pool.results():
            if isinstance(result, TrialResult):
                self._take_trial(result, report)
                yield from self._schedule(fixtures_of[result.entrant], pool, keeping)
            else:
                self._take_match(result, keeping, report)
                yield result.fixture
        self._check_two_have_loaded(report)

    def _take_trial(self, trial: TrialResult, report: Report) -> None:
        self.trials[trial.entrant] = trial
        if not (trial.has_answered or trial.transcript.load_error):
            self._show_errors(trial.entrant, trial.transcript, report)

    def _schedule(self, fixtures: list[Fixture], pool: Pool, keeping: Keeping) -> Iterator[Fixture]:
        """Yields those that are settled without a match."""
        folders = [folder for folder in keeping if folder]
        for fixture in fixtures:
            if all(entrant in self.trials for entrant in fixture.entrants):
                if all(self.trials[entrant].has_answered for entrant in fixture.entrants):
                    pool.submit(Match(fixture, folders, _is_detailed(fixture, keeping)))
                else:
                    yield fixture

    def _take_match(self, result: MatchResult, keeping: Keeping, report: Report) -> None:
        self.results[result.fixture] = result
        for entrant, transcript in zip(result.fixture.entrants, result.transcripts, strict=True):
            self._show_errors(entrant, transcript, report)
            self.has_unshown_output |= transcript.has_printed
            if not _is_detailed(result.fixture, keeping):
                transcript.drop_printed()

    def _show_errors(self, entrant: Entrant, transcript: Transcript, report: Report) -> None:
        for fault in transcript.faults:
            if (entrant, fault.identity) not in self._shown:
                self._shown.add((entrant, fault.identity))
                Echo(str(entrant.path), entrant.name, report).add_fault(fault)

    def _check_two_have_loaded(self, report: Report) -> None:
        unfit = [each for each in self.entrants if self.trials[each].transcript.load_error]
        if (loaded := len(self.entrants) - len(unfit)) < 2:
            for entrant in unfit:
                self._show_errors(entrant, self.trials[entrant].transcript, report)
            raise ValueError(f"a tournament needs two bots that can be loaded, and has {loaded}")


def _is_detailed(fixture: Fixture, keeping: Keeping) -> bool:
    return keeping.report is not None and fixture.number < DETAILED_MATCHES
