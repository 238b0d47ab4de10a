"""A batch as Gymnasium's environments."""

from os import PathLike
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from tanksim.rl._batch import ACTION_WIDTH, Batch, Counts, Flags, Floats, checked_actions
from tanksim.rl._stepper import LIMIT


class BatchView(EzPickle):
    """What every environment has beside its library's interface. A pickled one starts afresh."""

    def __init__(self, batch: Batch, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._batch, self.worlds = batch, batch.worlds

    def record(self, path: str | PathLike[str], world: int = 0) -> None:
        """Write a replay of one world, from now until its episode ends."""
        self._batch.record(path, world)

    def _new_spaces(self) -> tuple[Box, Box]:
        """Of one agent's observation, and of its action."""
        return Box(-LIMIT, LIMIT, (self._batch.observation_width,)), Box(-1, 1, (ACTION_WIDTH,))


def counts_of(counts: Counts, row: int) -> Counts:
    return {name: int(column[row]) for name, column in counts.items()}


class VectorEnv(BatchView, gymnasium.vector.VectorEnv[Floats, ArrayLike, Any]):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(Batch(**arguments), **arguments)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.num_envs = self._batch.num_envs
        self.single_observation_space, self.single_action_space = self._new_spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Counts]:
        if options and "reset_mask" in options:
            raise ValueError("reset_mask is not supported: each world resets by itself")
        started = self._batch.reset(seed=seed)
        super().reset(seed=None if seed is None else int(seed))
        return started

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Counts]:
        return self._batch.step(actions)

    def close_extras(self, **_: Any) -> None:
        self._batch.close()


class Env(BatchView, gymnasium.Env[Floats, ArrayLike]):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(Batch(1, agents=1, **arguments), **arguments)
        self.observation_space, self.action_space = self._new_spaces()
        self.spec = EnvSpec("tanksim/Tank-v0", "tanksim.rl:gym_env", kwargs=arguments)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Counts]:
        observations, counts = self._batch.reset(seed=seed)
        super().reset(seed=None if seed is None else int(seed))
        return observations[0], counts_of(counts, 0)

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Counts]:
        row = checked_actions("the action", action, ACTION_WIDTH)
        observations, rewards, terminated, truncated, counts = self._batch.step(row[None])
        ending = bool(terminated[0]), bool(truncated[0])
        return observations[0], float(rewards[0]), *ending, counts_of(counts, 0)

    def close(self) -> None:
        self._batch.close()
