"""The options that several benchmarks share."""

import math
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tanksim.bench.harness import extras, flame, report
from tanksim.bench.harness.workload import Workload
from tanksim.bench.network.proxy import Network

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FAILURES = ("damaged_snapshots", "players_dropped", "mode_errors")


class Span(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def _all_of(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def players(default: int, meaning: str | None = None, least: int = 1) -> Decorator:
    span = click.IntRange(least, 50_000)
    return click.option("--players", type=span, default=default, help=meaning)


def seconds(default: float, meaning: str = "Timed, after a warm-up.") -> Decorator:
    span = Span(0.5, 3600)
    return click.option("--seconds", type=span, default=default, help=meaning)


def ticks(default: int) -> Decorator:
    span = click.IntRange(1, 10**7)
    return click.option("--ticks", type=span, default=default, help="Timed, after a warm-up.")


def leavers(default: float) -> Decorator:
    span = Span(0, 500)
    return click.option("--leavers-a-second", type=span, default=default, help="Each is replaced.")


def _picture(name: str, meaning: str, suffixes: tuple[str, ...], needs: Command) -> Decorator:
    """It is checked at once, so that no long run is lost to it."""

    def check(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"{path} must end in {' or '.join(suffixes)}")
        if path and not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder {path.parent}")
        if path:
            needs()
        return path

    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option(name, type=kind, callback=check, help=meaning)


def plots() -> Any:
    return extras.module(".harness.plots")


plot = _picture("--plot", "Draw the times, as PNG or SVG.", (".png", ".svg"), plots)
flame_graph = _picture(
    "--flame", "Write a flame graph, as SVG. Sampling slows the run.", (".svg",), flame.py_spy
)
seed = click.option("--seed", type=click.IntRange(0, 2**62), default=1)
db = click.option(
    "--db", metavar="URL|none", help="An empty database.  [default: a temporary SQLite file]"
)
peers = click.option(
    "--peers", is_flag=True, help="Run other software on the same work, and print the ratios."
)
network = _all_of(
    *(
        click.option(f"--{name}-ms", type=Span(0, 4000), default=default, help=meaning)
        for name, default, meaning in [
            ("rtt", Network.rtt_ms, "The round trip."),
            ("jitter", Network.jitter_ms, "Each way takes up to this much more or less."),
            ("stall", Network.stall_ms, "Nothing gets through for this long, every five seconds."),
            ("outage", Network.outage_ms, "--loss comes in outages of this length."),
        ]
    ),
    click.option("--loss", type=Span(0, 30), help="The percentage of packets lost each way."),
)


def workload(command: Command) -> Command:
    """Gathers the options that name a user's game into one `workload`."""

    @wraps(command)
    def with_workload(**options: Any) -> Any:
        given = Workload(*(options.pop(field.name) for field in fields(Workload)))
        return command(workload=given, **options)

    return _all_of(
        click.option("--mode", metavar="NAME|FILE.py", help="Play this, on its own map."),
        click.option("--map", metavar="NAME|FILE", help="In place of the scene's or the mode's."),
        click.option("--rules", metavar="FILE", help="Changes the rules that it names."),
        click.option("--scale", type=float, help="Multiplies the coordinates of --map."),
        click.option("--solid", metavar="LAYER", multiple=True, help="A Tiled layer of walls."),
    )(with_workload)


def seeds(command: Command) -> Command:
    """Runs it for each seed. Only the first run makes pictures."""

    @wraps(command)
    def for_each_seed(seed: int, seeds: int, **options: Any) -> report.Results:
        plain = options | {name: None for name in ("plot", "flame") if name in options}
        runs = [command(seed=seed + i, **(plain if i else options)) for i in range(seeds)]
        return report.median_of(runs)

    meaning = "Run with this many, from --seed up, and give the medians."
    count = click.option("--seeds", type=click.IntRange(1, 100), default=1, help=meaning)
    return _all_of(seed, count)(for_each_seed)


def reported(command: Command) -> Command:
    """Prints the results that it returns, and fails if the scene was not played properly."""

    @wraps(command)
    def and_report(as_json: bool, **options: Any) -> None:
        results = command(**options)
        report.show(results, as_json=as_json)
        if failed := [name for name in FAILURES if results.get("checks", {}).get(name)]:
            raise click.ClickException(f"the run had {' and '.join(failed).replace('_', ' ')}")

    option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
    return option(and_report)
