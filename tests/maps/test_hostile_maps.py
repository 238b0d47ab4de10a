"""Small files that would take much time or memory."""

import json

import numpy as np
import pytest
import shapely
from maps.drawn import objects, points

from tanksim import Map, MapWarning, World, Zone
from tanksim._util import untrusted_files
from tanksim.maps._check.report import examine
from tanksim.maps._tiled import tile_merging

SCRIBBLE = np.random.default_rng(1).uniform(0, 5000, (10_000, 2)).round().tolist()
BOW_TIE = [(0, 0), (9, 9), (9, 0), (0, 9)]


def own(*outlines, size=5000, **others):
    return {"width": size, "height": size, "walls": [{"points": p} for p in outlines], **others}


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (own(SCRIBBLE), "wall 0 crosses itself, and is too tangled"),
        ([{"points": points(*SCRIBBLE)}], "wall 0 crosses itself, and is too tangled"),
        (own(*[SCRIBBLE[:200]] * 100), "too many walls that cross themselves"),
        (own(*[BOW_TIE] * 83_334), "wall 0 is one of too many walls"),
        (own(*[[(0, 0), (5000, 0), (0, 5000)]] * 40_000), "too many long or overlapping walls"),
        (own(spawns=[(1, 1)] * 1_000_001), "limit of 1,000,000 spawns"),
        (own(zones=[{}] * 500_001), "limit of 500,000 zones"),
        (dict.fromkeys(range(200_001), 0), "limit of 200,000 keys"),
    ],
)
def test_a_map_past_a_limit_is_refused_by_name(tmp_path, document, cause):
    (path := tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=rf"bad\.json: .*{cause}"):
        Map.load(path)


def test_thousands_of_repairs_and_zones_are_within_the_limits():
    corners = [(x, y) for x in range(0, 1100, 10) for y in range(0, 1100, 10)]
    bow_ties = [np.add(BOW_TIE, corner).tolist() for corner in corners[:6000]]
    zones = [Zone("cell", [(x, y), (x + 9, y), (x, y + 9)]) for x, y in corners]
    with pytest.warns(MapWarning, match="crosses or touches itself"):
        game_map = Map(5000, 5000, [*bow_ties, SCRIBBLE[:400]], zones=zones)
    assert len(game_map.walls) > 12_000
    assert len(game_map.zones) == 12_100


def test_a_document_is_measured_before_it_is_parsed(tiled, monkeypatch):
    monkeypatch.setattr(untrusted_files, "MAX_CONTAINERS", 50)
    monkeypatch.setattr("tanksim.maps._documents.MAX_CONTAINERS", 50)
    with pytest.raises(ValueError, match=r"limit of 50 (JSON lists|XML tags)"):
        tiled.load(objects("Walls", *[{"id": 1}] * 60))


@pytest.mark.parametrize("kind", ["", "zone"])
def test_the_corners_that_a_template_repeats_are_counted(tiled, kind, monkeypatch):
    monkeypatch.setattr(tile_merging, "MAX_DRAWN_CORNERS", 1000)
    tiled.write("t", "template", {"object": {"type": kind, "polyline": points(*SCRIBBLE[:100])}})
    with pytest.raises(ValueError, match="limit of 1,000 corners in all its objects"):
        tiled.load(objects("Walls", *[{"id": 1, "template": "t"}] * 11))


def test_a_tangled_zone_has_a_centre_inside_it():
    assert shapely.contains_xy(shapely.Polygon(SCRIBBLE), *Zone("knot", SCRIBBLE).centre)


def test_routes_are_not_traced_among_walls_that_all_cross(tmp_path):
    rising = [[(x, 0), (x + 2, 0), (x + 2502, 5000), (x + 2500, 5000)] for x in range(0, 2400, 16)]
    falling = [[(5000 - x, y) for x, y in wall] for wall in rising]
    document = own(*rising, *falling, spawns=[(100, 2500), (4900, 2500)])
    (path := tmp_path / "lattice.json").write_text(json.dumps(document))
    warnings = examine(str(path), 1, []).warnings
    assert "routes were not checked, as too many walls cross each other" in warnings


def test_long_slanted_walls_are_found_from_every_cell_that_they_touch():
    chance = np.random.default_rng(2)
    ends = chance.uniform(0, 20_000, (30, 2, 2))
    walls = [[a, b, b + chance.uniform(-300, 300, 2)] for a, b in ends]
    world = World(game_map := Map(20_000, 20_000, walls), max_tanks=1)
    solid = shapely.union_all([shapely.Polygon(wall.points) for wall in game_map.walls])
    for start, end in chance.uniform(100, 19_900, (500, 2, 2)):
        hit, inside = world.raycast(*start, *end), shapely.LineString([start, end]) & solid
        if inside.is_empty:
            assert hit is None
        else:
            assert hit.distance == pytest.approx(shapely.Point(start).distance(inside), abs=1)
