"""`bench rl`: agent-steps a second through Gymnasium's interface, with observations and resets."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

import numpy as np

from tanksim import rl
from tanksim.bench.harness.report import Results

ROUNDS = 9
HELD_STEPS = 10  # for each random action, or the tanks would only shake where they start
CROWD = 16  # agents in a world, beyond which they get the large map

Steps = Iterator[int]
"""Makes a step each time that it is asked, and gives the number of agents in it."""


class Shape(NamedTuple):
    worlds: int = 128
    agents: int = 4
    threads: int = 1

    def __str__(self) -> str:
        threads = f", {self.threads} threads" * (self.threads > 1)
        return f"{self.worlds:,} worlds of {self.agents}{threads}"


USUAL_SHAPES = (Shape(), Shape(256, 2), Shape(8, 64), Shape(threads=2))


def _steps(shape: Shape, seed: int) -> Steps:
    env = rl.vector_env(**shape._asdict(), map="pit" if shape.agents <= CROWD else "outpost")
    env.reset(seed=seed)
    choices = np.random.default_rng(seed).uniform(-1, 1, (31, env.num_envs, 4)).astype(np.float32)
    for actions in cycle(choices):
        for _ in range(HELD_STEPS):
            env.step(actions)
            yield env.num_envs


def _rate(steps: Steps, seconds: float) -> float:
    start, done = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds or not done:
        done += next(steps)
    return done / elapsed


def measure(
    shapes: tuple[Shape, ...],
    peers: Mapping[str, Callable[[int], Steps]],
    seconds: float,
    seed: int,
) -> Results:
    """They take turns, so that a change in the machine's speed meets all alike."""
    runs = {str(shape): _steps(shape, seed) for shape in shapes}
    runs |= {name: steps(seed) for name, steps in peers.items()}
    for steps in runs.values():
        next(steps)
    rounds = [
        {name: _rate(steps, seconds / ROUNDS) for name, steps in runs.items()}
        for _ in range(ROUNDS)
    ]
    rows = {}
    for name in runs:
        rates = [each[name] for each in rounds]
        rows[name] = {"median": statistics.median(rates), "least": min(rates), "most": max(rates)}
        for peer in peers:
            rows[name]["times_peer"] = statistics.median(r[name] / r[peer] for r in rounds)
    return {"scene": {"seconds": seconds, "seed": seed}, "agent_steps_a_second": rows}
