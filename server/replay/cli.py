"""`tanksim replay watch`."""

import sys

import click
import trio

from tanksim.replays import Replay
from tanksim.server import process
from tanksim.server.net.addresses import local_url
from tanksim.server.replay.server import open_replay_server


async def _show(replay: Replay, host: str, port: int, opens_browser: bool) -> None:
    with process.stop_signals() as signals:
        async with open_replay_server(replay, host, port) as server:
            click.echo(f"tanksim is showing the replay at {local_url(server.url)}")
            if opens_browser and sys.stdout.isatty():
                click.launch(local_url(server.url))
            await anext(signals)


@click.command()
@click.argument("file")
@click.option("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="0 picks a free one.")
@click.option("--open/--no-open", "opens", default=True, help="From a terminal, open a browser.")
def watch(file: str, host: str, port: int, opens: bool) -> None:
    """Show FILE in the browser until Ctrl-C."""
    with Replay(file) as replay:
        trio.run(_show, replay, host, port, opens)
