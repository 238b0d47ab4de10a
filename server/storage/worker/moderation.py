"""The SQL for bans, mutes and renames."""

import secrets
from typing import Any

import sqlalchemy as sa

from tanksim.server.storage.worker.database import upsert
from tanksim.server.storage.worker.schema import players, sanctions, sanctions_version

MOST_NAMESAKES = 10

Row = dict[str, Any]


def _is_in_force(now: float) -> sa.ColumnElement[bool]:
    return sa.or_(sanctions.c.until.is_(None), sanctions.c.until > now)


def banned_players(now: float) -> sa.Select[Any]:
    return sa.select(sanctions.c.player).where(sanctions.c.kind == "ban", _is_in_force(now))


def shown_name() -> sa.ColumnElement[str]:
    """A write that was queued before a rename can still put the old name into `players`."""
    is_rename = sa.and_(sanctions.c.player == players.c.id, sanctions.c.kind == "rename")
    imposed = sa.select(sanctions.c.name).where(is_rename).scalar_subquery()
    return sa.func.coalesce(imposed, players.c.name).label("name")


def changes_since(connection: sa.Connection, version: str | None, now: float) -> Row | None:
    """None while that is still the version. It is read first, so that no change is missed."""
    current = connection.execute(sa.select(sanctions_version)).one()
    if current.version == version:
        return None
    rows = connection.execute(sa.select(sanctions).where(_is_in_force(now))).mappings()
    return {"version": current.version, "salt": current.salt, "sanctions": [*map(dict, rows)]}


def impose(connection: sa.Connection, sanction: Row) -> None:
    """In place of any that the player has of that kind."""
    _note_change(connection)
    insert = upsert(connection.engine, sanctions).values(sanction)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["player", "kind"], set_=sanction)
    )
    if sanction["kind"] == "rename":
        stored = sa.update(players).where(players.c.id == sanction["player"])
        connection.execute(stored.values(name=sanction["name"]))


def lift(connection: sa.Connection, player: str, kind: str) -> None:
    _note_change(connection)
    connection.execute(
        sa.delete(sanctions).where(sanctions.c.player == player, sanctions.c.kind == kind)
    )


def find_players(connection: sa.Connection, id_or_name: str) -> dict[str, str]:
    """The names of some of those who match, by id."""
    is_wanted = sa.or_(players.c.id == id_or_name, players.c.name == id_or_name)
    query = sa.select(players.c.id, shown_name()).where(is_wanted).limit(MOST_NAMESAKES)
    return {row.id: row.name for row in connection.execute(query)}


def _note_change(connection: sa.Connection) -> None:
    connection.execute(sa.update(sanctions_version).values(version=secrets.token_hex(8)))
