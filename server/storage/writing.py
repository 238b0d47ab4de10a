"""Turns a batch of writes into rows, and clears out the rows that have had their time."""

from operator import add, itemgetter
from typing import Any

import sqlalchemy as sa

from tanksim.server.storage import schema
from tanksim.server.storage.backlog import COUNTS, Write
from tanksim.server.storage.database import Bulk, upsert
from tanksim.server.storage.periods import DAY_SECONDS, PERIODS, day_of, period_of

GUEST_DAYS = 30
REGULAR_FROM = 10  # kills and finished rounds together
PRUNED_AT_ONCE = 500

_counts_of = itemgetter(*COUNTS)

Sums = dict[tuple[str, ...], tuple[int, ...]]
"""The numbers of a table's rows, by their keys."""


class Writer:
    """Building a statement costs more than running it for a whole batch, so each is built once."""

    def __init__(self, engine: sa.Engine) -> None:
        self._noting, self._replacing = _noting(engine), _replacing(engine)
        self._naming = Bulk(engine, _naming(engine))
        self._adding_totals = Bulk(engine, _adding(engine, schema.totals))
        self._adding_standings = Bulk(engine, _adding(engine, schema.standings))

    def is_new_batch(self, connection: sa.Connection, writer: str, batch: int, now: float) -> bool:
        """Notes the batch's number, in the transaction that goes on to apply it."""
        row = {"id": writer, "batch": batch, "day": day_of(now)}
        return connection.scalar(self._noting, row) is not None

    def apply(self, connection: sa.Connection, writes: list[Write]) -> None:
        self._naming.run(connection, _players(writes))
        totals, standings = _sums(writes)
        self._adding_totals.run(connection, [key + sums for key, sums in totals.items()])
        self._adding_standings.run(connection, [key + sums for key, sums in standings.items()])
        if results := _rows(schema.results, "result", writes):
            connection.execute(sa.insert(schema.results), results)
        if saves := _rows(schema.saves, "save", writes):
            connection.execute(self._replacing, saves)


def _rows(table: sa.Table, kind: str, writes: list[Write]) -> list[dict[str, Any]]:
    names = set(table.c.keys())
    return [{k: w[k] for k in w.keys() & names} for w in writes if w["kind"] == kind]


def _players(writes: list[Write]) -> list[tuple[str, str, int]]:
    """Naming them locks them, in an order that all nodes share, so that none deadlock."""
    latest = {write["player"]: write for write in writes}
    return sorted((player, w["name"], day_of(w["at"]) + GUEST_DAYS) for player, w in latest.items())


def _add(sums: Sums, key: tuple[str, ...], gains: tuple[int, ...]) -> None:
    sums[key] = tuple(map(add, sums[key], gains)) if key in sums else gains


def _sums(writes: list[Write]) -> tuple[Sums, Sums]:
    """A result's kills are left out, because tallies have brought them."""
    totals: Sums = {}
    standings: Sums = {}
    for write in writes:
        if write["kind"] == "save":
            continue
        is_tally, player = write["kind"] == "tally", write["player"]
        gains = (*_counts_of(write), 0, 0) if is_tally else (0, 0, 0, 0, 1, int(write["won"]))
        _add(totals, (player, write["mode"]), gains)
        kills, *_, wins = gains
        for kind in PERIODS if kills or wins else ():
            for mode in write["mode"], "":
                _add(standings, (player, period_of(kind, write["at"]), mode), (kills, wins))
    return totals, standings


def _noting(engine: sa.Engine) -> sa.Executable:
    table, insert = schema.writers, upsert(engine, schema.writers)
    return insert.on_conflict_do_update(
        index_elements=["id"],
        set_={name: insert.excluded[name] for name in ("batch", "day")},
        where=table.c.batch < insert.excluded.batch,
    ).returning(table.c.id)


def _naming(engine: sa.Engine) -> sa.Insert:
    table, insert = schema.players, upsert(engine, schema.players)
    new = {name: insert.excluded[name] for name in ("name", "review_day")}
    differs = sa.or_(*(table.c[name].is_distinct_from(value) for name, value in new.items()))
    return insert.on_conflict_do_update(index_elements=["id"], set_=new, where=differs)


def _adding(engine: sa.Engine, table: sa.Table) -> sa.Insert:
    insert = upsert(engine, table)
    added = {c.name: c + insert.excluded[c.name] for c in table.c if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=added)


def _replacing(engine: sa.Engine) -> sa.Insert:
    """After an outage the nodes write in any order, so the time of leaving decides."""
    insert = upsert(engine, schema.saves)
    return insert.on_conflict_do_update(
        index_elements=["player", "mode"],
        set_={name: insert.excluded[name] for name in ("at", "data")},
        where=schema.saves.c.at <= insert.excluded.at,
    )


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
