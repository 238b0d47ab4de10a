"""What `tanksim map check` finds out about a map."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tanksim._util.untrusted_files import reading_file
from tanksim.maps import _files
from tanksim.maps._check.reachability import HALF_WIDTH, Space, tightness
from tanksim.maps._map import Map
from tanksim.maps._places import with_team
from tanksim.maps._points import Point
from tanksim.maps._shapes import MapWarning

TRACED_CORNERS = 100_000
_TEAMS = {0: "no team", 1: "team 1 (red)", 2: "team 2 (blue)"}


class _Place(NamedTuple):
    name: str
    point: Point

    def __str__(self) -> str:
        return f"{self.name} at ({self.point[0]:g}, {self.point[1]:g})"


def _team(team: int) -> str:
    return _TEAMS.get(team, f"team {team}")


def _places(game_map: Map, spawn_names: Sequence[str]) -> list[_Place]:
    names = [f"the spawn of {name}" for name in spawn_names]
    names = names or [f"spawn {index}" for index in range(len(game_map.spawns))]
    spawns = [_Place(name, spawn[:2]) for name, spawn in zip(names, game_map.spawns, strict=True)]
    flags = [zone for zone in game_map.zones if zone.name == "flag"]
    return spawns + [_Place(f"the flag of {_team(flag.team)}", flag.centre) for flag in flags]


def _cut_off(space: Space, places: list[_Place]) -> Iterator[str]:
    if why := space.why_untraceable(TRACED_CORNERS):
        yield f"routes were not checked, as {why}"
        return
    regions = space.regions([place.point for place in places])
    ((largest, _),) = Counter(regions).most_common(1)
    start = places[regions.index(largest)]
    for place, region in zip(places, regions, strict=True):
        if region != largest:
            yield f"a tank cannot reach {place} from {start}"


def _faults_of_places(space: Space, places: list[_Place]) -> Iterator[str]:
    if len(places) > space.most_points:
        places = places[: space.most_points]
        yield f"only {len(places):,} spawns and flags were checked, as so many walls overlap"
    clear = []
    for place, clearance in zip(places, space.clearances([p.point for p in places]), strict=True):
        if clearance >= HALF_WIDTH:
            clear.append(place)
        elif clearance:
            yield f"{place} is too close to a wall or the edge for a tank to stand there"
        elif space.holds(place.point):
            yield f"{place} is inside a wall"
        else:
            yield f"{place} is off the map, or on its edge"
    if len(clear) > 1:
        yield from _cut_off(space, clear)


def _faults_of_flags(game_map: Map) -> Iterator[str]:
    teams = sorted(zone.team for zone in game_map.zones if zone.name == "flag")
    if teams and teams != [1, 2]:
        found = ", ".join(map(_team, teams))
        yield f"capture the flag needs one red flag and one blue, and the flags are of: {found}"


class Report(NamedTuple):
    file: str
    game_map: Map
    solid_layers: Sequence[str]
    warnings: list[str]

    def _spawns(self) -> list[dict[str, Any]]:
        return [
            {"x": x, "y": y, "team": team} for x, y, team in map(with_team, self.game_map.spawns)
        ]

    def document(self) -> dict[str, Any]:
        game_map = self.game_map
        return {
            "file": self.file,
            "width": game_map.width,
            "height": game_map.height,
            "origin": game_map.origin,
            "walls": len(game_map._pieces),
            "low_walls": int((~game_map._pieces.stops_bullets).sum()),
            "solid_layers": self.solid_layers,
            "spawns": self._spawns(),
            "zones": [{"name": z.name, "team": z.team, "centre": z.centre} for z in game_map.zones],
            "warnings": self.warnings,
        }

    def lines(self) -> Iterator[str]:
        facts, (left, top) = self.document(), self.game_map.origin
        teams = sorted(Counter(spawn["team"] for spawn in facts["spawns"]).items())
        shares = ", ".join(f"{count} of {_team(team)}" for team, count in teams)
        yield f"Size:    {facts['width']:g} x {facts['height']:g}, from ({left:g}, {top:g})"
        yield f"Walls:   {facts['walls']:,} convex pieces, {facts['low_walls']:,} of them low"
        if self.solid_layers:
            yield f"Solid:   {', '.join(map(repr, self.solid_layers))}"
        yield f"Spawns:  {shares or 'none, so tanks start on any free ground'}"
        yield f"Zones:   {len(facts['zones'])}"
        for zone in facts["zones"]:
            yield f"         {_Place(repr(zone['name']), zone['centre'])}, {_team(zone['team'])}"
        yield from (f"Warning: {warning}" for warning in self.warnings)


def examine(file: str, scale: float, solid: Sequence[str]) -> Report:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MapWarning)
        reading = _files.read(file, scale, solid)
        with reading_file(file):
            game_map = Map(*reading.drawing)
    space = Space(game_map)
    found = [
        *(str(warning.message) for warning in caught),
        *_faults_of_places(space, _places(game_map, reading.spawn_names)),
        *_faults_of_flags(game_map),
        *filter(None, [tightness(space, scale, TRACED_CORNERS)]),
    ]
    return Report(file, game_map, reading.solid_layers, list(dict.fromkeys(found)))
