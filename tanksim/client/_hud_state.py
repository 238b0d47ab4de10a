"""What the server's text messages add to a view."""

from contextlib import suppress
from typing import Any

from tanksim._netcode import Replica
from tanksim.maps import Zone
from tanksim.views import PropView, View


def _outline_at(row: dict[str, Any], tick: int | None) -> Any:
    if tick is None or not (move := row.get("move")):
        return row["points"]
    elapsed = (tick - move["tick"] + 2**31) % 2**32 - 2**31  # ticks wrap
    share = min(max(elapsed / move["ticks"], 0), 1)
    return [
        (x + (to_x - x) * share, y + (to_y - y) * share)
        for (x, y), (to_x, to_y) in zip(row["points"], move["to"], strict=True)
    ]


def _zones_at(rows: list[dict[str, Any]], tick: int | None) -> list[Zone]:
    zones = []
    for row in rows:
        with suppress(ValueError):  # rounding leaves no area of one thinner than a unit
            zones.append(Zone(row["name"], _outline_at(row, tick), row["team"]))
    return zones


class HudState:
    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self._zone_rows: list[dict[str, Any]] = []
        self._zones: list[Zone] = []
        self._markers: list[PropView] = []

    def read(self, message: dict[str, Any]) -> None:
        self.names |= {tank: name for tank, name, *_ in message.get("joined", ())}
        for tank in message.get("left", ()):
            self.names.pop(tank, None)
        if "markers" in message:
            self._markers = [
                PropView(look, x, y, 0, team) for look, team, x, y in message["markers"]
            ]
        if "zones" in message:
            self._zone_rows = message["zones"]
            self._zones = _zones_at(self._zone_rows, None)

    def view(self, replica: Replica) -> View:
        view = replica.view(self.names, self._zones, self._markers)
        if any("move" in row for row in self._zone_rows):
            return view._replace(zones=_zones_at(self._zone_rows, view.tick))
        return view
