import json
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from random import Random

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from support.databases import board, result, sql, tally, write
from tanksim.server.storage import compatibility
from tanksim.server.storage.worker import database, schema
from tanksim.server.storage.worker.store import Store
from tanksim.server.storage.write_queue import WriteQueue

DAY = 86_400


@pytest.fixture
def store(db):
    with closing(Store(db)) as store:
        yield store


@pytest.fixture
def connection(db):
    engine = database.open_engine(db)
    with engine.execution_options(is_reading=True).connect() as connection:
        yield connection
    engine.dispose()


def test_the_migrations_build_exactly_the_schema(store, connection):
    assert store.player("nobody") is None
    own_table = {"version_table": compatibility.VERSION_TABLE}
    context = MigrationContext.configure(connection, opts=own_table)
    assert compare_metadata(context, schema.metadata) == []
    assert context.get_current_revision() == compatibility.REVISIONS[-1]
    assert set(compatibility.TABLES) == set(schema.metadata.tables)


def test_nodes_that_start_at_the_same_moment_all_migrate(db):
    code = """
import sys
from tanksim.server.storage.worker.store import Store
store = Store(sys.argv[1])
print(flush=True), input()
store.heartbeat("", {"url": sys.argv[2]}, 60)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", code, db, url], **pipes))
            for url in "abcd"
        ]
        for node in nodes:
            node.stdout.readline()
        for node in nodes:
            node.stdin.write(b"\n")
    assert [node.returncode for node in nodes] == [0] * 4
    with closing(Store(db)) as store:
        assert len(store.heartbeat("", {"url": "e"}, 60)) == 4


def test_a_batch_that_comes_twice_counts_once(store):
    batch = [tally("ada", kills=2, shots=7), result("ada", won=True, kills=2)]
    for writer, number in ("one", 1), ("one", 1), ("two", 1), ("one", 1):
        store.write(writer, number, batch)
    ada = store.player("ada")
    assert [ada[key] for key in ("kills", "shots", "rounds", "wins")] == [4, 14, 2, 2]
    assert [row["won"] for row in ada["results"]] == [True, True]


def test_a_batch_that_fails_leaves_nothing_and_can_come_again(store):
    with pytest.raises(sa.exc.IntegrityError):
        store.write("node", 1, [tally("ada", kills=1), result("ada", place=None)])
    assert board(store) == []
    store.write("node", 1, [tally("ada", kills=1)])
    assert board(store) == [("Ada", 1)]


def test_nodes_that_write_the_same_players_at_once_lose_nothing(db, store):
    def play(seed):
        random, kills = Random(seed), Counter()
        with closing(Store(db)) as own:
            for number in range(1, 11):
                batch = [
                    tally(f"p{n}", kills=random.randint(1, 3)) for n in random.sample(range(30), 20)
                ]
                own.write(str(seed), number, batch)
                kills.update({write["name"]: write["kills"] for write in batch})
        return kills

    assert board(store) == []
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(play, range(3)), Counter()) == Counter(dict(board(store)))


def test_leaderboards_go_by_mode_and_period(store):
    long_ago, name = time.time() - 8 * DAY, "Bob'); DROP--\N{ROCKET}"
    writes = [tally("ada", kills=5, at=long_ago), tally("ada", kills=1, mode="stars")]
    store.write("node", 1, [*writes, tally("bob", kills=2, name=name), tally("cy", shots=3)])
    assert board(store) == [("Ada", 6), (name, 2)]
    assert board(store, "duel") == [("Ada", 5), (name, 2)]
    assert board(store, period="week") == board(store, period="day") == [(name, 2), ("Ada", 1)]
    assert board(store, "stars", "day") == [("Ada", 1)]


def save(store, writer, base, data, **fields):
    texts = {"base": json.dumps(base), "data": json.dumps(data)}
    store.write(writer, 1, [write("save", "ada", **texts, **fields)])
    return json.loads(store.saved([["ada", "duel"]])[0])


def test_the_later_leaving_decides_what_is_saved(store):
    save(store, "one", {}, {"level": 4}, at=200)
    assert save(store, "two", {}, {"level": 2, "hat": 1}, at=100) == {"level": 4, "hat": 1}
    assert store.saved([["ada", "stars"], ["bob", "duel"]]) == [None, None]


def test_two_nodes_changes_to_a_save_are_merged_by_key(store):
    base = save(store, "first", {}, {"coins": 1, "key": True, "level": 1, "hat": 1})
    save(store, "one", base, {"coins": 5, "level": 1, "hat": 1})
    merged = save(store, "two", base, base | {"level": 2, "hat": True})
    assert json.dumps(merged) == '{"coins": 5, "level": 2, "hat": true}'


@pytest.mark.parametrize("error", [40 * DAY, -40 * DAY])
def test_a_save_that_a_wrong_clock_dated_can_be_overwritten(db, store, error):
    save(store, "one", {}, {"level": 1})
    sql(db, f"UPDATE saves SET at = at + {error}")
    assert save(store, "two", {"level": 0}, {"level": 2}) == {"level": 2}


@pytest.mark.parametrize("error", [40 * DAY, -40 * DAY])
def test_a_node_with_a_wrong_clock_can_overwrite_a_save(store, monkeypatch, error):
    save(store, "one", {}, {"level": 1})
    wrong = time.time() + error
    monkeypatch.setattr(time, "time", lambda: wrong)
    assert save(store, "two", {"level": 0}, {"level": 2}) == {"level": 2}


def test_sqlite_needs_nothing_that_came_in_3_35(tmp_path, monkeypatch):
    statements, connect = [], sqlite3.dbapi2.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3.dbapi2, "connect", traced)
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    with closing(Store(f"sqlite:///{tmp_path}/game.db")) as store:
        store.write("node", 1, [tally("ada", kills=1), result("ada")])
        save(store, "other", {}, {"level": 1})
        store.heartbeat("", {"url": "a"}, 60)
        store.prune(time.time() + 40 * DAY)
    assert [text for text in statements if "INSERT INTO writers" in text]
    assert not [text for text in statements if "RETURNING" in text or "DROP COLUMN" in text]


def test_the_registry_holds_the_live_nodes_of_one_fleet(store):
    store.heartbeat("theirs", {"url": "a"}, 60)
    store.heartbeat("ours", {"url": "b"}, 60)
    assert store.heartbeat("ours", {"url": "c"}, 60) == [{"url": "b"}]
    assert store.heartbeat("ours", {"url": "c"}, -1) == []
    store.withdraw()
    assert store.heartbeat("ours", {"url": "b"}, 60) == []


def test_a_full_queue_still_sums_tallies_and_logs_and_counts_what_it_drops(caplog):
    queue = WriteQueue(capacity=2)
    for player in "ada", "bob", "cy", "ada":
        queue.add(player, tally(player, kills=1))
    queue.log_overflows()
    assert queue.overflows == 1
    assert "1 writes were dropped" in caplog.text
    assert {key: write["kills"] for key, write in queue.take(9).items()} == {"ada": 2, "bob": 1}
