"""MAgent2's `battle_v4` with its defaults, through PettingZoo's parallel interface."""

import os
from collections.abc import Iterator
from itertools import cycle

import numpy as np

os.environ["OMP_NUM_THREADS"] = "1"  # read when its library is loaded

from magent2.environments import battle_v4


def steps(seed: int) -> Iterator[int]:
    env = battle_v4.parallel_env()
    env.reset(seed=seed)
    agents = env.possible_agents
    drawn = np.random.default_rng(seed).integers(
        env.action_space(agents[0]).n, size=(97, len(agents))
    )
    for actions in cycle([dict(zip(agents, row.tolist(), strict=True)) for row in drawn]):
        if not env.agents:
            env.reset()
        living = len(env.agents)
        env.step(actions)
        yield living
