"""Trains a tank by PPO against the kernel's best bot, with numpy alone, and writes a bot file.

python examples/train.py
tanksim match trained.py builtin:hunter --map pit
"""

import argparse
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tanksim import Rules, rl

Array = NDArray[np.float32]

OBSERVATION = {"enemies": 1, "bullets": 2}
REWARDS = {"hits": 0.5, "damage": -1, "kills": 0, "deaths": 0}
RULES = Rules(respawn_seconds=0.1)  # there is little to learn while either tank is dead
ENEMY_ANGLE, LEAD = 8, 0.05  # its column, and the half turns that an output of 1 leads it by
WORLDS, STEPS, MINIBATCH, HIDDEN = 512, 32, 1024, 48
DISCOUNT, TRACE, CLIP, RATE = 0.9, 0.9, 0.2, 0.003

BOT = '''"""Trained by tanksim's examples/train.py."""

import numpy as np

from tanksim import Controls

# fmt: off
{weights}
# fmt: on


def act(view):
    seen = view.observation(**{observation})
    action = np.tanh(seen @ INNER + SHIFT) @ OUTER + seen @ DIRECT + BIAS
    action[2] = seen[{enemy_angle}] + {lead} * action[2]
    return Controls.from_action(action, view)
'''


def as_actions(outputs: Array, seen: Array) -> Array:
    """The aim is learnt as a lead on the nearest enemy. From nothing, it takes minutes more."""
    actions = outputs.copy()
    actions[:, 2] = seen[:, ENEMY_ANGLE] + LEAD * outputs[:, 2]
    return actions


class Network:
    """One hidden layer, beside a linear path."""

    def __init__(self, inputs: int, outputs: int, random: np.random.Generator) -> None:
        shapes = [(inputs, HIDDEN), HIDDEN, (HIDDEN, outputs), (inputs, outputs), outputs]
        self.weights = [np.zeros(shape, np.float32) for shape in shapes]
        self.weights[0] += random.normal(0, 1.5 / inputs**0.5, (inputs, HIDDEN))

    def __call__(self, seen: Array) -> Array:
        inner, shift, outer, direct, bias = self.weights
        self.seen, self.hidden = seen, np.tanh(seen @ inner + shift)
        return self.hidden @ outer + seen @ direct + bias

    def gradients(self, slope: Array) -> list[Array]:
        """For each weight, given the slope for each output of the last call."""
        inward = slope @ self.weights[2].T * (1 - self.hidden**2)
        seen, hidden = self.seen.T, self.hidden.T
        return [seen @ inward, inward.sum(0), hidden @ slope, seen @ slope, slope.sum(0)]


class Adam:
    def __init__(self, weights: list[Array]) -> None:
        self.weights, self.count = weights, 0
        self.moments = [np.zeros((2, *each.shape), np.float32) for each in weights]

    def climb(self, gradients: list[Array], rate: float) -> None:
        self.count += 1
        rate *= (1 - 0.999**self.count) ** 0.5 / (1 - 0.9**self.count)
        for weight, slope, (mean, square) in zip(
            self.weights, gradients, self.moments, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope**2 - square)
            weight += rate * mean / (np.sqrt(square) + 1e-8)


class Learner:
    def __init__(self, env: rl.Batch, seed: int) -> None:
        self.env, self.random = env, np.random.default_rng(seed)
        self.policy = Network(env.observation_width, 4, self.random)
        self.critic = Network(env.observation_width, 1, self.random)
        self.log_noise = np.full(4, -0.5, np.float32)
        self.adam = Adam([*self.policy.weights, *self.critic.weights, self.log_noise])
        self.seen, _ = env.reset(seed=seed)
        self.kills = self.deaths = 0

    def play(self) -> list[Array]:
        """For each step: what was seen and done, its log odds, its advantage and its return."""
        noise = self.random.standard_normal((STEPS, WORLDS, 4), np.float32)
        rows = []
        for jitter in noise * np.exp(self.log_noise):
            seen, actions = self.seen, self.policy(self.seen) + jitter
            self.seen, rewards, _, truncated, counts = self.env.step(as_actions(actions, seen))
            rows.append((seen, actions, self.critic(seen)[:, 0], rewards, truncated))
            self.kills += counts["kills"].sum()
            self.deaths += counts["deaths"].sum()
        seen, actions, values, rewards, truncated = map(np.array, zip(*rows, strict=True))
        following = np.vstack([values[1:], self.critic(self.seen).T])
        advantages = rewards + DISCOUNT * following - values
        advantages[1:][truncated[:-1]] = 0  # the step that resets a world teaches nothing
        for step in reversed(range(STEPS - 1)):
            advantages[step] += DISCOUNT * TRACE * advantages[step + 1] * ~truncated[step]
        columns = seen, actions, self.log_odds(noise), advantages, advantages + values
        return [column.reshape(STEPS * WORLDS, -1) for column in columns]

    def log_odds(self, noise: Array) -> Array:
        return (noise**2 / -2 - self.log_noise).sum(-1, keepdims=True)

    def learn(self, rate: float) -> None:
        played = self.play()
        for chosen in self.random.permutation(STEPS * WORLDS).reshape(-1, MINIBATCH):
            seen, actions, log_odds, advantages, returns = (column[chosen] for column in played)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            noise = (actions - self.policy(seen)) / np.exp(self.log_noise)
            ratio = np.exp(np.minimum(self.log_odds(noise) - log_odds, 2))
            pull = ratio * advantages * ((ratio - 1) * np.sign(advantages) < CLIP)
            gradients = self.policy.gradients(pull * noise / np.exp(self.log_noise))
            gradients += self.critic.gradients(returns - self.critic(seen))
            self.adam.climb([*gradients, (pull * (noise**2 - 1)).sum(0)], rate)

    def bot_file(self) -> str:
        names = ["INNER", "SHIFT", "OUTER", "DIRECT", "BIAS"]
        lines = [
            f"{name} = np.array({weight.astype(float).round(5).tolist()})"
            for name, weight in zip(names, self.policy.weights, strict=True)
        ]
        return BOT.format(
            weights="\n".join(lines), observation=OBSERVATION, enemy_angle=ENEMY_ANGLE, lead=LEAD
        )


def train(learner: Learner, seconds: float) -> None:
    start, share, steps, shown = time.perf_counter(), 0.0, 0, 0
    while share < 1:
        learner.learn(RATE * (1 - share))
        share, steps = (time.perf_counter() - start) / seconds, steps + STEPS * WORLDS
        if int(share * 10) > shown:
            shown = int(share * 10)
            score = f"{learner.kills:,} kills to {learner.deaths:,} deaths"
            print(f"{share * seconds:4.0f} s, {steps:11,} steps: {score}", flush=True)
            learner.kills = learner.deaths = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, default="trained.py", help="a new file")
    parser.add_argument("--seconds", type=float, default=110, help="how long to train")
    parser.add_argument("--map", default="pit")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    if given.file.exists() or not given.file.parent.is_dir():
        parser.error(f"{given.file} is already there, or its folder is not: name another file")
    if not 0 < given.seconds < np.inf:
        parser.error("--seconds must be above 0")
    try:
        duel = {"agents": 1, "bots": 1, "skill": 3, "map": given.map, "rules": RULES}
        env = rl.Batch(WORLDS, **duel, rewards=REWARDS, observation=OBSERVATION)
        learner = Learner(env, given.seed)
    except ValueError as error:
        parser.error(str(error))
    try:
        train(learner, given.seconds)
    except KeyboardInterrupt:
        print("Stopped early.")
    given.file.write_text(learner.bot_file(), encoding="utf-8")
    print(f'Next: tanksim match "{given.file}" builtin:hunter --map "{given.map}"')


if __name__ == "__main__":
    main()
