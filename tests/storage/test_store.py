import json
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

from tanksim.server.storage import database, schema
from tanksim.server.storage.backlog import Backlog
from tanksim.server.storage.store import Store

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


def write(kind, player, **fields):
    common = {"kind": kind, "player": player, "name": player.title(), "mode": "duel"}
    return common | {"at": time.time()} | fields


def tally(player, **fields):
    return write("tally", player, **{"kills": 0, "deaths": 0, "shots": 0, "hits": 0} | fields)


def result(player, **fields):
    outcome = {"kind": "result", "won": False, "place": 1, "score": 0, "seconds": 9.5}
    return tally(player) | outcome | fields


def board(store, mode="", period="all"):
    return [(row["name"], row["kills"]) for row in store.leaderboard(mode, period, 100)]


def test_the_migrations_build_exactly_the_schema(store, connection):
    assert store.player("nobody") is None
    assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_nodes_that_start_at_the_same_moment_all_migrate(db):
    code = """
import sys
from tanksim.server.storage.store import Store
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


def test_the_later_leaving_decides_what_is_saved(store):
    store.write("one", 1, [write("save", "ada", data='{"level": 4}', at=200)])
    store.write("two", 1, [write("save", "ada", data='{"level": 2}', at=100)])
    found = store.saved([["ada", "duel"], ["ada", "stars"], ["bob", "duel"]])
    assert [json.loads(data) for data in found] == [{"level": 4}, {}, {}]


def test_throw_away_guests_and_past_periods_are_cleared_out_and_regulars_stay(store, connection):
    now = time.time()
    guest = [tally("guest", kills=1), result("guest"), write("save", "guest", data="{}")]
    store.write("node", 1, [*guest, tally("regular", kills=10)])
    store.prune(now + 29 * DAY)
    assert len(board(store)) == 2
    store.prune(now + 32 * DAY)
    assert board(store) == [("Regular", 10)]
    sizes = {
        name: connection.scalar(sa.select(sa.func.count()).select_from(table))
        for name, table in schema.metadata.tables.items()
    }
    assert +Counter(sizes) == {"players": 1, "totals": 1, "standings": 2}


def test_the_directory_holds_the_live_nodes_of_one_fleet(store):
    store.heartbeat("theirs", {"url": "a"}, 60)
    store.heartbeat("ours", {"url": "b"}, 60)
    assert store.heartbeat("ours", {"url": "c"}, 60) == [{"url": "b"}]
    assert store.heartbeat("ours", {"url": "c"}, -1) == []
    store.withdraw()
    assert store.heartbeat("ours", {"url": "b"}, 60) == []


def test_a_full_backlog_still_sums_tallies_and_logs_and_counts_what_it_drops(caplog):
    backlog = Backlog(capacity=2)
    for player in "ada", "bob", "cy", "ada":
        backlog.add(player, tally(player, kills=1))
    backlog.log_overflows()
    assert backlog.overflows == 1
    assert "1 writes were dropped" in caplog.text
    assert {key: write["kills"] for key, write in backlog.take(9).items()} == {"ada": 2, "bob": 1}
