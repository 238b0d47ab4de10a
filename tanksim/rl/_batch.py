"""Many worlds behind `reset` and `step`, with numpy alone. The environments are views of this."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from os import PathLike
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BeforeValidator, Field

from tanksim import Controls, World
from tanksim._util.validation import error_context
from tanksim.rl._recording import EpisodeRecorder
from tanksim.rl._scenario import Scenario
from tanksim.rl._stepper import COUNTS, Stepper, width_of

ACTION_WIDTH = 4
MAX_WORLDS = 65_536
MAX_TANKS = 1_000_000

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Counts = dict[str, Any]


def _refuse_rendering(mode: object) -> None:
    if mode is not None:
        raise ValueError("to watch an episode, record it with env.record(path)")


class _Arguments(Scenario):
    worlds: Annotated[int, Field(ge=1, le=MAX_WORLDS)]
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    copies: bool = Field(True, alias="copy")
    render_mode: Annotated[None, BeforeValidator(_refuse_rendering)] = None


class Batch:
    """Each array has a row for each agent: those of the first world, then those of the second."""

    def __init__(self, worlds: int = 256, agents: int = 2, **arguments: Any) -> None:
        with error_context("tanksim.rl"):
            self._given = given = _Arguments(worlds=worlds, agents=agents, **arguments)
            if given.worlds * (given.agents + given.bots) > MAX_TANKS:
                raise ValueError(f"the worlds would hold over the limit of {MAX_TANKS:,} tanks")
            self.observation_width = width_of(given.observation)
            self.worlds: tuple[World, ...] = tuple(given.new_worlds(given.worlds))
        self.agents, self.num_envs = given.agents, given.worlds * given.agents
        self._observations = np.zeros((self.num_envs, self.observation_width), np.float32)
        self._rewards = np.zeros(self.num_envs, np.float32)
        self._terminated, self._truncated = np.zeros((2, self.num_envs), np.bool_)
        self._counts = np.zeros((self.num_envs, len(COUNTS)), np.int32)
        threads = min(given.threads, given.worlds)
        self._shares = [*pairwise(given.worlds * share // threads for share in range(threads + 1))]
        self._steppers = [self._new_stepper(first, end) for first, end in self._shares]
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by process, as a fork loses the threads
        self._random: np.random.Generator | None = None
        self._recorder: EpisodeRecorder | None = None

    def _new_stepper(self, first: int, end: int) -> Stepper:
        given, rows = self._given, slice(first * self.agents, end * self.agents)
        flags = self._terminated.view(np.uint8), self._truncated.view(np.uint8)
        return Stepper(
            self.worlds[first:end],
            self.agents,
            given.ticks,
            given.rules.ticks(given.seconds),
            given.observation,
            dict(given.rewards),
            [array[rows] for array in (self._observations, self._rewards, *flags, self._counts)],
        )

    def reset(self, *, seed: int | None = None) -> tuple[Floats, Counts]:
        """Begin an episode in every world. One seed and one series of actions give one run."""
        if not (seed is None or (isinstance(seed, int | np.integer) and seed >= 0)):
            raise ValueError(f"seed must be a whole number from 0, or None, not {seed!r:.60}")
        self._end_recording()
        if seed is not None or self._random is None:
            self._random = np.random.default_rng(seed)
        self._share_out(Stepper.reset, self._random.bit_generator.random_raw(len(self.worlds)), 1)
        return self._handed_out(self._observations), self._named_counts()

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Counts]:
        """Returns observations, rewards, terminated, truncated and this step's counts.

        On the step after a world's episode has ended, that world begins the next.
        """
        self._check_started("step")
        rows = checked_actions("actions", actions, self.num_envs, ACTION_WIDTH)
        self._share_out(Stepper.step, rows, self.agents)
        if recorder := self._recorder:
            recorder.follow()
            row = recorder.index * self.agents
            if self._terminated[row] or self._truncated[row]:
                self._end_recording()
        out = self._handed_out
        return (
            out(self._observations),
            out(self._rewards),
            out(self._terminated),
            out(self._truncated),
            self._named_counts(),
        )

    def record(self, path: str | PathLike[str], world: int = 0) -> None:
        """Write a replay of one world, from now until its episode ends."""
        self._check_started("record")
        if not (isinstance(world, int | np.integer) and 0 <= world < len(self.worlds)):
            raise ValueError(f"world must be from 0 to {len(self.worlds) - 1}, not {world!r:.60}")
        if self._terminated[world * self.agents] or self._truncated[world * self.agents]:
            raise ValueError("that episode has ended: call record after the next reset or step")
        self._end_recording()
        self._recorder = EpisodeRecorder(self.worlds[world], int(world), path)

    def close(self) -> None:
        """Finish the replay, if one is being written."""
        self._end_recording()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_started(self, call: str) -> None:
        if self._random is None:
            raise ValueError(f"call reset before {call}")

    def _end_recording(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close()

    def _share_out(
        self, call: Callable[[Stepper, Any], None], rows: NDArray[Any], rows_a_world: int
    ) -> None:
        """Each stepper gets its own worlds' rows. The first runs in this thread."""
        own, *others = [
            (stepper, rows[first * rows_a_world : end * rows_a_world])
            for stepper, (first, end) in zip(self._steppers, self._shares, strict=True)
        ]
        running = [self._pool().submit(call, *work) for work in others]
        try:
            call(*own)
        finally:
            for each in running:
                each.result()

    def _pool(self) -> ThreadPoolExecutor:
        if (process := os.getpid()) not in self._pools:
            self._pools[process] = ThreadPoolExecutor(len(self._steppers) - 1)
        return self._pools[process]

    def _handed_out(self, array: NDArray[Any]) -> NDArray[Any]:
        return array.copy() if self._given.copies else array

    def _named_counts(self) -> Counts:
        return dict(zip(COUNTS, self._handed_out(self._counts).T, strict=True))


def checked_actions(name: str, actions: object, *shape: int) -> Floats:
    if isinstance(actions, Controls):
        raise ValueError(f"{name} must be numbers from -1 to 1, and not a bot's Controls")
    try:
        array = np.ascontiguousarray(actions, np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}")
    if np.isnan(array).any():
        raise ValueError(f"there is a NaN in {name}")
    return array
