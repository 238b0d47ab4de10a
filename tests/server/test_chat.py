"""Chat, on a mock clock."""

import json
from contextlib import AsyncExitStack

import pytest
import trio
from wsproto import events

import tanksim
from support.admin import news
from support.network import memory_server, quiet_settings, until
from tanksim.replays import Replay
from tanksim.replays._playback import Playback, map_and_rules_of


def heard(client, key="chat"):
    return [text for rows in news(client, key) for _, text in rows]


async def say(client, *lines, **options):
    for line in lines:
        await client.say(line, **options)
    await trio.sleep(0.5)


@pytest.mark.parametrize(
    ("setting", "arena", "is_on"),
    [({}, None, 0), ({}, "ours", 1), ({"chat": "all"}, None, 1), ({"chat": "off"}, "ours", 0)],
)
async def test_by_default_only_private_games_have_chat(autojump_clock, setting, arena, is_on):
    async with (
        memory_server(quiet_settings(**setting)) as served,
        served.join("ada", arena=arena) as ada,
        served.join("bob", arena=arena) as bob,
        served.join("far", arena="elsewhere") as far,
    ):
        await say(ada, "<b>hi</b>")
        assert ada.welcome["has_chat"] == is_on
        assert (
            news(bob, "chat") == news(ada, "chat") == [[[ada.welcome["tank"], "<b>hi</b>"]]] * is_on
        )
        assert news(ada, "chat_refused") == ["chat is off in this game"] * (not is_on)
        assert heard(far) == []


async def test_a_rematch_of_strangers_has_no_chat(autojump_clock):
    async with memory_server(quiet_settings(mode="duel")) as served:
        async with served.join("ada") as ada, served.join("bob"):
            name = ada.welcome["arena"]
        for _ in range(2):
            async with served.join("ada", arena=name) as ada, served.join("bob", arena=name):
                assert (ada.welcome["public"], ada.welcome["has_chat"]) == (False, False)


class Teams(tanksim.Mode):
    teams = 2


async def test_a_teams_line_reaches_neither_the_other_team_nor_spectators(autojump_clock):
    async with (
        memory_server(quiet_settings(mode=[Teams, "deathmatch"], chat="all")) as served,
        served.join("ada") as ada,
        served.join("foe") as foe,
        served.join("mate") as mate,
        served.join("alone", mode="deathmatch") as alone,
    ):
        watcher = await served.raw(spectate=True)
        await watcher.send(events.TextMessage('{"type": "chat", "text": "behind you"}'))
        await say(ada, "go left", team=True)
        await say(alone, "anyone?", team=True)
        await say(ada, "good game")
        assert [heard(each, "team_chat") for each in (ada, mate, foe)] == [["go left"]] * 2 + [[]]
        assert heard(foe) == ["good game"]
        assert news(alone, "chat_refused") == ["you are on no team"]
        while "chat" not in (message := await watcher.message("news")):
            assert "team_chat" not in message


async def test_lines_are_tidied_and_limited_in_length_and_rate(autojump_clock):
    async with memory_server(quiet_settings(chat="all")) as served, served.join("bob") as bob:
        raw = await served.raw(format="json")
        for text in "a\nb\u202ec\0", " \u200b ", "x" * 201, 7, "\N{ROCKET}" * 200:
            line = json.dumps({"type": "chat", "text": text}, ensure_ascii=False)
            await raw.send(events.TextMessage(line))
        while "chat_refused" not in (message := await raw.message("news")):
            pass
        assert message["chat_refused"] == "a line has at most 200 characters"
        await until(lambda: len(heard(bob)) == 2)
        assert heard(bob) == ["a b c", "\N{ROCKET}" * 200]
        with pytest.raises(ValueError, match="at most 200 characters"):
            await bob.say("x" * 201)
        await say(bob, *"1234567")
        await trio.sleep(2)
        await say(bob, "8")
        assert heard(bob)[2:] == [*"123458"]
        assert news(bob, "chat_refused") == ["too many lines: wait a moment"] * 2


async def test_a_crowd_that_all_shouts_at_once_disconnects_nobody(autojump_clock):
    async with memory_server(quiet_settings(chat="all")) as served, AsyncExitStack() as stack:
        crowd = [await stack.enter_async_context(served.join(f"p{n}")) for n in range(40)]
        sockets = [client._connections for client in crowd]
        for client in crowd * 5:
            await client.say("\N{ROCKET}" * 200)
        await trio.sleep(0.5)
        assert [client._connections for client in crowd] == sockets
        assert 20 <= len(heard(crowd[0])) < 40


class Strict(tanksim.Mode):
    min_players, pause_seconds = 2, 100

    def on_chat(self, player, text):
        if text == "/end":
            self.game.end_round(player)
        elif text == "/quit":
            self.game.kick(player)
        elif text == "oops":
            raise ZeroDivisionError
        return False if text in ("darn", "/end") else None


async def test_on_chat_sees_every_line_and_can_hide_it(autojump_clock, caplog):
    settings = quiet_settings(mode=Strict, chat="all")
    async with memory_server(settings) as served, served.join("ada") as ada:
        await say(ada, "darn")
        assert news(ada, "chat_refused") == ["chat opens when the round begins"]
        async with served.join("bob") as bob:
            await say(bob, "darn", "hello", "/end")
            await say(ada, "darn", "oops", "gg")
            await say(bob, "/quit")
            assert (heard(ada), ada.result["winner"]) == (["hello", "gg"], "bob")
    assert "ZeroDivisionError" in caplog.text


async def test_no_line_is_in_a_replay(autojump_clock, tmp_path):
    settings = quiet_settings(chat="all", record=str(tmp_path))
    async with memory_server(settings) as served, served.join("ada") as ada:
        await trio.sleep(1)
        await say(ada, "my secret")
        await trio.sleep(5)
    assert heard(ada) == ["my secret"]
    (path,) = tmp_path.glob("*.replay")
    with Replay(path) as replay:
        playback = Playback(replay, *map_and_rules_of(replay))
        stored = json.dumps([*playback.seek(0), *playback.advance(replay.ticks)])
    assert "ada" in stored
    assert "secret" not in stored
