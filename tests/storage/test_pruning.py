import time
from collections import Counter
from contextlib import closing

import pytest

from support.databases import board, result, sql, tally, write
from tanksim.server.storage.worker import pruning, schema
from tanksim.server.storage.worker.store import Store

DAY = 86_400


@pytest.fixture
def store(db):
    with closing(Store(db)) as store:
        yield store


def fill(store):
    guest = [tally("guest", kills=1), result("guest"), write("save", "guest", data="{}")]
    store.write("node", 1, [*guest, tally("regular", kills=10)])
    store.heartbeat("", {"url": "a"}, 60)


def sizes(db):
    tables = schema.metadata.tables.keys() - {"service_time", "expiries", "sanctions_version"}
    return +Counter({name: sql(db, f"SELECT count(*) FROM {name}")[0][0] for name in tables})


def serve_for(db, days):
    sql(db, f"UPDATE service_time SET seconds = seconds + {days * DAY}")


def test_throw_away_guests_and_past_periods_are_cleared_out_and_regulars_stay(db, store):
    fill(store)
    now = time.time()
    sql(db, f"UPDATE nodes SET seen_at = seen_at - {2 * DAY}")
    serve_for(db, 29)
    store.prune(now + 29 * DAY)
    assert len(board(store)) == 2
    serve_for(db, 3)
    store.prune(now + 32 * DAY)
    assert board(store) == [("Regular", 10)]
    serve_for(db, 30)
    store.prune(now + 62 * DAY)
    assert sizes(db) == {"players": 1, "totals": 1, "standings": 2}
    store.prune(now + 62 * DAY)
    assert sql(db, "SELECT * FROM expiries") == []


@pytest.mark.parametrize(("writing", "pruning"), [(0, 40), (-40, 0), (40, 0), (0, -40), (0, 4000)])
def test_a_wrong_clock_deletes_nothing(db, store, monkeypatch, writing, pruning):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + writing * DAY)
    fill(store)
    sql(db, f"UPDATE nodes SET seen_at = seen_at + {(writing - pruning) * DAY}")  # its own clock
    before = sizes(db)
    monkeypatch.setattr(time, "time", lambda: now + pruning * DAY)
    for _ in range(3):
        store.prune(time.time())
        serve_for(db, 0.4)
    assert sizes(db) == before


def test_a_board_that_one_clock_calls_current_is_kept(db, store):
    fill(store)
    for days_ahead in 40, 0, 40:
        store.prune(time.time() + days_ahead * DAY)
        serve_for(db, 9)
    assert len(board(store, period="day")) == len(board(store, period="week")) == 2


def test_a_guest_whom_a_node_of_0_1_0_saw_last_gets_all_their_days(db, store):
    fill(store)
    serve_for(db, 31)
    sql(db, "UPDATE players SET review_day = 1")
    store.prune(time.time())
    assert len(board(store)) == 2
    serve_for(db, 31)
    store.prune(time.time())
    assert len(board(store)) == 1


def test_service_time_runs_no_faster_with_more_nodes_and_makes_no_leap(db, store, monkeypatch):
    def after(seconds):
        Clock.seconds += seconds
        for node in store, other:
            node.prune(time.time())
        return sql(db, "SELECT seconds FROM service_time")[0][0]

    class Clock:
        seconds = 1000

        def monotonic(self):
            return self.seconds

    monkeypatch.setattr(pruning, "time", Clock())
    with closing(Store(db)) as other:
        assert [after(0), after(20), after(20), after(40 * DAY)] == [0, 20, 40, 640]
        sql(db, "UPDATE service_time SET seconds = 5")  # as when a backup is restored
        assert [after(20), after(20)] == [5, 25]
