"""Saves, rejected writes and quotas, with a real database and game on a mock clock."""

import json
from collections import Counter
from contextlib import asynccontextmanager, closing
from functools import partial
from types import SimpleNamespace

import msgspec
import pytest
import trio

from support.databases import result, sql
from tanksim import Game, Map, Mode
from tanksim.server.game.arena import Session, player_id
from tanksim.server.storage import quotas
from tanksim.server.storage.database_client import LockedError, RejectedError, UnavailableError
from tanksim.server.storage.stats_tracker import StatsTracker
from tanksim.server.storage.worker import main as worker
from tanksim.server.storage.worker.store import Store


class Bank(Mode):
    map, bots, max_players = Map(3000, 3000), None, 64

    def on_restore(self, player):
        player.data.setdefault("restored", []).append(json.dumps(player.saved))


class Node:
    """The database and the arena of one `StatsTracker`, with no process or socket between."""

    def __init__(self, db, store, max_per_address):
        self.db, self.store, self.is_up, self.told = db, store, True, {}
        self.game = Game(Bank)
        self.config = SimpleNamespace(mode=Bank)
        self.stats = StatsTracker(self, max_per_address)

    async def call(self, *call):
        await trio.sleep(0.01)
        if not self.is_up:
            raise UnavailableError
        answer = worker._answer(self.store, self.db, *json.loads(msgspec.json.encode(call)))
        if "locked" in answer:
            raise LockedError
        if "rejected" in answer:
            raise RejectedError(answer["rejected"])
        return answer["value"]

    def run(self, action, *arguments):
        action(*arguments)

    def join(self, token="ada", address="", **saved):
        session = Session(self, self.game.join(token), token, address)
        session.player.saved.update(saved)  # as `on_join` might
        self.stats.enter(session, is_returning=True)
        return session

    async def restored(self, *arguments, **saved):
        session = self.join(*arguments, **saved)
        await trio.sleep(0.2)
        return session

    def leave(self, session):
        with self.stats.leaving(session):
            self.game.leave(session.player)

    def finish(self, session, **fields):
        note = partial(self.told.__setitem__, session.token)
        self.stats.store_result(session, result("", **fields), note)

    def stored(self, token="ada"):
        (text,) = self.store.saved([[player_id(token), Bank.name]])
        return text and json.loads(text)


@asynccontextmanager
async def open_node(db, max_per_address=0):
    with closing(Store(db)) as store:
        async with trio.open_nursery() as nursery:
            node = Node(db, store, max_per_address)
            nursery.start_soon(node.stats.run, trio.lowlevel.checkpoint)
            yield node
            nursery.cancel_scope.cancel()


@pytest.fixture
def file(tmp_path):
    return f"sqlite:///{tmp_path}/game.db"


@pytest.fixture
async def node(file):
    async with open_node(file) as node:
        yield node


async def test_every_change_is_stored_within_two_seconds_as_others_come_and_go(
    autojump_clock, node
):
    saved = (await node.restored()).player.saved
    saved["bag"] = {"keys": []}
    for number in range(12):
        other = node.join(f"other{number}")
        saved["bag"]["keys"].append(number)
        await trio.sleep(2)
        assert node.stored() == {"bag": {"keys": [*range(number + 1)]}}
        node.leave(other)
    saved["bag"] = Counter(keys=1)
    await trio.sleep(2)
    saved["bag"]["keys"] += 1
    await trio.sleep(2)
    assert node.stored() == {"bag": {"keys": 2}}
    written = node.stats.statistics()["writes"]
    await trio.sleep(5)
    assert node.stats.statistics()["writes"] == written


def loop():
    (items := []).extend([items, items])
    return items


@pytest.mark.parametrize("bad", [{1}, float("nan"), "x" * 5000, loop(), object(), {(1, 2): 3}])
async def test_a_bad_value_is_named_once_and_costs_only_its_own_change(
    autojump_clock, node, caplog, bad
):
    saved = (await node.restored(bag=[1])).player.saved
    for coins in 1, 2:
        saved.update(bag=bad, coins=coins)
        await trio.sleep(2)
        assert node.stored() == {"bag": [1], "coins": coins}
    assert saved["bag"] is bad
    (line,) = caplog.messages
    assert line.startswith("what the mode bank put in player.saved['bag'] is not kept")
    saved["bag"] = [2]
    await trio.sleep(2)
    assert node.stored() == {"bag": [2], "coins": 2}


async def test_two_tabs_share_one_save_and_each_is_restored(autojump_clock, node):
    first = await node.restored(coins=1)
    second = await node.restored(coins=0, hat=True)
    assert first.player.saved is second.player.saved
    assert "restored" not in first.player.data
    assert second.player.data["restored"] == ['{"coins": 1}']
    second.player.saved = {"coins": 2}
    first.player.saved["level"] = 3
    node.leave(second)
    node.leave(first)
    tabs = node.join(), node.join()  # before anything could be written
    await trio.sleep(0.2)
    assert [tab.player.data["restored"] for tab in tabs] == [['{"coins": 2, "level": 3}']] * 2


async def test_a_second_tab_that_leaves_at_once_is_restored_first(autojump_clock, node):
    await node.restored(level=4)
    node.leave(brief := node.join())
    assert brief.player.data["restored"] == ['{"level": 4}']


async def test_visits_on_two_nodes_both_keep_their_progress(autojump_clock, db):
    async with open_node(db) as one, open_node(db) as two:
        here = await one.restored(coins=1, key=True, level=1)
        there = await two.restored()
        here.player.saved["coins"] = 5
        del here.player.saved["key"]
        there.player.saved["level"] = 2
        two.leave(there)
        await trio.sleep(2)
        assert one.stored() == {"coins": 5, "level": 2}
        assert (await one.restored()).player.saved == {"coins": 5, "level": 2}


@pytest.mark.parametrize("stays", [True, False])
async def test_a_change_before_the_read_gives_way_to_what_is_stored(autojump_clock, node, stays):
    node.leave(await node.restored(coins=7, level=2))
    await trio.sleep(1)
    node.is_up = False
    session = node.join()
    session.player.saved = {"coins": 0, "hat": True}
    await trio.sleep(3)
    if not stays:
        node.leave(session)
    node.is_up = True
    await trio.sleep(2)
    assert node.stored() == {"coins": 7, "level": 2}
    assert (session.player.saved == node.stored()) == stays


@pytest.mark.parametrize("value", [[1, 2], 7, "seven"])
async def test_a_save_need_not_be_a_dictionary(autojump_clock, node, value):
    session = await node.restored(coins=1)
    session.player.saved = value
    node.leave(session)
    await trio.sleep(1)
    session = await node.restored(early=1)
    assert node.stored() == session.player.saved == value
    session.player.saved = {"coins": 2}
    await trio.sleep(2)
    assert node.stored() == {"coins": 2}


async def test_a_save_is_read_while_another_programs_lock_holds_up_the_writes(
    autojump_clock, node, monkeypatch
):
    def locked_out(*_):
        raise LockedError

    node.leave(await node.restored(coins=2))
    await trio.sleep(1)
    with monkeypatch.context() as patch:
        patch.setattr(node.store, "write", locked_out)
        patch.setattr(worker, "is_lock_timeout", lambda error: isinstance(error, LockedError))
        node.finish(await node.restored("bob"))
        assert (await node.restored()).player.saved == {"coins": 2}
        assert not node.told
    await trio.sleep(1)
    assert node.told == {"bob": True}


async def test_a_stored_save_that_is_damaged_is_logged_and_left(autojump_clock, node, caplog):
    text = "{broken"
    node.leave(await node.restored(coins=1))
    await trio.sleep(1)
    sql(node.db, f"UPDATE saves SET data = '{text}'")
    session = await node.restored()
    assert session.player.saved == {}
    assert "is unreadable" in caplog.text
    node.leave(session)
    await trio.sleep(1)
    assert sql(node.db, "SELECT data FROM saves") == [(text,)]


@pytest.mark.parametrize("bad", [{"place": None}, {"score": 10**30}, {"won": None}, {"hits": [1]}])
async def test_a_rejected_write_costs_no_other(autojump_clock, db, caplog, bad):
    async with open_node(db) as node:
        sessions = [node.join(f"p{number}") for number in range(7)]
        for number, session in enumerate(sessions):
            node.finish(session, **bad if number in (1, 5) else {})
        await trio.sleep(1)
        assert [node.told[session.token] for session in sessions] == [1, 0, 1, 1, 1, 0, 1]
        assert node.stats.statistics()["writes_rejected"] == 2
    assert sql(db, "SELECT count(*), sum(rounds) FROM results JOIN totals USING (player)") == [
        (5, 5)
    ]
    assert caplog.text.count("the database rejected a result") == 2


async def test_a_result_that_is_given_as_someone_leaves_is_stored(autojump_clock, node):
    with node.stats.leaving(session := node.join()):
        node.game.leave(session.player)
        node.finish(session, place=2)
    await trio.sleep(1)
    assert sql(node.db, "SELECT place FROM results") == [(2,)]


async def test_a_visit_that_does_nothing_stores_nothing(autojump_clock, node):
    session = node.join()
    await trio.sleep(4)
    node.leave(session)
    await trio.sleep(1)
    assert sql(node.db, "SELECT * FROM players") == []


async def test_someone_who_returns_waits_for_storage_but_not_for_ever(autojump_clock, node):
    node.is_up = None
    await node.stats.wait_for_start()
    with trio.move_on_after(1) as waiting:
        await node.stats.wait_for_start()
    node.is_up = False
    with trio.fail_after(0.001):
        await node.stats.wait_for_start()
    assert waiting.cancelled_caught


async def visit(node, token, address):
    node.finish(session := node.join(token, address))
    node.leave(session)
    await trio.sleep(0.2)
    return node.told[token]


async def test_an_address_adds_only_its_share_of_players(autojump_clock, db, caplog):
    async with open_node(db) as unlimited:
        assert all([await visit(unlimited, f"old{n}", "192.0.2.1") for n in range(33)])
    async with open_node(db, max_per_address=1) as node:
        told = [await visit(node, f"new{n}", "192.0.2.1") for n in range(35)]
        assert told == [True] * 32 + [False] * 3
        assert await visit(node, "old0", "192.0.2.1")
        assert await visit(node, "elsewhere", "192.0.2.2")
        assert node.stats.statistics()["writes_withheld"] == 3
        await trio.sleep(2)
    assert sql(db, "SELECT count(*) FROM players") == [(33 + 32 + 1,)]
    assert caplog.text.count("writes were withheld") == 1


async def test_results_past_an_addresss_share_count_in_totals_and_get_no_row(
    autojump_clock, file, tmp_path, monkeypatch
):
    monkeypatch.setattr(quotas, "RESULTS_A_SEAT", 2)
    async with open_node(file, max_per_address=1) as node:
        assert [await visit(node, "ada", "192.0.2.1") for _ in range(3)] == [True, True, False]
        assert await visit(node, "bob", "192.0.2.2")
        record = node.store.player(player_id("ada"))
    assert (record["rounds"], len(record["results"])) == (3, 2)
    assert b"192.0.2" not in (tmp_path / "game.db").read_bytes()
