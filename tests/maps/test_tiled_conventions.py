"""What in a Tiled map is solid, and what marks a spawn, a flag or a zone."""

import pytest
import shapely
from maps.drawn import assert_covers, box, group, mark, objects, properties, tiles, tileset

from tanksim import MapWarning, Zone

WALLS = objects("Walls", box(500, 500))


def columns(game_map):
    return sorted(wall.points[0][0] for wall in game_map.walls)


@pytest.mark.parametrize(
    ("settings", "is_solid"),
    [
        *(({"name": name}, True) for name in ["WALL", "Collisions", "outer_walls2", "SolidLayer"]),
        *(({"name": name}, False) for name in ["Wallpaper", "non-solid", "Wall shadows"]),
        ({"class": "Obstacle"}, True),
        ({"properties": properties(Collidable=True)}, True),
        ({"properties": properties(collides="true")}, True),
        ({"properties": properties(physics={"solid": True})}, True),
        ({"name": "Walls", "properties": properties(solid=False)}, False),
    ],
)
def test_names_and_properties_make_a_layer_or_group_solid(tiled, settings, is_solid):
    layers = objects("a", box(20)) | settings, group("b", tiles("c", [[1]])) | settings
    assert columns(tiled.load(WALLS, *layers)) == [0, 20] * is_solid + [500]


def test_off_solid_layers_only_tiles_with_collision_shapes_are_solid(tiled):
    game_map = tiled.load(tiles("Ground", [[1, 2]]), tilesets=[tileset(box(0, 0, 4, 4))])
    assert_covers(game_map, shapely.box(0, 0, 4, 4))


def test_an_object_can_differ_from_its_layer(tiled):
    ghost, crate = box(20, properties=properties(solid=False)), box(properties=properties(solid=1))
    assert columns(tiled.load(objects("Walls", ghost, box(40)), objects("p", crate))) == [0, 40]


@pytest.mark.parametrize(
    ("solid", "expected"), [(["a"], [20, 40]), ("g/a", [40]), (["g", "Walls"], [40, 60, 500])]
)
def test_naming_layers_makes_exactly_those_solid(tiled, solid, expected):
    grouped = group("g", objects("a", box(40)), objects("b", box(60)))
    layers = WALLS, tiles("Ground", [[1]]), objects("a", box(20)), grouped
    assert columns(tiled.load(*layers, tilesets=[tileset(box())], solid=solid)) == expected


@pytest.mark.parametrize(
    ("solid", "message"), [(None, "nothing is solid.*--solid"), (["grass"], "no layer 'grass'")]
)
def test_a_refusal_lists_the_layers(tiled, solid, message):
    with pytest.raises(ValueError, match=message) as caught:
        tiled.load(tiles("Grass", [[1]]), group("Town", objects("Houses", box())), solid=solid)
    assert "'Grass', 'Town/Houses'" in str(caught.value)


def test_the_nearest_stops_bullets_wins(tiled):
    high = box(20, properties=properties(stops_bullets=True))
    low = group("g", objects("Walls", box(), high), properties=properties(stops_bullets=False))
    assert [wall.stops_bullets for wall in tiled.load(low).walls] == [False, True]


@pytest.mark.parametrize(
    ("layer", "settings", "team"),
    [
        ("Things", {"type": "spawn"}, 0),
        ("Things", {"class": "SpawnPoint", "name": "Blue"}, 2),
        ("Things", {"name": "spawn_blue"}, 2),
        ("Things", {"name": "RedSpawn 2"}, 1),
        ("Things", {"name": "spawn 2"}, 0),
        ("Things", {"name": "team3 spawn"}, 3),
        ("Things", {"name": "blue spawn", "properties": properties(Team="RED")}, 1),
        ("Things", {"name": "SPAWN", "properties": properties(team=7)}, 7),
        ("Blue spawns", {}, 2),
        ("Red", {"name": "spawn"}, 1),
    ],
)
def test_spawns_are_marked_in_the_ways_that_people_write(tiled, layer, settings, team):
    game_map = tiled.load(WALLS, objects(layer, box(10, 20, 20, 20, **settings)), scale=2)
    assert game_map.spawns == [(40, 60, team) if team else (40, 60)]
    assert set(columns(game_map)) == {1000}


def test_a_wall_that_only_mentions_a_flag_stays_a_wall(tiled):
    game_map = tiled.load(objects("Walls", box(name="rock by the flag")))
    assert (columns(game_map), game_map.zones) == ([0], [])


@pytest.mark.parametrize(
    "settings",
    [{"name": "blue flag"}, {"name": "Flag 2"}, {"type": "zone", "name": "flag_blue"}],
)
def test_a_flag_given_as_a_point_is_a_circle(tiled, settings):
    game_map = tiled.load(WALLS, objects("Things", mark(**settings)), scale=3)
    assert game_map.zones == [Zone.circle("flag", 150, 150, 40, team=2)]


def test_the_numbers_of_spawns_are_teams_if_they_are_those_of_the_flags(tiled):
    marks = [mark(name=f"{role} {team}") for role in ("flag", "spawn") for team in (1, 2)]
    assert tiled.load(WALLS, objects("Things", *marks)).spawns == [(50, 50, 1), (50, 50, 2)]


def test_every_zone_is_kept_under_its_own_name(tiled):
    zones = [box(10 * i, type="Zone", name=f"Hügel {i}") for i in range(300)]
    game_map = tiled.load(WALLS, objects("Things", *zones))
    assert [zone.name for zone in game_map.zones] == [zone["name"] for zone in zones]
    assert game_map.zones[1] == Zone("Hügel 1", [(10, 0), (20, 0), (20, 10), (10, 10)])


def test_a_tile_object_has_the_class_and_properties_of_its_tile(tiled):
    marker = tileset(tiles=[{"id": 0, "type": "spawn", "properties": properties(team=2)}])
    game_map = tiled.load(WALLS, objects("Things", box(20, 20, gid=1)), tilesets=[marker])
    assert game_map.spawns == [(25, 15, 2)]


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (objects("a", mark(-5, type="spawn")), "'a', object 1 is a spawn off the map"),
        (objects("a", mark(type="zone")), "'a', object 1 is a zone with no area"),
        (objects("a", box(type="wall")), "'a', object 1 has a wall's class"),
        (objects("Obstacles"), "'Obstacles' has nothing solid"),
    ],
)
def test_what_seems_meant_but_has_no_effect_is_reported(tiled, layer, message):
    with pytest.warns(MapWarning, match=message):
        game_map = tiled.load(WALLS, layer)
    assert (columns(game_map), game_map.spawns, game_map.zones) == ([500], [], [])


def test_a_spawn_on_a_solid_layer_is_not_a_wall(tiled):
    game_map = tiled.load(objects("Walls", box(), box(20, name="red spawn")))
    assert (columns(game_map), game_map.spawns) == ([0], [(25, 5, 1)])
