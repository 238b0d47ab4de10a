"""`tanksim bench`."""

import os
import signal
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import trio

from tanksim._system import allow_sampling_by
from tanksim.bench.harness import comparison, extras, options
from tanksim.bench.harness.report import Results
from tanksim.bench.harness.workload import Workload
from tanksim.bench.network import administration, capacity, chaos, crowd, endurance, latency
from tanksim.bench.network.crowd import Crowd
from tanksim.bench.network.proxy import Network, open_proxy
from tanksim.bench.peers import servers as peer_servers
from tanksim.bench.simulation import battle, full_game, learning
from tanksim.bench.storage import replays

ENGINES = {"pymunk": ".peers.pymunk_battle", "box2d": ".peers.box2d_battle"}
SERVERS = {
    "picows": ".peers.picows_server",
    "trio_websocket": ".peers.trio_websocket_server",
    "bare_calls": ".peers.bare_calls",
}
TANKS = click.IntRange(1, 200_000)


def _plotted(results: Results, plot: Path | None) -> Results:
    if plot:
        options.plots().ticks(results, plot)
    return results


@click.group()
def bench() -> None:
    """Measure what tanksim, or a game of your own, costs on this machine."""


@bench.command()
@options.reported
@options.seeds
@options.workload
@click.option("--tanks", type=TANKS, help="[default: 500, or the most of a mode for few]")
@options.ticks(3000)
@click.option("--size", type=float, help="The map's side.  [default: 11,000 for 500 tanks]")
@click.option("--kits", type=click.IntRange(0, 1000), default=0, help="Deal out this many kits.")
@click.option("--bodies", type=click.IntRange(0, 100_000), default=0, help="Add rolling balls.")
@options.peers
@options.flame_graph
@options.plot
def sim(
    workload: Workload,
    tanks: int | None,
    size: float | None,
    kits: int,
    bodies: int,
    peers: bool,
    flame: Path | None,
    plot: Path | None,
    **run: int,
) -> Results:
    """Time the simulation without sockets: the battle scene, or with --mode a game of bots."""
    if size is not None and (workload.mode or workload.map):
        raise click.UsageError("--size is for the battle scene's own map")
    if peers and workload.mode:
        raise click.UsageError("the peers play the battle scene, and no --mode")
    if (kits or bodies) and (peers or workload.mode):
        raise click.UsageError("--kits and --bodies are for the battle scene, without --peers")
    if flame:
        allow_sampling_by(os.getpid())
    if workload.mode:
        return _plotted(full_game.measure(full_game.FullGame(workload, tanks, **run), flame), plot)
    engines = {name: extras.module(module).Peer for name, module in ENGINES.items() if peers}
    scene = battle.Battle(
        tanks or battle.Battle.tanks, size=size, workload=workload, kits=kits, bodies=bodies, **run
    )
    results = battle.measure(scene, flame)
    if engines:
        own = results["microseconds_a_tick"]["step"]["p50"]
        results["peers"] = {name: engine(scene).measure(own) for name, engine in engines.items()}
    return _plotted(results, plot)


@bench.command()
@options.reported
@options.seeds
@click.option("--tanks", type=TANKS, multiple=True, default=[500, 1500, 5000, 15_000, 50_000])
@options.ticks(600)
@options.plot
def scaling(tanks: list[int], ticks: int, seed: int, plot: Path | None) -> Results:
    """Time the battle scene at several sizes, and on a crowded map."""
    results = battle.measure_scaling(battle.Battle(ticks=ticks, seed=seed), tanks)
    if plot:
        costs = {"p50_us": "microseconds a tick", "ns_a_tank": "nanoseconds a tank"}
        options.plots().scaling(results["sizes"], plot, "tanks", costs)
    return results


@bench.command()
@options.reported
@options.seeds
@click.option("--worlds", type=int, help="Time one shape.  [default: 128]")
@click.option("--agents", type=int, help="In each world.  [default: 4]")
@click.option("--threads", type=int, help="[default: 1]")
@options.seconds(5, "For each shape.")
@click.option("--peers/--no-peers", default=None, help="[default: MAgent2, if it is installed]")
def rl(seconds: float, seed: int, peers: bool | None, **shape: int | None) -> Results:
    """Time the environments for learning, with observations and resets."""
    given = {name: value for name, value in shape.items() if value is not None}
    shapes = (learning.Shape(**given),) if given else learning.USUAL_SHAPES
    if not find_spec("gymnasium"):
        raise extras.missing("gymnasium")
    has_peer = peers or (peers is None and find_spec("magent2"))
    others = {"MAgent2 battle_v4": extras.module(".peers.magent_battle").steps} if has_peer else {}
    return learning.measure(shapes, others, seconds, seed)


@bench.command()
@options.reported
@options.seeds
@options.workload
@options.players(2000)
@options.seconds(15)
@options.db
@options.leavers(0)
@click.option("--fire/--no-fire", default=True)
@click.option("--tls", is_flag=True, help="With a certificate that is made for the run.")
@click.option("--format", type=click.Choice(["binary", "json"]), default="binary")
@options.peers
@options.flame_graph
@options.plot
def net(peers: bool, flame: Path | None, plot: Path | None, **given: Any) -> Results:
    """Load a real server over loopback, on the crowd scene or with a game of your own."""
    scene = Crowd(**given)
    if peers and (scene.tls or scene.format != "binary" or scene.leavers_a_second):
        raise click.UsageError("the peers have no TLS, JSON or leavers")
    servers = {name: extras.module(module) for name, module in SERVERS.items() if peers}
    results = crowd.measure(scene, flame)
    if servers:
        results |= peer_servers.measure(scene, results["a_player_a_second"]["tanksim"], servers)
    return _plotted(results, plot)


@bench.command()
@options.reported
@options.seeds
@options.workload
@options.players(5000)
@options.seconds(60, "Idle, and then full.")
@options.db
@options.leavers(40)
@options.plot
def beat(plot: Path | None, **scene: Any) -> Results:
    """Time the intervals between a full server's ticks, while players come and go."""
    return _plotted(capacity.measure_beat(Crowd(**scene)), plot)


@bench.command("capacity")
@options.reported
@options.seed
@options.workload
@options.players(1000, "The first number to try.")
@click.option("--most", type=click.IntRange(1, 50_000), default=16_000, help="The last.")
@options.seconds(10, "Of each trial, idle and then full.")
@options.db
@options.leavers(0)
@options.plot
def capacity_command(most: int, plot: Path | None, **scene: Any) -> Results:
    """Search for the most players with whom one core keeps its beat."""
    results = capacity.measure_capacity(Crowd(**scene), most, partial(click.echo, err=True))
    if plot:
        costs = {"core_percent": "% of the core", "off_the_beat_percent": "% off the beat"}
        options.plots().scaling(results["trials"], plot, "players", costs)
    return results


@bench.command()
@options.reported
@options.seeds
@click.option("--only", metavar="TEXT", default="", help="Those with this in their name.")
def calls(only: str, seed: int) -> Results:
    """Time each entry point of the library and the commands, on a small and a large input."""
    results: Results = extras.module(".calls").measure(only, seed)
    return results


@bench.command()
@options.reported
@click.argument("old", type=Path)
@click.argument("new", type=Path)
def compare(old: Path, new: Path) -> Results:
    """Show how each figure differs between two results that were saved with --json."""
    return comparison.compare(old, new)


@bench.command()
@options.reported
@options.seeds
@options.players(2000, least=2)
@options.seconds(15)
def duels(**scene: Any) -> Results:
    """Load a server with duels, and then with as many players in the crowd scene."""
    return crowd.measure_duels(Crowd(**scene))


@bench.command()
@options.reported
@options.seeds
@options.players(2000, least=2)
@options.seconds(120)
def admin(**scene: Any) -> Results:
    """Load a server, and time the host's console and each command on it."""
    return administration.measure(Crowd(**scene))


@bench.command("chaos")
@options.reported
@options.seed
@options.players(500)
@options.seconds(60, "Of each storm.")
def chaos_command(**scene: Any) -> Results:
    """Run good players beside every kind of bad client, on a server of its own."""
    return chaos.measure(Crowd(**scene))


@bench.command()
@options.reported
@options.seed
@click.option("--hours", type=options.Span(0, 10_000), default=96.0, help="Simulated.")
@click.option("--minutes", type=options.Span(0, 1440), default=15.0, help="Real, on loopback.")
@options.players(1000)
def soak(hours: float, minutes: float, players: int, seed: int) -> Results:
    """Watch memory while players come and go. A time of 0 leaves that part out."""
    results = {"simulated": endurance.simulate(hours, seed)} if hours else {}
    return results | ({"real": endurance.churn(players, minutes, seed)} if minutes else {})


@bench.command()
@options.reported
@options.seeds
@options.players(500, "Already playing.")
@click.option("--newcomers", type=click.IntRange(1, 10_000), default=2000)
def rush(players: int, newcomers: int, seed: int) -> Results:
    """Have many players join at once."""
    return endurance.rush(Crowd(players, seed=seed), newcomers)


@bench.command("storage")
@options.reported
@options.db
@click.option("--results", type=click.IntRange(1, 100_000_000), default=1_000_000)
def storage_command(db: str | None, results: int) -> Results:
    """Time a database's queries and writes."""
    measured: Results = extras.module(".storage.database").measure(db, results)
    return measured


@bench.command("replays")
@options.reported
@options.seeds
@options.players(200)
@options.seconds(15, "Of each server.")
@click.option("--length", type=options.Span(1, 3600), default=600.0, help="Of the replay.")
def replays_command(players: int, seconds: float, length: float, seed: int) -> Results:
    """Time a server with and without --record, and then seeks in a long replay."""
    recording = replays.measure_recording(Crowd(players, seconds, seed))
    return recording | replays.measure_seeking(replays.LongReplay(players, length, seed))


def _network(loss: float | None, others: dict[str, Any]) -> Network:
    if others["outage_ms"] and not loss:
        raise click.UsageError("--outage-ms needs a --loss, which says how many outages there are")
    return Network(loss=loss or 0, **others)


@bench.command()
@options.reported
@options.seed
@options.network
@click.option("--seconds", type=options.Span(1, 120), default=60.0)
@click.option(
    "--model", is_flag=True, help="Model --loss in the proxy, even where TCP can be real."
)
def lag(seconds: float, loss: float | None, model: bool, **network: Any) -> Results:
    """Measure prediction and lag compensation over a bad network."""
    tries_real_tcp = loss is not None and not model
    link = _network(loss, network)
    click.echo(f"Playing for {seconds:g} s.", err=True)
    return latency.measure(link, seconds, tries_real_tcp=tries_real_tcp)


@bench.command()
@options.network
@click.option("--server-port", type=click.IntRange(1, 65535), default=8000)
@click.option("--port", type=click.IntRange(0, 65535), default=8001, help="0 picks one.")
@click.option("--seconds", type=options.Span(1, 86400), default=3600.0, help="Then it stops.")
def proxy(server_port: int, port: int, seconds: float, loss: float | None, **network: Any) -> None:
    """Put a bad network in front of a server on this machine, to play through."""

    async def run() -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with open_proxy(server_port, link := _network(loss, network), port) as url:
                adds = f"{link.rtt_ms:g} ms and {link.loss:g}% loss"
                print(f"the proxy is at {url} and adds {adds} to port {server_port}", flush=True)
                with trio.move_on_after(seconds):
                    await anext(signals)

    trio.run(run)
