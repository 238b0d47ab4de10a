"""Environments for reinforcement learning. docs/learning.md has the arguments that they share.

`Batch` needs only numpy. The others need the `rl` extra, which is imported when one is made.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tanksim.rl._batch import Batch

if TYPE_CHECKING:
    from tanksim.rl._gymnasium import Env, VectorEnv
    from tanksim.rl._pettingzoo import ParallelEnv

__all__ = ["Batch", "gym_env", "parallel_env", "vector_env"]


@contextmanager
def _from_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}: install tanksim with its rl extra, '.[rl]'", name=error.name
        ) from None


def _refuse(arguments: dict[str, Any], *names: str) -> None:
    for name in arguments.keys() & names:
        raise ValueError(f"this environment has one {name[:-1]}: for more {name}, use vector_env")


def vector_env(worlds: int = 256, agents: int = 2, **arguments: Any) -> "VectorEnv":
    """A `gymnasium.vector.VectorEnv` with `worlds * agents` rows, which resets by itself."""
    with _from_the_extra():
        from tanksim.rl._gymnasium import VectorEnv
    return VectorEnv(worlds=worlds, agents=agents, **arguments)


def gym_env(bots: int = 1, **arguments: Any) -> "Env":
    """A `gymnasium.Env`: one agent against the kernel's bots."""
    _refuse(arguments, "worlds", "agents")
    with _from_the_extra():
        from tanksim.rl._gymnasium import Env
    return Env(bots=bots, **arguments)


def parallel_env(agents: int = 4, **arguments: Any) -> "ParallelEnv":
    """A `pettingzoo.ParallelEnv` of one world."""
    _refuse(arguments, "worlds")
    with _from_the_extra():
        from tanksim.rl._pettingzoo import ParallelEnv
    return ParallelEnv(agents=agents, **arguments)
