"""Poolers, locks and links that are cut."""

import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

import psycopg
import pytest
import sqlalchemy as sa
import trio

from support.databases import board, result, sql, tally, write
from tanksim.server.storage import preflight
from tanksim.server.storage.database_client import DatabaseClient, UnavailableError
from tanksim.server.storage.worker import database
from tanksim.server.storage.worker.store import Store


@pytest.fixture(params=["directly", "through PgBouncer"])
def port(request, postgres):
    if request.param == "directly":
        yield postgres.port
    else:
        with postgres.bouncer() as port:
            yield port


def by_port(url, port):
    return sa.make_url(url).set(port=port).render_as_string(hide_password=False)


@contextmanager
def link_cut_at(marker, port):
    """Yields the port of a relay that stops at those bytes. Only the client learns of it."""

    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                passed, is_cut, _ = data.partition(marker)
                sink.sendall(passed)
                if is_cut:
                    source.shutdown(socket.SHUT_RDWR)
                    return

    def serve():
        with listener.accept()[0] as client:
            threading.Thread(target=relay, args=(server, client), daemon=True).start()
            relay(client, server)

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(("127.0.0.1", port)) as server,
    ):
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


def test_nodes_share_one_connection_of_pgbouncer_and_leave_nothing_on_it(postgres):
    with postgres.bouncer() as port:
        preflight.prepare(db := by_port(postgres.new_database(), port))
        with closing(Store(db)) as one, closing(Store(db)) as two:
            for number in range(1, 9):  # psycopg would prepare a statement at its sixth use
                for name, store in ("one", one), ("two", two):
                    writes = [tally(p, kills=1) for p in ("ada", "zoë")] + [result("ada")]
                    store.write(name, number, [*writes, write("save", "ada", data="{}")])
                    store.heartbeat("", {"url": name}, 60)
                    store.prune(time.time())
            assert board(one) == [("Zoë", 16), ("Ada", 16)]
        assert sql(db, "SHOW lock_timeout") == [("0",)]
        assert sql(db, "SELECT name FROM pg_prepared_statements") == []


@pytest.mark.parametrize("marker", [b"Q\0\0\0\x0bCOMMIT", b"last-of-the-batch"])
def test_the_locks_of_a_node_whose_link_is_cut_are_freed(postgres, port, monkeypatch, marker):
    monkeypatch.setattr(database, "IDLE_SECONDS", 1)
    monkeypatch.setattr(database, "LOCK_SECONDS", 10)
    db = postgres.new_database()
    writes = [tally("ada", kills=5), result("ada"), result("ada", mode="last-of-the-batch")]
    with closing(Store(db)) as healthy, link_cut_at(marker, port) as cut_port:
        assert board(healthy) == []
        with closing(Store(by_port(db, cut_port))) as cut:
            cut.is_migrated = True
            with pytest.raises(sa.exc.OperationalError):
                cut.write("cut", 1, writes)
        healthy.write("healthy", 1, [tally("ada", kills=1)])
        assert board(healthy) == [("Ada", 1)]


async def test_a_lock_that_stays_holds_up_only_the_write(postgres, caplog):
    database = DatabaseClient(db := postgres.new_database())
    async with trio.open_nursery() as nursery:
        nursery.start_soon(database.run)
        await database.call("write", "node", 1, [tally("ada", kills=1)])
        with psycopg.connect(db) as other:
            other.execute("SELECT * FROM players FOR UPDATE")
            with pytest.raises(UnavailableError):
                await database.call("write", "node", 2, [tally("ada", kills=1)])
            assert database.is_up
            assert await database.call("heartbeat", "", {"url": "a"}, 60) == []
        await database.call("write", "node", 2, [tally("ada", kills=1)])
        assert (await database.call("player", "ada"))["kills"] == 2
        nursery.cancel_scope.cancel()
    assert "a write waits for another client" in caplog.text


def test_a_database_that_comes_back_empty_is_migrated_again(postgres):
    with closing(Store(db := postgres.new_database())) as store:
        assert board(store) == []
        sql(db, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        with pytest.raises(sa.exc.ProgrammingError):
            board(store)
        store.write("node", 1, [tally("ada", kills=1)])
        assert board(store) == [("Ada", 1)]
