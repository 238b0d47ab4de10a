"""Databases of other releases and other programs."""

import json
import shutil
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from support import run
from support.databases import PASSWORD, board, free_port, result, sql, tally, write
from tanksim.server.game.arena import player_id
from tanksim.server.storage import database_url, preflight
from tanksim.server.storage.worker.store import Store

RELEASED = Path(__file__).parents[1] / "fixtures" / "0.1.0"
TABLES = "totals", "standings", "results", "saves", "writers"
ZOE = player_id("token-of-zoe-0123456789")


@pytest.fixture
def released(db):
    if database_url.is_shared(db):
        sql(db, (RELEASED / "database.sql").read_text(encoding="utf-8"))
    else:
        shutil.copy(RELEASED / "database.sqlite", database_url.sqlite_path(db))
    return db


def refusal(db, *options):
    done = run("serve", "--port", 0, "--db", db, *options)
    assert (done.returncode, done.stdout) == (1, "")
    assert PASSWORD not in done.stderr
    (line,) = done.stderr.splitlines()
    return line


def test_a_database_of_0_1_0_opens_whole_and_is_added_to(released):
    """database.json is what 0.1.0's API answered from each."""
    served = json.loads((RELEASED / "database.json").read_bytes())[released.partition(":")[0]]
    before = [set(sql(released, f"SELECT * FROM {table}")) for table in TABLES]
    preflight.prepare(released)
    with closing(Store(released)) as store:
        store.prune(time.time() + 10**9)
        assert [set(sql(released, f"SELECT * FROM {table}")) for table in TABLES] == before
        assert store.leaderboard("", "all", 20) == served["leaderboard"]
        for token, record in served["players"].items():
            assert store.player(player_id(token)) == record
        (base,) = store.saved([[ZOE, "bank"]])
        assert json.loads(base) == {"coins": 10, "title": "Zoë", "bag": {"keys": [1, 2.5, None]}}

        save = write("save", ZOE, mode="bank", base=base, data='{"coins": 11}')
        store.write("node", 1, [save, result(ZOE), tally(ZOE, kills=1, name="Zoë")])
        assert board(store) == [("Zoë", 12), ("Ада \N{ROCKET}", 1)]
        assert len(store.player(ZOE)["results"]) == 4
        assert store.saved([[ZOE, "bank"]]) == ['{"coins": 11}']
    assert sql(released, "SELECT * FROM alembic_version") == [("1",)]  # for nodes of 0.1.0
    assert sql(released, "SELECT * FROM tanksim_version") == [("4",)]


def test_a_file_of_0_1_0_is_written_while_a_node_of_0_1_0_has_it_open(tmp_path):
    path = shutil.copy(RELEASED / "database.sqlite", tmp_path / "game.db")
    with closing(sqlite3.connect(path)) as old_node, closing(Store(f"sqlite:///{path}")) as store:
        assert old_node.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
        assert old_node.execute("SELECT count(*) FROM players").fetchall() == [(3,)]
        store.write("node", 1, [tally("ada", kills=1)])
        assert old_node.execute("SELECT count(*) FROM players").fetchall() == [(4,)]
        old_node.close()
        assert len(board(store)) == 3
        assert store.take_warnings() == []
    assert sql(f"sqlite:///{path}", "PRAGMA journal_mode") != [("wal",)]


@pytest.mark.parametrize("revision", ["1", "ae1027a6acf"])
def test_another_programs_alembic_version_is_left_alone(db, revision):
    sql(db, "CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    sql(db, f"INSERT INTO alembic_version VALUES ('{revision}')")
    preflight.prepare(db)
    with closing(Store(db)) as store:
        store.write("node", 1, [tally("ada", kills=1)])
        assert board(store) == [("Ada", 1)]
    assert sql(db, "SELECT * FROM alembic_version") == [(revision,)]


def test_a_database_of_a_newer_release_is_refused(db):
    with closing(Store(db)) as store:
        store.player("ada")
    sql(db, "UPDATE tanksim_version SET version_num = '99'")
    assert "from a newer release of tanksim" in refusal(db, "--workers", 2)
    with closing(Store(db)) as store, pytest.raises(ValueError, match="newer release"):
        store.write("node", 1, [tally("ada")])


def test_another_programs_tables_of_the_same_names_are_refused(db):
    sql(db, "CREATE TABLE players (shirt INTEGER)")
    with pytest.raises(ValueError, match="another program has tables named players"):
        preflight.prepare(db)


def test_a_file_that_is_no_database_is_refused_and_left_as_it_is(tmp_path):
    (path := tmp_path / "notes.txt").write_text(text := "a shopping list\n" * 100)
    with pytest.raises(ValueError, match=r"notes\.txt: file is not a database"):
        preflight.prepare(f"sqlite:///{path}")
    assert path.read_text() == text


def test_an_encoding_that_cannot_hold_every_name_is_refused(postgres):
    assert "its encoding is LATIN1" in refusal(postgres.new_database("LATIN1"))


def test_sql_ascii_holds_every_name(postgres):
    preflight.prepare(db := postgres.new_database("SQL_ASCII"))
    name, listing = "李雷 \N{ROCKET} 100%'\\", {"url": "a", "region": "Zürich"}
    with closing(Store(db)) as store:
        store.write("node", 1, [tally("ada", kills=1, name=name)])
        assert board(store) == [(name, 1)]
        store.heartbeat("", listing, 60)
        assert store.heartbeat("", {"url": "b"}, 60) == [listing]


def test_a_database_that_is_down_or_silent_is_not_refused(monkeypatch):
    monkeypatch.setattr(preflight, "CHECK_SECONDS", 0.3)
    assert preflight.prepare(f"postgresql://ada@127.0.0.1:{free_port()}/game") is None
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert preflight.prepare(f"postgresql://ada@127.0.0.1:{silent.getsockname()[1]}/a") is None
