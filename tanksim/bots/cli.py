"""`tanksim bot`, `tanksim match` and `tanksim tournament`."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from tanksim import Disconnected, Map, Rules
from tanksim._util.validation import error_context
from tanksim.bots._launcher import new_launcher
from tanksim.bots._match import Setup, play_match
from tanksim.bots._script import Script, name_of
from tanksim.bots._tournament import HEADINGS, Tournament, write_csv
from tanksim.modes import load_mode
from tanksim.protocol import Close

MATCH_COLUMNS = ("place", "name", "score", "kills", "deaths", "shots", "hits", "missed_turns")
SEEDS = click.IntRange(0, 2**62)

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
        click.option("--map", metavar="NAME|FILE", help="In place of the mode's own."),
        click.option("--mode", metavar="NAME|FILE.py", default="deathmatch"),
        click.option("--seed", type=SEEDS, default=1, help="One seed gives one match."),
    ):
        command = option(command)
    return command


def _setup(mode: str, map: str | None, rules: str | None, seconds: int | None, bots: int) -> Setup:
    arena, changes = Map.load(map) if map else None, Rules.load(rules) if rules else None
    return Setup(load_mode(mode), arena, changes, seconds, bots)


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console  # `match --json` should not wait for it
    from rich.table import Table

    table = Table(box=None)
    for heading in headings:
        title = heading.removesuffix("_turns").capitalize()
        table.add_column(title, justify="left" if heading == "name" else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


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

    script, tally, called = Script(file, _report), Tally(), name or name_of(file)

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
    outcome = play_match(files, _setup(**setup), seed, _report, record=record)
    if as_json:
        click.echo(json.dumps(outcome, indent=2))
        return
    verdict = f"{outcome['winner']} wins" if outcome["winner"] else "A draw"
    click.echo(f"{verdict} after {outcome['seconds']:g} s: {outcome['reason']}")
    lines = sorted(outcome["bots"], key=lambda line: line["place"])
    _print_table(MATCH_COLUMNS, ([line[key] for key in MATCH_COLUMNS] for line in lines))


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@_setup_options
@click.option("--rounds", type=click.IntRange(1, 1000), default=1, help="Each has the next seed.")
@click.option("--csv", "sheet", metavar="FILE", type=Path, help="Write the table here too.")
@click.option("--record", metavar="DIR", type=Path, help="Write each match's replay here.")
def tournament(
    folder: Path, seed: int, rounds: int, sheet: Path | None, record: Path | None, **setup: Any
) -> None:
    """Play each pair of the bot files in DIR twice, with their spawns swapped.

    This is no sandbox: a bot can do whatever you can.
    """
    launcher = click.get_current_context().with_resource(closing(new_launcher(spares=2)))
    from rich.console import Console  # while the launcher starts
    from rich.progress import Progress

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    seeds = range(seed, seed + rounds)
    league = Tournament(launcher, folder, _setup(**setup), seeds, console.print)
    if record:
        with error_context(record):
            record.mkdir(parents=True, exist_ok=True)
    if sheet:
        with error_context(sheet):  # a bad path is found before the matches, not after them
            sheet.open("a").close()
    with Progress(console=console) as progress:
        for fixture in progress.track(league.fixtures, description="Playing"):
            league.play(fixture, record)
    _print_table(HEADINGS, league.rows())
    if sheet:
        with error_context(sheet), sheet.open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(file, league.rows())
