"""The arrays of a saved world: how its header describes them, and reading them by field name.

When a kernel struct gains a field, give it a line in DEFAULTS. When one loses a field, old saves
are refused unless that is zero throughout, or is named in DISPENSABLE.
"""

import math
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from tanksim._world.save_checks import U32, Array
from tanksim.kits import LEVELS, SIZE_STEPS

Fields = dict[str, tuple[int, str]]
"""The offset and numpy type of each plain field of a record, by a name such as body.at.x."""

DEFAULTS: dict[str, int] = {
    "tanks.body.level": 1,
    "tanks.body.kit": 1,
    "tanks.body.size": SIZE_STEPS,
    "tanks.body.unused": 0,
    "brains.chased.slot": 0,
    "brains.chased.id": 0,
    "watched.slot": 0,
    "watched.id": 0,
    "bullets.shot.kit": 1,
    "brains.side": 1,
    "bullets.target.slot": -1,
    "bullets.linger_ticks": 1,
    "body_slots": 0,
    "bodies.pusher.slot": -1,
    "bodies.solid": 1,
    **{
        f"bodies.{name}": 0
        for name in (
            *("at.x", "at.y", "velocity.x", "velocity.y", "radius", "bounce", "drag", "id"),
            *("zones", "pusher.id", "hp", "life", "look", "team", "fixed"),
            *("toucher_count", "touchers"),
        )
    },
}
"""For a field that a save lacks. Any other is zero, as in a new record, unless it is REQUIRED."""

REQUIRED = (
    *("*_slots", "*s.id", "*.alive", "*s.at.?", "tanks.body.at.?", "tanks.body.heading"),
    *("tanks.hp", "props.placing.[xy]", "props.placing.look", "bullets.owner.*"),
    *("bodies.radius", "bodies.look"),
    *("bullets.shot.muzzle.?", "bullets.shot.forward.?", "bullets.shot.angle"),
    *(f"bullets.shot.{name}" for name in ("length", "reach", "wall", "born", "ending")),
)
DISPENSABLE = ("*.unused",)

_NUMBERS = r"^(\([1-9]\d{0,3},\))?(\|[iub]1|[<>][iuf][248])$"


class Layout(BaseModel, defer_build=True):
    shape: tuple[U32, ...] = Field(max_length=4)
    record_bytes: int = Field(ge=1, le=1 << 16)
    fields: dict[str, tuple[U32, Annotated[str, Field(pattern=_NUMBERS)]]] = Field(max_length=1024)

    @property
    def size_bytes(self) -> int:
        return math.prod(self.shape) * self.record_bytes


def _plain_fields(kind: np.dtype[Any], path: str, at: int) -> Iterator[tuple[str, tuple[int, str]]]:
    if kind.kind == "c":
        yield from [(f"{path}.x", (at, "<f4")), (f"{path}.y", (at + 4, "<f4"))]
    elif kind.fields is None:
        yield path, (at, f"{kind.shape or ''}{kind.base.str}")
    for name, (part, offset, *_) in (kind.fields or {}).items():
        yield from _plain_fields(part, f"{path}.{name}", at + offset)


@cache
def _fields(name: str, kind: np.dtype[Any]) -> Fields:
    return dict(_plain_fields(kind, name, 0))


def describe(name: str, part: Array) -> dict[str, Any]:
    return {"shape": part.shape, "record_bytes": part.itemsize, "fields": _fields(name, part.dtype)}


def floats(parts: Mapping[str, Array]) -> dict[str, Array]:
    return {
        field: part.getfield(kind, offset)
        for name, part in parts.items()
        for field, (offset, kind) in _fields(name, part.dtype).items()
        if kind == "<f4" and part.size
    }


def _columns(records: Array, fields: Fields) -> dict[str, Array]:
    """Views with one more axis than `records`: that of a field which is itself an array."""
    columns = {}
    for field, (offset, text) in fields.items():
        kind = np.dtype(text)
        if offset + kind.itemsize > records.itemsize:
            raise ValueError(f"{field} lies outside its record")
        column = records.getfield(kind, offset)
        columns[field] = column if kind.shape else column[..., None]
    return columns


def _is_among(field: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(field, pattern) for pattern in patterns)


def _check_unneeded(field: str, column: Array) -> None:
    if column.any() and not _is_among(field, DISPENSABLE):
        raise ValueError(f"{field} holds values that this release has no place for")


def _convert(field: str, stored: Array, column: Array) -> None:
    count = min(stored.shape[-1], column.shape[-1])
    _check_unneeded(field, stored[..., count:])
    stored, column = stored[..., :count], column[..., :count]
    with np.errstate(invalid="ignore", over="ignore"):
        column[...] = stored
        if not np.array_equal(column, stored, equal_nan=True):
            raise ValueError(f"{field} holds a value that does not fit a {column.dtype}")


def _fill_by_name(name: str, part: Array, stored: dict[str, Array]) -> None:
    for field, column in _columns(part, _fields(name, part.dtype)).items():
        column[...] = DEFAULTS.get(field, 0)
        if field in stored:
            _convert(field, stored.pop(field), column)
        elif _is_among(field, REQUIRED):
            raise ValueError(f"{field} is missing")
    for field, column in stored.items():
        _check_unneeded(field, column)


def _stored_records(layouts: Mapping[str, Layout], data: bytes) -> Iterator[tuple[str, Array]]:
    if sum(layout.size_bytes for layout in layouts.values()) != len(data):
        raise ValueError("its arrays have the wrong size")
    offset = 0
    for name, layout in layouts.items():
        yield name, np.ndarray(layout.shape, f"V{layout.record_bytes}", data, offset)
        offset += layout.size_bytes


def fill(parts: Mapping[str, Array], layouts: Mapping[str, Layout], data: bytes) -> None:
    """Read `data` into the kernel's arrays. Nothing that it holds is dropped or rounded."""
    for name, records in _stored_records(layouts, data):
        part, fields = parts.get(name), layouts[name].fields
        if part is None:
            for field, column in _columns(records, fields).items():
                _check_unneeded(field, column)
        elif records.shape != part.shape:
            raise ValueError(f"{name} has the wrong size")
        elif (records.itemsize, fields) == (part.itemsize, _fields(name, part.dtype)):
            part.view(records.dtype)[...] = records  # many times as fast, for a search that loads
        elif part.size:
            _fill_by_name(name, part, _columns(records, fields))
    for name, part in parts.items():
        if name not in layouts and part.size:
            _fill_by_name(name, part, {})


def fill_from_version_1(
    parts: Mapping[str, Array], layouts: Mapping[str, Layout], data: bytes, kit_sizes: Array
) -> None:
    """It had no kits but the levels', and gave a hull's level in place of its size."""
    fields = layouts["tanks"].fields if "tanks" in layouts else {}
    if has_hull_level := "tanks.body.hull_level" in fields:
        fields["tanks.body.size"] = fields.pop("tanks.body.hull_level")
    fill(parts, layouts, data)
    body = parts["tanks"]["body"]
    hull_levels = body["size"] if has_hull_level else np.ones_like(body["size"])
    if ((hull_levels < 1) | (hull_levels > LEVELS)).any():
        raise ValueError("a tank's level is out of range")
    body["kit"], body["size"] = body["level"], kit_sizes[hull_levels]
