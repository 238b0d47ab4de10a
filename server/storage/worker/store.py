"""Everything that a node asks of the database. Arguments and answers are plain JSON."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from tanksim.server.storage import database_url
from tanksim.server.storage.periods import period_of
from tanksim.server.storage.worker import calls, claims, database, moderation, pruning, writing
from tanksim.server.storage.worker.database import NOW
from tanksim.server.storage.worker.schema import nodes, players, results, saves, standings, totals
from tanksim.server.storage.worker.sqlite_file import SqliteFile
from tanksim.server.storage.write_queue import Write

RECENT_RESULTS = 20

Row = dict[str, Any]


def _rows(connection: sa.Connection, query: sa.Executable) -> list[Row]:
    return [dict(row) for row in connection.execute(query).mappings()]


class Store:
    """It connects and migrates at the first call that finds the database up."""

    def __init__(self, url: str) -> None:
        self._engine = database.open_engine(url)
        self._reader = self._engine.execution_options(is_reading=True)
        self._retrier = self._engine.execution_options(is_locked_out=True)
        self._is_locked_out = False  # whether the latest write met another's lock
        self._file = (
            None if database_url.is_shared(url) else SqliteFile(database_url.sqlite_path(url))
        )
        self._writer, self._clock = writing.Writer(self._engine), pruning.ServiceClock()
        self._own_row: sa.ColumnElement[bool] | None = None
        self._seen_at: dict[tuple[str, str], float | None] = {}  # the file's, by fleet and URL
        self._warnings: list[str] = []
        self.is_migrated = False

    @contextmanager
    def _transaction(self, *, is_reading: bool = False) -> Iterator[sa.Connection]:
        """It ends well only if what it did is in the file that has the database's name."""
        writer = self._retrier if self._is_locked_out else self._engine
        try:
            self._make_ready()
            with (self._reader if is_reading else writer).begin() as connection:
                yield connection
            self._is_locked_out &= is_reading
            if self._file and self._file.has_changed():
                raise OSError("its file was deleted or replaced during a transaction")
        except Exception as error:
            if database.is_lock_timeout(error):
                self._is_locked_out |= not is_reading
            elif not database.is_rejection(error):
                self.is_migrated = False  # it may come back as an older copy, or empty
            raise

    def _make_ready(self) -> None:
        if self._file and self._file.has_changed():
            self.is_migrated, self._seen_at = False, {}
            self._warnings.append(self._file.recover())
        if not self.is_migrated:
            if self._file:
                self._file.hold()
            database.migrate(self._engine)
            self.is_migrated = True

    def take_warnings(self) -> list[str]:
        """For the node to log."""
        warnings, self._warnings = self._warnings, []
        return warnings

    def close(self) -> None:
        self._engine.dispose()
        if self._file:
            self._file.close()

    def write(self, writer: str, batch: int, writes: list[Write]) -> None:
        """All or nothing. A writer's batches count up, and one that comes again is ignored."""
        with self._transaction() as connection:
            if self._writer.is_new_batch(connection, writer, batch, time.time()):
                self._writer.apply(connection, writes)

    def prune(self, now: float) -> None:
        with self._transaction() as connection:
            pruning.prune(connection, now, self._clock.advance(connection))

    def known(self, wanted: list[str]) -> list[str]:
        """Those of the players that are stored."""
        query = sa.select(players.c.id).where(players.c.id.in_(wanted))
        with self._transaction(is_reading=True) as connection:
            return list(connection.scalars(query))

    def saved(self, wanted: list[list[str]]) -> list[str | None]:
        """For each player and mode, the JSON that the mode has kept, if any."""
        query = sa.select(saves).where(saves.c.player.in_([player for player, _ in wanted]))
        with self._transaction(is_reading=True) as connection:
            found = {(row.player, row.mode): row.data for row in connection.execute(query)}
        return [found.get((player, mode)) for player, mode in wanted]

    def leaderboard(self, mode: str, period: str, limit: int) -> list[Row]:
        name, now = moderation.shown_name(), time.time()
        query = (
            sa.select(standings.c.player, name, standings.c.kills, standings.c.wins)
            .join_from(standings, players)
            .where(standings.c.period == period_of(period, now), standings.c.mode == mode)
            .where(standings.c.player.not_in(moderation.banned_players(now)))
            .order_by(*(standings.c[key].desc() for key in ("kills", "wins", "player")))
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
        naming = sa.select(moderation.shown_name()).where(players.c.id == player)
        with self._transaction(is_reading=True) as connection:
            if (name := connection.scalar(naming)) is None:
                return None
            modes = {row.pop("mode"): row for row in _rows(connection, lifetime)}
            sums = {c.name: sum(row[c.name] for row in modes.values()) for c in numbers}
            found = {"player": player, "name": name, **sums, "modes": modes}
            return found | {"results": _rows(connection, recent)}

    def heartbeat(self, fleet: str, listing: Row, expiry_seconds: float) -> list[Row]:
        """Register a node, and return the listings of the fleet's other live ones."""
        url, latest = listing["url"], {"listing": listing, "seen_at": NOW}
        is_live = sa.func.abs(NOW - nodes.c.seen_at) < expiry_seconds  # a clock can be set back
        others = sa.select(nodes.c.listing).where(
            nodes.c.fleet == fleet, nodes.c.url != url, is_live
        )
        self._own_row = sa.and_(nodes.c.fleet == fleet, nodes.c.url == url)
        own_seen_at = sa.select(nodes.c.seen_at).where(self._own_row)
        with self._transaction() as connection:
            # A copy over the file that has a higher change counter shows in nothing else.
            last = self._seen_at.get((fleet, url))
            if self._file and last and connection.scalar(own_seen_at) != last:
                self._warnings.append(self._file.replaced)
                self._seen_at = {}
            insert = database.upsert(self._engine, nodes).values(fleet=fleet, url=url, **latest)
            connection.execute(
                insert.on_conflict_do_update(index_elements=["fleet", "url"], set_=latest)
            )
            listings = list(connection.scalars(others))
            seen_at = connection.scalar(own_seen_at) if self._file else None
        self._seen_at[fleet, url] = seen_at
        return listings

    def claim_arenas(
        self, fleet: str, url: str, ids: list[str], silence_seconds: float
    ) -> dict[str, str]:
        with self._transaction() as connection:
            return claims.claim(connection, fleet, url, ids, silence_seconds)

    def renew_arena_claims(
        self, fleet: str, url: str, ids: list[str], silence_seconds: float
    ) -> dict[str, str]:
        """As `claim_arenas`, but `ids` is all that the node wants."""
        with self._transaction() as connection:
            missing = claims.keep_only(connection, fleet, url, set(ids))
            return claims.claim(connection, fleet, url, missing, silence_seconds)

    def poll(self, fleet: str, url: str, sanctions_version: str | None) -> Row:
        """What a node must learn soon: the sanctions if they have changed, and the calls to it."""
        with self._transaction(is_reading=True) as connection:
            changes = moderation.changes_since(connection, sanctions_version, time.time())
            return {"sanctions": changes, "calls": calls.unanswered(connection, fleet, url)}

    def impose_sanction(self, sanction: Row) -> None:
        with self._transaction() as connection:
            moderation.impose(connection, sanction)

    def lift_sanction(self, player: str, kind: str) -> None:
        with self._transaction() as connection:
            moderation.lift(connection, player, kind)

    def find_players(self, id_or_name: str) -> dict[str, str]:
        with self._transaction(is_reading=True) as connection:
            return moderation.find_players(connection, id_or_name)

    def place_call(self, id: str, fleet: str, urls: list[str], request: str) -> None:
        with self._transaction() as connection:
            calls.place(connection, id, fleet, urls, request)

    def answer_call(self, id: str, url: str, answer: str) -> None:
        with self._transaction() as connection:
            calls.answer(connection, id, url, answer)

    def answers_to_call(self, id: str, urls: list[str]) -> dict[str, str]:
        with self._transaction(is_reading=True) as connection:
            return calls.answers(connection, id, urls)

    def end_call(self, id: str) -> None:
        with self._transaction() as connection:
            calls.end(connection, id)

    def withdraw(self) -> None:
        """Take the node whose heartbeats came through here out of the registry."""
        self._seen_at = {}
        if self._own_row is not None:
            with self._transaction() as connection:
                connection.execute(sa.delete(nodes).where(self._own_row))
