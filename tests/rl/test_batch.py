import multiprocessing
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import on_linux
from tanksim import Kit, Map, Rules, Weapon, World, rl
from tanksim.bots._match import Setup, play_match
from tanksim.replays import Replay, verify

FACING = Map(900, 300, spawns=[(200, 150), (700, 150)])
FIRE, IDLE = [0, 0, 0, 1], [0, 0, 0, 0]
BUSY = {
    "agents": 3,
    "bots": 2,
    "seconds": 4,
    "map": Map(2000, 1200),
    "kits": Kit(weapon=Weapon(pellets=3, spread=0.3)),
    "rules": Rules(crate_density=6, growth_seconds=1, hit_points=1, respawn_seconds=0.5),
}


def run(batch, seed, steps=200):
    """All that it returns, with a row for each agent."""
    random, seen = np.random.default_rng(0), [batch.reset(seed=seed)[0]]
    for _ in range(steps):
        actions = np.tile(random.uniform(-1, 1, (batch.agents, 4)), (len(batch.worlds), 1))
        *arrays, counts = batch.step(actions)
        seen += [*arrays, *counts.values()]
    return np.column_stack(seen)


def play_out(batch, actions):
    """Each agent's total reward and counts, and how the episode ended."""
    total, totals = 0, {}
    while True:
        _, rewards, terminated, truncated, counts = batch.step(actions)
        total = total + rewards
        totals = {name: totals.get(name, 0) + column for name, column in counts.items()}
        if terminated.any() or truncated.any():
            ending = "terminated" if terminated.all() else "truncated"
            return total.tolist(), {name: each.tolist() for name, each in totals.items()}, ending


def test_one_seed_gives_one_run_whatever_the_threads_the_other_worlds_or_the_past():
    batch = rl.Batch(5, **BUSY)
    first = run(batch, 7)
    assert not np.array_equal(first[:3], first[3:6])
    assert not np.array_equal(
        run(batch, 8, 33)[:, : batch.observation_width], first[:, : batch.observation_width]
    )
    assert np.array_equal(run(batch, 7), first)
    assert np.array_equal(run(rl.Batch(5, threads=3, **BUSY), 7), first)
    assert np.array_equal(run(rl.Batch(2, threads=9, **BUSY), 7), first[:6])


@on_linux
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_threads_work_in_a_forked_process():
    batch = rl.Batch(2, threads=2)
    batch.reset()
    child = multiprocessing.get_context("fork").Process(target=run, args=(batch, 1, 1), daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_a_world_that_is_reset_in_place_equals_a_new_one():
    batch = rl.Batch(1, **BUSY | {"kits": None})
    run(batch, 1, 70)
    (used,) = batch.worlds
    assert used.all_props()
    batch.reset(seed=2)
    seed = int(np.random.default_rng(2).bit_generator.random_raw(1).view(np.int64)[0])
    new = World(used.map, used.rules, 5, seed, max_bullets=len(used.bullets.x))
    for slot in range(5):
        new.add_tank(bot=slot >= 3)
    for _ in range(2):
        assert used.checksum() == new.checksum()
        used.step(300)
        new.step(300)


def test_counts_and_rewards_follow_the_fight_and_the_next_step_resets():
    batch = rl.Batch(1, map=FACING, seconds=3, rewards={"shots": -0.125, "kills": 10})
    first, _ = batch.reset(seed=1)
    rewards, counts, ending = play_out(batch, [FIRE, IDLE])
    assert (ending, batch.worlds[0].tick) == ("truncated", 180)
    assert counts == {
        "shots": [6, 0],
        "hits": [4, 0],
        "kills": [1, 0],
        "damage": [0, 4],
        "deaths": [0, 1],
        "wins": [0, 0],
    }
    assert rewards == [-0.75 + 1 + 10, -1 - 1]
    seen, rewards, terminated, truncated, counts = batch.step([FIRE, FIRE])
    assert batch.worlds[0].tick == 0
    assert not np.any([rewards, terminated, truncated, *counts.values()])
    np.testing.assert_allclose(seen, first, atol=1e-3)


def test_damage_is_counted_though_the_tank_is_whole_again_within_the_step():
    batch = rl.Batch(1, map=FACING, ticks=60, rules=Rules(hit_points=1, respawn_seconds=0))
    batch.reset(seed=1)
    counts = batch.step([FIRE, IDLE])[-1]
    assert counts["damage"][1] == counts["deaths"][1] > 0


def test_where_the_dead_stay_dead_the_last_side_wins():
    batch = rl.Batch(1, agents=3, teams=[1, 1, 2], rules=Rules(respawn=False))
    batch.reset(seed=1)
    fallen_ally, _, enemy = batch.worlds[0].all_tanks()
    fallen_ally.kill()
    assert not batch.step([IDLE] * 3)[2].any()
    enemy.kill()
    rewards, counts, ending = play_out(batch, [IDLE] * 3)
    assert (rewards, counts["wins"], ending) == ([1, 1, 0], [1, 1, 0], "terminated")


def test_an_episode_ends_with_its_last_agent_and_one_side_alone_wins_nothing():
    lost = rl.Batch(1, agents=1, bots=2, rules=Rules(respawn=False))
    lost.reset(seed=1)
    lost.worlds[0].all_tanks()[0].kill()
    assert lost.step([IDLE])[2].all()
    alone = rl.Batch(1, agents=2, teams=[1, 1], seconds=1, rules=Rules(respawn=False))
    alone.reset(seed=1)
    assert play_out(alone, [IDLE] * 2)[::2] == ([0, 0], "truncated")


def test_every_episode_has_the_teams_kits_and_skills_that_were_asked_for():
    boss = Kit(hit_points=50, size=2)
    batch = rl.Batch(
        2, agents=1, bots=2, teams=np.array([1, 2, 2]), kits=[boss, None, None], skill=[1, 3]
    )
    batch.reset()
    for world in batch.worlds:
        tanks = [(t.team, t.kit, t.hp, t.bot) for t in world.all_tanks()]
        assert tanks == [(1, boss, 50, False), (2, None, 4, True), (2, None, 4, True)]
        assert world._arrays["tanks"]["bot"].tolist() == [0, 1, 3]


@pytest.mark.parametrize("copy", [True, False])
def test_what_a_step_returned_is_overwritten_only_on_request(copy):
    batch = rl.Batch(1, copy=copy, skill=[])
    seen, _ = batch.reset(seed=1)
    kept = seen.copy()
    batch.step([[1, 1, 1, 1]] * 2)
    assert np.array_equal(seen, kept) == copy


def test_an_episode_is_recorded_whole_and_verifies(tmp_path):
    batch, path = rl.Batch(3, threads=2, **BUSY), tmp_path / "episode.replay"
    unrecorded = run(batch, 4, 90)
    batch.reset(seed=4)
    batch.record(path, world=2)
    batch.reset = lambda seed: [unrecorded[:, : batch.observation_width]]
    assert np.array_equal(run(batch, None, 90), unrecorded)
    assert (verify(path).seconds, verify(path).is_whole) == (4, True)
    with Replay(path) as replay:
        display = replay.stretch(len(replay) - 1).notes.display
    assert [name for _, name, _ in display["joined"]][2:4] == ["agent_2", "bot_3"]
    assert display["scores"][0][1] > 0


def test_a_replay_is_finished_when_its_environment_is_dropped_and_overwrites_nothing_else(tmp_path):
    batch, notes = rl.Batch(1), tmp_path / "notes.txt"
    notes.write_text("mine")
    batch.reset()
    with pytest.raises(ValueError, match="not a replay"):
        batch.record(notes)
    batch.record(tmp_path / "a.replay")
    batch.step([FIRE] * 2)
    del batch
    assert verify(tmp_path / "a.replay").is_whole
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"worlds": 0}, "worlds"),
        ({"agents": 0}, "agents"),
        ({"worlds": 60_000, "agents": 100}, "1,000,000 tanks"),
        ({"seconds": float("nan")}, "seconds"),
        ({"map": "nowhere"}, "nowhere"),
        ({"map": Map(200, 200), "agents": 50}, "no free ground"),
        ({"rules": {"speed": 1}}, "rules: unknown key 'speed'"),
        ({"teams": [1, 2, 3]}, "for each of the 2 tanks"),
        ({"teams": 2}, "a team for each tank"),
        ({"render_mode": "human"}, "env.record"),
        ({"kits": "sniper"}, "kits"),
        ({"bots": 1, "skill": 4}, "skill"),
        ({"rewards": {"kill": 1}}, "rewards.kill: unknown key"),
        ({"observation": {"rays": -1}}, "rays"),
        ({"mode": "ctf"}, "mode: unknown key"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        rl.Batch(**{"worlds": 1} | arguments)


def test_bad_calls_are_refused_and_change_nothing():
    batch = rl.Batch(1)
    with pytest.raises(ValueError, match="call reset before step"):
        batch.step([IDLE] * 2)
    with pytest.raises(ValueError, match="seed"):
        batch.reset(seed=-1)
    batch.reset(seed=1)
    for actions, words in ([IDLE], r"shape \(2, 4\)"), ([IDLE, [np.nan] * 4], "NaN"), ("up", "up"):
        with pytest.raises(ValueError, match=words):
            batch.step(actions)
    assert batch.worlds[0].tick == 0
    assert np.isfinite(batch.step([[np.inf] * 4, [-1e30] * 4])[0]).all()


def test_the_example_needs_no_extra_and_writes_a_bot_that_plays(tmp_path):
    script, bot = Path(__file__).parents[2] / "examples/train.py", tmp_path / "bot.py"
    for name in "gymnasium", "pettingzoo":
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    program = f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')"
    training = [sys.executable, "-c", program, bot, "--seconds", "0.5"]
    assert " steps: " in subprocess.check_output(training, cwd=tmp_path, text=True)
    printed = []
    setup = Setup(map=Map.load("pit"), seconds=2)
    own, _ = play_match([str(bot), "builtin:hunter"], setup, 1, printed.append)["bots"]
    assert (own["turns"], own["errors"], printed) == (40, 0, [])
