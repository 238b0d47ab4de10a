"""`tanksim bot`, `tanksim match` and `tanksim tournament`."""

import json
import signal
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click

from tanksim import Disconnected, Map, Mode, Rules
from tanksim._util.validation import error_context
from tanksim.bots._match import Setup, play_match
from tanksim.bots._output import printable
from tanksim.bots._script import Script, name_of
from tanksim.bots._tournament.entrants import find_entrants, passed_over
from tanksim.bots._tournament.files import (
    check_replaceable,
    check_writable,
    handling_stop_signals,
    new_folder,
    uninterrupted,
)
from tanksim.bots._tournament.pool import MOST_DEFAULT_JOBS, Pool, default_jobs
from tanksim.bots._tournament.report.draft import drafting
from tanksim.bots._tournament.round_robin import Keeping, RoundRobin
from tanksim.bots._tournament.standings import COLUMNS, CSV_MARK, as_csv, standings_of
from tanksim.modes import BUILTIN_MODES, load_mode
from tanksim.protocol import Close

MATCH_COLUMNS = ("place", "name", "score", "kills", "deaths", "shots", "hits", "missed_turns")
SEEDS = click.IntRange(0, 2**62)
# On the map that a server would choose, a few tanks seldom meet.
SMALL_MAP, FEW_TANKS = "pit", 4

_report = partial(click.echo, err=True)


def _setup_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--bots", type=click.IntRange(0, 500), default=0, help="Fill up to N tanks."),
        click.option(
            "--seconds",
            type=click.IntRange(1, 86_400),
            help="End a match this early. Otherwise the mode ends it, or five minutes do.",
        ),
        click.option("--rules", metavar="FILE", help="Changes the rules that it names."),
        click.option(
            "--map",
            metavar="NAME|FILE",
            help=f"In place of the mode's own. For up to {FEW_TANKS} tanks, a built-in mode that "
            f"has none is played on {SMALL_MAP}.",
        ),
        click.option("--mode", metavar="NAME|FILE.py", default="deathmatch"),
        click.option("--seed", type=SEEDS, default=1, help="One seed gives one match."),
    ):
        command = option(command)
    return command


def _setup(
    players: int, mode: str, map: str | None, rules: str | None, seconds: int | None, bots: int
) -> Setup:
    kind = load_mode(mode)
    # A mode of the user's that names no map may still rely on the size of the one that it gets.
    if mode in BUILTIN_MODES and kind.map == Mode.map and max(players, bots) <= FEW_TANKS:
        map = map or SMALL_MAP
    arena, changes = Map.load(map) if map else None, Rules.load(rules) if rules else None
    return Setup(kind, arena, changes, seconds, bots)


def _print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], notes: Sequence[str] = ()
) -> None:
    """Each row is one line, with its note at the end, however narrow the terminal."""
    from rich.console import Console  # `match --json` should not wait for it
    from rich.table import Table

    table = Table(box=None, collapse_padding=True)
    for heading in headings:
        title = heading.removesuffix("_turns").capitalize()
        table.add_column(title, justify="left" if heading == "name" else "right")
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, emoji=False, highlight=False, width=1000)
    with console.capture() as drawn:
        console.print(table)
    for line, note in zip_longest(drawn.get().splitlines(), ["", *notes], fillvalue=""):
        click.echo(f"{line} {note}".rstrip())


@click.command()
@click.argument("file")
@click.option("--connect", "url", metavar="URL", required=True, help="The server's address.")
@click.option("--name", help="The file's name, unless this is given.")
@click.option("--mode", help="One that the server offers.")
@click.option("--arena", help="Join the arena of this name, or open it.")
@click.option(
    "--password", metavar="WORD", envvar="TANKSIM_PASSWORD", help="The server's, if it has one."
)
def bot(file: str, url: str, name: str | None, **joining: Any) -> None:
    """Play FILE, or builtin:hunter, on a server until Ctrl-C. This is no sandbox."""
    import trio  # the offline commands should not wait for it

    from tanksim.bots._live import Tally, play
    from tanksim.client._client import connect

    script = Script(file, lambda fault: _report(fault.text))
    tally, called = Tally(), name or name_of(file)

    async def join_and_play() -> None:
        async with connect(url, called, **joining) as client:
            click.echo(f"{called} is playing at {url}")
            try:
                await play(client, script, tally)
            finally:
                click.echo(f"{called} missed {tally.missed_turns:,} of {tally.turns:,} turns")

    try:
        with suppress(KeyboardInterrupt), script.watching():
            trio.run(join_and_play)
    except Disconnected as why:
        if why.code != Close.NORMAL:
            raise click.ClickException(why.reason) from None


@click.command()
@click.argument("files", metavar="BOT BOT...", nargs=-1, required=True)
@_setup_options
@click.option("--record", metavar="FILE", help="Write a replay.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def match(
    files: tuple[str, ...], seed: int, record: str | None, as_json: bool, **setup: Any
) -> None:
    """Play bots against each other, faster than real time.

    Each BOT is a Python file with act(view), or builtin:hunter. This is no sandbox: a bot can do
    whatever you can.
    """
    if max(len(files), setup["bots"]) < 2:
        raise ValueError("a match needs two bots: try adding builtin:hunter")
    outcome = play_match(files, _setup(len(files), **setup), seed, _report, record=record)
    if as_json:
        click.echo(json.dumps(outcome, indent=2))
        return
    verdict = f"{outcome['winner']} wins" if outcome["winner"] else "A draw"
    click.echo(f"{verdict} after {outcome['seconds']:g} s: {outcome['reason']}")
    lines = sorted(outcome["bots"], key=lambda line: line["place"])
    _print_table(MATCH_COLUMNS, ([line[key] for key in MATCH_COLUMNS] for line in lines))


def _play(league: RoundRobin, pool: Pool, keeping: Keeping) -> None:
    from rich.console import Console  # while the pool starts
    from rich.progress import Progress

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with Progress(console=console) as progress:
        bar, to_play = progress.add_task("Playing", total=None), len(league.fixtures)
        for fixture in league.play(pool, keeping, console.print):
            to_play -= fixture not in league.results
            progress.update(bar, completed=len(league.results), total=to_play)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@_setup_options
@click.option("--rounds", type=click.IntRange(1, 1000), default=1, help="Each has the next seed.")
@click.option("--csv", "sheet", metavar="FILE", type=Path, help="Write the table here too.")
@click.option("--record", metavar="DIR", type=Path, help="Write each match's replay here.")
@click.option(
    "--report",
    metavar="DIR",
    type=Path,
    help="Write index.html here, with the standings and the matches, and a log for each file.",
)
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 256),
    help=f"Matches to play at once. By default, one for each core, up to {MOST_DEFAULT_JOBS}.",
)
def tournament(
    folder: Path,
    seed: int,
    rounds: int,
    sheet: Path | None,
    record: Path | None,
    report: Path | None,
    jobs: int | None,
    **options: Any,
) -> None:
    """Play each pair of the bot files in DIR twice, with their spawns swapped.

    This is no sandbox: a bot can do whatever you can.
    """
    for inner in passed_over(folder):
        _report(f"The files in {printable(str(inner))} do not play: move a bot up into {folder}.")
    entrants, setup = find_entrants(folder), _setup(2, **options)
    league = RoundRobin(entrants, range(seed, seed + rounds))
    jobs = min(jobs or default_jobs(), len(league.fixtures))
    with ExitStack() as stack:
        stack.enter_context(handling_stop_signals(signal.default_int_handler))
        # Whatever is wrong with a path is found before the matches, not after them.
        draft = stack.enter_context(drafting(report, league)) if report else None
        if record:
            stack.enter_context(new_folder(record))
        if sheet:
            check_replaceable(sheet, CSV_MARK, "tournament")
            check_writable(sheet)
        with closing(Pool(jobs, replace(setup, mode=options["mode"]))) as pool:
            _play(league, pool, Keeping(record, draft.replays if draft else None))
        standings = standings_of(league)
        _print_table(COLUMNS, (s.cells() for s in standings), [s.brief_reason for s in standings])
        with uninterrupted(), ExitStack() as last:
            if draft:  # whether or not the CSV file can be written
                last.callback(lambda: _report(f"The report is {draft.publish(setup, standings)}"))
            elif league.has_unshown_output:
                _report("To see what the bots printed, add --report DIR.")
            if sheet:
                with error_context(sheet):
                    sheet.write_bytes(as_csv(standings))
