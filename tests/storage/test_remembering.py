import gc
import hashlib
import os
import subprocess
import sys

import psutil
import pytest
import trio
from wsproto import events

import tanksim
from support import IS_WINDOWS, run, running
from support.databases import PASSWORD, sql
from support.fleet import api, api_where, metrics
from support.network import RawClient, quiet_settings, until, view_where
from support.processes import interrupt
from tanksim import Map, Mode, Rules
from tanksim.server import Settings, open_server

FACING = Map(900, 300, spawns=[(200, 150), (700, 150)])


class Visits(Mode):
    bots = None

    def on_restore(self, player):
        self.game.announce(f"visit {player.saved['visits'] + 1}", to=player)

    def on_leave(self, player):
        player.saved["visits"] = player.saved.get("visits", 0) + 1
        if player.name == "hoarder":
            player.saved["junk"] = "x" * 5000


def has_heard(client, text):
    return lambda: any(text in message.get("announce", ()) for message in client.messages)


def database_worker_of(pid):
    (database,) = [
        c
        for c in psutil.Process(pid).children(recursive=True)
        if "storage.worker" in c.cmdline()[-1]
    ]
    return database


async def test_a_result_told_as_saved_survives_kill_9(db, tmp_path):
    FACING.save(tmp_path / "facing.json")
    serve = "serve", "--port", 0, "--db", db, "--mode", "duel", "--map", tmp_path / "facing.json"
    with running(*serve) as server:
        await api(server.url, "leaderboard")
        database = database_worker_of(server.pid)
        async with tanksim.connect(server.url, "ada") as ada, tanksim.connect(server.url, "bob"):
            ada.drive(fire=True)
            await until(lambda: ada.result)
            database.kill()
            server.kill()
    assert (ada.result["won"], ada.result["saved"]) == (True, True)
    with running(*serve) as server:
        (leader,) = await api(server.url, "leaderboard?mode=duel&period=week")
        record = await api(server.url, f"player?id={leader['player']}")
    assert leader == {"player": ada.welcome["player"], "name": "ada", "kills": 1, "wins": 1}
    assert (record["shots"], record["results"][0]["won"]) == (ada.result["shots"], True)


async def test_totals_follow_a_game_across_rounds_and_a_dead_database_worker(tmp_path):
    class Quick(Mode):
        bots, round_seconds, pause_seconds = None, 0.7, 0.2

    db = f"sqlite:///{tmp_path}/game.db"
    settings = quiet_settings(mode=Quick, map=FACING, rules=Rules(reload_seconds=0.1), db=db)
    async with (
        open_server(settings) as server,
        tanksim.connect(server.url, "ada") as ada,
        tanksim.connect(server.url, "bob"),  # a round with nobody else is not stored
    ):
        path = f"player?id={ada.welcome['player']}"
        ada.drive(fire=True)
        await api_where(server.url, path, lambda found: found and found["rounds"])
        database_worker_of(os.getpid()).kill()
        await until(lambda: server.statistics()["database_up"] == 0)
        ada.drive(fire=False)
        await until(lambda: ada.result["shots"] == 0)
        told = [message["shots"] for message in ada.messages if message["type"] == "result"]
        found = await api_where(server.url, path, lambda found: found["rounds"] >= len(told))
    assert found["shots"] == sum(told) > 0


async def test_stars_gives_back_level_and_place_to_the_token_and_not_to_the_name(db):
    bare = Rules(wall_density=0, crate_density=0)  # a new arena might have a wall on the spot
    settings = quiet_settings(mode="stars", map=Map(20_000, 20_000), rules=bare, db=db)
    async with open_server(settings) as server, tanksim.connect(server.url, "ada") as ada:
        (session,) = server.lobby.sessions.values()
        session.player.tank.level = 4
        left = (await view_where(ada, lambda view: view.me.level == 4)).me
    async with (
        open_server(settings) as server,
        tanksim.connect(server.url, "ada") as namesake,
        tanksim.connect(server.url, "ada", token=ada.welcome["token"]) as back,
    ):
        me = (await view_where(back, lambda view: view.me.level == 4)).me
        assert (me.x, me.y) == pytest.approx((left.x, left.y), abs=1)
        assert (await namesake.next_view()).me.level == 1


async def test_saved_data_is_bounded_and_never_overwritten_unread(tmp_path, caplog):
    settings = quiet_settings(mode=Visits, db=f"sqlite:///{tmp_path}/game.db")
    async with open_server(settings) as server:
        async with tanksim.connect(server.url, "ada") as first:
            token = first.welcome["token"]
        async with tanksim.connect(server.url, "ada", token=token) as second:
            await until(has_heard(second, "visit 2"))
        async with tanksim.connect(server.url, "hoarder", token=token) as third:
            await until(has_heard(third, "visit 3"))
        (database := database_worker_of(os.getpid())).suspend()
        try:
            async with tanksim.connect(server.url, "ada", token=token):
                pass
            await until(lambda: server.statistics()["players"] == 0)
        finally:
            database.resume()
        async with tanksim.connect(server.url, "ada", token=token) as last:
            await until(has_heard(last, "visit 4"))
    assert "['junk'] is not kept: it makes player.saved larger than 4096 bytes" in caplog.text
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("game.db*"))
    assert token.encode() not in stored
    assert hashlib.blake2b(token.encode(), digest_size=16).hexdigest().encode() in stored


async def test_storing_and_asking_leave_no_cycles(tmp_path):
    async def visit():
        async with await trio.open_tcp_stream("127.0.0.1", server.port) as stream:
            raw = await RawClient.joined(stream, token="t" * 20)
            assert "saved" in await raw.message("result")
            await raw.send(events.CloseConnection(1000))
        for path in "api/leaderboard", "api/leaderboard?limit=0", "api/servers", "metrics":
            async with await trio.open_tcp_stream("127.0.0.1", server.port) as stream:
                await stream.send_all(f"GET /{path} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
                assert await stream.receive_some()
        await until(lambda: server.statistics()["connections"] == 0)

    class Brief(Visits):
        round_seconds = 0.2

    async with open_server(quiet_settings(mode=Brief, db=f"sqlite:///{tmp_path}/a.db")) as server:
        await visit()  # the first fills caches
        gc.collect()
        gc.disable()
        try:
            await visit()
            assert gc.collect() == 0
        finally:
            gc.enable()


async def test_only_the_command_stores_without_being_asked(data_folder):
    async with open_server(quiet_settings()) as server:
        assert await api(server.url, "leaderboard") == []
    with running("serve", "--port", 0, "--db", "none") as server:
        assert await api(server.url, "leaderboard") == []
    assert not [*data_folder.glob("*.db*")]
    with running("serve", "--port", 0) as server:
        assert await api(server.url, "leaderboard") == []
    assert (data_folder / "tanksim.db").stat().st_size


def test_the_serving_process_imports_no_database_library():
    code = "import sys, tanksim.server.cli; print({'sqlalchemy', 'psycopg'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_database_worker_imports_neither_the_game_nor_the_server():
    code = "import sys, tanksim.server.storage.worker.main\n"
    code += "print({'numpy', 'pydantic', 'trio'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_a_refused_password_is_logged_once_without_the_password_and_guests_play(postgres):
    db = postgres.url("postgres").replace(PASSWORD, "not-the-password")
    with running("serve", "--port", 0, "--db", db, stderr=subprocess.PIPE) as server:
        with pytest.raises(ConnectionError, match="503"):
            await api(server.url, "leaderboard")
        async with tanksim.connect(server.url, "ada", mode="duel") as ada:
            assert (await ada.next_view()).me.alive
        assert (await metrics(server.url))["tanksim_database_up"] == 0
        interrupt(server)
        (line,) = [line for line in server.stderr if "INFO 'ada'" not in line]
    assert "password authentication failed" in line
    assert "not-the-password" not in line


@pytest.mark.parametrize(
    "url",
    [
        "mysql://ada:secret@127.0.0.1/game",
        "postgresql://ada:a@secret@127.0.0.1/game",
        "postgresql://ada:secret/a@127.0.0.1/game",
        "postgresql://ada:secret",
        ["postgresql://ada:secret@127.0.0.1/game"],
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(ValueError, match=r"^db: ") as caught:
        Settings(db=url)
    assert "secret" not in str(caught.value)


def test_settings_do_not_show_the_password():
    assert "secret" not in repr(Settings(db="postgresql://ada:secret@127.0.0.1/game"))


def test_a_file_that_cannot_be_made_is_named(tmp_path):
    done = run("serve", "--port", 0, "--db", f"sqlite:///{tmp_path}")
    cause = "Permission denied" if IS_WINDOWS else "Is a directory"
    assert done.stderr == f"Error: cannot keep a database in {tmp_path}: {cause}\n"


async def test_a_save_survives_kill_9_while_its_player_is_still_there(tmp_path):
    (mode := tmp_path / "bank.py").write_text("""
from tanksim import Mode

class Bank(Mode):
    def on_join(self, player):
        self.game.after(0.1, lambda: player.saved.update(coins=1))

    def on_restore(self, player):
        self.game.announce(f"{player.saved['coins']} coin", to=player)
""")
    db = f"sqlite:///{tmp_path}/game.db"
    with running("serve", "--port", 0, "--db", db, "--mode", mode) as server:
        async with tanksim.connect(server.url, "ada") as ada:
            await api_where(server.url, f"player?id={ada.welcome['player']}", bool)
            await until(lambda: sql(db, "SELECT * FROM saves"))
            database_worker_of(server.pid).kill()
            server.kill()
    async with (
        open_server(quiet_settings(mode=str(mode), db=db)) as server,
        tanksim.connect(server.url, "ada", token=ada.welcome["token"]) as back,
    ):
        await until(has_heard(back, "1 coin"))
