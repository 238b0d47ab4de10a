"""The file is deleted or replaced under nodes that are using it."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
import sqlalchemy as sa

import tanksim
from support import on_posix
from support.databases import board, sql, tally
from support.fleet import api
from support.network import quiet_settings, until
from tanksim.server import open_server
from tanksim.server.storage.worker import sqlite_file, writing
from tanksim.server.storage.worker.store import Store

RELEASED = Path(__file__).parents[1] / "fixtures" / "0.1.0" / "database.sqlite"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "game.db"


@pytest.fixture
def nodes(path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "SETTLE_SECONDS", 0.05)
    with closing(Store(f"sqlite:///{path}")) as one, closing(Store(f"sqlite:///{path}")) as two:
        for number in range(1, 11):
            one.write("one", number, [tally("ada", kills=1)])
            two.write("two", number, [tally("bob", kills=2)])
        yield one, two


def kills_in(path):
    assert sql(f"sqlite:///{path}", "PRAGMA integrity_check") == [("ok",)]
    with closing(Store(f"sqlite:///{path}")) as store:
        return dict(board(store))


def write_again(nodes):
    nodes[0].write("one", 11, [tally("ada", kills=1)])
    nodes[1].write("two", 11, [tally("bob", kills=2)])
    return [warning for node in nodes for warning in node.take_warnings()]


@pytest.mark.parametrize(
    "delete",
    [
        Path.unlink,
        lambda path: shutil.rmtree(path.parent),
        lambda path: path.rename(path.with_name("moved.db")),
        lambda path: (path.unlink(), path.touch()),
    ],
)
@on_posix
def test_a_deleted_file_is_put_back_with_its_rows(path, nodes, delete):
    delete(path)
    rescued, followed = write_again(nodes)
    assert "was deleted, and has been put back" in rescued
    assert followed == rescued
    assert kills_in(path) == {"Ada": 11, "Bob": 22}


@pytest.mark.parametrize("put", [pytest.param(shutil.move, marks=on_posix), shutil.copyfile])
def test_a_file_that_takes_its_place_is_kept_whole_and_written_to(path, nodes, put):
    put(shutil.copy(RELEASED, path.with_name("backup.db")), path)
    assert ["was replaced" in warning for warning in write_again(nodes)] == [True, True]
    assert kills_in(path) == {"Zoë": 11, "Ада \N{ROCKET}": 1, "Ada": 1, "Bob": 2}


def test_a_busier_database_that_is_copied_over_it_is_noticed(path, nodes):
    with closing(Store(f"sqlite:///{path}.other")) as other:
        for number in range(1, 40):
            other.write("other", number, [tally("cy", kills=1)])
    for _ in range(2):
        nodes[0].heartbeat("", {"url": "a"}, 60)
    assert nodes[0].take_warnings() == []
    shutil.copyfile(f"{path}.other", path)
    nodes[0].heartbeat("", {"url": "a"}, 60)
    (warning,) = write_again(nodes)
    assert "was replaced" in warning
    assert kills_in(path) == {"Cy": 39, "Ada": 1, "Bob": 2}


@pytest.mark.parametrize("put", [shutil.move, shutil.copyfile])
@on_posix
def test_a_backup_that_is_restored_after_a_rescue_is_noticed(path, nodes, put):
    def beat():
        for node, url in zip(nodes, "ab", strict=True):
            node.heartbeat("", {"url": url}, 60)
        return [warning for node in nodes for warning in node.take_warnings()]

    beat()
    backup = shutil.copy(path, path.with_name("backup.db"))
    sql(f"sqlite:///{backup}", "UPDATE nodes SET seen_at = seen_at - 5")
    path.unlink()
    assert ["put back" in warning for warning in beat()] == [True, True]
    assert beat() == []
    put(backup, path)
    assert ["was replaced" in warning for warning in beat()] == [True, True]
    assert beat() == []


@on_posix
def test_a_write_during_which_the_file_goes_is_not_confirmed_and_counts_once(
    path, nodes, monkeypatch
):
    def apply_and_delete(*arguments):
        apply(*arguments)
        path.unlink()

    apply = writing.Writer.apply
    with monkeypatch.context() as patch:
        patch.setattr(writing.Writer, "apply", apply_and_delete)
        with pytest.raises(OSError, match="deleted or replaced"):
            write_again(nodes)
    write_again(nodes)
    assert kills_in(path) == {"Ada": 11, "Bob": 22}


@on_posix
def test_nodes_that_are_writing_as_it_is_deleted_lose_and_double_nothing(path, nodes):
    def play(node, writer, player):
        for number in range(11, 31):
            if (writer, number) == ("one", 20):
                for file in path.parent.iterdir():
                    file.unlink(missing_ok=True)
            for _ in range(5):
                with suppress(OSError, sa.exc.OperationalError):
                    node.write(writer, number, [tally(player, kills=1)])
                    break

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(play, nodes, ("one", "two"), ("ada", "bob")))
    assert kills_in(path) == {"Ada": 30, "Bob": 40}


@on_posix
async def test_a_server_logs_it_and_a_result_told_as_saved_is_in_the_file(path, caplog):
    class Short(tanksim.Mode):
        bots, round_seconds, pause_seconds = 2, 0.5, 0.1

    async with open_server(quiet_settings(mode=Short, bots=None, db=f"sqlite:///{path}")) as server:
        await api(server.url, "leaderboard")
        shutil.rmtree(path.parent)
        async with tanksim.connect(server.url, "ada") as ada:
            await until(lambda: any(message.get("saved") for message in ada.messages))
            assert sql(f"sqlite:///{path}", "SELECT player FROM results")[0] == (
                ada.welcome["player"],
            )
    assert caplog.text.count(f"{path} was deleted") == 1
