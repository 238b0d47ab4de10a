"""Whether a tank has room on a map, and where it can drive."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from tanksim.maps._crossings import count_meetings
from tanksim.maps._map import Map
from tanksim.maps._points import Point
from tanksim.maps._shapes import Shapes

TANK_LENGTH, TANK_WIDTH = 60, 40
HALF_WIDTH = TANK_WIDTH / 2
SAMPLES = 1000
# In a passage, half the ground is within a quarter of its width of a wall. So a map is tight when
# its typical passage is under 80 wide, about what a tank needs to turn, and roomy from 120.
TIGHT_CLEARANCE, ROOMY_CLEARANCE = 20, 30
# Tracing passages needs the union of all walls, which would hold up a server with many.
QUICKLY_TRACED_CORNERS = 2000
# The union also has work for each two walls that meet. In a drawn map each meets only a few.
TRACED_MEETINGS, TRACED_MEETINGS_A_WALL = 5000, 12
# A point's clearance is measured to each wall whose bounding box holds it.
MEASURED_DISTANCES = 500_000
WIDENINGS = 1.5, 2, 3, 4, 6, 8
_HAIRLINE = 0.5
_ARC_STEP = 5  # a grown corner gets an edge a quarter turn for every so many units of radius
# Powers of the plastic number: steps that cover a square evenly, and fall in step with no grid.
_EVEN_STEPS = 0.7548776662466927, 0.5698402909980532


class Space:
    """The ground between a map's walls. A tank counts as a disc of its own width."""

    def __init__(self, game_map: Map) -> None:
        self._low = np.array(game_map.origin)
        self._high = self._low + np.array([game_map.width, game_map.height])
        self._walls = game_map._pieces.polygons()
        self._tree = shapely.STRtree(self._walls)
        self._rooms_by_radius: dict[float, Shapes] = {}
        self._corner_count = len(game_map._pieces.corners)
        depth = shapely.area(shapely.envelope(self._walls)).sum() / (
            game_map.width * game_map.height
        )
        self.most_points = max(int(MEASURED_DISTANCES / max(depth, 1)), 10)
        """How many `clearances` can measure quickly."""

    @cached_property
    def _is_tangled(self) -> bool:
        limit = TRACED_MEETINGS + TRACED_MEETINGS_A_WALL * len(self._walls)
        return count_meetings(self._walls, TANK_WIDTH, limit) > limit

    def why_untraceable(self, traced_corners: int) -> str | None:
        """Why `regions` and `widening_for_doors` would take too long, if they would."""
        if self._corner_count > traced_corners:
            return f"the walls have over {traced_corners:,} corners"
        return "too many walls cross each other" if self._is_tangled else None

    def holds(self, point: Point) -> bool:
        return bool((self._low < point).all() and (self._high > point).all())

    def clearances(self, points: Sequence[Point] | NDArray[np.float64]) -> NDArray[np.float64]:
        """The distance from each point to the nearest wall or edge, which is 0 in a wall."""
        xy = np.reshape(points, (-1, 2))
        found = np.minimum(xy - self._low, self._high - xy).min(axis=1).clip(0)
        (near, _), distances = self._tree.query_nearest(
            np.asarray(shapely.points(xy)), return_distance=True, all_matches=False
        )
        found[near] = np.minimum(found[near], distances)
        return np.asarray(found)

    def typical_clearance(self) -> float:
        """The median over the free ground, or 0 if none was found."""
        spread = np.outer(np.arange(min(SAMPLES, self.most_points)) + 1, _EVEN_STEPS) % 1
        clearances = self.clearances(self._low + spread * (self._high - self._low))
        return float(np.median(clearances[clearances > 0])) if clearances.any() else 0

    def _rooms(self, radius: float) -> Shapes:
        """The connected areas in which the centre of a disc can move."""
        if radius not in self._rooms_by_radius:
            # Growing each wall alone is many times as fast as shrinking the ground between them.
            grown = shapely.buffer(self._walls, radius, quad_segs=math.ceil(radius / _ARC_STEP))
            ground = shapely.box(*self._low, *self._high).buffer(-radius)
            rooms = ground.difference(shapely.disjoint_subset_union_all(grown))
            self._rooms_by_radius[radius] = shapely.get_parts(rooms)
        return self._rooms_by_radius[radius]

    def regions(self, points: Sequence[Point]) -> list[int]:
        """For points with room for a tank, numbers that are equal where it can drive between."""
        rooms = shapely.STRtree(self._rooms(HALF_WIDTH - _HAIRLINE))
        return [int(i) for i in rooms.nearest(np.asarray(shapely.points(points)))]

    def widening_for_doors(self) -> float:
        """The least magnification at which a tank can reach most of the largest open area."""
        area = max(self._rooms(_HAIRLINE), key=shapely.area, default=shapely.Polygon())
        shapely.prepare(area)
        for widening in 1, *WIDENINGS:
            rooms = self._rooms(HALF_WIDTH / widening - _HAIRLINE)
            sizes = shapely.area(rooms[shapely.intersects(area, shapely.point_on_surface(rooms))])
            if sizes.max(initial=0) > sizes.sum() * 2 / 3:
                return widening
        return 1  # gaps that stay shut at any sensible scale were never doors


def _round_up(scale: float) -> float:
    step = 1 if scale > 2 else 10 ** math.floor(math.log10(scale)) / 2
    return math.ceil(scale / step) * step


def tightness(space: Space, scale: float, traced_corners: int) -> str | None:
    if not (clearance := space.typical_clearance()):
        return "the map has next to no free ground: are the right layers solid?"
    widening = 1 if space.why_untraceable(traced_corners) else space.widening_for_doors()
    if clearance < TIGHT_CLEARANCE:
        widening = max(widening, ROOMY_CLEARANCE / clearance)
    if widening == 1:
        return None
    return (
        f"the map is too tight for a tank of {TANK_LENGTH} x {TANK_WIDTH}: "
        f"try --scale {_round_up(scale * widening):g}"
    )


def tightness_warning(game_map: Map, scale: float) -> str | None:
    """A message that suggests a larger scale than `scale`, if tanks have too little room."""
    return tightness(Space(game_map), scale, QUICKLY_TRACED_CORNERS)
