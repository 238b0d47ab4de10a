"""Thins a replay out to the few kilobytes from which the report's page draws a match.

viewer.js has the types of what is written here.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tanksim import Map, Rules
from tanksim.kits import level_records
from tanksim.replays import Replay
from tanksim.replays._capture import COLUMNS
from tanksim.replays._format import Stretch
from tanksim.replays._playback import map_and_rules_of
from tanksim.replays._staging import KIT_SLOTS

FRAMES_A_SECOND = 5
PLACE = 8  # two units, in the file's quarters
# By table, the columns that are drawn, and how many of the file's steps make one of the clip's.
DRAWN = {
    "poses": {"x": PLACE, "y": PLACE, "heading": 8, "turret": 8},
    "tanks": {"id": 1, "life": 1, "hp": 1, "max_hp": 1, "size": 100, "team": 1, "score": 1},
    "props": {"id": 1, "x": 2, "y": 2, "angle": 2, "look": 1, "team": 1},
    "bodies": {"id": 1, "x": PLACE, "y": PLACE, "radius": PLACE, "team": 1},
}
DRAWN_SHOTS = {"born": 1, "x": PLACE, "y": PLACE, "angle": 64, "reach": PLACE, "style": 1}
DRAWN_NEWS = ("joined", "zones", "teams")

Table = dict[str, NDArray[np.int64]]
"""By column, with `tick` and `slot`."""


class Clip(NamedTuple):
    """Each is JSON, deflated and in base64."""

    map: str
    play: str


def _packed(value: object) -> str:
    return base64.b64encode(
        zlib.compress(json.dumps(value, separators=(",", ":")).encode())
    ).decode()


def _kits(stretch: Stretch, rules: Rules) -> Table:
    """By a kit's number, what is drawn of it. The speed is in units a second."""
    hit_points, strides = np.zeros(KIT_SLOTS), np.zeros(KIT_SLOTS)
    for level, kit in enumerate(level_records(rules), 1):
        hit_points[level], strides[level] = kit["hit_points"], kit["bullet_stride"]
    if stretch.tables["kits"]:
        _, numbers, values = stretch.rows("kits", KIT_SLOTS)
        own = dict(zip(COLUMNS["kits"], values.T, strict=True))
        hit_points[numbers], strides[numbers] = own["hit_points"], own["bullet_stride"].view("f4")
    speeds = np.rint(strides * rules.tick_rate)
    return {"max_hp": hit_points.astype(np.int64), "speed": speeds.astype(np.int64)}


def _table(name: str, stretch: Stretch, slot_count: int, before: Table | None) -> Table:
    """A stretch starts from zeros, so it gets a row of them for each slot of the one before."""
    used = np.unique(before["slot"][before["is_stored"] > 0]) if before else np.zeros(0, np.int64)
    rows = np.zeros((len(used), 3 + len(COLUMNS[name])), np.int64)
    rows[:, 2] = used
    if stretch.tables[name]:
        ticks, slots, values = stretch.rows(name, slot_count)
        rows = np.vstack([rows, np.column_stack([np.ones_like(ticks), ticks, slots, values])])
    rows[:, 1] += stretch.start
    return dict(zip(("is_stored", "tick", "slot", *COLUMNS[name]), rows.T, strict=True))


def _whole_table(name: str, stretches: Sequence[tuple[Stretch, Table]], slot_count: int) -> Table:
    parts: list[Table] = []
    for stretch, kits in stretches:
        parts.append(part := _table(name, stretch, slot_count, parts[-1] if parts else None))
        if "kit" in part:
            part |= {key: by_kit[part["kit"]] for key, by_kit in kits.items()}
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _coarse(table: Table, steps: dict[str, int]) -> NDArray[np.int64]:
    return np.column_stack([(table[key] + step // 2) // step for key, step in steps.items()])


def _last_of_each(*keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """The index of the last row that has each value of the keys, in their order."""
    order = np.lexsort(keys[::-1])
    is_last = np.ones(len(order), bool)
    is_last[:-1] = np.diff(np.column_stack(keys)[order], axis=0).any(axis=1)
    return order[is_last]


def _changes(names: Sequence[str], rows: NDArray[np.int64]) -> dict[str, Any]:
    """By column, each value less the one before, which deflates far better."""
    return dict(zip(names, np.diff(rows, axis=0, prepend=0).T.tolist(), strict=True))


def _tracks(table: Table, steps: dict[str, int], frame_ticks: int) -> dict[int, Any]:
    """By slot, the frames on which it changes and what it is from then on."""
    frames = -(-table["tick"] // frame_ticks)
    kept = _last_of_each(table["slot"], frames)
    rows = np.column_stack([frames, _coarse(table, steps)])[kept]
    slots, starts = np.unique(table["slot"][kept], return_index=True)
    tracks = {}
    for slot, own in zip(slots.tolist(), np.split(rows, starts[1:]), strict=False):
        has_changed = np.diff(own[:, 1:], axis=0, prepend=0).any(axis=1)
        tracks[slot] = _changes(["frame", *steps], own[has_changed])
    return tracks


def _shots(bullets: Table) -> dict[str, Any]:
    """A line for each leg of each bullet. Its last row has where it ended."""
    kept = _last_of_each(bullets["born"], bullets["id"], bullets["legs"])
    shots = {key: column[kept[bullets["id"][kept] != 0]] for key, column in bullets.items()}
    steps = DRAWN_SHOTS | {"speed": 1, "owner": 1}
    # A missile or a ricochet leaves a leg when its next begins.
    order = np.lexsort((shots["born"], shots["id"]))
    shots["ticks"] = np.zeros(len(order), np.int64)
    shots["ticks"][order[:-1]] = np.diff(shots["born"][order]) * (np.diff(shots["id"][order]) == 0)
    return _changes([*steps, "ticks"], _coarse(shots, steps | {"ticks": 1}))


def _news(stretches: Sequence[Stretch]) -> list[tuple[int, dict[str, Any]]]:
    told = [(0, stretches[0].notes.display)]
    told += [
        (each.start + at, message) for each in stretches for at, message in each.notes.messages
    ]
    drawn = [(at, {key: news[key] for key in DRAWN_NEWS if key in news}) for at, news in told]
    return [(at, news) for at, news in drawn if news]


def _map(game_map: Map) -> dict[str, Any]:
    walls = [(w.stops_bullets, np.rint(w.points).astype(int).tolist()) for w in game_map.walls]
    return {"bounds": [*game_map.origin, game_map.width, game_map.height], "walls": walls}


def clip_of(path: Path) -> Clip:
    with Replay(path) as replay:
        game_map, rules = map_and_rules_of(replay)
        stretches = [replay.stretch(index) for index in range(len(replay))]
    slots = {"poses": replay.header.slots.tanks, **dict(replay.header.slots)}
    with_kits = [(stretch, _kits(stretch, rules)) for stretch in stretches]
    tables = {name: _whole_table(name, with_kits, count) for name, count in slots.items()}
    frame_ticks = max(rules.tick_rate // FRAMES_A_SECOND, 1)
    play = {
        "tickRate": rules.tick_rate,
        "firstTick": replay.header.first_tick,
        "ticks": replay.ticks,
        "frameTicks": frame_ticks,
        "turretOffset": rules.turret_offset,
        "news": _news(stretches),
        "shots": _shots(tables["bullets"]),
        **{name: _tracks(tables[name], steps, frame_ticks) for name, steps in DRAWN.items()},
    }
    return Clip(_packed(_map(game_map)), _packed(play))
