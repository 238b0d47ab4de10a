"""What the server's text messages add to a view."""

from contextlib import suppress
from typing import Any

from tanksim._netcode import Replica
from tanksim.maps import Zone
from tanksim.views import PropView, View


class HudState:
    def __init__(self) -> None:
        self.names: dict[int, str] = {}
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
            self._zones = []
            for zone in message["zones"]:
                with suppress(ValueError):  # rounding leaves no area of one thinner than a unit
                    self._zones.append(Zone(zone["name"], zone["points"], zone["team"]))

    def view(self, replica: Replica) -> View:
        return replica.view(self.names, self._zones, self._markers)
