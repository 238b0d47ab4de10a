"""Another program reads the SQLite file in a transaction, which keeps every writer out."""

import logging
import sqlite3
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa
import trio

from support.databases import board, tally
from tanksim.server.storage import database_client
from tanksim.server.storage.database_client import DatabaseClient, LockedError
from tanksim.server.storage.worker import database
from tanksim.server.storage.worker.store import Store


@contextmanager
def open_reader(path):
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM players").fetchall()
        yield


def test_only_the_first_write_that_is_locked_out_waits_the_whole_time(tmp_path, monkeypatch):
    def note_timeout(connection):
        timeouts.append(connection.exec_driver_sql("PRAGMA busy_timeout").scalar())

    monkeypatch.setattr(database, "LOCK_SECONDS", 0.2)
    with closing(Store(f"sqlite:///{tmp_path}/game.db")) as store:
        store.write("node", 1, [tally("ada", kills=1)])
        timeouts = []
        sa.event.listen(store._engine, "commit", note_timeout)
        with open_reader(tmp_path / "game.db"):
            for _ in range(2):
                with pytest.raises(sa.exc.OperationalError, match="locked"):
                    store.write("node", 2, [tally("ada", kills=1)])
                assert board(store) == [("Ada", 1)]
        for batch in 2, 3:
            store.write("node", batch, [tally("ada", kills=1)])
        assert timeouts == [200, 200, 100, 200, 100, 200]
        assert board(store) == [("Ada", 3)]


async def test_a_lock_that_lasts_is_logged_with_its_cure_and_its_end(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(database_client, "LOCK_LOG_SECONDS", 0)
    caplog.set_level(logging.INFO)
    client = DatabaseClient(f"sqlite:///{tmp_path}/game.db")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(client.run)
        await client.call("write", "node", 1, [tally("ada", kills=1)])
        with open_reader(tmp_path / "game.db"):
            for _ in range(2):
                with pytest.raises(LockedError):
                    await client.call("write", "node", 2, [tally("ada", kills=1)])
                assert (await client.call("player", "ada"))["kills"] == 1
        await client.call("write", "node", 2, [tally("ada", kills=1)])
        nursery.cancel_scope.cancel()
    began, lasted, ended = caplog.messages
    assert "a write waits for another client" in began
    assert "nothing has been stored for" in lasted
    assert "one that only reads" in lasted
    assert "no longer waits" in ended
