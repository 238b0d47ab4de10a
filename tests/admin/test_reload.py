"""`tanksim admin reload`."""

import os
import ssl
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import pytest
import trio
import trustme

import tanksim
from support.admin import KEY, admin, ending, refusal, told
from support.fleet import api, api_where
from support.network import RawClient, until
from tanksim.client._endpoint import Endpoint
from tanksim.server import open_server
from tanksim.server.cluster.options import read_settings

MODE = """from tanksim import Map, Mode

class Mine(Mode):
    map, bots, pause_seconds = Map(WIDTH, 500), 0, 0

    def on_start(self):
        self.game.status, self.game.choices = "width WIDTH", ["end"]

    def on_choice(self, player, choice):
        self.game.end_round()
"""


def write(folder, width=900, config='mode = ["mine.py", "duel"]'):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(MODE.replace("WIDTH", str(width)))
    (folder / "server.toml").write_text(config)


@asynccontextmanager
async def serving(*folders, db="none"):
    """A node for each folder, as on machines that have their own files."""
    async with AsyncExitStack() as stack:
        nodes = []
        for folder in folders:
            options = {"port": 0, "db": db, "admin_key": KEY}
            source = partial(read_settings, str(folder / "server.toml"), options)
            server = open_server(source()[0], fleet="test", source=source)
            nodes.append(await stack.enter_async_context(server))
        await until(lambda: all(len(node.registry.urls()) == len(nodes) for node in nodes), 60)
        yield nodes


def join(node, name="ada", **options):
    return tanksim.connect(node.url, name, roam=False, **options)


async def test_a_fleet_reloads_together_or_not_at_all_and_a_round_finishes_first(tmp_path, db):
    folders = tmp_path / "a", tmp_path / "b"
    for folder in folders:
        write(folder)
    async with serving(*folders, db=db) as (asked, other), join(other) as ada:
        said = await admin(asked.url, "reload")
        assert said == "Reloaded 2 nodes: ran the unchanged file of the mode mine again\n"
        async with join(other, "bob") as bob:
            assert bob.welcome["arena"] == ada.welcome["arena"]
        for folder in folders:
            write(folder, 1100, 'mode = ["mine.py", "ctf"]\npassword = "new"')
        (folders[1] / "mine.py").write_text('raise ValueError("not UTF-8: \\udcff")')
        with pytest.raises(ValueError, match=rf"{other.url}: .*mine.py.*\(nothing was changed\)"):
            await admin(asked.url, "reload")
        async with join(asked) as bob:
            assert bob.welcome["status"] == "width 900"

        write(folders[1], 1100, (folders[0] / "server.toml").read_text())
        said = await admin(asked.url, "reload")
        for change in "removed the mode duel", "reloaded the mode mine", "changed password":
            assert change in said
        assert [mode["name"] for mode in await api(other.url, "modes")] == ["mine", "ctf"]
        await api_where(asked.url, "servers?mode=ctf", lambda nodes: len(nodes) == 2)
        assert (await refusal(join(other)))[0] == 4003
        async with join(other, "bob", password="new") as bob:
            assert bob.welcome["status"] == "width 1100"
        assert (ada.welcome["status"], ada.welcome["round"]) == ("width 900", 1)
        old_map, socket = ada.welcome["map"], ada._connections
        assert await Endpoint(other.url).get(old_map)
        await ada.choose("end")
        await until(lambda: ada.welcome["status"] == "width 1100")
        assert (ada.welcome["round"], ada._connections) == (2, socket)
        async with join(other, "cyd", password="new") as cyd:
            assert cyd.welcome["arena"] == ada.welcome["arena"]
        await admin(asked.url, "reload")
        with pytest.raises(ConnectionError, match="404"):
            await Endpoint(other.url).get(old_map)


async def test_a_removed_mode_ends_with_its_round_and_a_waiting_duel_is_still_matched(tmp_path):
    write(tmp_path)
    async with (
        serving(tmp_path) as (node,),
        join(node, arena="ours") as ada,
        join(node, "bob", mode="duel") as bob,
    ):
        write(tmp_path, 1100)
        await admin(node.url, "reload")
        write(tmp_path, config='mode = "duel"\nchat = "all"\n[rules]\nhit_points = 9')
        await admin(node.url, "reload")
        await until(lambda: bob.welcome["has_chat"])
        async with join(node, "cyd") as cyd:
            assert cyd.welcome["arena"] == bob.welcome["arena"]
            assert (await cyd.next_view()).me.hp == 9
        async with join(node, "friend", arena="ours", mode="mine"):
            await ada.choose("end")
            assert await ending(ada) == (1000, "this server no longer offers that game")
        assert ada.result


async def test_a_new_password_keeps_friends_together_and_keeps_out_one_who_is_kicked(tmp_path):
    config = 'mode = ["mine.py", "deathmatch"]\npassword = "{}"'
    write(tmp_path, config=config.format("old"))
    async with (
        serving(tmp_path) as (node,),
        join(node, arena="ours", password="old") as ada,
        join(node, "eve", password="old") as eve,
    ):
        write(tmp_path, config=config.format("new"))
        await admin(node.url, "reload")
        await admin(node.url, "kick", "eve")
        await ending(eve)
        for token in [eve.welcome["token"]] + [None] * 40:
            assert (await refusal(join(node, "eve", password="old", token=token)))[0] == 4003
        async with await trio.open_tcp_stream("127.0.0.1", node.port) as stream:
            hello = {"arena": "ours", "mode": "deathmatch", "switch": True, "password": "new"}
            await RawClient.joined(stream, **hello)
            await until(lambda: ada.welcome["mode"] == "deathmatch")
        write(tmp_path, config='mode = "deathmatch"')
        assert "removed the password" in await admin(node.url, "reload")


SOLO = """from pathlib import Path
from tanksim import Mode
import solo_words

WORD = Path(__file__).with_name("word.txt").read_text()

class Solo(Mode):
    one_round, bots, map = True, 0, "pit"

    def on_start(self):
        self.game.status, self.game.choices = WORD, ["finish"]

    def on_choice(self, player, choice):
        from solo_words import REASON
        self.game.end_round(player, REASON)
"""


async def test_a_solo_run_is_disturbed_by_no_reload_and_a_modes_data_file_is_read_again(tmp_path):
    files = {"solo.py": SOLO, "solo_words.py": "REASON = 'done'", "word.txt": "old"}
    for name, text in (files | {"server.toml": 'mode = "solo.py"'}).items():
        (tmp_path / name).write_text(text)
    async with serving(tmp_path) as (node,), join(node, arena="mine") as ada:
        (tmp_path / "word.txt").write_text("new")
        await admin(node.url, "reload")
        async with join(node, "bob") as bob:
            assert bob.welcome["status"] == "new"
        (tmp_path / "solo_words.py").write_text("oops(")
        with pytest.raises(ValueError, match="nothing was changed"):
            await admin(node.url, "reload")
        await ada.choose("finish")
        await until(lambda: ada.result)
        assert (ada.result["reason"], ada.welcome["round"]) == ("done", 1)


async def test_now_cuts_the_round_short_and_limits_change_too(tmp_path):
    write(tmp_path)
    async with serving(tmp_path) as (node,), join(node) as ada:
        write(tmp_path, 1100, 'mode = "mine.py"\nmax_per_address = 1\nadmin_key = "other"')
        assert "ignored the config file's admin_key" in await admin(node.url, "reload", "--now")
        await until(lambda: ada.welcome["status"] == "width 1100")
        assert await refusal(join(node, "bob")) == (1013, "too many connections from your address")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("mode = [", "server.toml"),
        ("arena_sise = 3", "did you mean arena_size"),
        ('mode = "gone.py"', "gone.py"),
        ('map = "gone.json"', "gone.json"),
        ('host = "127.0.0.2"', "host can be changed only by a restart"),
        ('tls_cert = "cert.pem"', "tls_cert can be changed only by a restart"),
        ("[rules]\ntick_rate = 40", "tick_rate can be changed only by a restart"),
    ],
)
async def test_a_bad_file_changes_nothing_and_says_why(tmp_path, config, cause):
    write(tmp_path)
    async with serving(tmp_path) as (node,):
        write(tmp_path, 1100, f'password = "new"\n{config}')
        with pytest.raises(ValueError, match=cause):
            await admin(node.url, "reload")
        async with join(node) as ada:
            assert ada.welcome["status"] == "width 900"


async def test_new_connections_get_the_new_certificate_and_old_ones_play_on(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    def renew():
        issued = authority.issue_cert("127.0.0.1")
        issued.private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
        return issued.cert_chain_pems[0].bytes().decode()

    async def served(node):
        return await trio.to_thread.run_sync(ssl.get_server_certificate, ("127.0.0.1", node.port))

    first = renew()
    write(tmp_path, config='mode = "mine.py"\ntls_cert = "cert.pem"')
    async with serving(tmp_path) as (node,), join(node) as ada:
        (tmp_path / "cert.pem").write_text("half a file")
        with pytest.raises(ValueError, match="expected a PEM certificate"):
            await admin(node.url, "reload")
        assert await served(node) == first
        second, socket = renew(), ada._connections
        await admin(node.url, "reload")
        assert await served(node) == second
        await admin(node.url, "say", "still here")
        assert (await told(ada, "host"), ada._connections) == ("still here", socket)


async def test_an_edit_that_keeps_a_modules_size_and_time_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    source = SOLO.replace("solo_words", "same_size").replace("= WORD,", "= same_size.REASON,")
    files = {"solo.py": source, "same_size.py": "REASON = 'old'", "word.txt": ""}
    for name, text in (files | {"server.toml": 'mode = "solo.py"'}).items():
        (tmp_path / name).write_text(text)
    async with serving(tmp_path) as (node,):
        saved = (module := tmp_path / "same_size.py").stat().st_mtime
        module.write_text("REASON = 'new'")
        os.utime(module, (saved, saved))
        await admin(node.url, "reload")
        async with join(node) as ada:
            assert ada.welcome["status"] == "new"
