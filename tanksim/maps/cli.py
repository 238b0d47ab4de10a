"""`tanksim map`."""

import json
from pathlib import Path

import click

from tanksim._util.validation import error_context
from tanksim.maps._check.report import examine
from tanksim.maps._check.svg import as_svg


@click.group()
def map() -> None:
    """Work with map files."""


@map.command()
@click.argument("file")
@click.option("--scale", default=1.0, help="Multiplies the map's coordinates.")
@click.option("--solid", metavar="LAYER", multiple=True, help="A Tiled layer that is walls.")
@click.option("--svg", metavar="OUT", type=Path, help="Draw the map, with a tank for scale.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def check(file: str, scale: float, solid: tuple[str, ...], svg: Path | None, as_json: bool) -> None:
    """Say what a map holds, and what is wrong with it."""
    report = examine(file, scale, solid)
    if svg:
        with error_context(svg):
            if svg.exists() and Path(file).exists() and svg.samefile(file):
                raise ValueError("the picture would overwrite the map")
            svg.write_bytes(as_svg(report.game_map))
    click.echo(json.dumps(report.document(), indent=2) if as_json else "\n".join(report.lines()))
