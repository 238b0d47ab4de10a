"""One deathmatch: its world, its bots, and the news that its players get."""

import secrets
from contextlib import suppress
from typing import Any

import numpy as np

from tanksim import Tank, World
from tanksim.protocol import encode
from tanksim.server._hub import Room
from tanksim.server.settings import Settings

FEED_LINES = 5
SCOREBOARD_LINES = 10


class Arena:
    mode = "deathmatch"

    def __init__(self, name: str, settings: Settings, *, public: bool) -> None:
        self.name, self.public, self.people = name, public, 0
        self._size, self._wanted = settings.arena_size, min(settings.bots, settings.arena_size)
        self._world = World(settings.map, settings.rules, self._size, secrets.randbits(63))
        self.room = Room(self._world)
        self._bots: list[Tank] = []
        self._roster: dict[int, tuple[int, str, bool]] = {}
        self._news: dict[str, list[Any]] = {}
        self._scores: list[list[int]] = []

    @property
    def has_room(self) -> bool:
        return self.people < self._size

    def description(self) -> dict[str, Any]:
        rules = self._world.rules
        return {
            "arena": self.name,
            "mode": self.mode,
            "view": [rules.view_width, rules.view_height],
            "joined": list(self._roster.values()),
            "scores": self._scores,
        }

    def join(self, name: str) -> Tank:
        if self._bots:
            self._remove(self._bots.pop())
        tank = self._add(name, bot=False)
        self.people += 1
        self._fill()
        return tank

    def leave(self, tank: Tank) -> None:
        self._remove(tank)
        self.people -= 1
        self._fill()

    def _fill(self) -> None:
        with suppress(ValueError):  # a small map has room for fewer
            while self.people and len(self._roster) < self._wanted:
                self._bots.append(self._add(f"Bot {len(self._bots) + 1}", bot=True))

    def _add(self, name: str, *, bot: bool) -> Tank:
        tank = self._world.add_tank(bot=bot)
        self._roster[tank.id] = tank.id, name, bot
        self._news.setdefault("joined", []).append(self._roster[tank.id])
        return tank

    def _remove(self, tank: Tank) -> None:
        self._world.remove_tank(tank)
        del self._roster[tank.id]
        self._news.setdefault("left", []).append(tank.id)

    def handle_events(self) -> None:
        for event in self._world.events:
            if event.kind == "kill" and event.by:
                feed = self._news.setdefault("kills", [])
                feed[:] = [*feed[1 - FEED_LINES :], (event.by.id, event.tank.id)]

    def publish(self) -> None:
        """Post what has changed since the last call, as one message for everyone."""
        if not self._news:
            return
        tanks = self._world.tanks
        order = np.lexsort((tanks.deaths, -tanks.kills.astype(int), tanks.id == 0))
        best = order[: min(SCOREBOARD_LINES, len(self._roster))]
        scores = np.column_stack([tanks.id[best], tanks.kills[best], tanks.deaths[best]]).tolist()
        if scores != self._scores:
            self._news["scores"] = self._scores = scores
        self.room.post(encode("news", **self._news))
        self._news = {}
