"""`tanksim replay`."""

import sys

import click

from tanksim import replays


@click.group()
def replay() -> None:
    """Check or watch a recorded match."""


@replay.command()
@click.argument("file")
def verify(file: str) -> None:
    """Simulate FILE again, and name the first tick that differs."""
    verdict = replays.verify(file)
    click.echo(
        f"Verified bit for bit: {verdict.ticks:,} ticks, {verdict.seconds:.1f} s, "
        f"checksum {verdict.checksum}"
    )
    if not verdict.is_whole:
        click.echo("The file is cut short there: its recording crashed, or is still going on.")


@replay.command()
@click.argument("file")
@click.option("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="0 picks a free one.")
@click.option("--open/--no-open", "opens", default=True, help="From a terminal, open a browser.")
def watch(file: str, host: str, port: int, opens: bool) -> None:
    """Show FILE in the browser until Ctrl-C."""
    from tanksim.server.replay.server import show  # `verify` should not wait for trio

    def announce(url: str) -> None:
        click.echo(f"tanksim is showing the replay at {url}")
        if opens and sys.stdout.isatty():
            click.launch(url)

    with replays.Replay(file) as opened:
        show(opened, host, port, announce)
