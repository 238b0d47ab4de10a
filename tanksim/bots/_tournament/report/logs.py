"""A file's log: how each of its matches went, with all that it printed and raised."""

from collections.abc import Iterator

from tanksim.bots._output import printable
from tanksim.bots._tournament.round_robin import RoundRobin
from tanksim.bots._tournament.standings import Standing, verdicts_of

LOG_MARK = "tanksim tournament: the log of "


def _lines(league: RoundRobin, standing: Standing) -> Iterator[str]:
    entrant = standing.entrant
    yield LOG_MARK + printable(entrant.path.name)
    yield f"Place {standing.place}, with {standing.points} points. {standing.reason}".rstrip()
    yield "Forfeits that were not played count, and are not listed."
    if not standing.trial.has_answered:
        yield "\n== Its trial"
        yield from (f"  {line}" for line in standing.trial.transcript.lines)
    for fixture in league.fixtures:
        if entrant in fixture.entrants and (result := league.results.get(fixture)):
            side = fixture.entrants.index(entrant)
            line, verdict = result.outcome["bots"][side], verdicts_of(league, fixture)[side]
            yield (
                f"\n== {' v '.join(each.name for each in fixture.entrants)}, seed {fixture.seed}: "
                f"{verdict}, with {line['missed_turns']:,} of {line['turns']:,} turns missed"
            )
            yield from (f"  {line}" for line in result.transcripts[side].lines)


def log_of(league: RoundRobin, standing: Standing) -> str:
    """What the bot wrote is indented, so that it cannot pass for a heading."""
    return "".join(f"{line}\n" for line in _lines(league, standing))
