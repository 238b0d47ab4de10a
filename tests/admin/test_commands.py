"""Each command is given to one node of two, about a player on the other."""

import json
import logging
import re
import time
from contextlib import asynccontextmanager, closing
from functools import partial

import psutil
import pytest
import trio

import tanksim
from support import on_linux
from support.admin import KEY, admin, ending, news, refusal, told, who
from support.databases import sql, tally
from support.fleet import api, api_where, open_fleet
from support.network import RawClient, memory_server, quiet_settings, until
from tanksim.bench.network.proxy import Network
from tanksim.server import open_server
from tanksim.server.game.arena import player_id
from tanksim.server.game.sanctions import time_left
from tanksim.server.storage.worker.store import Store

TOKEN = "token-of-eve-0123456789"
EVE = player_id(TOKEN)


def join(node, name, **options):
    return tanksim.connect(node.url, name, roam=False, **options)


@asynccontextmanager
async def two_nodes(db):
    """Only the first has the key that the tests give."""
    settings = quiet_settings(db=db, chat="all")
    async with open_fleet(settings.replace(admin_key=KEY), settings) as (asked, other):
        yield partial(admin, asked.url), asked, other


def store_kills(db, **kills):
    with closing(Store(db)) as store:
        ids = {"eve": EVE}
        rows = [tally(ids.get(n, player_id(n)), name=n, kills=k) for n, k in kills.items()]
        store.write("test", 1, rows)


def board_is(*names):
    return lambda rows: tuple(row["name"] for row in rows) == names


async def test_who_say_mute_rename_and_kick_reach_a_player_on_another_node(db, caplog):
    caplog.set_level(logging.INFO)
    store_kills(db, eve=9, ada=2)
    async with (
        two_nodes(db) as (command, asked, other),
        join(asked, "ada", arena="secret-place") as ada,
        join(other, "bob") as bob,
        join(other, "eve", token=TOKEN) as eve,
    ):
        listed = {row["name"]: row for row in await who(asked.url)}
        assert {name: row["node"] for name, row in listed.items()} == {
            "ada": asked.url, "bob": other.url, "eve": other.url
        }  # fmt: skip
        assert (listed["eve"]["player"], listed["eve"]["mode"]) == (EVE, "deathmatch")
        assert listed["ada"]["arena"] == "secret-place"
        assert re.search(rf"^{EVE} +deathmatch .* eve$", await command("who"), re.MULTILINE)

        assert await command("say", "Back", "in <b>5</b>") == "Told 3 players: Back in <b>5</b>\n"
        for client in ada, bob:
            assert await told(client, "host") == "Back in <b>5</b>"
            assert ["Back in <b>5</b>"] in news(client, "announce")

        await command("mute", "eve", "--for", "2h", "--reason", "spam")
        await command("rename", EVE, "Bob")
        await command("rename", "Bob", "bob")
        await until(lambda: bob.names.get(eve.welcome["tank"]) == "bob 2")
        await api_where(asked.url, "leaderboard", board_is("bob", "ada"))
        await eve.say("buy gold")
        assert await told(eve, "chat_refused") == "the host has muted you: spam (2 hours left)"
        with pytest.raises(ValueError, match=f"several players are called 'bob'.*{EVE}"):
            await command("kick", "bob")
        await command("unmute", "bob 2")
        await until(lambda: not other._admission._sanctions.of("mute", EVE))
        await eve.say("sorry")
        assert await told(bob, "chat") == [[eve.welcome["tank"], "sorry"]]

        await command("kick", "bob 2", "--reason", "cool off")
        assert await ending(eve) == (4002, "the host has removed you: cool off")
        await until(lambda: len(bob.names) == 1)
        async with join(asked, "eve", token=TOKEN) as again:
            assert again.names[again.welcome["tank"]] == "bob"
        await command("unrename", EVE)
        async with join(asked, "eva", token=TOKEN) as again:
            assert again.names[again.welcome["tank"]] == "eva"
        assert sql(db, "SELECT count(*) FROM node_calls") == [(0,)]
    for line in "'eve' (ID) joined", "'bob' (ID) left", "muted 'eve' (ID): spam", "kicked 'bob 2'":
        assert line.replace("ID", EVE) in caplog.text
    assert not re.search(f"secret-place|{KEY}|{TOKEN}|buy gold|sorry", caplog.text)


async def test_a_ban_reaches_every_node_hides_the_scores_and_outlasts_a_restart(db):
    store_kills(db, eve=9, ada=2)
    banned = 4002, "you are banned: griefing (7 days left)"
    async with two_nodes(db) as (command, asked, other), join(other, "eve", token=TOKEN) as eve:
        watcher = await RawClient.joined(
            await trio.open_tcp_stream("127.0.0.1", other.port), spectate=True, token=TOKEN
        )
        await command("ban", "eve", "--for", "1w", "--reason", "griefing")
        assert await ending(eve) == banned
        assert (await watcher.close_frame()).code == 4002
        await watcher.stream.aclose()
        for node in asked, other:
            assert await refusal(join(node, "not eve", token=TOKEN)) == banned
            await api_where(node.url, "leaderboard", board_is("ada"))
        async with join(other, "eve"):  # a name is nobody's
            pass
    async with open_server(quiet_settings(db=db, admin_key=KEY)) as node:
        await node._admission._sanctions._is_loaded.wait()
        assert await refusal(join(node, "eve", token=TOKEN)) == banned
        (ban,) = json.loads(await admin(node.url, "bans", "--json"))
        assert (ban["player"], ban["name"], ban["reason"]) == (EVE, "eve", "griefing")
        assert ban["until"] == pytest.approx(time.time() + 7 * 86_400, abs=3600)
        await admin(node.url, "unban", "eve")
        assert await admin(node.url, "bans") == "Nobody is banned.\n"
        async with join(node, "eve", token=TOKEN):
            await api_where(node.url, "leaderboard", board_is("eve", "ada"))


async def test_an_address_is_banned_on_every_node_and_is_stored_only_as_a_hash(db):
    settings = quiet_settings(db=db, admin_key=KEY, trusted_proxy="127.0.0.1")

    async def hello_from(node, address, **hello):
        stream = await trio.open_tcp_stream("127.0.0.1", node.port)
        client = await RawClient.opened(stream, [(b"X-Forwarded-For", address.encode())])
        streams.append(stream)
        await client.hello(**hello)
        return client

    streams = []
    async with open_fleet(settings, settings) as (asked, other):
        eve = await hello_from(other, "2001:db8::7", name="eve", token=TOKEN)
        sister = await hello_from(asked, "2001:db8::8", name="sis")
        for client in eve, sister:
            await client.message("welcome")
        said = await admin(asked.url, "ban", "eve", "--address")
        assert "and their address, with 1 more" in said
        for client in eve, sister, await hello_from(asked, "2001:db8::9", name="new"):
            closed = await client.close_frame()
            assert (closed.code, closed.reason) == (4002, "you are banned")
        assert (await (await hello_from(other, "2001:db8::9")).close_frame()).code == 4002
        await (await hello_from(other, "203.0.113.9")).message("welcome")
        ((stored,),) = sql(db, "SELECT address FROM sanctions")
        assert re.fullmatch("[0-9a-f]{32}", stored)
        assert EVE in await admin(other.url, "bans")
        await admin(asked.url, "unban", "eve")
        await until(lambda: not other._admission._sanctions.of("ban", EVE))
        await (await hello_from(other, "2001:db8::7", token=TOKEN)).message("welcome")
        for stream in streams:
            await stream.aclose()


async def test_someone_who_has_left_is_found_by_their_stored_name_or_their_last_visit(db):
    store_kills(db, eve=9, ada=2)
    async with open_server(quiet_settings(db=db, admin_key=KEY)) as node:
        await admin(node.url, "rename", "eve", "Player 1")
        with closing(Store(db)) as store:  # as if it had been queued before
            store.write("late", 1, [tally(EVE, name="eve", kills=1)])
        assert board_is("Player 1", "ada")(await api(node.url, "leaderboard"))
        assert (await api(node.url, f"player?id={EVE}"))["name"] == "Player 1"
        with pytest.raises(ValueError, match=r"address of 'ada' .* is not known"):
            await admin(node.url, "ban", "ada", "--address")
        async with join(node, "troll"):
            pass
        await until(lambda: not node.lobby.sessions)
        with pytest.raises(
            ValueError, match="nobody who is playing has exactly the name or id 'troll'"
        ):
            await admin(node.url, "kick", "troll")
        await admin(node.url, "ban", "troll", "--address")
        assert (await refusal(join(node, "troll again")))[0] == 4002


async def test_without_a_database_a_ban_holds_until_it_expires_and_takes_a_held_tank(monkeypatch):
    async with open_server(quiet_settings(admin_key=KEY)) as node:
        stream = await trio.open_tcp_stream("127.0.0.1", node.port)
        resume = (await RawClient.joined(stream, name="eve", token=TOKEN)).welcome["resume"]
        await stream.aclose()
        await until(lambda: not node.lobby.sessions[resume].seat)
        assert await who(node.url) == []
        await admin(node.url, "ban", "eve", "--for", "1h30m")
        await until(lambda: not node.lobby.sessions)
        assert await refusal(join(node, "eve", token=TOKEN)) == (
            4002,
            "you are banned: 90 minutes left",
        )
        later = time.time() + 5401
        monkeypatch.setattr("tanksim.server.game.sanctions.time.time", lambda: later)
        async with join(node, "eve", token=TOKEN):
            assert await admin(node.url, "bans") == "Nobody is banned.\n"


def test_an_ended_ban_gives_the_scores_back_and_a_guests_ban_outlasts_their_rows(db):
    store_kills(db, eve=9, ada=2)
    ban = {"kind": "ban", "name": "", "reason": "", "address": None}
    with closing(Store(db)) as store:
        store.impose_sanction(ban | {"player": EVE, "until": time.time() - 1})
        store.impose_sanction(ban | {"player": player_id("ada"), "until": None})
        assert board_is("eve")(store.leaderboard("", "day", 10))
        for _ in range(2):
            store.prune(time.time())
            sql(db, "UPDATE service_time SET seconds = seconds + 40 * 86400")
    assert sql(db, "SELECT count(*) FROM players") == [(0,)]
    assert sql(db, "SELECT player FROM sanctions") == [(player_id("ada"),)]


async def test_with_the_database_down_a_node_still_kicks_its_own_and_says_what_it_cannot_do(
    postgres,
):
    async with (
        two_nodes(postgres.new_database()) as (command, asked, other),
        join(asked, "eve") as eve,
    ):
        await trio.to_thread.run_sync(postgres.stop)
        try:
            await until(lambda: not asked.statistics()["database_up"])
            with pytest.raises(ValueError, match="the database is unavailable"):
                await command("ban", eve.welcome["player"])
            with pytest.raises(
                ValueError, match=f"may have another 'eve'.*{eve.welcome['player']}"
            ):
                await command("kick", "eve")
            with pytest.raises(ValueError, match=f"{other.url}: it did not answer"):
                await command("kick", eve.welcome["player"])
            assert (await ending(eve))[0] == 4002
        finally:
            await trio.to_thread.run_sync(postgres.start)


@on_linux
async def test_polling_does_not_hide_that_nothing_can_be_written(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    others = psutil.Process().children()
    async with open_server(quiet_settings(db=f"sqlite:///{tmp_path}/game.db")) as node:
        await until(lambda: node.statistics()["database_up"])
        (worker,) = {*psutil.Process().children()} - {*others}
        worker.rlimit(psutil.RLIMIT_FSIZE, (0, 0))
        await until(lambda: not node.statistics()["database_up"])
        await node._fleet.poll()
        assert not node.statistics()["database_up"]
    assert "the database is back" not in caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ban", "nobody"], "no player has exactly the name or id 'nobody'"),
        (["ban", "ada", "--for", "2"], "for: must be like 90s"),
        (["ban", "ada", "--for", "0s"], "for: must be from 1s"),
        (["mute", "ada", "--for", "99999999w"], "for: must be from 1s"),
        (["kick", "ada", "--reason", "я" * 41], "reason: must be at most 80 bytes"),
        (["rename", "ada", "x" * 21], "name: must be 1 to 20 visible"),
        (["unban", "ada"], "is not banned"),
        (["say", "\u200b"], "text: must not be empty"),
        (["say", "x" * 201], "at most 200 characters"),
        (["say", "x" * 5000], "at most 4,096 bytes"),
    ],
)
async def test_a_bad_command_names_the_cause_and_touches_nobody(arguments, cause):
    async with open_server(quiet_settings(admin_key=KEY)) as node, join(node, "ada"):
        with pytest.raises(ValueError, match=cause):
            await admin(node.url, *arguments)
        assert [(row["name"], row["muted"]) for row in await who(node.url)] == [("ada", False)]


async def test_the_longest_reason_is_told_whole():
    async with open_server(quiet_settings(admin_key=KEY)) as node, join(node, "eve") as eve:
        await admin(node.url, "ban", "eve", "--for", "3650d", "--reason", "я" * 40)
        assert (await ending(eve))[1] == f"you are banned: {'я' * 40} (3,650 days left)"


def test_time_left_is_rounded_up_in_a_unit_that_suits():
    told = [time_left(seconds) for seconds in (0.2, 100, 599.5, 3599, 7199, 86_399, 604_799)]
    units = "1 second", "100 seconds", "10 minutes", "60 minutes", "2 hours", "24 hours", "7 days"
    assert told == [f"{each} left" for each in units]


async def test_the_round_trip_is_that_of_the_players_link(autojump_clock):
    async with memory_server(network=Network(150, 0)) as served, served.join("far"):
        (row,) = await served.server._status.who()
    assert row["rtt_ms"] == pytest.approx(150, abs=17)
