"""`tanksim serve`."""

import logging
import signal
from ipaddress import ip_network
from typing import Any

import click
import trio

from tanksim import Map, Rules
from tanksim.server import process
from tanksim.server.service import open_server
from tanksim.server.settings import MAX_ARENA_SIZE, Settings


async def _serve_until_signal(settings: Settings) -> None:
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with open_server(settings) as server:
            process.collect_only_young_garbage()
            print(f"tanksim is serving at {server.url}", flush=True)
            await anext(signals)


@click.command()
@click.option("--host", default=Settings.host, help="0.0.0.0 lets other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=Settings.port, help="0 picks one.")
@click.option("--mode", type=click.Choice(["deathmatch"]), default="deathmatch")
@click.option("--map", "map_name", metavar="NAME|FILE", default="outpost")
@click.option("--scale", default=1.0, help="Multiplies the map's coordinates.")
@click.option("--rules", metavar="FILE", help="A TOML file of rules to change.")
@click.option(
    "--bots",
    type=click.IntRange(0, MAX_ARENA_SIZE),
    default=Settings.bots,
    help="Fill each arena up to this many tanks.",
)
@click.option("--arena-size", type=click.IntRange(1, MAX_ARENA_SIZE), default=Settings.arena_size)
@click.option(
    "--max-per-address",
    type=click.IntRange(0),
    default=Settings.max_per_address,
    help="Connections from one address; 0 is no limit.",
)
@click.option(
    "--trusted-proxy",
    "trusted_proxies",
    type=ip_network,
    metavar="CIDR",
    multiple=True,
    help="Believe X-Forwarded-For from here.",
)
def serve(mode: str, map_name: str, scale: float, rules: str | None, **settings: Any) -> None:
    """Serve the game until Ctrl-C."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    process.allow_many_sockets()
    arena = Map.load(map_name, scale)
    trio.run(
        _serve_until_signal, Settings(arena, Rules.load(rules) if rules else Rules(), **settings)
    )
