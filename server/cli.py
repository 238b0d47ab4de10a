"""`tanksim serve`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, get_origin

import click
import trio

from tanksim.admin._key import key_path, stored_key
from tanksim.admin._local_servers import registered
from tanksim.server import logs, process
from tanksim.server.cluster.node import run_node
from tanksim.server.cluster.options import PREFIX, gather_settings, read_settings
from tanksim.server.cluster.supervisor import supervise
from tanksim.server.net.addresses import local_url, network_urls
from tanksim.server.service import Server
from tanksim.server.settings import Settings

METAVARS = {
    "mode": "NAME|FILE.py",
    "map": "NAME|FILE",
    "rules": "FILE",
    "tls_cert": "FILE",
    "tls_key": "FILE",
    "solid": "LAYER",
    "trusted_proxy": "CIDR",
    "metrics_from": "CIDR",
    "record": "DIR",
    "db": "URL",
    "region": "NAME",
    "public_url": "URL",
    "password": "WORD",
    "chat": "private|all|off",
    "admin_key": "KEY",
}


class _Several(click.types.StringParamType):
    envvar_list_splitter = ","


def settings_options(command: Callable[..., None]) -> Callable[..., None]:
    """A flag and a variable for each of the settings. click lets the flag win."""
    kinds: dict[object, type] = {int: int, int | None: int, float: float}
    for key, field in reversed(Settings.model_fields.items()):
        is_several = get_origin(field.annotation) is tuple
        is_flag = field.annotation is bool
        default = (
            "" if is_flag or field.default in (None, (), "") else f"  [default: {field.default}]"
        )
        kind = _Several() if is_several else kinds.get(field.annotation, str)
        command = click.option(
            f"--{key.replace('_', '-')}",
            type=bool if is_flag else kind,
            is_flag=is_flag,
            default=None,
            multiple=is_several,
            metavar=METAVARS.get(key),
            envvar=PREFIX + key.upper(),
            help=f"{field.description}{default}",
        )(command)
    return command


def _announce(settings: Settings, until_exit: ExitStack, url: str) -> None:
    here = local_url(url)
    until_exit.enter_context(registered(here))
    print(f"tanksim is serving at {here}", flush=True)
    if sys.stdout.isatty() and settings.admin_key and settings.admin_key == stored_key():
        path = key_path().resolve()  # Python from the Microsoft Store redirects it
        print(f"Its console is at {here}admin, and the key to that is in {path}", flush=True)
    if not settings.public_url and (theirs := network_urls(url)):
        print(f"Friends on your network can play at {' or '.join(theirs)}", flush=True)


async def _attend(announce: Callable[[str], None], server: Server) -> None:
    announce(server.url)


@click.command()
@settings_options
@click.option("--config", metavar="FILE", envvar=PREFIX + "CONFIG", help="A TOML file of these.")
def serve(config: str | None, **options: Any) -> None:
    """Serve the game until Ctrl-C.

    Each flag is also a variable, such as TANKSIM_PORT. Flags beat variables, which beat --config.
    """
    logs.take_over()
    process.allow_many_sockets()
    settings = gather_settings(config, options)
    with ExitStack() as until_exit:
        announce = partial(_announce, settings, until_exit)
        if settings.workers == 1:
            source = partial(read_settings, config, options)
            trio.run(run_node, settings, source, partial(_attend, announce))
        else:
            trio.run(supervise, settings, config, options, announce)
