"""What each world of an environment holds, and what its agents are rewarded for."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, InstanceOf, model_validator

from tanksim import Kit, Map, Rules, World
from tanksim._util.validation import Model
from tanksim._world.arrays import MOST_BULLETS_PER_TANK, bullets_per_tank

MAX_TANKS = 1024

Each = TypeVar("Each")
Team = Annotated[int, Field(ge=0, le=255)]


def _as_map(given: object) -> object:
    return Map.load(given) if isinstance(given, str | PathLike) else given


def _as_rules(given: object) -> object:
    return Rules.load(given) if isinstance(given, str | PathLike) else given or Rules()


def _as_list(given: object) -> object:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    return given if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def _as_teams(given: object) -> object:
    if isinstance(given, int):  # a mode's `teams = 2` counts them
        raise ValueError("give a list with a team for each tank, such as [1, 1, 2, 2]")
    return None if given is None else _as_list(given)


def _for_each(name: str, values: Sequence[Each], count: int, what: str) -> list[Each]:
    if len(values) not in (1, count):
        raise ValueError(f"{name} needs a value for each of the {count} {what}")
    return [*values] * (count if len(values) == 1 else 1)


class Weights(Model):
    """The reward for one of each count."""

    shots: float = 0
    hits: float = 0.25
    kills: float = 1
    damage: float = -0.25
    deaths: float = -1
    wins: float = 1


class Scenario(Model):
    """docs/learning.md explains each argument."""

    agents: Annotated[int, Field(ge=1, le=MAX_TANKS)] = 2
    bots: Annotated[int, Field(ge=0, le=MAX_TANKS)] = 0
    map: Annotated[InstanceOf[Map], BeforeValidator(_as_map)] = Field("pit", validate_default=True)
    rules: Annotated[Rules, BeforeValidator(_as_rules)] = Field(default_factory=Rules)
    ticks: Annotated[int, Field(ge=1, le=240)] = 3
    seconds: Annotated[float, Field(gt=0, le=86_400)] = 60
    teams: Annotated[Sequence[Team] | None, BeforeValidator(_as_teams)] = None
    kits: Annotated[Sequence[InstanceOf[Kit] | None], BeforeValidator(_as_list)] = (None,)
    skill: Annotated[Sequence[Annotated[int, Field(ge=1, le=3)]], BeforeValidator(_as_list)] = (2,)
    rewards: Weights = Field(default_factory=Weights)
    observation: Mapping[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_a_value_for_each_tank(self) -> Self:
        self._lineup()
        return self

    def _lineup(self) -> list[tuple[int, Kit | None, int]]:
        """Each tank's team, kit and skill, which is 0 for an agent."""
        tanks = self.agents + self.bots
        teams = _for_each("teams", self.teams or [0], tanks, "tanks")
        skills = [0] * self.agents + _for_each("skill", self.skill, self.bots, "bots")
        return [*zip(teams, _for_each("kits", self.kits, tanks, "tanks"), skills, strict=True)]

    def new_worlds(self, count: int) -> list[World]:
        lineup = self._lineup()
        usual = bullets_per_tank(self.rules)
        bullets = sum(usual if kit is None else MOST_BULLETS_PER_TANK for _, kit, _ in lineup)
        worlds = [
            World(self.map, self.rules, len(lineup), max_bullets=bullets) for _ in range(count)
        ]
        for world in worlds:
            world.raise_only([])
            for team, kit, skill in lineup:
                world.add_tank(team=team, bot=skill > 0, skill=skill).kit = kit
        return worlds
