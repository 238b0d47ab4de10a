"""The attributes that set a mode up, and what each may be."""

from os import PathLike
from typing import Any

from pydantic import BaseModel, Field, InstanceOf, field_validator

from tanksim.maps import Map
from tanksim.rules import Rules


class RoundAttributes(BaseModel, strict=True, defer_build=True):
    """Those that a mode may also set on itself, for one round."""

    round_seconds: float | None = Field(None, ge=0, lt=1e9)
    pause_seconds: float = Field(0, ge=0, le=86_400)
    one_round: InstanceOf[int] | None = None
    score_name: str = ""


class Attributes(RoundAttributes):
    name: str = Field(pattern=r"^\w[\w-]{0,31}$")
    title: str
    rules: InstanceOf[Rules]
    map: Any
    maps: Any
    looks: Any
    teams: int = Field(ge=0, le=255)
    min_players: int = Field(ge=0)
    max_players: int = Field(ge=1)
    bots: int | None = Field(ge=0)
    resume_seconds: float = Field(ge=0, le=3600)

    @field_validator("map")
    @classmethod
    def _check_map(cls, value: object) -> object:
        if isinstance(value, list | tuple):
            raise ValueError("must be one map: for several in turn, write maps = [...]")
        if not isinstance(value, Map | str | PathLike):
            raise ValueError("must be a Map, a built-in map's name or a path")
        return value

    @field_validator("maps")
    @classmethod
    def _check_maps(cls, value: object) -> object:
        if not isinstance(value, list | tuple):
            raise ValueError('must be a list, such as ["forts", "pit"]')
        return [cls._check_map(each) for each in value]
