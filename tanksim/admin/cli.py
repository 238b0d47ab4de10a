"""`tanksim admin`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from tanksim.admin._client import AdminClient

Row = dict[str, Any]

_player = click.argument("player")
_reason = click.option("--reason", default="", metavar="TEXT", help="The player is shown this.")
_duration = click.option("--for", metavar="TIME", help="Such as 30m, 2h or 7d. Otherwise for good.")
_json = click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")


def _keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta[f"{__name__}.{option.name}"] = value


def _server_options(*, key_variable: str | None = None) -> list[click.Parameter]:
    """They may come before the command or after it."""
    option = partial(click.Option, expose_value=False, callback=_keep)
    about_key = "Otherwise the one that `tanksim serve` keeps on this machine."
    return [
        option(["--url"], metavar="URL", help="Any node's. Otherwise the server on this machine."),
        option(["--admin-key"], metavar="KEY", envvar=key_variable, help=about_key),
    ]


def _client() -> AdminClient:
    given = click.get_current_context().meta
    return AdminClient(given.get(f"{__name__}.url"), given.get(f"{__name__}.admin_key"))


def _fail_on_problems(answer: Row) -> None:
    if answer["problems"]:
        raise ValueError(f"not every node took part: {'; '.join(answer['problems'])}")


def _do(command: str, **arguments: object) -> None:
    answer = _client().ask(command, **arguments)
    click.echo(answer["message"][0].upper() + answer["message"][1:])
    _fail_on_problems(answer)


def _print_rows(headings: list[str], rows: list[list[str]], otherwise: str) -> None:
    """One line each, however narrow the terminal, so that an id can be copied or searched for.

    Players' own text comes last, where its width and its direction disturb nothing.
    """
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (headings, *rows)]
    click.echo("\n".join(lines) if rows else otherwise)


def _player_cells(row: Row) -> list[str]:
    ping = "?" if row["rtt_ms"] is None else f"{row['rtt_ms']} ms"
    name = row["name"] + " (muted)" * row["muted"]
    return [row["player"], row["mode"], row["node"], ping, row["arena"], name]


def _ban_cells(row: Row) -> list[str]:
    name = row["name"] + f" ({row['reason']})" * bool(row["reason"])
    return [row["player"], "yes" if row["address"] else "no", row["left"] or "no end", name]


@click.group(params=_server_options(key_variable="TANKSIM_ADMIN_KEY"))
def admin() -> None:
    """Control a running server, and the rest of its fleet.

    PLAYER is an id, or a name that only one player has. Put -- before one that begins with a dash.
    """


@admin.command()
@_json
def who(as_json: bool) -> None:
    """List the players who are connected."""
    answer = _client().ask("who")
    if as_json:
        click.echo(json.dumps(answer["players"], indent=2))
    else:
        headings = ["Player", "Mode", "Node", "Ping", "Arena", "Name"]
        _print_rows(headings, [*map(_player_cells, answer["players"])], "Nobody is playing.")
    _fail_on_problems(answer)


@admin.command()
@_player
@_reason
def kick(**arguments: object) -> None:
    """Take a player out of their game. They can join again."""
    _do("kick", **arguments)


@admin.command()
@_player
@_duration
@click.option("--address", is_flag=True, help="Also ban everyone at the player's IP address.")
@_reason
def ban(**arguments: object) -> None:
    """Take a player out, keep them out, and hide their scores."""
    _do("ban", **arguments)


@admin.command()
@_player
def unban(player: str) -> None:
    """End a ban."""
    _do("unban", player=player)


@admin.command()
@_json
def bans(as_json: bool) -> None:
    """List the bans that are in force."""
    found = _client().ask("bans")["bans"]
    if as_json:
        click.echo(json.dumps(found, indent=2))
    else:
        headings = ["Player", "Address too", "Time", "Name (reason)"]
        _print_rows(headings, [*map(_ban_cells, found)], "Nobody is banned.")


@admin.command()
@_player
@_duration
@_reason
def mute(**arguments: object) -> None:
    """Keep a player from chatting."""
    _do("mute", **arguments)


@admin.command()
@_player
def unmute(player: str) -> None:
    """Let a player chat again."""
    _do("unmute", player=player)


@admin.command()
@_player
@click.argument("name")
def rename(player: str, name: str) -> None:
    """Give a player a name that they cannot change, also on the leaderboards."""
    _do("rename", player=player, name=name)


@admin.command()
@_player
def unrename(player: str) -> None:
    """Let a player choose their name again, from their next game."""
    _do("unrename", player=player)


@admin.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def say(words: tuple[str, ...]) -> None:
    """Show a line to every player and spectator."""
    _do("say", text=" ".join(words))


@admin.command()
@click.option("--now", is_flag=True, help="Cut short the rounds of the modes that have changed.")
def reload(now: bool) -> None:
    """Read the settings, modes, maps and TLS certificate again."""
    _do("reload", now=now)


@admin.command()
@click.argument("file", type=click.Path(path_type=Path))
def backup(file: Path) -> None:
    """Write a copy of the server's SQLite database to a new FILE."""
    click.echo(f"Wrote {_client().download_backup(file):,} bytes to {file}")


for _command in admin.commands.values():
    _command.params += _server_options()
