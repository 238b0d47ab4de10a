"""`tanksim serve`."""

import logging
import os
import signal
import warnings
from collections.abc import Callable
from typing import Any, get_origin

import click
import trio

from tanksim.server import process
from tanksim.server.service import open_server
from tanksim.server.settings import Settings

PREFIX = "TANKSIM_"
METAVARS = {
    "mode": "NAME|FILE.py",
    "map": "NAME|FILE",
    "rules": "FILE",
    "solid": "LAYER",
    "trusted_proxy": "CIDR",
}


class _Several(click.types.StringParamType):
    envvar_list_splitter = ","


def settings_options(command: Callable[..., None]) -> Callable[..., None]:
    """A flag and a variable for each of the settings. click lets the flag win."""
    kinds: dict[object, type] = {int: int, int | None: int, float: float}
    for key, field in reversed(Settings.model_fields.items()):
        is_several = get_origin(field.annotation) is tuple
        default = "" if field.default in (None, ()) else f"  [default: {field.default}]"
        command = click.option(
            f"--{key.replace('_', '-')}",
            type=_Several() if is_several else kinds.get(field.annotation, str),
            multiple=is_several,
            metavar=METAVARS.get(key),
            envvar=PREFIX + key.upper(),
            help=f"{field.description}{default}",
        )(command)
    return command


def _warn_of_misspelt_variables() -> None:
    for name in os.environ:
        key = name.removeprefix(PREFIX).lower()
        if name.startswith(PREFIX) and Settings.nearest_key(key, 0.75) not in (None, key):
            meant = f"{PREFIX}{Settings.nearest_key(key)}".upper()
            warnings.warn(f"{name} is not a setting: did you mean {meant}?", stacklevel=1)


def gather_settings(config: str | None, options: dict[str, Any]) -> Settings:
    _warn_of_misspelt_variables()
    given = {key: value for key, value in options.items() if value not in (None, ())}
    return (Settings.load(config) if config else Settings()).replace(**given)


async def _serve_until_signal(settings: Settings) -> None:
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with open_server(settings) as server:
            process.collect_only_young_garbage()
            print(f"tanksim is serving at {server.url}", flush=True)
            await anext(signals)


@click.command()
@settings_options
@click.option("--config", metavar="FILE", envvar=PREFIX + "CONFIG", help="A TOML file of these.")
def serve(config: str | None, **options: Any) -> None:
    """Serve the game until Ctrl-C.

    Each flag is also a variable, such as TANKSIM_PORT. Flags beat variables, which beat --config.
    """
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    process.allow_many_sockets()
    trio.run(_serve_until_signal, gather_settings(config, options))
