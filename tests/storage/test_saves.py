"""What a mode sets in `player.saved` before the stored one has been read."""

import json
import time
from contextlib import closing
from itertools import count

import pytest

from tanksim import Game, Map, Mode
from tanksim.server.storage.saves import Saves
from tanksim.server.storage.worker.store import Store
from tanksim.server.storage.write_queue import WriteQueue

DEFAULTS = {"coins": 0, "gift": 100}
BATCHES = count(1)


class Shop(Mode):
    map, bots = Map(3000, 3000), None


class Tab:
    id, name, mode = "ada", "Ada", "shop"

    def __init__(self, saved):
        self.player = Game(Shop).join(self.name)
        self.player.saved, self.restored = saved, []

    def restore(self):
        self.restored.append(dict(self.player.saved))


def new_write(kind, tab, fields):
    who = {"player": tab.id, "name": tab.name, "mode": tab.mode}
    return {"kind": kind, "at": time.time()} | who | fields


class Node:
    def __init__(self, store):
        self.store, self.queue = store, WriteQueue()
        self.saves = Saves(self.queue, new_write)

    def join(self, saved):
        self.saves.enter(tab := Tab(saved), is_returning=True)
        return tab

    def leave(self, tab):
        self.saves.before_leaving(tab)
        self.saves.leave(tab)

    def exchange(self):
        """Writes and reads until nothing waits. Returns what is stored."""
        while self.queue or self.saves.is_reading:
            readings = self.saves.begin_reading(10)
            self.store.write("node", next(BATCHES), [*self.queue.take(10).values()])
            for key, reading in readings.items():
                self.saves.finish_reading(reading, *self.store.saved([key]))
        (text,) = self.store.saved([(Tab.id, Tab.mode)])
        return text and json.loads(text)

    def visit(self, saved):
        tab = self.join({})
        self.exchange()
        tab.player.saved = saved
        self.leave(tab)
        assert self.exchange() == saved


@pytest.fixture
def node(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/game.db")) as store:
        yield Node(store)


@pytest.mark.parametrize("stays", [True, False])
@pytest.mark.parametrize("stored", [None, {}, {"coins": 100}])
def test_defaults_count_only_if_nothing_is_stored(node, stored, stays):
    if stored is not None:
        node.visit({"coins": 1})
        node.visit(stored)
    tab = node.join(given := dict(DEFAULTS))
    if not stays:
        node.leave(tab)
    assert node.exchange() == (stored or DEFAULTS)
    assert tab.restored == ([stored] if stored and stays else [])
    assert given == DEFAULTS  # a mode may give everyone the same dictionary


def test_of_two_visits_that_end_unread_the_first_counts(node):
    node.leave(node.join({"coins": 100}))
    node.leave(node.join(dict(DEFAULTS)))
    assert node.exchange() == {"coins": 100}


def test_a_second_tab_brings_no_defaults_back(node):
    first = node.join({"coins": 100})
    node.exchange()
    second = node.join(dict(DEFAULTS))
    assert node.exchange() == first.player.saved == {"coins": 100}
    assert second.restored == [{"coins": 100}]


@pytest.mark.parametrize("stays", [True, False])
@pytest.mark.parametrize("elsewhere", [None, {"coins": 100}])
def test_a_second_tabs_defaults_give_way_to_another_nodes_progress(node, elsewhere, stays):
    first = node.join({})
    node.exchange()
    if elsewhere:
        Node(node.store).visit(elsewhere)
    second = node.join(dict(DEFAULTS))
    node.saves.poll(second)
    if not stays:
        node.leave(second)
    assert node.exchange() == first.player.saved == (elsewhere or DEFAULTS)


@pytest.mark.parametrize("saved", [{7: "a"}, {"bags": [{"a": 1}, {7: "a"}]}])
def test_a_key_that_comes_back_as_a_string_is_logged_once(node, saved, caplog):
    tab = node.join(saved)
    assert node.exchange() == json.loads(json.dumps(saved))
    tab.player.saved[8] = "b"
    node.leave(tab)
    (line,) = caplog.messages
    assert "the key 7 in player.saved, and will get it back as '7'" in line
