"""What one job does at a time: try a file out, or play a match."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from tanksim import Map
from tanksim._util.validation import error_context
from tanksim.bots._launcher import Launcher
from tanksim.bots._match import Setup, run_match
from tanksim.bots._output import Transcript
from tanksim.bots._process import Contestant
from tanksim.bots._tournament.entrants import Entrant
from tanksim.bots._tournament.report.clip import Clip, clip_of

TRIAL_OPPONENT = "builtin:hunter"
TRIAL_RESERVE_SECONDS = 10  # a first turn may import a large library

Line = dict[str, Any]
"""One bot's part of a match's outcome."""


def has_answered(line: Line) -> bool:
    return bool(line["missed_turns"] < line["turns"])


class TrialResult(NamedTuple):
    entrant: Entrant
    has_answered: bool
    transcript: Transcript


@dataclass(frozen=True)
class Trial:
    """Finds whether a file loads and ever answers, so that its matches are worth playing."""

    entrant: Entrant
    seed: int

    def run(self, launcher: Launcher, setup: Setup) -> TrialResult:
        # A bot that fails at first may need an enemy in view, or only more time.
        at_close_range = Setup(map=Map(600, 400), seconds=5)
        for attempt in replace(setup, seconds=1), at_close_range, setup:
            line, transcript = self._play(launcher, attempt)
            is_silent = line["errors"] < line["turns"]  # and would keep the next attempt waiting
            if has_answered(line) or is_silent:
                break
        return TrialResult(self.entrant, has_answered(line), transcript)

    def _play(self, launcher: Launcher, setup: Setup) -> tuple[Line, Transcript]:
        transcript, entrant = Transcript(), self.entrant
        contestants = [
            Contestant(str(entrant.path), entrant.name, transcript, TRIAL_RESERVE_SECONDS),
            Contestant(TRIAL_OPPONENT, TRIAL_OPPONENT, Transcript()),
        ]
        return run_match(launcher, contestants, setup, self.seed)["bots"][0], transcript


class Fixture(NamedTuple):
    number: int
    seed: int
    entrants: tuple[Entrant, Entrant]
    """In the order of their spawns."""
    replay_name: str


class MatchResult(NamedTuple):
    fixture: Fixture
    outcome: dict[str, Any]
    transcripts: list[Transcript]
    clip: Clip | None


@dataclass(frozen=True)
class Match:
    fixture: Fixture
    folders: list[Path]
    """Each gets the replay."""
    makes_clip: bool

    def run(self, launcher: Launcher, setup: Setup) -> MatchResult:
        fixture, transcripts = self.fixture, [Transcript(), Transcript()]
        contestants = [
            Contestant(str(entrant.path), entrant.name, transcript)
            for entrant, transcript in zip(fixture.entrants, transcripts, strict=True)
        ]
        replays = [folder / fixture.replay_name for folder in self.folders]
        outcome = run_match(launcher, contestants, setup, fixture.seed, *replays[:1])
        for copy in replays[1:]:
            with error_context(copy):
                shutil.copyfile(replays[0], copy)
        clip = clip_of(replays[0]) if self.makes_clip else None
        return MatchResult(fixture, outcome, transcripts, clip)
