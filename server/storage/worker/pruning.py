"""Clears out the rows that have had their time.

Any clock can be wrong, and with SQLite there is no second one to ask. So nothing is deleted until
enough service time has passed: seconds that running nodes have counted on their monotonic clocks.
"""

import time

import sqlalchemy as sa

from tanksim.server.storage.periods import DAY_SECONDS, day_of, period_of
from tanksim.server.storage.worker import calls
from tanksim.server.storage.worker.database import NOW, upsert
from tanksim.server.storage.worker.schema import (
    arena_claims,
    expiries,
    node_calls,
    nodes,
    players,
    sanctions,
    service_time,
    standings,
    totals,
    writers,
)

GUEST_DAYS = 30
REGULAR_FROM = 10  # kills and finished rounds together
# A board that is wrongly called past on its first day has still ended by then.
BOARD_DAYS = {"day": 2, "week": 8}
PRUNED_AT_ONCE = 500
LONGEST_STEP_SECONDS = 600

_SERVICE_SECONDS = sa.select(service_time.c.seconds)

Condition = sa.ColumnElement[bool]
Name = sa.ColumnElement[str]


class ServiceClock:
    """Each node counts on from the value that it last saw, so many count no faster than one."""

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None  # service time, and monotonic time

    def advance(self, connection: sa.Connection) -> float:
        if self._last:
            seen, then = self._last
            reached = seen + min(time.monotonic() - then, LONGEST_STEP_SECONDS)
            # Less than was seen means another database, whose rows are due by its own time.
            is_behind = service_time.c.seconds.between(seen, reached)
            connection.execute(sa.update(service_time).where(is_behind).values(seconds=reached))
        seconds: float = connection.execute(_SERVICE_SECONDS).scalar_one()
        self._last = seconds, time.monotonic()
        return seconds


def guests_due_day(connection: sa.Connection) -> int:
    """For a player who is seen now."""
    return day_of(connection.execute(_SERVICE_SECONDS).scalar_one()) + GUEST_DAYS


def prune(connection: sa.Connection, now: float, service_seconds: float) -> None:
    """A bounded amount at a time, so that writes are not kept waiting."""

    def expire(table: sa.Table, name: Name, kind: str, old: list[str], days: int) -> None:
        if due := _due(connection, kind, old, service_seconds, days):
            is_due = _some(table, name.in_(due), 10 * PRUNED_AT_ONCE)
            connection.execute(sa.delete(table).where(is_due))

    _review_guests(connection, day_of(service_seconds))
    for kind, days in BOARD_DAYS.items():
        expire(standings, standings.c.period, kind, _past_periods(connection, kind, now), days)
    idle = _first(connection, writers.c.id, writers.c.day < day_of(now) - GUEST_DAYS)
    expire(writers, writers.c.id, "writer", idle, GUEST_DAYS)
    node = nodes.c.fleet + " " + nodes.c.url
    gone = _first(connection, node, sa.func.abs(NOW - nodes.c.seen_at) > DAY_SECONDS)
    expire(nodes, node, "node", gone, 1)
    is_of_no_node = (arena_claims.c.fleet + " " + arena_claims.c.url).not_in(sa.select(node))
    connection.execute(sa.delete(arena_claims).where(_some(arena_claims, is_of_no_node)))
    sanction = sanctions.c.kind + " " + sanctions.c.player
    ended = _first(connection, sanction, sanctions.c.until < now)
    expire(sanctions, sanction, "sanction", ended, 1)
    is_abandoned = calls.AGE > calls.KEPT_SECONDS
    connection.execute(sa.delete(node_calls).where(_some(node_calls, is_abandoned)))


def _some(table: sa.Table, condition: Condition, most: int = PRUNED_AT_ONCE) -> Condition:
    """That many of the rows that meet it, and none that a write has locked."""
    keys = sa.select(*table.primary_key).where(condition).limit(most)
    return sa.tuple_(*table.primary_key).in_(keys.with_for_update(skip_locked=True))


def _first(
    connection: sa.Connection, name: Name, condition: Condition, most: int = PRUNED_AT_ONCE
) -> list[str]:
    return list(connection.scalars(sa.select(name).where(condition).order_by(name).limit(most)))


def _past_periods(connection: sa.Connection, kind: str, now: float) -> list[str]:
    """A look-up in the index for each, where DISTINCT would read every row."""
    period, current, found = standings.c.period, period_of(kind, now), [kind]
    while len(found) <= PRUNED_AT_ONCE and (
        following := _first(connection, period, sa.and_(period > found[-1], period < current), 1)
    ):
        found += following
    return found[1:]


def _due(
    connection: sa.Connection, kind: str, old: list[str], service_seconds: float, days: int
) -> list[str]:
    """Those that every node's clock has called old for that many days of service time."""
    is_of_kind = expiries.c.kind == kind
    connection.execute(sa.delete(expiries).where(is_of_kind, expiries.c.name.not_in(old)))
    noted = set(_first(connection, expiries.c.name, is_of_kind))
    noting = upsert(connection.engine, expiries).on_conflict_do_nothing()
    due = service_seconds + days * DAY_SECONDS
    for name in old:
        if name not in noted:
            connection.execute(noting, {"kind": kind, "name": name, "due": due})
    return _first(connection, expiries.c.name, is_of_kind & (expiries.c.due <= service_seconds))


def _review_guests(connection: sa.Connection, today: int) -> None:
    """A player whom a node of 0.1.0 saw last has only a date, so their days start from now."""
    has_date = players.c.review_day.is_not(None)
    dating = sa.update(players).values(review_day=None, due_day=today + GUEST_DAYS)
    connection.execute(dating.where(_some(players, has_date)))
    due = sa.select(players.c.id).where(players.c.due_day < today, ~has_date).limit(PRUNED_AT_ONCE)
    is_due = players.c.id.in_(connection.scalars(due.with_for_update(skip_locked=True)).all())
    played = sa.select(sa.func.coalesce(sa.func.sum(totals.c.kills + totals.c.rounds), 0))
    is_guest = played.where(totals.c.player == players.c.id).scalar_subquery() < REGULAR_FROM
    connection.execute(sa.delete(players).where(is_due, is_guest))
    connection.execute(sa.update(players).where(is_due).values(due_day=None))
