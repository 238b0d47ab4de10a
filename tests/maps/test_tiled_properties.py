"""The properties that make things solid, and spawns that have an area."""

import pytest
import shapely
from maps.drawn import box, mark, objects, properties, solid_area, tiles, tileset

from tanksim import MapWarning

WALLS = objects("Walls", box(500))
SPELLINGS = "collision Collisions isSolid is_solid has-collision collide collideable wall IsWall"
NEGATIONS = "non_walkable notWalkable not_passable isNotWalkable unwalkable no_walk"


def area_of_a_tile(tiled, **values):
    described = tileset(tiles=[{"id": 0, "properties": properties(**values)}])
    return solid_area(tiled.load(WALLS, tiles("Town", [[1]]), tilesets=[described])).area - 100


@pytest.mark.parametrize(
    "name", [*SPELLINGS.split(), *NEGATIONS.split(), "blocked", "blocking", "impassable"]
)
def test_any_usual_spelling_decides_what_is_solid(tiled, name):
    assert [area_of_a_tile(tiled, **{name: value}) for value in (True, "1", False)] == [100, 100, 0]
    true, false = properties(**{name: True}), properties(**{name: False})
    layer = objects("Things", box(), box(20, properties=false), properties=true)
    assert solid_area(tiled.load(layer)).area == 100


@pytest.mark.parametrize("name", ["walkable", "isPassable", "can_walk"])
def test_a_tile_that_cannot_be_walked_on_is_solid(tiled, name):
    assert [area_of_a_tile(tiled, **{name: value}) for value in (False, True)] == [100, 0]


@pytest.mark.parametrize("name", ["solid", "collides", "collidable"])
def test_a_plain_statement_overrules_the_looser_names(tiled, name):
    assert area_of_a_tile(tiled, walkable=False, wall=True, **{name: False}) == 0
    assert area_of_a_tile(tiled, wall=False, **{name: True}) == 100


@pytest.mark.parametrize("name", ["wallpaper", "collisionGroup", "noCollision", "blocks_light"])
def test_a_name_that_only_contains_such_a_word_means_nothing(tiled, name):
    assert area_of_a_tile(tiled, **{name: True}) == 0


def test_a_value_that_is_no_truth_is_reported(tiled):
    with pytest.warns(MapWarning, match="the property wall is neither true nor false"):
        assert area_of_a_tile(tiled, wall="brick") == 0


@pytest.mark.parametrize("name", ["parts", "solid"])
def test_the_items_of_a_list_say_nothing_about_its_owner(tiled, name):
    item = {"type": "class", "value": {"solid": True, "team": "nonesuch"}}
    listed = [{"name": name, "type": "list", "value": [item]}]
    game_map = tiled.load(WALLS, objects("Things", box(properties=listed)))
    assert solid_area(game_map).area == 100


def test_a_spawn_that_is_drawn_as_a_shape_has_its_area(tiled):
    spawns = mark(), box(-50), box(100, 200, 300, 50), box(20, 20, gid=1)
    with pytest.warns(MapWarning, match="off the map"):
        game_map = tiled.load(WALLS, objects("Spawns", *spawns), scale=2)
    assert (len(game_map.spawns), [*game_map.spawn_areas]) == (3, [1])
    assert shapely.Polygon(game_map.spawn_areas[1]).equals(shapely.box(200, 400, 800, 500))
