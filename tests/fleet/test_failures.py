"""Three nodes on PostgreSQL, while things break. FLEET_CLIENTS=300 FLEET_OUTAGE=30 is full size."""

import math
import os
from collections import Counter
from contextlib import ExitStack, asynccontextmanager

import psutil
import pytest
import trio

import tanksim
from support import running
from support.fleet import api, api_where
from support.network import until

CLIENTS = int(os.environ.get("FLEET_CLIENTS", 12))
OUTAGE_SECONDS = float(os.environ.get("FLEET_OUTAGE", 4))
MODE = """
import tanksim

class Brawl(tanksim.Mode):
    map = tanksim.Map(900, 600)
    rules = tanksim.Rules(hit_points=1, respawn_seconds=0.3, reload_seconds=0.3)
    max_players, bots, round_seconds, pause_seconds = 4, None, 2, 0.5
"""


class Fighter:
    """Aims at whoever is in view, and adds up the results that it is told."""

    def __init__(self):
        self.is_firing, self.told, self.welcomes = True, Counter(), 0
        self.last_result, self.longest_gap, self.seen_at = None, 0, None

    async def play(self, url, task_status):
        async with tanksim.connect(url, "fighter") as self.client:
            task_status.started(self)
            while True:
                view = await self.client.next_view()
                self._take_messages()
                now = trio.current_time()
                self.longest_gap, self.seen_at = (
                    max(self.longest_gap, now - (self.seen_at or now)),
                    now,
                )
                aim = next((math.atan2(t.y - view.me.y, t.x - view.me.x) for t in view.tanks), 0)
                self.client.drive(aim=aim, fire=self.is_firing)
                await trio.sleep(0.2)

    def _take_messages(self):
        while self.client.messages:
            message = self.client.messages.popleft()
            self.welcomes += message["type"] == "welcome"
            if message["type"] == "result":
                self.last_result = message
                self.told.update({key: message[key] for key in ("kills", "deaths", "shots")})
                self.told.update(rounds=1, unsaved=not message["saved"])


@pytest.fixture
def nodes(postgres, tmp_path):
    (tmp_path / "brawl.py").write_text(MODE)
    serve = "serve", "--port", 0, "--db", postgres.new_database(), "--mode", tmp_path / "brawl.py"
    limits = "--max-per-address", 0, "--node-size", CLIENTS // 3
    with ExitStack() as stack:
        yield [stack.enter_context(running(*serve, *limits)) for _ in range(3)]


@asynccontextmanager
async def fighting(nodes):
    for node in nodes:
        await api_where(node.url, "servers", lambda listed: len(listed) == 3)
    async with trio.open_nursery() as nursery:
        fighters = []
        for _ in range(3):  # a node's worth at a time, each once the fleet knows of the last
            async with trio.open_nursery() as joining:
                for _ in range(CLIENTS // 3):
                    fighters.append(Fighter())
                    joining.start_soon(nursery.start, fighters[-1].play, nodes[0].url)
                    await trio.sleep(0.01)
            await api_where(
                nodes[0].url,
                "servers",
                lambda listed: sum(n["players"] for n in listed) == len(fighters),
            )
        yield fighters, nursery
        nursery.cancel_scope.cancel()


async def test_the_players_of_a_machine_that_dies_play_on_and_it_leaves_the_list(nodes):
    async with fighting(nodes) as (fighters, _):
        dead, survivor, _ = nodes
        moved = [fighter for fighter in fighters if fighter.client.url == dead.url]
        players = [fighter.client.welcome["player"] for fighter in moved]
        for process in [*psutil.Process(dead.pid).children(), dead]:
            process.kill()  # the database worker too, so that only missed heartbeats tell
        start = trio.current_time()
        await until(lambda: all(fighter.welcomes == 2 for fighter in moved))
        print(f"{len(moved)} play on after {trio.current_time() - start:.1f} s")
        await api_where(survivor.url, "servers", lambda listed: len(listed) == 2)
        print(f"unlisted after {trio.current_time() - start:.1f} s")
        assert [fighter.client.welcome["player"] for fighter in moved] == players != []
        assert dead.url not in {fighter.client.url for fighter in fighters}


async def test_a_database_outage_interrupts_no_game_and_loses_or_doubles_no_score(nodes, postgres):
    async with fighting(nodes) as (fighters, nursery):
        await until(lambda: any(fighter.told["kills"] for fighter in fighters))
        await trio.to_thread.run_sync(postgres.stop)
        try:
            for _ in range(2):  # a round with nobody else is not stored
                fighters.append(await nursery.start(Fighter().play, nodes[1].url))
            await trio.sleep(OUTAGE_SECONDS)
            assert len(await api(nodes[2].url, "servers")) == 3
        finally:
            await trio.to_thread.run_sync(postgres.start)
        for fighter in fighters:
            fighter.is_firing, fighter.last_result = False, None
        await until(lambda: all(map(is_at_peace, fighters)), 60)
        for fighter in fighters:
            await check_record(nodes[0].url, fighter)
        assert {fighter.welcomes for fighter in fighters} == {1}
        told = sum((fighter.told for fighter in fighters), Counter())
        assert told["unsaved"]
        print(f"{dict(told)}, longest gap {max(f.longest_gap for f in fighters):.2f} s")


def is_at_peace(fighter):
    """A round with no shot in it has been saved, so all before it has, and nothing follows."""
    last = fighter.last_result
    return last and last["saved"] and not last["shots"] and not last["deaths"]


async def check_record(url, fighter):
    before = fighter.told["rounds"]
    record = await api_where(url, f"player?id={fighter.client.welcome['player']}", bool)
    counts = "kills", "deaths", "shots"
    assert [record[key] for key in counts] == [fighter.told[key] for key in counts]
    assert before <= record["rounds"] <= fighter.told["rounds"] + 1  # one may be on its way
