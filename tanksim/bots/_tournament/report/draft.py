"""A report's folder. The files are made out of sight, and put in place when all are whole."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tanksim._util.validation import error_context
from tanksim.bots._match import Setup
from tanksim.bots._tournament.files import check_replaceable, new_folder, uninterrupted
from tanksim.bots._tournament.report.logs import LOG_MARK, log_of
from tanksim.bots._tournament.report.page import PAGE_MARK, REPLAYS, log_name, page_of
from tanksim.bots._tournament.round_robin import RoundRobin
from tanksim.bots._tournament.standings import Standing
from tanksim.replays._format import FORMAT_NAME

PAGE = "index.html"


def _check_replaceable(path: Path, mark: bytes) -> None:
    check_replaceable(path, mark, "report")


class Draft:
    def __init__(self, folder: Path, league: RoundRobin) -> None:
        self._folder, self._league = folder, league
        self.hidden = folder / f".tanksim-{secrets.token_hex(4)}"
        self.replays = self.hidden / REPLAYS
        self.is_stranded = False
        """It is whole, and could not be put in place."""

    def check(self) -> None:
        """Only the files of an earlier report may be replaced."""
        _check_replaceable(self._folder / PAGE, PAGE_MARK.encode())
        for entrant in self._league.entrants:
            _check_replaceable(self._folder / log_name(entrant), LOG_MARK.encode())
        for fixture in self._league.fixtures:
            _check_replaceable(self._folder / REPLAYS / fixture.replay_name, FORMAT_NAME)

    def publish(self, setup: Setup, standings: list[Standing]) -> Path:
        """Returns the page."""
        league, logs = self._league, [log_name(standing.entrant) for standing in standings]
        replays = [f"{REPLAYS}/{fixture.replay_name}" for fixture in league.results]
        with error_context(self._folder):
            for name, standing in zip(logs, standings, strict=True):
                (self.hidden / name).write_text(log_of(league, standing), "utf-8")
            (self.hidden / PAGE).write_bytes(page_of(league, setup, standings).encode())
        try:
            self.check()
            for name in *replays, *logs, PAGE:
                with error_context(self._folder / name):
                    (self.hidden / name).replace(self._folder / name)
        except ValueError as error:
            self.is_stranded = True
            raise ValueError(f"{error}. The rest of the report is in {self.hidden}") from None
        return self._folder / PAGE


@contextmanager
def drafting(folder: Path, league: RoundRobin) -> Iterator[Draft]:
    """Unless the draft is published, the folder is left as it was."""
    draft = Draft(folder, league)
    with new_folder(folder), new_folder(folder / REPLAYS):
        draft.check()
        try:
            with error_context(folder):
                draft.replays.mkdir(parents=True)
            yield draft
        finally:
            if not draft.is_stranded:
                with uninterrupted():
                    shutil.rmtree(draft.hidden, ignore_errors=True)
