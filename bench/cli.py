"""`tanksim bench`."""

import importlib
import signal
from collections.abc import Callable
from types import ModuleType
from typing import Any

import click
import trio

from tanksim.bench import battle, chaos, crowd, endurance, feel, full_game, replays, report
from tanksim.bench.proxy import Network, open_proxy

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
seed_option = click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=1)
peers_option = click.option(
    "--peers", is_flag=True, help="Run other software on the same work, and print the ratios."
)


def _peer(name: str) -> ModuleType:
    try:
        return importlib.import_module(f"tanksim.bench.peer_{name}")
    except ModuleNotFoundError as error:
        message = f"--peers needs {error.name}: install tanksim with its bench extra, '.[bench]'"
        raise click.ClickException(message) from None


@click.group()
def bench() -> None:
    """Measure what tanksim costs on this machine."""


@bench.command()
@click.option("--tanks", type=click.IntRange(1, 200_000), default=500)
@click.option("--ticks", type=click.IntRange(1), default=3000, help="Timed, after a warm-up.")
@click.option("--size", type=float, help="The map's side.  [default: 11,000 for 500 tanks]")
@seed_option
@peers_option
@json_option
def sim(tanks: int, ticks: int, size: float | None, seed: int, peers: bool, as_json: bool) -> None:
    """Time the simulation alone, on the battle scene."""
    peer = _peer("pymunk") if peers else None
    scene = battle.Battle(tanks, ticks, seed, size)
    results = battle.measure(scene)
    if peer:
        results |= peer.compare(scene, results["microseconds_a_tick"]["step"]["p50"])
    report.show(results, as_json=as_json)


@bench.command()
@click.option("--players", type=click.IntRange(1, 50_000), default=2000)
@click.option("--seconds", type=click.FloatRange(0.5, 3600), default=15.0, help="After a warm-up.")
@click.option("--fire/--no-fire", default=True)
@seed_option
@peers_option
@json_option
def net(players: int, seconds: float, fire: bool, seed: int, peers: bool, as_json: bool) -> None:
    """Load a real server over loopback, on the crowd scene."""
    mains = {name: _peer(name).main for name in ["picows", "bare_calls"] if peers}
    scene = crowd.Crowd(players, seconds, seed, fire)
    results = crowd.measure(scene)
    if mains:
        results |= crowd.compare(scene, results, mains)
    report.show(results, as_json=as_json)
    if results["checks"]["damaged_snapshots"] or results["checks"]["players_dropped"]:
        raise click.ClickException("players were dropped or sent damaged snapshots")


@bench.command()
@click.option("--players", type=click.IntRange(2, 50_000), default=2000)
@click.option("--seconds", type=click.FloatRange(0.5, 3600), default=15.0, help="After a warm-up.")
@seed_option
@json_option
def duels(players: int, seconds: float, seed: int, as_json: bool) -> None:
    """Load a server with duels, and then with as many players in the crowd scene."""
    report.show(crowd.measure_duels(crowd.Crowd(players, seconds, seed)), as_json=as_json)


@bench.command("chaos")
@click.option("--players", type=click.IntRange(1, 10_000), default=500)
@click.option("--seconds", type=click.FloatRange(1, 600), default=60.0, help="Of each storm.")
@seed_option
@json_option
def chaos_command(players: int, seconds: float, seed: int, as_json: bool) -> None:
    """Run good players beside every kind of bad client, on a server of its own."""
    report.show(chaos.measure(crowd.Crowd(players, seconds, seed)), as_json=as_json)


@bench.command()
@click.option("--hours", type=click.FloatRange(0, 10_000), default=96.0, help="Simulated.")
@click.option("--minutes", type=click.FloatRange(0, 1440), default=15.0, help="Real, on loopback.")
@click.option("--players", type=click.IntRange(1, 10_000), default=1000)
@seed_option
@json_option
def soak(hours: float, minutes: float, players: int, seed: int, as_json: bool) -> None:
    """Watch memory while players come and go. A time of 0 leaves that part out."""
    results = {"simulated": endurance.simulate(hours, seed)} if hours else {}
    results |= {"real": endurance.churn(players, minutes, seed)} if minutes else {}
    report.show(results, as_json=as_json)


@bench.command()
@click.option("--players", type=click.IntRange(1, 10_000), default=500, help="Already playing.")
@click.option("--newcomers", type=click.IntRange(1, 10_000), default=2000)
@seed_option
@json_option
def rush(players: int, newcomers: int, seed: int, as_json: bool) -> None:
    """Have many players join at once."""
    scene = crowd.Crowd(players, seed=seed)
    report.show({"rush": endurance.rush(scene, newcomers)}, as_json=as_json)


@bench.command()
@click.option("--mode", metavar="NAME|FILE.py", default="stars")
@click.option("--map", metavar="NAME|FILE", help="In place of the mode's own.")
@click.option("--rules", metavar="FILE")
@click.option("--bots", type=click.IntRange(1, 50_000), default=500)
@click.option("--ticks", type=click.IntRange(1), default=3000, help="Timed, after a warm-up.")
@seed_option
@json_option
def game(as_json: bool, **scene: Any) -> None:
    """Time a whole game of bots, with its mode's hooks and without sockets."""
    report.show(full_game.measure(full_game.FullGame(**scene)), as_json=as_json)


@bench.command("storage")
@click.option("--db", metavar="URL", help="An empty database.  [default: a temporary SQLite file]")
@click.option("--results", type=click.IntRange(1, 100_000_000), default=1_000_000)
@click.option("--ticks", is_flag=True, help="Instead, time a server's ticks with and without it.")
@click.option("--players", type=click.IntRange(1, 10_000), default=2000, help="For --ticks.")
@click.option("--seconds", type=click.FloatRange(0.5, 3600), default=15.0, help="For --ticks.")
@json_option
def storage_command(
    db: str | None, results: int, ticks: bool, players: int, seconds: float, as_json: bool
) -> None:
    """Time a database's queries and writes."""
    storage = importlib.import_module("tanksim.bench.storage")  # SQLAlchemy is slow to import
    measured = (
        storage.measure_ticks(db, players, seconds) if ticks else storage.measure(db, results)
    )
    report.show(measured, as_json=as_json)


@bench.command("replays")
@click.option("--players", type=click.IntRange(1, 10_000), default=200)
@click.option("--seconds", type=click.FloatRange(0.5, 3600), default=15.0, help="Of each server.")
@click.option("--length", type=click.FloatRange(1, 3600), default=600.0, help="Of the replay.")
@seed_option
@json_option
def replays_command(players: int, seconds: float, length: float, seed: int, as_json: bool) -> None:
    """Time a server with and without --record, and then seeks in a long replay."""
    recording = replays.measure_recording(crowd.Crowd(players, seconds, seed))
    seeking = replays.measure_seeking(replays.LongReplay(players, length))
    report.show(recording | seeking, as_json=as_json)


def network_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, default, meaning in reversed(
        [
            ("rtt", Network.rtt_ms, "The round trip."),
            ("jitter", Network.jitter_ms, "Each way takes up to this much more or less."),
            ("stall", Network.stall_ms, "Nothing gets through for this long, every five seconds."),
        ]
    ):
        span = click.FloatRange(0, 4000)
        command = click.option(f"--{name}-ms", type=span, default=default, help=meaning)(command)
    return command


@bench.command()
@network_options
@click.option("--seconds", type=click.FloatRange(1, 120), default=60.0)
@seed_option
@json_option
def lag(seconds: float, as_json: bool, **network: Any) -> None:
    """Measure prediction and lag compensation over a bad network."""
    report.show(trio.run(feel.measure, Network(**network), seconds), as_json=as_json)


@bench.command()
@network_options
@click.option("--server-port", type=click.IntRange(1, 65535), default=8000)
@click.option("--port", type=click.IntRange(0, 65535), default=8001, help="0 picks one.")
@click.option("--seconds", type=click.FloatRange(1, 86400), default=3600.0, help="Then it stops.")
def proxy(server_port: int, port: int, seconds: float, **network: Any) -> None:
    """Put a bad network in front of a server on this machine, to play through."""

    async def run() -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with open_proxy(server_port, Network(**network), port) as url:
                print(f"the proxy is at {url}", flush=True)
                with trio.move_on_after(seconds):
                    await anext(signals)

    trio.run(run)
