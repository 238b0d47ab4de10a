import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers
from pettingzoo.test.parallel_test import parallel_api_test
from pettingzoo.test.seed_test import parallel_seed_test

from tanksim import Controls, Rules, rl

DEADLY = Rules(respawn=False, hit_points=1)


@pytest.mark.parametrize("rules", [None, DEADLY])
def test_the_libraries_own_checks_pass_without_a_warning(rules):
    check_env(rl.gym_env(bots=1, map="pit", rules=rules))
    parallel_api_test(rl.parallel_env(agents=4, map="pit", seconds=20, rules=rules), 500)
    parallel_seed_test(lambda: rl.parallel_env(bots=1, rules=rules), 50)


def test_every_environment_shows_the_same_run():
    actions = np.random.default_rng(1).uniform(-1, 1, (50, 4)).astype(np.float32)
    single, vector = rl.gym_env(bots=2), rl.vector_env(worlds=1, agents=1, bots=2)
    parallel = pickle.loads(pickle.dumps(rl.parallel_env(agents=1, bots=2)))
    for env in single, vector, parallel:
        env.reset(seed=9)
    for action in actions:
        seen, reward, *_, counts = single.step(action)
        rows, rewards, *_, columns = vector.step([action])
        named = [each["agent_0"] for each in parallel.step({"agent_0": action})]
        assert seen.tolist() == rows[0].tolist() == named[0].tolist()
        assert reward == rewards[0] == named[1]
        assert counts == {name: columns[name][0] for name in counts} == named[4]


def test_the_vector_environment_works_under_gymnasiums_wrappers():
    env = rl.vector_env(worlds=3, agents=2, seconds=0.5)
    assert isinstance(env, gymnasium.vector.VectorEnv)
    assert env.reset(seed=1)[0] in env.observation_space
    env = wrappers.DictInfoToList(
        wrappers.RecordEpisodeStatistics(wrappers.NormalizeObservation(env))
    )
    env.reset(seed=1)
    steps = [env.step(env.action_space.sample())[-1] for _ in range(21)]
    lengths = [info["episode"]["l"] for infos in steps for info in infos if "episode" in info]
    assert lengths == [10] * 12
    assert "kills" in steps[0][5]
    env.close()


def test_a_dead_agent_leaves_the_parallel_environment_while_the_others_play_on():
    env = rl.parallel_env(agents=3, rules=DEADLY)
    env.reset(seed=1)
    env.worlds[0].all_tanks()[1].kill()
    assert env.step({})[2] == {"agent_0": False, "agent_1": True, "agent_2": False}
    assert [*env.step({})[0]] == env.agents == ["agent_0", "agent_2"]
    with pytest.raises(ValueError, match="keys are among"):
        env.step({"agent_7": [0, 0, 0, 0]})


def test_a_mistake_is_told_in_the_terms_of_its_environment():
    single, parallel, vector = rl.gym_env(render_mode=None), rl.parallel_env(), rl.vector_env(2)
    for env in single, parallel:
        env.reset()
    with pytest.raises(ValueError, match=r"shape \(4,\), not \(3,\)"):
        single.step([0, 0, 0])
    with pytest.raises(ValueError, match="not a bot's Controls"):
        single.step(Controls(1, 0, 1.5, True))
    with pytest.raises(ValueError, match="agent_2's action"):
        parallel.step({"agent_2": [1]})
    with pytest.raises(ValueError, match="reset_mask"):
        vector.reset(options={"reset_mask": np.ones(4, bool)})


def test_tanksim_loads_none_of_it_and_the_extra_is_named_when_it_is_missing():
    program = """
import sys, tanksim
tanksim.World
assert "tanksim.rl" not in sys.modules
sys.modules["gymnasium"] = None
from tanksim import rl
rl.gym_env()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "needs gymnasium: install tanksim with its rl extra" in done.stderr
