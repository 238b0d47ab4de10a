"""`tanksim admin backup`, and restoring as the manual says."""

import shutil
import tempfile
from collections import Counter
from contextlib import AsyncExitStack

import pytest
import trio

import tanksim
from support.admin import KEY, admin
from support.databases import PASSWORD, sql
from support.fleet import api, open_fleet
from support.network import quiet_settings, until
from tanksim.server import open_server

PLAYERS = 12


class Quick(tanksim.Mode):
    round_seconds, pause_seconds = 0.05, 0.2


async def test_a_backup_under_load_has_every_result_that_was_called_saved(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    settings = quiet_settings(mode=Quick, db=f"sqlite:///{tmp_path}/live.db", admin_key=KEY)
    saved, promised = Counter(), {}

    async def count_results(client):
        while True:
            await client.next_view()
            while client.messages:
                saved[client.welcome["player"]] += client.messages.pop().get("saved", False)

    async with open_fleet(settings, settings) as nodes, AsyncExitStack() as playing:
        joins = [tanksim.connect(nodes[n % 2].url, f"p{n}", roam=False) for n in range(PLAYERS)]
        clients = [await playing.enter_async_context(each) for each in joins]
        async with trio.open_nursery() as nursery:
            for client in clients:
                nursery.start_soon(count_results, client)
            for number in range(4):
                await until(lambda n=number: len(+saved) == PLAYERS and min(saved.values()) > n, 60)
                promised[number] = dict(saved)
                await admin(nodes[number % 2].url, "backup", tmp_path / f"{number}.db")
            nursery.cancel_scope.cancel()
    assert [*scratch.iterdir()] == []
    for number, counts in promised.items():
        copy = f"sqlite:///{tmp_path}/{number}.db"
        assert sql(copy, "PRAGMA integrity_check") == [("ok",)]
        stored = dict(sql(copy, "SELECT player, count(*) FROM results GROUP BY player"))
        assert all(stored[player] >= count for player, count in counts.items())
        assert stored == dict(sql(copy, "SELECT player, rounds FROM totals"))

    (tmp_path / "live.db-journal").unlink(missing_ok=True)
    shutil.copy(tmp_path / "3.db", tmp_path / "live.db")
    async with open_server(settings) as restored:
        for player, count in stored.items():
            assert (await api(restored.url, f"player?id={player}"))["rounds"] == count


async def test_a_backup_overwrites_nothing_and_leaves_nothing_when_it_fails(tmp_path):
    live = tmp_path / "live.db"
    async with open_server(quiet_settings(db=f"sqlite:///{live}", admin_key=KEY)) as node:
        with pytest.raises(ValueError, match="is already there"):
            await admin(node.url, "backup", live)
        with pytest.raises(ValueError, match="No such file"):
            await admin(node.url, "backup", tmp_path / "nowhere/copy.db")
    (tmp_path / "out").mkdir()
    async with open_server(quiet_settings(admin_key=KEY)) as node:
        with pytest.raises(ValueError, match="stores nothing"):
            await admin(node.url, "backup", tmp_path / "out/copy.db")
    assert [*(tmp_path / "out").iterdir()] == []


async def test_for_postgres_it_names_pg_dump(postgres, tmp_path):
    async with open_server(quiet_settings(db=postgres.new_database(), admin_key=KEY)) as node:
        with pytest.raises(ValueError, match="pg_dump") as caught:
            await admin(node.url, "backup", tmp_path / "copy.db")
    assert PASSWORD not in str(caught.value)
