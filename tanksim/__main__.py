"""The `tanksim` command."""

import importlib
import warnings
from typing import Any

import click

from tanksim import _system as system
from tanksim.maps import MapWarning
from tanksim.modes._values import ModeWarning

# Each is imported only when it is run, so that `serve` does not wait for the others' libraries.
COMMANDS = {
    "serve": "tanksim.server.cli",
    "admin": "tanksim.admin.cli",
    "new": "tanksim.starters.cli",
    "bench": "tanksim.bench.cli",
    "map": "tanksim.maps.cli",
    "bot": "tanksim.bots.cli",
    "match": "tanksim.bots.cli",
    "tournament": "tanksim.bots.cli",
}
REPLAY_COMMANDS = {"verify": "tanksim.replays.cli", "watch": "tanksim.server.replay.cli"}


class _Commands(click.Group):
    def __init__(self, *arguments: Any, modules: dict[str, str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._modules, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := self._modules.get(cmd_name):
            command: click.Command = getattr(importlib.import_module(module), cmd_name)
            return command
        return self.commands.get(cmd_name)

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


@click.group(
    cls=_Commands,
    modules=COMMANDS,
    context_settings={"show_default": True, "max_content_width": 100},
)
@click.version_option(package_name="tanksim")
def main() -> None:
    """A multiplayer tank game server."""
    system.interrupt_when_console_closes()
    system.write_utf8()
    warnings.showwarning = _show_warning  # type: ignore[assignment]
    warnings.simplefilter("always", MapWarning)


@main.group(cls=_Commands, modules=REPLAY_COMMANDS)
def replay() -> None:
    """Check or watch a recorded match."""


if __name__ == "__main__":
    main(prog_name="tanksim")
