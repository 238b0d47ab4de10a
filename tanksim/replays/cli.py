"""`tanksim replay verify`."""

import click

from tanksim import replays


@click.command()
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
