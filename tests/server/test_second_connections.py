"""Who may have a second connection, and that it passes no limit."""

import gc

import pytest
import trio
from wsproto import events

from support.network import RawClient, memory_server, quiet_settings, until
from tanksim.bench.network.bad_clients import input_message
from tanksim.protocol import Close
from tanksim.server.net.second_connections import PlayerConnections
from tanksim.server.transport._pair import PairedTransport

PAIRED = b"\x03\x01\x00\x00\x00"


async def ask_for_second(served, first, peer="", path="/ws?second=1", **changes):
    second = await RawClient.opened(await served.dial(peer), path=path)
    given = {"number": 1, "beside": 0, "inputs": 0} | changes
    await second.hello(resume=given.pop("resume", first.welcome["resume"]), second=given)
    second.answer = await second.event()
    return second


async def paired(served, first):
    second = await ask_for_second(served, first)
    assert second.answer.data == PAIRED
    return second


def count(served, *names):
    return [served.server.statistics()[name] for name in names]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resume": "A" * 22}, "no connected player has that secret"),
        ({"resume": None}, "no connected player has that secret"),
        ({"peer": "203.0.113.9"}, "has another address"),
        ({"path": "/ws"}, "ws?second=1"),
        ({"beside": 7}, "no such first connection"),
        ({"number": 0}, "no such first connection"),
        ({"inputs": 2**31}, "the count of inputs"),
        ({"inputs": -1}, "bad hello: second.inputs"),
    ],
)
async def test_one_that_is_refused_gets_no_tank_and_harms_none(autojump_clock, changes, cause):
    async with memory_server() as served:
        first = await served.raw()
        refusal = (await ask_for_second(served, first, **changes)).answer
        assert (refusal.code, cause in refusal.reason) == (Close.REFUSED, True)
        await trio.sleep(2)
        assert count(served, "players", "connections") == [1, 1]
        await paired(served, first)


async def test_a_json_client_gets_none(autojump_clock):
    async with memory_server() as served:
        first = await served.raw(format="json")
        assert "JSON" in (await ask_for_second(served, first)).answer.reason


async def test_the_secret_stands_in_for_the_password(autojump_clock):
    async with memory_server(quiet_settings(password="word")) as served:
        await paired(served, await served.raw(password="word"))


@pytest.mark.parametrize(("each_a_second", "is_refused"), [(120, False), (240, True)])
async def test_the_two_share_one_rate_limit(autojump_clock, each_a_second, is_refused):
    async with memory_server() as served:
        both = [first := await served.raw(), await paired(served, first)]
        for _ in range(9 * 60):
            for client in both * (each_a_second // 60):
                await client.send(events.BytesMessage(input_message()))
            await trio.sleep(1 / 60)
            if count(served, "second_connections") == [0]:
                break
        assert count(served, "second_connections") == [int(not is_refused)]
        for client in both * is_refused:
            assert (await client.close_frame()).code == Close.REFUSED


async def test_a_third_replaces_the_one_that_the_client_has_given_up(autojump_clock):
    async with memory_server() as served:
        await paired(served, first := await served.raw())
        await ask_for_second(served, first, number=2, beside=1)
        assert (await first.close_frame()).code == Close.TIMED_OUT
        await trio.sleep(2)
        assert count(served, "players", "connections", "second_connections") == [1, 2, 1]


@pytest.mark.parametrize("limit", ["max_per_address", "max_connections"])
async def test_a_class_fits_with_two_each_and_latecomers_take_their_places(autojump_clock, limit):
    async with memory_server(quiet_settings(**{"max_per_address": 0, limit: 64})) as served:
        firsts = [await served.raw() for _ in range(32)]
        for first in firsts:
            await paired(served, first)
        latecomers = []
        for _ in range(32):
            latecomers.append(await served.raw())
            await trio.sleep(0.1)
            refusal = (await ask_for_second(served, latecomers[-1])).answer
            assert refusal.code == Close.TRY_LATER
        await trio.sleep(2)
        assert count(served, "players", "connections", "second_connections") == [64, 64, 0]


@pytest.mark.parametrize("limit", ["max_per_address", "max_connections"])
async def test_one_that_has_not_said_hello_keeps_nobody_out(autojump_clock, limit):
    async with memory_server(quiet_settings(**{"max_per_address": 0, limit: 2})) as served:
        await served.raw()
        silent = await RawClient.opened(await served.dial(), path="/ws?second=1")
        await served.raw()
        assert "no room" in (await silent.close_frame()).reason


async def test_a_busy_node_refuses_them_before_newcomers_and_an_overloaded_one_sheds_them(
    autojump_clock, monkeypatch
):
    async with memory_server() as served:
        ticker, first = served.server.ticker, await served.raw()
        second, note = await paired(served, first), ticker._note_duration
        monkeypatch.setattr(ticker, "_note_duration", lambda _: note(0.7 / 60))
        await trio.sleep(2)
        assert (await ask_for_second(served, await served.raw())).answer.code == Close.TRY_LATER
        assert count(served, "second_connections") == [1]
        monkeypatch.setattr(ticker, "_note_duration", lambda _: note(1 / 60))
        assert (await second.close_frame()).code == Close.TIMED_OUT
        assert count(served, "players", "second_connections") == [2, 0]


async def test_a_resume_elsewhere_closes_both(autojump_clock):
    async with memory_server() as served:
        both = [first := await served.raw(), await paired(served, first)]
        await served.raw(resume=first.welcome["resume"])
        assert [(await each.close_frame()).code for each in both] == [Close.DISPLACED] * 2
        assert count(served, "players", "second_connections") == [1, 0]


async def test_a_pair_is_freed_without_the_collector(autojump_clock):
    gc.collect()
    gc.disable()
    try:
        async with memory_server() as served:
            second = await paired(served, await served.raw())
            await second.send(events.CloseConnection(Close.NORMAL))
            await until(lambda: count(served, "players", "connections") == [0, 0])
            await trio.sleep(1)
            kinds = PairedTransport, PlayerConnections
            assert [each for each in gc.get_objects() if type(each) in kinds] == []
    finally:
        gc.enable()
