"""The report's page: one file with the standings, the grid of matches and a clip of each."""

import base64
import hashlib
from collections import Counter, defaultdict
from importlib.resources import files
from typing import NamedTuple

from tanksim.bots._match import Setup
from tanksim.bots._output import printable
from tanksim.bots._tournament.entrants import Entrant
from tanksim.bots._tournament.report.clip import Clip
from tanksim.bots._tournament.round_robin import DETAILED_MATCHES, RoundRobin
from tanksim.bots._tournament.standings import (
    COLUMNS,
    DRAW_POINTS,
    WIN_POINTS,
    Standing,
    Verdict,
    lines_of,
    summary_of,
    verdicts_of,
)
from tanksim.bots._tournament.tasks import Fixture
from tanksim.modes import load_mode

PAGE_MARK = "<!doctype html>\n<!-- A report of tanksim tournament -->"
REPLAYS = "replays"
CLIP_BYTES = 15_000_000  # so that the page can be mailed
SHOWN_ERRORS = 5


class _Cell(NamedTuple):
    fixture: Fixture
    verdicts: list[Verdict]
    scores: list[int]
    """Empty if it was not played."""


def log_name(entrant: Entrant) -> str:
    return f"{entrant.stem}.log"


def _errors(league: RoundRobin) -> dict[Entrant, list[tuple[str, int]]]:
    """Each bot's distinct errors, with the number of matches in which each came."""
    summaries: dict[tuple[Entrant, str], str] = {}
    counts: Counter[tuple[Entrant, str]] = Counter()
    for result in filter(None, map(league.results.get, league.fixtures)):
        for entrant, transcript in zip(result.fixture.entrants, result.transcripts, strict=True):
            for fault in transcript.faults:
                summaries.setdefault((entrant, fault.identity), summary_of(fault))
                counts[entrant, fault.identity] += 1
    errors = defaultdict(list)
    for key, count in counts.most_common():
        errors[key[0]].append((summaries[key], count))
    return errors


def _grid(league: RoundRobin) -> dict[tuple[Entrant, Entrant], list[_Cell]]:
    grid = defaultdict(list)
    for fixture in league.fixtures[:DETAILED_MATCHES]:
        scores = [line["score"] for line in lines_of(league, fixture)]
        grid[fixture.entrants].append(_Cell(fixture, verdicts_of(league, fixture), scores))
    return grid


def _clips(league: RoundRobin, standings: list[Standing]) -> dict[Fixture, Clip]:
    """As many as fit: the earlier rounds first, and in a round those of the best bots."""
    places = {standing.entrant: standing.place for standing in standings}
    ranked = sorted(league.results, key=lambda f: (f.seed, sum(places[e] for e in f.entrants), f))
    clips, maps, size = {}, set(), 0
    for fixture in ranked:
        if clip := league.results[fixture].clip:
            size += len(clip.play) + len(clip.map) * (clip.map not in maps)
            if size > CLIP_BYTES:
                break
            clips[fixture] = clip
            maps.add(clip.map)
    return clips


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _digest(source: str) -> str:
    """Lets the page's content security policy allow this source, and nothing else."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def page_of(league: RoundRobin, setup: Setup, standings: list[Standing]) -> str:
    import jinja2  # no other command should wait for it

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(digest=_digest, log_name=log_name, printable=printable)
    clips = _clips(league, standings)
    return PAGE_MARK + environment.from_string(_source("page.html")).render(
        league=league,
        mode=load_mode(setup.mode),
        standings=standings,
        columns=COLUMNS,
        points=(WIN_POINTS, DRAW_POINTS),
        errors=_errors(league),
        shown_errors=SHOWN_ERRORS,
        grid=_grid(league),
        grid_limit=DETAILED_MATCHES,
        clips=clips,
        maps=sorted({clip.map for clip in clips.values()}),
        replays=REPLAYS,
        style=_source("page.css"),
        script=_source("viewer.js"),
    )
