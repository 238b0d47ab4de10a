"""Turns a batch of writes into rows, and clears out the rows that have had their time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from tanksim.server.storage import schema
from tanksim.server.storage.backlog import COUNTS, Write
from tanksim.server.storage.database import upsert
from tanksim.server.storage.periods import DAY_SECONDS, PERIODS, day_of, period_of

GUEST_DAYS = 30
REGULAR_FROM = 10  # kills and finished rounds together
PRUNED_AT_ONCE = 500

Sums = defaultdict[tuple[str, ...], Counter[str]]


def is_new_batch(connection: sa.Connection, writer: str, batch: int, now: float) -> bool:
    """Notes the batch's number, in the transaction that goes on to apply it."""
    table, latest = schema.writers, {"batch": batch, "day": day_of(now)}
    noting = upsert(connection, table).values(id=writer, **latest)
    noting = noting.on_conflict_do_update(
        index_elements=["id"], set_=latest, where=table.c.batch < batch
    )
    return connection.scalar(noting.returning(table.c.id)) is not None


def apply(connection: sa.Connection, writes: list[Write]) -> None:
    _name_players(connection, writes)
    totals, standings = _sums(writes)
    _add(connection, schema.totals, totals)
    _add(connection, schema.standings, standings)
    if results := _rows(schema.results, "result", writes):
        connection.execute(sa.insert(schema.results), results)
    if saves := _rows(schema.saves, "save", writes):
        _replace(connection, saves)


def _rows(table: sa.Table, kind: str, writes: list[Write]) -> list[dict[str, Any]]:
    names = set(table.c.keys())
    return [{k: w[k] for k in w.keys() & names} for w in writes if w["kind"] == kind]


def _name_players(connection: sa.Connection, writes: list[Write]) -> None:
    """This locks the players, in an order that all nodes share, so that none deadlock."""
    table, latest = schema.players, {write["player"]: write for write in writes}
    rows = [
        {"id": player, "name": write["name"], "review_day": day_of(write["at"]) + GUEST_DAYS}
        for player, write in sorted(latest.items())
    ]
    insert = upsert(connection, table)
    new = {name: insert.excluded[name] for name in ("name", "review_day")}
    differs = sa.or_(*(table.c[name].is_distinct_from(value) for name, value in new.items()))
    connection.execute(
        insert.on_conflict_do_update(index_elements=["id"], set_=new, where=differs), rows
    )


def _gains(write: Write) -> Mapping[str, int]:
    """A result's kills are left out, because tallies have brought them."""
    if write["kind"] == "tally":
        return {name: write[name] for name in COUNTS}
    return {"rounds": 1, "wins": int(write["won"])} if write["kind"] == "result" else {}


def _sums(writes: list[Write]) -> tuple[Sums, Sums]:
    totals: Sums = defaultdict(Counter)
    standings: Sums = defaultdict(Counter)
    for write in writes:
        if gains := _gains(write):
            totals[write["player"], write["mode"]].update(gains)
        if gains.get("kills") or gains.get("wins"):
            for kind in PERIODS:
                for mode in write["mode"], "":
                    standings[write["player"], period_of(kind, write["at"]), mode].update(gains)
    return totals, standings


def _add(connection: sa.Connection, table: sa.Table, sums: Sums) -> None:
    keys = [column.name for column in table.primary_key]
    numbers = [column.name for column in table.c if not column.primary_key]
    rows = [
        dict(zip(keys, key, strict=True)) | {name: gains[name] for name in numbers}
        for key, gains in sums.items()
    ]
    insert = upsert(connection, table)
    added = {name: table.c[name] + insert.excluded[name] for name in numbers}
    if rows:
        connection.execute(insert.on_conflict_do_update(index_elements=keys, set_=added), rows)


def _replace(connection: sa.Connection, saves: list[dict[str, Any]]) -> None:
    """After an outage the nodes write in any order, so the time of leaving decides."""
    insert = upsert(connection, schema.saves)
    replacing = insert.on_conflict_do_update(
        index_elements=["player", "mode"],
        set_={name: insert.excluded[name] for name in ("at", "data")},
        where=schema.saves.c.at <= insert.excluded.at,
    )
    connection.execute(replacing, saves)


def prune(connection: sa.Connection, now: float) -> None:
    """A bounded amount at a time, so that writes are not kept waiting."""
    _review_guests(connection, day_of(now))
    standings, writers, nodes = schema.standings, schema.writers, schema.nodes
    for kind in "day", "week":
        is_past = sa.and_(
            standings.c.period > kind, standings.c.period < period_of(kind, now - DAY_SECONDS)
        )
        past = sa.select(*standings.primary_key).where(is_past).limit(10 * PRUNED_AT_ONCE)
        past = past.with_for_update(skip_locked=True)
        connection.execute(sa.delete(standings).where(sa.tuple_(*standings.primary_key).in_(past)))
    connection.execute(sa.delete(writers).where(writers.c.day < day_of(now) - GUEST_DAYS))
    connection.execute(sa.delete(nodes).where(nodes.c.seen_at < now - DAY_SECONDS))


def _review_guests(connection: sa.Connection, today: int) -> None:
    players, totals = schema.players, schema.totals
    due = sa.select(players.c.id).where(players.c.review_day < today).limit(PRUNED_AT_ONCE)
    is_due = players.c.id.in_(connection.scalars(due.with_for_update(skip_locked=True)).all())
    played = sa.select(sa.func.coalesce(sa.func.sum(totals.c.kills + totals.c.rounds), 0))
    is_guest = played.where(totals.c.player == players.c.id).scalar_subquery() < REGULAR_FROM
    connection.execute(sa.delete(players).where(is_due, is_guest))
    connection.execute(sa.update(players).where(is_due).values(review_day=None))
