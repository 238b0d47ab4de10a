"""Who may give commands, and who may join."""

import json
import stat
import subprocess
from functools import partial

import pytest
import trio

import tanksim
from support import IS_WINDOWS, run, running
from support.admin import KEY, admin, admin_now, ending, post, refusal, who
from support.databases import free_port
from support.fleet import get
from support.network import RawClient, memory_server, quiet_settings
from support.nginx import PREFIX, nginx_before
from support.processes import interrupt
from tanksim.admin._client import AdminClient
from tanksim.server import Settings, open_server
from tanksim.server.admin import api
from tanksim.server.guesses import Guesses, TooManyGuessesError

BEARER = {"Authorization": f"Bearer {KEY}"}
KICK = b'{"player": "ada"}'
in_thread = trio.to_thread.run_sync


@pytest.fixture(autouse=True)
def _no_wait_after_a_wrong_key(monkeypatch):
    monkeypatch.setattr(api, "WRONG_KEY_SECONDS", 0)


def commands_of(node):
    paths = map(bytes.decode, node.frontend.routes)
    return [path.removeprefix("/api/admin/") for path in paths if path.startswith("/api/admin/")]


def statuses_without_the_key(url, command):
    tries = [
        post(url, command, KICK),
        post(url, command, None, "GET"),
        post(url, f"{command}?key={KEY}&admin_key={KEY}", KICK, Cookie=f"key={KEY}"),
        post(url, command, None, "OPTIONS"),
        post(url, command, KICK, Authorization="Bearer "),
        post(url, command, KICK, **BEARER, Origin="https://elsewhere.invalid"),
        post(url, command, KICK, **BEARER, Origin="null"),
    ]
    return [status for status, _ in tries]


@pytest.mark.parametrize("is_proxied", [False, True], ids=["direct", "nginx"])
async def test_every_command_is_refused_without_the_key(tmp_path, is_proxied, monkeypatch):
    monkeypatch.setattr(api, "WRONG_KEYS_A_MINUTE", 100)
    port = free_port()
    proxied = f"http://127.0.0.1:{port}{PREFIX}"
    proxy = {"public_url": proxied, "trusted_proxy": "127.0.0.1"} if is_proxied else {}
    settings = quiet_settings(admin_key=KEY, db=f"sqlite:///{tmp_path}/game.db", **proxy)
    async with open_server(settings) as node:
        with nginx_before(node.url, port, tmp_path):
            url = proxied if is_proxied else node.url
            async with tanksim.connect(url, "ada") as ada:
                assert len(commands_of(node)) == 13
                for command in commands_of(node):
                    statuses = await in_thread(statuses_without_the_key, url, command)
                    assert statuses == [401] * 5 + [403] * 2, command
                    wrong = partial(post, url, command, KICK, Authorization=f"Bearer {KEY}x")
                    assert await in_thread(wrong) == (401, "that is not this server's admin key\n")
                assert [row["name"] for row in await who(url + "admin")] == ["ada"]
                await admin(url, "backup", tmp_path / "copy.db")
                await admin(url, "kick", "ada")
                assert (await ending(ada))[0] == 4002
            status, headers = await in_thread(get, url + "admin")
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert (tmp_path / "copy.db").read_bytes().startswith(b"SQLite format 3")


async def test_an_embedded_server_takes_no_commands_until_it_is_given_a_key():
    async with open_server(quiet_settings()) as node:
        with pytest.raises(ValueError, match="this server has no admin key"):
            await admin(node.url, "who")


async def test_wrong_guesses_lock_out_their_address_alone():
    async with open_server(quiet_settings(admin_key=KEY)) as node:
        guess = partial(post, node.url, "who", **{"X-Forwarded-For": "203.0.113.9"})
        wrong = [await in_thread(partial(guess, Authorization=f"Bearer {n}")) for n in range(20)]
        assert [status for status, _ in wrong[:10]] == [401] * 10
        assert [status for status, _ in wrong[10:]].count(429) > 7
        assert await who(node.url) == []  # the proxy's own machine


async def test_a_short_secret_waits_with_the_wrong_guesses_and_a_long_one_need_not(autojump_clock):
    guesses = Guesses(2)
    assert [guesses.is_right(word, "tanks", "class") for word in ("a", "tanks ", "b")] == [0, 1, 0]
    for word in "tanks", "c":
        with pytest.raises(TooManyGuessesError):
            guesses.is_right(word, "tanks", "class")
    assert guesses.is_right("k" * 32, "k" * 32, "class")
    await trio.sleep(30)
    assert guesses.is_right("Zoe\u0308", "Zoë", "class")


def test_serve_keeps_a_private_key_that_admin_finds_with_the_server(data_folder):
    assert "you have no `tanksim serve` running" in run("admin", "who").stderr
    with running("serve", "--port", 0, "--workers", 2, stderr=subprocess.PIPE) as server:
        key = (data_folder / "admin.key").read_text().strip()
        if not IS_WINDOWS:  # where the folder is private, and files have no modes
            assert stat.S_IMODE((data_folder / "admin.key").stat().st_mode) == 0o600

        async def play():
            second = f"http://127.0.0.1:{server.port + 1}/"
            async with tanksim.connect(second, "ada", roam=False) as ada:
                (row,) = json.loads((await in_thread(run, "admin", "who", "--json")).stdout)
                assert (row["name"], row["node"]) == ("ada", second)
                done = await in_thread(run, "admin", "kick", "ada", "--admin-key", "guess")
                assert (done.returncode, done.stdout) == (1, "")
                assert done.stderr == "Error: that is not this server's admin key\n"
                await admin(server.url, "ban", "ada", key=None)
                assert await ending(ada) == (4002, "you are banned")

        trio.run(play)
        interrupt(server)
        log = server.stderr.read()
    assert "admin: banned 'ada'" in log
    assert len(key) >= 32
    assert key not in log
    with running("serve", "--port", 0) as again:
        assert "ada" in admin_now(again.url, "bans", key=key)
        again.kill()
        again.wait()
    with pytest.raises(ValueError, match="you have no `tanksim serve` running"):
        AdminClient(None, None)


def test_the_stored_key_is_sent_to_no_other_machine(data_folder):
    data_folder.mkdir()
    (data_folder / "admin.key").write_text("mine")
    with pytest.raises(ValueError, match="own key is sent to no other"):
        AdminClient("https://tanks.invalid/", None)


@pytest.mark.parametrize(
    "given", [{"password": 90210}, {"password": " "}, {"admin_key": "90210é"}, {"admin_key": ""}]
)
def test_a_bad_secret_is_refused_without_being_repeated(given):
    with pytest.raises(ValueError, match=f"{next(iter(given))}: must be") as caught:
        Settings(**given)
    assert "90210" not in str(caught.value) + repr(Settings(password="90210", admin_key="90210"))


async def test_players_and_spectators_need_the_password(autojump_clock):
    async with memory_server(quiet_settings(password="Zoë 1")) as served:
        assert await refusal(served.join("a")) == (4003, "this server needs a password")
        assert await refusal(served.join("a", password="zoë 1")) == (4003, "that password is wrong")
        for hello in {"spectate": True}, {"format": "json"}, {"resume": "r" * 20, "arena": "new"}:
            client = await RawClient.opened(await served.dial())
            await client.hello(**hello)
            assert (await client.close_frame()).code == 4003
        assert not served.server.lobby.arenas
        async with served.join("ada", password="Zoë 1"):
            assert (await served.raw(spectate=True, password="Zoë 1")).welcome["spectating"]
        codes = [(await refusal(served.join("a", password=str(n))))[0] for n in range(40)]
        assert (codes[0], codes.count(1013) > 5) == (4003, True)
