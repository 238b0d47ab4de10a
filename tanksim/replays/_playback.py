"""Shows any moment of a replay in a world, from the recorded frames alone."""

from bisect import bisect_left
from operator import itemgetter
from typing import Any

import numpy as np

from tanksim import Map, Rules, World
from tanksim.replays._capture import COLUMNS
from tanksim.replays._format import Replay
from tanksim.replays._staging import KIT_SLOTS, stage

Message = dict[str, Any]

# The rules that drawing needs. No others are read, so another release may have any.
SHOWN_RULES = (
    "tick_rate",
    "snapshot_rate",
    "hit_points",
    "level_growth",
    "turret_offset",
    "bullet_speed",
    "bullet_range",
    "max_lag_seconds",
    "view_width",
    "view_height",
)
MOMENTARY_KEYS = ("feed", "announce")


def map_and_rules_of(replay: Replay) -> tuple[Map, Rules]:
    header = replay.header
    shown = {key: header.rules[key] for key in SHOWN_RULES if key in header.rules}
    rules = Rules(**shown, max_items=header.slots.props, max_bodies=header.slots.bodies)
    return Map._from_document(header.map), rules


class Playback:
    """One viewer's place in a replay. Its `world` shows the latest frame up to `position`."""

    def __init__(self, replay: Replay, game_map: Map, rules: Rules) -> None:
        self._replay, slots = replay, replay.header.slots
        self.world = World(
            game_map, rules, slots.tanks, max_bullets=slots.bullets, looks=replay.pictures
        )
        self._slots = dict([("poses", slots.tanks), ("kits", KIT_SLOTS), *slots])
        # Only as long as the slots that have been used, for a header may claim far more.
        self._frame = {name: np.zeros((0, len(COLUMNS[name])), np.int32) for name in self._slots}
        self._frame_ticks: int = rules._tuning()["snapshot_ticks"]
        self.position = 0
        """In ticks from the start."""
        self._clock: tuple[int, object] = 0, None  # a position, and the seconds left then

    @property
    def seconds_left(self) -> float | None:
        """On the round's clock."""
        position, left = self._clock
        if not (isinstance(left, int | float) and abs(left) < 2**32):
            return None
        return left - (self.position - position) / self.world.rules.tick_rate

    def seek(self, position: int) -> list[Message]:
        """Jump. Returns the whole display, and then the messages that bring it up to date."""
        position = min(max(position, 0), self._replay.ticks)
        self._load(self._replay.stretch_at(position))
        whole = self._stretch.notes.display | {"type": "news"}
        return [
            {key: value for key, value in message.items() if key not in MOMENTARY_KEYS}
            for message in (whole, *self.advance(position))
        ]

    def advance(self, position: int) -> list[Message]:
        """Play on from a `seek`. Returns the messages on the way."""
        position, messages = min(position, self._replay.ticks), []
        while self._index < self._replay.stretch_at(position):
            messages += self._read_to(self._stretch.ticks)
            self._load(self._index + 1)
        messages += self._read_to(position - self._stretch.start)
        self.position = position
        return messages

    def _load(self, index: int) -> None:
        self._index, self._stretch = index, self._replay.stretch(index)
        self._rows = {name: self._stretch.rows(name, n) for name, n in self._slots.items()}
        self._messages = sorted(self._stretch.notes.messages, key=itemgetter(0))
        self._unread, self._shown = 0, -1
        self._clock = self._stretch.start, self._stretch.notes.display.get("clock")
        used = {
            name: max(len(table), int(self._rows[name].slots.max(initial=0)) + 1)
            for name, table in self._frame.items()
        }
        used["poses"] = used["tanks"] = max(used["poses"], used["tanks"])
        self._frame = {name: np.zeros((used[name], len(COLUMNS[name])), np.int32) for name in used}

    def _read_to(self, tick: int) -> list[Message]:
        """`tick` counts from the start of the stretch."""
        shown = tick
        if "result" in self._stretch.notes.display and self._stretch.notes.is_last:
            shown = min(tick, max(self._stretch.ticks - 1, 0))  # the last frame is the next round's
        self._show(shown - shown % self._frame_ticks)
        end = max(bisect_left(self._messages, tick + 1, key=itemgetter(0)), self._unread)
        due, self._unread = self._messages[self._unread : end], end
        for at, message in due:
            if "clock" in message:
                self._clock = self._stretch.start + at, message["clock"]
        return [message for _, message in due]

    def _show(self, tick: int) -> None:
        if tick == self._shown:
            return
        for name, table in self._frame.items():
            _, slots, values = self._rows[name].between(self._shown + 1, tick)
            latest = len(slots) - 1 - np.unique(slots[::-1], return_index=True)[1]
            table[slots[latest]] = values[latest]
        self._shown = tick
        world_tick = self._replay.header.first_tick + self._stretch.start + tick
        stage(self.world, world_tick % 2**32, self._frame)
