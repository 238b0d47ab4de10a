"""Everything that a node asks of the database. Arguments and answers are plain JSON."""

import time
from contextlib import AbstractContextManager
from typing import Any

import sqlalchemy as sa

from tanksim.server.storage import database, writing
from tanksim.server.storage.backlog import Write
from tanksim.server.storage.periods import period_of
from tanksim.server.storage.schema import nodes, players, results, saves, standings, totals

RECENT_RESULTS = 20
# The database's clock, as the nodes' own may disagree.
NOW = sa.cast(sa.extract("epoch", sa.func.current_timestamp()), sa.Double)

Row = dict[str, Any]


def _rows(connection: sa.Connection, query: sa.Executable) -> list[Row]:
    return [dict(row) for row in connection.execute(query).mappings()]


class Store:
    """It connects and migrates at the first call that finds the database up."""

    def __init__(self, url: str) -> None:
        self._engine = database.open_engine(url)
        self._reader = self._engine.execution_options(is_reading=True)
        self._writer, self._is_migrated = writing.Writer(self._engine), False
        self._own_row: sa.ColumnElement[bool] | None = None

    def _transaction(self, *, is_reading: bool = False) -> AbstractContextManager[sa.Connection]:
        if not self._is_migrated:
            database.migrate(self._engine)
            self._is_migrated = True
        return (self._reader if is_reading else self._engine).begin()

    def close(self) -> None:
        self._engine.dispose()

    def write(self, writer: str, batch: int, writes: list[Write]) -> None:
        """All or nothing. A writer's batches count up, and one that comes again is ignored."""
        with self._transaction() as connection:
            if self._writer.is_new_batch(connection, writer, batch, time.time()):
                self._writer.apply(connection, writes)

    def prune(self, now: float) -> None:
        with self._transaction() as connection:
            writing.prune(connection, now)

    def saved(self, wanted: list[list[str]]) -> list[str]:
        """For each player and mode, the JSON that the mode has kept."""
        query = sa.select(saves).where(saves.c.player.in_([player for player, _ in wanted]))
        with self._transaction(is_reading=True) as connection:
            found = {(row.player, row.mode): row.data for row in connection.execute(query)}
        return [found.get((player, mode), "{}") for player, mode in wanted]

    def leaderboard(self, mode: str, period: str, limit: int) -> list[Row]:
        query = (
            sa.select(standings.c.player, players.c.name, standings.c.kills, standings.c.wins)
            .join_from(standings, players)
            .where(standings.c.period == period_of(period, time.time()), standings.c.mode == mode)
            .order_by(*(standings.c[name].desc() for name in ("kills", "wins", "player")))
            .limit(limit)
        )
        with self._transaction(is_reading=True) as connection:
            return _rows(connection, query)

    def player(self, player: str) -> Row | None:
        numbers = [column for column in totals.c if not column.primary_key]
        lifetime = sa.select(totals.c.mode, *numbers).where(totals.c.player == player)
        recent = (
            sa.select(*(column for column in results.c if column.name not in ("id", "player")))
            .where(results.c.player == player)
            .order_by(results.c.at.desc())
            .limit(RECENT_RESULTS)
        )
        with self._transaction(is_reading=True) as connection:
            name = connection.scalar(sa.select(players.c.name).where(players.c.id == player))
            if name is None:
                return None
            modes = {row.pop("mode"): row for row in _rows(connection, lifetime)}
            sums = {c.name: sum(row[c.name] for row in modes.values()) for c in numbers}
            found = {"player": player, "name": name, **sums, "modes": modes}
            return found | {"results": _rows(connection, recent)}

    def heartbeat(self, fleet: str, listing: Row, expiry_seconds: float) -> list[Row]:
        """Register a node, and return the listings of the fleet's other live ones."""
        url, latest = listing["url"], {"listing": listing, "seen_at": NOW}
        others = sa.select(nodes.c.listing).where(
            nodes.c.fleet == fleet, nodes.c.url != url, nodes.c.seen_at > NOW - expiry_seconds
        )
        self._own_row = sa.and_(nodes.c.fleet == fleet, nodes.c.url == url)
        with self._transaction() as connection:
            insert = database.upsert(self._engine, nodes).values(fleet=fleet, url=url, **latest)
            connection.execute(
                insert.on_conflict_do_update(index_elements=["fleet", "url"], set_=latest)
            )
            return list(connection.scalars(others))

    def withdraw(self) -> None:
        """Take the node whose heartbeats came through here out of the directory."""
        if self._own_row is not None:
            with self._transaction() as connection:
                connection.execute(sa.delete(nodes).where(self._own_row))
