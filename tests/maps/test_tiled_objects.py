"""Where Tiled's objects stand."""

import pytest
import shapely
from maps.drawn import FLIP_X, assert_covers, box, group, mark, objects, points, properties, tileset
from shapely import affinity

from tanksim import MapWarning

ELL = [(0, 0), (30, 0), (30, 10), (10, 10), (10, 30), (0, 30)]
WEDGE = box(0, 0, 0, 0, polygon=points((0, 0), (10, 0), (0, 5)))


def test_a_rectangle_turns_clockwise_about_its_top_left_corner(tiled):
    game_map = tiled.load(objects("Walls", box(100, 100, 40, 10, rotation=90)), scale=2)
    assert_covers(game_map, shapely.box(180, 200, 200, 280))
    assert (game_map.width, game_map.height) == (2000, 2000)


def test_a_polygon_is_relative_to_its_object(tiled):
    game_map = tiled.load(objects("Walls", box(50, 60, 0, 0, polygon=points(*ELL), rotation=30)))
    turned = affinity.rotate(shapely.Polygon(ELL), 30, origin=(0, 0))
    assert_covers(game_map, affinity.translate(turned, 50, 60))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("ellipse", affinity.scale(shapely.Point(100, 50).buffer(50, quad_segs=99), 2, 1)),
        ("capsule", shapely.LineString([(50, 50), (150, 50)]).buffer(50, quad_segs=99)),
    ],
)
def test_curves_are_followed_to_a_quarter_of_a_unit(tiled, kind, expected):
    (wall,) = tiled.load(objects("Walls", box(0, 0, 200, 100, **{kind: True}))).walls
    assert shapely.Polygon(wall.points).hausdorff_distance(expected) < 0.26


def test_a_polyline_is_four_units_thick_at_any_scale_and_stays_hollow(tiled):
    loop = points((0, 0), (10, 0), (10, 10), (10, 10), (0, 10), (0, 0))
    game_map = tiled.load(objects("Walls", box(10, 10, 0, 0, polyline=loop)), scale=10)
    assert_covers(game_map, shapely.box(98, 98, 202, 202) - shapely.box(102, 102, 198, 198))


def test_the_offsets_of_nested_groups_add_up_and_the_bounds_grow(tiled):
    layer = objects("Walls", box(), offsetx=-1, visible=False)
    game_map = tiled.load(group("a", group("b", layer, offsety=2000), offsetx=-20, offsety=5))
    assert_covers(game_map, shapely.box(-21, 2005, -11, 2015))
    assert (game_map.origin, game_map.width, game_map.height) == ((-21, 0), 1021, 2015)


@pytest.mark.parametrize(
    ("settings", "bounds"),
    [
        ({}, (100, 80, 140, 100)),
        ({"objectalignment": "topleft"}, (100, 100, 140, 120)),
        ({"objectalignment": "center"}, (80, 90, 120, 110)),
        ({"objectalignment": "bottom"}, (80, 80, 120, 100)),
        ({"objectalignment": "right"}, (60, 90, 100, 110)),
        ({"tileoffset": {"x": 1, "y": 2}}, (104, 84, 144, 104)),
        ({"fillmode": "preserve-aspect-fit"}, (110, 80, 130, 100)),
    ],
)
def test_a_tile_object_is_anchored_as_its_tileset_says(tiled, settings, bounds):
    layer = objects("Walls", box(100, 100, 40, 20, gid=1))
    assert_covers(tiled.load(layer, tilesets=[tileset(**settings)]), shapely.box(*bounds))


def test_a_tile_object_stretches_flips_and_turns_its_collision_shapes(tiled):
    layer = objects("Props", box(100, 100, 40, 20, gid=1 | FLIP_X, rotation=90))
    game_map = tiled.load(layer, tilesets=[tileset(WEDGE)])
    assert_covers(game_map, [(120, 140), (120, 100), (110, 140)])


@pytest.mark.parametrize("syntax", ["xml", "json"])
@pytest.mark.parametrize(
    ("base", "own", "expected"),
    [
        (box(7, 7, 20, 10, rotation=90), {}, shapely.box(40, 50, 50, 70)),
        (box(rotation=90), {"width": 3, "height": 4, "rotation": 0}, shapely.box(50, 50, 53, 54)),
        (WEDGE, {}, [(50, 50), (60, 50), (50, 55)]),
        (WEDGE, {"polygon": points((0, 0), (-9, 0), (0, 9))}, [(50, 50), (41, 50), (50, 59)]),
    ],
)
def test_an_instance_is_its_template_but_for_what_it_changes(tiled, syntax, base, own, expected):
    base = base | {"properties": properties(stops_bullets=False)}
    tiled.write("parts/wall", "template", {"object": base}, syntax)
    instance = {"id": 4, "x": 50, "y": 50, "template": "parts/wall", **own}
    assert_covers(tiled.load(objects("Walls", instance)), expected, stops_bullets=False)


def test_the_tile_of_a_template_is_in_the_tileset_of_the_template(tiled, capsys):
    tiled.write("sets/rocks", "tileset", tileset(WEDGE))
    entry = {"firstgid": 1, "source": "../sets/rocks"}
    tiled.write("parts/rock", "template", {"tileset": entry, "object": box(gid=1)})
    game_map = tiled.load(group("g", objects("Props", {"x": 0, "y": 10, "template": "parts/rock"})))
    assert_covers(game_map, [(0, 0), (10, 0), (0, 5)])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("item", "message", "area"),
    [
        (mark(), "is a point", 0),
        (box(text={"text": "hi"}), "is a text", 0),
        (box(50, 50, 0, 0), "is of no size", 0),
        (box(50, 50, 20, 0), "has no area, so it was made a thin wall", 24 * 4),
        (box(50, 50, polygon=points((0, 0), (0, 20))), "has no area", 24 * 4),
        (box(50, 50, polygon=points((0, 0), (20, 20), (20, 0), (0, 20))), "crosses", 200),
    ],
)
def test_what_is_repaired_or_left_out_is_named_by_layer_and_id(tiled, item, message, area):
    with pytest.warns(MapWarning, match=f"layer 'Fort/Walls', object 17 {message}"):
        game_map = tiled.load(group("Fort", objects("Walls", box(), item | {"id": 17})))
    assert sum(shapely.Polygon(wall.points).area for wall in game_map.walls) == 100 + area
