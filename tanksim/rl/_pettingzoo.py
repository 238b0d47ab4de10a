"""A batch of one world as a PettingZoo environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from tanksim.rl._batch import ACTION_WIDTH, Batch, Counts, Floats, checked_actions
from tanksim.rl._gymnasium import BatchView, counts_of

Outcome = tuple[
    dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Counts]
]


class ParallelEnv(BatchView, pettingzoo.ParallelEnv[str, Floats, ArrayLike]):
    """Where the dead stay dead, an agent is terminated as soon as its tank is."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(Batch(1, **arguments), **arguments)
        self.metadata = {"name": "tanksim_v0", "render_modes": [], "is_parallelizable": True}
        self.render_mode = None
        self._rows = {f"agent_{row}": row for row in range(self._batch.agents)}
        self._spaces = {agent: self._new_spaces() for agent in self._rows}
        self.possible_agents, self.agents = [*self._rows], list[str]()

    def observation_space(self, agent: str) -> Box:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Box:
        return self._spaces[agent][1]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, Counts]]:
        observations, counts = self._batch.reset(seed=seed)
        self.agents = [*self._rows]
        infos = {agent: counts_of(counts, row) for agent, row in self._rows.items()}
        return dict(zip(self.agents, observations, strict=True)), infos

    def step(self, actions: Mapping[str, ArrayLike]) -> Outcome:
        """An agent that is given no action stops."""
        if not self.agents:
            raise ValueError("no episode is being played: call reset")
        if not (isinstance(actions, Mapping) and actions.keys() <= self._rows.keys()):
            raise ValueError(f"actions must be a dict whose keys are among {self.possible_agents}")
        given = np.zeros((len(self._rows), ACTION_WIDTH), np.float32)
        for agent, action in actions.items():
            given[self._rows[agent]] = checked_actions(f"{agent}'s action", action, ACTION_WIDTH)
        observations, rewards, terminated, truncated, counts = self._batch.step(given)
        world, rows = self.worlds[0], {agent: self._rows[agent] for agent in self.agents}
        if not world.rules.respawn:
            terminated = terminated | ~world.tanks.alive[: len(terminated)]
        self.agents = [a for a, row in rows.items() if not (terminated[row] or truncated[row])]
        return (
            {agent: observations[row] for agent, row in rows.items()},
            {agent: float(rewards[row]) for agent, row in rows.items()},
            {agent: bool(terminated[row]) for agent, row in rows.items()},
            {agent: bool(truncated[row]) for agent, row in rows.items()},
            {agent: counts_of(counts, row) for agent, row in rows.items()},
        )

    def close(self) -> None:
        self._batch.close()
