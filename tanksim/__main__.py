"""The `tanksim` command."""

import importlib
import warnings

import click

from tanksim.maps import MapWarning
from tanksim.modes._values import ModeWarning

# Each is imported only when it is run, so that `serve` does not wait for the others' libraries.
COMMANDS = {
    "serve": "tanksim.server.cli",
    "bench": "tanksim.bench.cli",
    "map": "tanksim.maps.cli",
    "bot": "tanksim.bots.cli",
    "match": "tanksim.bots.cli",
    "tournament": "tanksim.bots.cli",
    "replay": "tanksim.server.replay.cli",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = COMMANDS.get(cmd_name)
        return getattr(importlib.import_module(module), cmd_name) if module else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ValueError as error:  # what every bad argument and file raises
            raise click.ClickException(str(error)) from None


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: object
) -> None:
    place = f"{filename}, line {lineno}: " if issubclass(category, ModeWarning) else ""
    click.echo(f"Warning: {place}{message}", err=True)


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(package_name="tanksim")
def main() -> None:
    """A multiplayer tank game server."""
    warnings.showwarning = _show_warning  # type: ignore[assignment]
    warnings.simplefilter("always", MapWarning)


if __name__ == "__main__":
    main(prog_name="tanksim")
