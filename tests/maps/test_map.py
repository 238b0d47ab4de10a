"""Maps made in Python."""

import copy
import math
import pickle
from itertools import combinations

import numpy as np
import pytest
import shapely
from maps.drawn import assert_covers, solid_area
from shapely import affinity

from tanksim import Map, MapWarning, Wall, World, Zone

SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


def star(random):
    count = random.integers(4, 30)
    angles = (np.arange(count) + random.uniform(0, 0.9, count)) * math.tau / count
    return 500 + random.uniform(20, 400, (count, 1)) * np.c_[np.cos(angles), np.sin(angles)]


@pytest.mark.parametrize("seed", range(20))
def test_a_concave_wall_becomes_convex_pieces_that_tile_it(seed):
    outline = star(np.random.default_rng(seed))[:: (-1) ** seed]
    game_map = Map(1000, 1000, [Wall(outline, stops_bullets=False)])
    pieces = [shapely.Polygon(wall.points) for wall in game_map.walls]
    assert_covers(game_map, shapely.Polygon(outline), stops_bullets=False, within=0.2)
    assert sum(piece.area for piece in pieces) == pytest.approx(solid_area(game_map).area)
    assert all(piece.area == pytest.approx(piece.convex_hull.area) for piece in pieces)


def test_a_wall_is_split_alike_whatever_else_is_on_the_map():
    random = np.random.default_rng(1)
    outlines = [star(random) for _ in range(30)] * 2
    alone = [piece for outline in outlines for piece in Map(1000, 1000, [outline]).walls]
    assert list(Map(1000, 1000, outlines).walls) == alone


def test_no_two_pieces_of_a_wall_could_be_one():
    pieces = Map(1000, 1000, [star(np.random.default_rng(2))]).walls
    pairs = combinations([shapely.Polygon(wall.points) for wall in pieces], 2)
    unions = [a | b for a, b in pairs if (a & b).length]
    assert len(unions) == len(pieces) - 1 > 3
    assert all(union.convex_hull.area > union.area + 0.1 for union in unions)


def test_equal_outlines_give_equal_pieces_however_they_are_listed():
    corners = [(3, 1), (40, 7), (35, 50), (3, 31)]
    listings = [corners[i:] + corners[:i] for i in range(4)]
    listings += [corners[::-1], [*corners, corners[0]], [*corners, (3, 16)]]
    assert {wall.points for wall in Map(99, 99, listings).walls} == {tuple(corners)}


def test_pieces_keep_the_order_of_their_walls():
    ell = [(0, 0), (9, 0), (9, 3), (3, 3), (3, 9), (0, 9)]
    outlines = [SQUARE, ell, SQUARE[:3], SQUARE]
    game_map = Map(999, 99, [np.add(points, (100 * i, 0)) for i, points in enumerate(outlines)])
    assert [wall.points[0][0] // 100 for wall in game_map.walls] == [0, 1, 1, 2, 3]


def test_a_map_rebuilt_from_its_pieces_is_identical_to_the_bit(tmp_path):
    random = np.random.default_rng(1)
    walls = [star(random) for _ in range(100)] + list(Map.generate(1000, 100).walls)
    game_map = Map(1000, 1000, walls, [(5, 5), (6, 6, 2)], (-0.1, 0), [Zone("Höhe", SQUARE, 1)])
    game_map.save(tmp_path / "saved.json")
    again = Map.load(tmp_path / "saved.json")
    assert (again.packed, again.spawns, again.zones) == (
        game_map.packed,
        game_map.spawns,
        game_map.zones,
    )


def test_a_map_that_cannot_be_saved_names_the_path(tmp_path):
    with pytest.raises(ValueError, match=r"missing.a\.json: No such file"):
        Map(99, 99).save(tmp_path / "missing" / "a.json")


def test_an_outline_that_crosses_itself_is_repaired_with_a_warning():
    with pytest.warns(MapWarning, match="wall 1 crosses"):
        game_map = Map(99, 99, [SQUARE, [(20, 0), (40, 20), (40, 0), (20, 20)]])
    assert solid_area(game_map).area == 100 + 2 * 100


@pytest.mark.parametrize(
    "corners",
    [
        "32 63 52 42 13 65 10 04 00 54",
        "06 66 33 41 12 34 46 15 23 04 32 00 33 44 10 12 26 00 66 52 43",
    ],
    ids=["edges that overlap", "holes that touch"],
)
def test_a_scribble_between_inexact_points_is_repaired_like_an_exact_one(corners):
    steps = np.array([list(corner) for corner in corners.split()], int)
    with pytest.warns(MapWarning, match="wall 0 crosses"):
        exact, inexact = (Map(999, 999, [steps * grid]) for grid in (32, 33.3))
    expected = affinity.scale(solid_area(exact), 33.3 / 32, 33.3 / 32, origin=(0, 0))
    assert_covers(inexact, expected, within=0.1)


def test_a_star_drawn_in_one_stroke_is_not_taken_for_convex():
    angles = np.arange(5) * 2 * math.tau / 5
    with pytest.warns(MapWarning, match="wall 0 crosses"):
        area = solid_area(Map(99, 99, [50 + 40 * np.c_[np.cos(angles), np.sin(angles)]]))
    assert area.contains(shapely.Point(50, 50))
    assert area.area < area.convex_hull.area / 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"width": 0}, "width must be"),
        ({"height": math.nan}, "height must be"),
        ({"walls": [SQUARE, SQUARE[:2]]}, "wall 1 must have 3"),
        ({"walls": [[]]}, "wall 0 must have 3"),
        ({"walls": [SQUARE, 7]}, "wall 1 must be made of"),
        ({"walls": [[(0, 0), (1, 1), (2, 2)]]}, "wall 0 has no area"),
        ({"walls": [[(0, 0), (1, math.inf), (2, 0)]]}, "wall 0 must have finite"),
        ({"walls": [[(0, 0, 0)] * 3]}, "wall 0 must be made of"),
        ({"spawns": [(101, 5)]}, "spawn 0.*off the map"),
        ({"spawns": [(5, 5, 256)]}, "spawn 0: the team"),
        ({"spawns": [5]}, "spawn 0 must be"),
        ({"zones": [SQUARE]}, "list of Zone"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Map(**{"width": 100, "height": 100} | arguments)


def test_a_generated_map_has_its_boxes_inside_and_depends_on_the_seed_alone():
    game_map = Map.generate(2000, 50, seed=3)
    areas = [shapely.Polygon(wall.points).area for wall in game_map.walls]
    assert areas == pytest.approx([80 * 80] * 50, abs=0.1)
    assert shapely.box(0, 0, 2000, 2000).contains(solid_area(game_map))
    assert Map.generate(2000, 50, 3).packed == game_map.packed != Map.generate(2000, 50, 4).packed


def test_the_centre_of_a_zone_is_inside_it_even_if_it_bends():
    horseshoe = [(0, 0), (9, 0), (9, 9), (8, 9), (8, 1), (1, 1), (1, 9), (0, 9)]
    assert shapely.Polygon(horseshoe).contains(shapely.Point(Zone("u", horseshoe).centre))
    assert Zone.circle("o", 30, 40, 5).centre == pytest.approx((30, 40))


def test_a_zone_needs_an_area_and_a_name_that_can_be_saved():
    with pytest.raises(ValueError, match="name must be text, not 7"):
        Zone(7, SQUARE)
    with pytest.raises(ValueError, match="zone 'line' has no area"):
        Zone("line", [(0, 0), (1, 1), (2, 2)])


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda game_map: pickle.loads(pickle.dumps(game_map))]
)
def test_a_map_that_is_in_use_can_be_copied_and_pickled(duplicate):
    def played(game_map):
        world = World(game_map, max_tanks=4)
        for _ in range(4):
            world.add_tank(bot=True)
        world.step(120)
        return world.save()

    forts, area = Map.load("forts"), [(50, 50), (300, 50), (50, 300)]
    game_map = Map(
        3000, 2000, forts.walls, [(100, 100, 1)], zones=forts.zones, spawn_areas={0: area}
    )
    expected = played(game_map)
    again = duplicate(game_map)
    del game_map
    assert played(again) == expected
