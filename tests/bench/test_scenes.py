import json
import random
import sys
from itertools import accumulate, groupby
from types import SimpleNamespace

import pytest

from support import run
from support.network import memory_venue
from tanksim import Map
from tanksim.bench.harness.server_process import Reading
from tanksim.bench.network import administration, capacity, crowd, latency
from tanksim.bench.network.proxy import Network

OWN_MODE = """
from tanksim import Mode, Rules

class Busy(Mode):
    rules = Rules(hit_points=1)
    map = "pit"

    def on_start(self):
        self.game.every(0.25, self.count)

    def count(self):
        self.within()

    def within(self):
        pass

    def on_kill(self, player, by):
        pass
"""


def bench(*arguments):
    done = run("bench", *arguments, "--json")
    if "with its bench extra" in done.stderr:  # not every peer has a wheel for every system
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def own_mode(tmp_path):
    (path := tmp_path / "busy.py").write_text(OWN_MODE)
    return path


def test_sim_keeps_every_body_moving_among_tanks_with_kits():
    found = bench("sim", "--ticks", 150, "--kits", 50, "--bodies", 500)
    assert (found["scene"]["kits"], found["work"]["bodies_moving"]) == (50, 500)
    assert found["work"]["tanks_alive"] == pytest.approx(500, abs=3)
    assert found["work"]["shots_refused"] == 0


def test_sim_plays_the_whole_battle_scene_and_so_do_its_peers():
    found = bench("sim", "--ticks", 150, "--peers")
    assert found["scene"]["walls"] == 1200
    assert found["work"]["tanks_alive"] == pytest.approx(500, abs=2)
    assert list(found["peers"]) == ["pymunk", "box2d"]
    for work in found["work"], *found["peers"].values():
        assert 450 < work["bullets_in_flight"] < 550
    assert min(peer["bullets_stopped"] for peer in found["peers"].values()) > 1000
    assert found["work"] == bench("sim", "--ticks", 150)["work"]


def test_sim_takes_a_users_map_and_rules_and_draws_its_ticks(tmp_path):
    Map.generate(900, 7, 1).save(arena := tmp_path / "arena.json")
    (rules := tmp_path / "rules.toml").write_text("reload_seconds = 60")
    plot = tmp_path / "ticks.png"
    found = bench("sim", "--map", arena, "--rules", rules, "--tanks", 9, "--plot", plot)
    assert (found["scene"]["walls"], found["scene"]["size"]) == (7, 900)
    assert 0 < found["work"]["shots"] < 20
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(sys.platform == "darwin", reason="py-spy needs root there")
def test_sim_times_a_users_hooks_and_timers_and_makes_a_flame_graph(own_mode, tmp_path):
    flame = tmp_path / "flame.svg"
    found = bench("sim", "--mode", own_mode, "--tanks", 8, "--ticks", 150_000, "--flame", flame)
    assert set(found["hooks"]) == {"count", "on_kill"}
    assert found["hooks"]["count"]["calls"] == 150_000 / 15
    assert found["hooks"]["on_kill"]["calls"] > 100
    assert "_timed_ticks" in flame.read_text()


def test_scaling_keeps_the_work_of_a_tank_the_same(tmp_path):
    plot = tmp_path / "scaling.svg"
    found = bench("scaling", "--tanks", 5000, "--tanks", 500, "--ticks", 60, "--plot", plot)
    small, large = found["sizes"].values()
    assert (small["tanks"], large["tanks"]) == (500, 5000)
    for work in "bullets_a_tank", "hits_a_tank_a_second", "contacts_a_tank_a_second":
        assert large[work] == pytest.approx(small[work], rel=0.4)
    assert "nanoseconds a tank" in plot.read_text()


def test_net_checks_what_it_receives_and_gives_each_peer_the_same_traffic():
    found = bench("net", "--players", 210, "--seconds", 1, "--peers")
    assert found["scene"]["arenas"] == 2
    assert found["checks"]["damaged_snapshots"] == found["checks"]["players_dropped"] == 0
    assert found["a_snapshot"]["tanks_in_view"] > 10
    own, peers = found["a_player_a_second"]["tanksim"], found["in_turns_with_peers"]
    for name in "picows", "trio_websocket", "bare_calls":
        size = peers[name]["bytes_out"] / peers[name]["snapshots_out"]
        assert size == pytest.approx(own["bytes_out"] / own["snapshots_out"], abs=1)


def test_a_snapshot_of_the_crowd_is_within_five_bytes_a_tank():
    found = bench("net", "--players", 200, "--seconds", 1, "--no-fire")["a_snapshot"]
    assert found["bullets_in_view"] == 0
    assert 1 < found["bytes_a_tank_in_view"] <= 5


@pytest.mark.parametrize("way", [["--tls"], ["--format", "json"]])
def test_net_serves_a_users_mode_over_tls_and_in_json(own_mode, way):
    found = bench("net", "--mode", own_mode, "--players", 5, "--seconds", 1, *way)
    assert found["hooks"]["count"]["calls"] > 0
    assert found["a_player_a_second"]["tanksim"]["snapshots_out"] > 0


def test_beat_compares_a_full_server_with_an_idle_one():
    found = bench("beat", "--players", 20, "--seconds", 0.5)
    assert min(row["intervals"] for row in found["beat"].values()) > 0
    assert list(found["beat"]) == ["idle", "full"]


def test_capacity_tries_a_real_server():
    found = bench("capacity", "--players", 1, "--most", 1, "--seconds", 0.5)
    assert list(found["verdicts"]) == ["1_players"]
    assert found["trials"]["1_players"]["intervals"] > 0


def ticking(periods):
    ticks = [(start / 60, 0, 0) for start in accumulate(periods, initial=0)]
    return Reading({"tick_rate": 60}, ticks, {}, {})


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ({"periods": [1] * 196 + [1.1] * 4}, "off the beat"),
        ({"periods": [1] * 196 + [0.8] * 4}, "off the beat"),
        ({"periods": [1] * 199 + [3.1]}, "off the beat"),
        ({"players_dropped": 1}, "overloaded"),
        ({"ticks_overloaded": 1}, "overloaded"),
        ({"messages_in": 28}, "too many for the load generator"),
    ],
)
def test_capacity_is_the_most_players_before_a_fault_and_names_it(monkeypatch, fault, verdict):
    sound = {"periods": [1] * 199 + [2.9], "messages_in": 30, "cpu_us": 100}
    sound |= {"players_dropped": 0, "ticks_overloaded": 0}

    def trial(scene):
        figures = sound | (fault if scene.players > 13 else {})
        return ticking([1] * 200), SimpleNamespace(after=ticking(figures["periods"]), cost=figures)

    monkeypatch.setattr(capacity, "_idle_then_full", trial)
    monkeypatch.setattr(crowd, "checks", lambda run: run.cost)
    found = capacity.measure_capacity(crowd.Crowd(players=4), 100, print)
    assert found["capacity"] == {"players_a_core": 13}
    assert found["verdicts"] == {
        f"{players}_players": "holds" if players <= 13 else verdict
        for players in (4, 8, 16, 12, 14, 13)
    }


def test_lag_plays_through_its_proxy():
    assert bench("lag", "--seconds", 2)["driving"]["snapshots"] > 0


@pytest.mark.parametrize("way", [[], ["--model"]])
def test_lag_plays_on_real_tcp_or_says_that_it_models_that(way):
    done = run("bench", "lag", "--seconds", 2, "--loss", 0.1, "--rtt-ms", 200, *way, "--json")
    found = json.loads(done.stdout)
    is_modelled = bool(way) or "Loss is modelled" in done.stderr
    assert found["scene"]["link"] == ("proxy" if is_modelled else "real TCP")
    assert found["driving_on_one_connection"]["connections"] == 1
    assert found["driving"]["rtt_ms"] > 150


@pytest.mark.parametrize(("outage_ms", "mean_run"), [(0, 1.05), (20, 21)])
def test_a_network_loses_its_share_one_by_one_or_in_outages(outage_ms, mean_run):
    network, chance = Network(loss=5, outage_ms=outage_ms), random.Random(1)
    fates = [network.loses(ms / 1000, chance) for ms in range(60_000)]
    runs = [len([*same]) for is_lost, same in groupby(fates) if is_lost]
    assert (sum(runs), sum(runs) / len(runs)) == pytest.approx((3000, mean_run), rel=0.2)


async def test_lag_says_when_its_players_cannot_join(autojump_clock):
    hopeless = Network(rtt_ms=40_000)
    with pytest.raises(ValueError, match="too bad to play on: the server does not answer"):
        await latency._play_scenes(memory_venue(hopeless), hopeless, 1)


def test_storage_and_replays_report_their_times():
    found = bench("replays", "--players", 4, "--seconds", 0.5, "--length", 5)
    assert (found["replay"]["tanks"], set(found["ms"])) == (4, {"seek"})
    assert "leaderboard" in str(bench("storage", "--results", 100))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sim", "--size", "5"], "size"),
        (["sim", "--mode", "nowhere.py"], "nowhere.py: no such file"),
        (["net", "--map", "nowhere.json"], "nowhere.json: no such file"),
        (["net", "--mode", "ctf", "--map", "pit"], "flag"),
        (["sim", "--plot", "nowhere/ticks.png"], "no folder nowhere"),
        (["sim", "--flame", "flame.txt"], "must end in .svg"),
        (["lag", "--outage-ms", "10"], "needs a --loss"),
        (["lag", "--loss", "nan"], "nan is not a number"),
        (["calls", "--only", "teleport"], "teleport"),
    ],
)
def test_bad_arguments_get_one_message_and_no_traceback(arguments, cause):
    done = run("bench", *arguments)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_admin_gives_each_command_to_a_loaded_server():
    found = administration.measure(crowd.Crowd(players=20, seconds=0.3))
    assert found["console"]["cpu_us_open"] > 0
    assert [*found["commands"]][-3:] == ["backup", "kick", "ban"]


def test_rl_times_each_shape_beside_the_peer():
    rows = bench("rl", "--seconds", 0.5, "--worlds", 3, "--peers")["agent_steps_a_second"]
    assert [*rows] == ["3 worlds of 4", "MAgent2 battle_v4"]
    assert all(0 < row["least"] <= row["median"] <= row["most"] for row in rows.values())
    assert rows["MAgent2 battle_v4"]["times_peer"] == 1
