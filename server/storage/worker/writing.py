"""Turns a batch of writes into rows."""

import time
from operator import add, itemgetter

import sqlalchemy as sa

from tanksim.server.storage.merging import NOTHING, merge
from tanksim.server.storage.periods import PERIODS, day_of, period_of
from tanksim.server.storage.worker import database, schema
from tanksim.server.storage.worker.database import Bulk, upsert
from tanksim.server.storage.worker.pruning import guests_due_day
from tanksim.server.storage.write_queue import COUNTS, Write

LATE_SECONDS = 5  # a write that is further behind another has waited out an outage

_counts_of = itemgetter(*COUNTS)

Sums = dict[tuple[str, ...], tuple[int, ...]]
"""The numbers of a table's rows, by their keys."""


class Writer:
    """Building a statement costs more than running it for a whole batch, so each is built once."""

    def __init__(self, engine: sa.Engine) -> None:
        self._noting = _noting(engine)
        self._naming = Bulk(engine, _naming(engine))
        self._adding_totals = Bulk(engine, _adding(engine, schema.totals))
        self._adding_standings = Bulk(engine, _adding(engine, schema.standings))
        self._adding_results = Bulk(engine, sa.insert(schema.results))
        self._replacing = Bulk(engine, _replacing(engine))

    def is_new_batch(self, connection: sa.Connection, writer: str, batch: int, now: float) -> bool:
        """Notes the batch's number, in the transaction that goes on to apply it."""
        row = {"id": writer, "batch": batch, "day": day_of(now)}
        return connection.execute(self._noting, row).rowcount > 0

    def apply(self, connection: sa.Connection, writes: list[Write]) -> None:
        self._naming.run(connection, _players(writes, guests_due_day(connection)))
        totals, standings = _sums(writes)
        self._adding_totals.run(connection, [key + sums for key, sums in totals.items()])
        self._adding_standings.run(connection, [key + sums for key, sums in standings.items()])
        row_of = itemgetter(*self._adding_results.columns)
        self._adding_results.run(connection, [row_of(w) for w in writes if w["kind"] == "result"])
        if saves := [write for write in writes if write["kind"] == "save"]:
            self._replacing.run(connection, _merged_saves(connection, saves))


def _players(writes: list[Write], due_day: int) -> list[tuple[str, str, None, int]]:
    """Naming them locks them, in an order that all nodes share, so that none deadlock."""
    names = {write["player"]: write["name"] for write in writes}
    return [(player, names[player], None, due_day) for player in sorted(names)]


def _merged_saves(connection: sa.Connection, writes: list[Write]) -> list[tuple[object, ...]]:
    """Times only decide a key that two nodes have changed, so no clock can freeze a save."""
    saves = schema.saves
    query = sa.select(saves).where(saves.c.player.in_({write["player"] for write in writes}))
    rows = {(row.player, row.mode): (row.at, row.data) for row in connection.execute(query)}
    now, own_now, merged = database.now(connection), time.time(), {}
    for write in writes:
        key, data = (write["player"], write["mode"]), write["data"]
        at = now - max(own_now - write["at"], 0)
        if key in rows:
            stored_at, stored = rows[key]
            is_late = at + LATE_SECONDS < stored_at <= now + LATE_SECONDS
            if write.get("is_unread") and stored != NOTHING:
                continue
            data = merge(stored, write.get("base", NOTHING), data, wins=not is_late)
            at = stored_at if is_late else at
        rows[key] = merged[key] = at, data
    return [key + row for key, row in merged.items()]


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
    ).execution_options(preserve_rowcount=True)


def _naming(engine: sa.Engine) -> sa.Insert:
    table, insert = schema.players, upsert(engine, schema.players)
    new = {name: insert.excluded[name] for name in ("name", "review_day", "due_day")}
    differs = sa.or_(*(table.c[name].is_distinct_from(value) for name, value in new.items()))
    return insert.on_conflict_do_update(index_elements=["id"], set_=new, where=differs)


def _adding(engine: sa.Engine, table: sa.Table) -> sa.Insert:
    insert = upsert(engine, table)
    added = {c.name: c + insert.excluded[c.name] for c in table.c if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=added)


def _replacing(engine: sa.Engine) -> sa.Insert:
    insert = upsert(engine, schema.saves)
    return insert.on_conflict_do_update(
        index_elements=["player", "mode"],
        set_={name: insert.excluded[name] for name in ("at", "data")},
    )
