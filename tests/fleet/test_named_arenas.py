from contextlib import AsyncExitStack, closing, suppress

import pytest
import trio

import tanksim
from support.databases import free_port
from support.fleet import open_fleet
from support.network import quiet_settings, until
from tanksim.server.game.arena_claims import _id_of
from tanksim.server.storage.worker.store import Store


@pytest.fixture
def settings(db):
    return quiet_settings(db=db)


async def test_friends_who_ask_different_nodes_at_once_meet(settings):
    async def play(url, arena):
        async with tanksim.connect(url, "p", arena=arena) as client:
            places[arena].append(client.url)
            await until(lambda: all(len(urls) == 3 for urls in places.values()))

    places = {f"den {number}": [] for number in range(6)}
    async with open_fleet(settings, settings, settings) as nodes, trio.open_nursery() as nursery:
        for arena in places:
            for node in nodes:
                nursery.start_soon(play, node.url, arena)
    assert [len(set(urls)) for urls in places.values()] == [1] * 6


async def test_a_client_that_may_not_roam_is_told_where_the_arena_is(settings):
    async with open_fleet(settings, settings) as (one, other):
        async with tanksim.connect(one.url, "ada", arena="den"):
            with pytest.raises(tanksim.Disconnected, match=f"is on the node {one.url}"):
                async with tanksim.connect(other.url, "bob", arena="den", roam=False):
                    pass
        with trio.fail_after(30):  # until the claim is given up
            while True:
                with suppress(tanksim.Disconnected):
                    async with tanksim.connect(other.url, "bob", arena="den", roam=False):
                        break
                await trio.sleep(0.5)


async def test_a_node_with_no_room_for_an_arena_does_not_claim_it(settings):
    async with (
        open_fleet(settings.replace(max_arenas=1), settings) as (full, free),
        tanksim.connect(full.url, "ada", arena="first"),
        tanksim.connect(full.url, "bob", arena="second") as bob,
    ):
        assert bob.url == free.url


async def test_a_first_join_outlasts_the_claim_of_a_node_that_has_just_died(settings):
    async with open_fleet(settings) as (node,):
        await until(lambda: node.statistics()["database_up"], 60)
        dead, fleet = f"http://127.0.0.1:{free_port()}/", node.registry.fleet
        with closing(Store(settings.db)) as store:
            store.heartbeat(fleet, node.registry._own_listing() | {"url": dead}, 10)
            assert store.claim_arenas(fleet, dead, [_id_of("den")], 4) == {}
        async with tanksim.connect(node.url, "ada", arena="den") as ada:
            assert ada.url == node.url


async def test_two_arenas_that_got_one_name_in_an_outage_become_one(postgres):
    settings = quiet_settings(db=postgres.new_database())
    async with open_fleet(settings, settings) as nodes, AsyncExitStack() as stack:
        await trio.to_thread.run_sync(postgres.stop)
        try:
            await until(lambda: not any(node.statistics()["database_up"] for node in nodes))
            joinings = [tanksim.connect(node.url, "p", arena="den") for node in nodes]
            friends = [await stack.enter_async_context(each) for each in joinings]
            assert friends[0].url != friends[1].url
        finally:
            await trio.to_thread.run_sync(postgres.start)
        await until(lambda: all(len(friend.names) == 2 for friend in friends), 60)
        await until(lambda: sum(len(node.lobby.arenas) for node in nodes) == 1)


async def test_a_draining_node_lets_a_friend_in_and_then_hands_the_arena_on(settings):
    async with (
        open_fleet(settings, settings) as (old, new),
        trio.open_nursery() as nursery,
        tanksim.connect(old.url, "ada", arena="den") as ada,
    ):
        nursery.start_soon(old.drain, 3)
        await until(lambda: old.lobby.is_draining)
        async with tanksim.connect(new.url, "bob", arena="den") as bob:
            assert bob.url == old.url
            await until(lambda: ada.url == bob.url == new.url and len(ada.names) == 2, 40)


def test_a_claim_lasts_while_its_node_is_heard_from_and_wants_it(db):
    store = Store(db)
    for url in "a", "b":
        store.heartbeat("", {"url": url}, 10)
    assert store.claim_arenas("", "a", ["x", "y", "z"], 60) == {}
    assert store.claim_arenas("", "b", ["x"], 60) == {"x": "a"}
    assert store.claim_arenas("another fleet", "b", ["x"], 60) == {}
    assert store.renew_arena_claims("", "a", ["x", "z"], 60) == {}
    assert store.claim_arenas("", "b", ["x", "y"], 60) == {"x": "a"}
    assert store.claim_arenas("", "b", ["x"], 0) == {}
    assert store.renew_arena_claims("", "a", ["x", "z"], 60) == {"x": "b"}
    store.withdraw()
    assert store.claim_arenas("", "a", ["y"], 60) == {}
    store.close()
