import secrets

import pytest

from support.network import memory_venue
from tanksim.bench.network import latency
from tanksim.bench.network.proxy import Network


@pytest.fixture(autouse=True)
def one_arena_seed(monkeypatch):
    """It decides where the tank starts, and so how much of its drive is along walls."""
    monkeypatch.setattr(secrets, "randbits", lambda _: 1)


async def test_without_jitter_a_minute_along_walls_needs_no_correction(autojump_clock):
    found = await latency.drive_along_walls(memory_venue(Network(150, 0)), 60)
    assert (found["corrections"], found["gaps"], found["connections"]) == (0, 0, 1)
    assert found["sliding_percent"] > 20
    assert found["rtt_ms"] == pytest.approx(150, abs=12)


@pytest.mark.parametrize("seed", [1, 2])
async def test_with_jitter_under_one_snapshot_in_a_hundred_corrects(autojump_clock, seed):
    found = await latency.drive_along_walls(memory_venue(Network(150, 20, seed=seed)), 60, seed)
    assert found["corrected_percent"] < 1
    assert (found["snapshots"] >= 1200, found["connections"]) == (True, 1)


async def test_stalls_cost_corrections_only_while_they_last(autojump_clock):
    found = await latency.drive_along_walls(memory_venue(Network(150, 20, stall_ms=400)), 30)
    assert 0 < found["corrected_percent"] < 100 * (0.4 + 0.15) / 5


async def test_leading_a_target_on_screen_hits_it_only_with_lag_compensation(autojump_clock):
    venue = memory_venue(Network(150, 20))
    compensated = await latency.shoot_crossing_target(venue, 45, 0.35)
    assert compensated["shots"] > 35
    assert 95 <= compensated["hit_percent"] <= 100
    assert (await latency.shoot_crossing_target(venue, 20, 0))["hit_percent"] < 20


@pytest.mark.parametrize("loss", [2, 5])
async def test_a_second_connection_hides_most_losses(autojump_clock, loss):
    """A minute's counts vary too much from run to run to be held to the manual's figures."""
    venue = memory_venue(Network(100, 0, loss=loss))
    clean = await latency.drive_along_walls(memory_venue(Network(100, 0)), 10)
    one, two = [await latency.drive_along_walls(venue, 90, connections=n) for n in (1, 2)]
    assert 2 * two["gaps"] < one["gaps"]
    assert 2 * two["corrections"] < one["corrections"]
    assert sum(two[name] - clean[name] for name in ("lead_ms", "delay_ms")) <= 50
    assert 0.2 * loss < two["loss_percent"] < 2 * loss
    assert (await latency.shoot_crossing_target(venue, 45, 0.35))["hit_percent"] >= 90
