"""What one address can make a node hold, within every limit on its sockets."""

import pytest
import trio
from wsproto import events

from support.network import RawClient, memory_server, quiet_settings, until
from tanksim import Mode
from tanksim.protocol import Close
from tanksim.server.game import admission
from tanksim.server.http.client_address import client_address

GREEDY, OTHER = "192.0.2.1", "192.0.2.2"


async def enter(served, peer, **hello):
    return await RawClient.joined(await served.dial(peer), **hello)


async def refusal(served, peer, **hello):
    raw = await RawClient.opened(await served.dial(peer))
    await raw.hello(**hello)
    return await raw.next(events.CloseConnection)


async def enter_and_drop(served, peer, **hello):
    raw = await enter(served, peer, **hello)
    await raw.stream.aclose()
    await trio.sleep(0.05)
    return raw.welcome


async def test_held_tanks_count_against_their_address_and_the_oldest_go_first(autojump_clock):
    async with memory_server(quiet_settings(max_per_address=4)) as served:
        other = await enter_and_drop(served, OTHER)
        dropped = [await enter_and_drop(served, GREEDY) for _ in range(10)]
        kept = [welcome["resume"] for welcome in (other, *dropped[-4:])]
        assert [*served.server.lobby.sessions] == kept


async def test_the_welcome_comes_first_even_if_a_held_tank_makes_way(autojump_clock):
    greeter = type("M", (Mode,), {"on_join": lambda self, p: self.game.announce("Hi", to=p)})
    async with memory_server(quiet_settings(mode=greeter, max_per_address=1)) as served:
        await enter_and_drop(served, "")
        async with served.join("ada") as ada:
            assert ada.messages[0]["type"] == "welcome"


async def test_held_tanks_of_one_address_leave_half_a_public_arena_free(autojump_clock):
    async with memory_server(quiet_settings(arena_size=20)) as served:
        for _ in range(30):
            await enter_and_drop(served, GREEDY)
        assert served.server.statistics()["players"] == 10


async def test_one_tokens_idle_tabs_do_not_take_every_stranger_in_duels(autojump_clock):
    async with memory_server(quiet_settings(mode="duel")) as served:
        tabs = [await enter(served, GREEDY, token="t" * 16) for _ in range(10)]
        strangers = [await enter(served, OTHER) for _ in range(6)]
        idle = {tab.welcome["arena"] for tab in tabs}
        assert [each.welcome["arena"] in idle for each in strangers] == 2 * [True] + 4 * [False]


async def test_arenas_count_against_their_address_and_empty_ones_do_not_tick(autojump_clock):
    async with memory_server(quiet_settings(max_per_address=8)) as served:
        for number in range(12):
            last = await enter_and_drop(served, GREEDY, arena=f"a{number}")
        assert ([*served.server.lobby.arenas], served.server.ticker.loop.rooms) == (
            ["a8", "a9", "a10", "a11"],
            [],
        )
        back = await enter(served, GREEDY, resume=last["resume"])
        assert back.welcome["resumed"]
        assert await back.next(events.BytesMessage)
        for number in range(3):
            await enter(served, GREEDY, arena=f"b{number}")
        refused = await refusal(served, GREEDY, arena="c")
        assert refused.reason == "too many named arenas from your address"
        assert await enter(served, GREEDY)
        assert await enter(served, OTHER, arena="c")


async def test_an_arena_that_nobody_is_in_yields_when_the_node_has_no_more(autojump_clock):
    async with memory_server(quiet_settings(max_arenas=3)) as served:
        for name in "abc":
            await enter_and_drop(served, GREEDY, arena=name)
        newcomer = await enter(served, OTHER)
        assert [*served.server.lobby.arenas] == ["b", "c", newcomer.welcome["arena"]]


@pytest.mark.parametrize("kind", [{"spectate": True}, {"format": "json"}])
async def test_one_address_may_take_every_slot_but_must_share_them(autojump_clock, kind):
    async with memory_server(quiet_settings(max_spectators=4, max_json_clients=4)) as served:
        greedy = [await enter(served, GREEDY, **kind) for _ in range(4)]
        for newest in greedy[:1:-1]:
            await enter(served, OTHER, **kind)
            assert "more than its share" in (await newest.close_frame()).reason
        for peer in GREEDY, OTHER:
            assert (await refusal(served, peer, **kind)).code == Close.TRY_LATER


async def test_a_class_of_thirty_has_an_arena_and_a_spectator_each_through_a_drop(autojump_clock):
    async with memory_server() as served:
        pupils = [await enter_and_drop(served, GREEDY, arena=f"p{n}") for n in range(30)]
        for pupil in pupils:
            assert (await enter(served, GREEDY, resume=pupil["resume"])).welcome["resumed"]
            await enter(served, GREEDY, arena=pupil["arena"], spectate=True)
        assert served.server.statistics()["arenas"] == 30


async def test_a_token_takes_back_the_tank_that_is_held_for_it(autojump_clock):
    async with memory_server() as served:
        first = await enter_and_drop(served, GREEDY)
        elsewhere = await enter(served, GREEDY, token=first["token"], arena="den")
        back = await enter(served, GREEDY, token=first["token"])
        assert (elsewhere.welcome["resumed"], back.welcome["resumed"]) == (False, True)
        assert back.welcome["tank"] == first["tank"]


async def test_two_tabs_of_one_token_are_never_matched_in_a_public_duel(autojump_clock):
    async with memory_server(quiet_settings(mode="duel")) as served:
        one = await served.raw()
        two, stranger = await served.raw(token=one.welcome["token"]), await served.raw()
        assert stranger.welcome["arena"] == one.welcome["arena"] != two.welcome["arena"]
        await until(lambda: served.server.statistics()["arenas"] == 2)


@pytest.mark.parametrize(
    ("forwarded", "address"),
    [
        (b"203.0.113.7:51234", "203.0.113.7"),
        (b"[2001:db8::7]:443", "2001:db8::"),
        (b"[2001:db8::7]", "2001:db8::"),
        (b"198.51.100.1, 203.0.113.7:80, 10.0.0.2:9", "203.0.113.7"),
        (b"[nonsense", "10.0.0.1"),
    ],
)
def test_a_forwarded_address_may_have_a_port(forwarded, address):
    proxies = quiet_settings(trusted_proxy="10.0.0.0/8").trusted_proxy
    assert client_address("10.0.0.1", forwarded, proxies) == address


async def test_a_newcomer_who_cannot_be_seated_leaves_nothing(autojump_clock, monkeypatch):
    def no_memory(*_):
        raise MemoryError

    monkeypatch.setattr(admission, "PlayerSeat", no_memory)
    async with memory_server() as served:
        assert (await refusal(served, OTHER)).code == 1011
        assert (served.server.lobby.sessions, served.server.lobby.arenas) == ({}, {})
