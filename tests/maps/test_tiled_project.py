"""The defaults of classes, which Tiled saves in the project and not in the map."""

import json

import pytest
from maps.drawn import box, group, mark, objects, properties, tiled_map, tiles, tileset

from tanksim import Map, MapWarning

HIGH = properties(stops_bullets=True)


def holding(class_, key="propertytype", **values):
    return [{"name": "held", "type": "class", key: class_, "value": values}]


CLASSES = {
    "Hedge": properties(solid=True, stops_bullets=False),
    "Garden": holding("Hedge", "propertyType"),
    "Yard": holding("Hedge", "propertyType", stops_bullets=True),
    "Mirror": holding("Mirror", "propertyType"),
    "Spawn": properties(team=2),
}


@pytest.fixture(autouse=True)
def project(tiled):
    types = [{"name": name, "type": "class", "members": each} for name, each in CLASSES.items()]
    types.append({"name": "Side", "type": "enum", "values": ["red", "blue"]})
    path = tiled.path / "game.tiled-project"
    path.write_text(json.dumps({"folders": ["."], "propertyTypes": types}))
    return path


def heights(game_map):
    return [wall.stops_bullets for wall in game_map.walls]


@pytest.mark.parametrize(
    ("settings", "stops_bullets"),
    [
        ({"class": "Hedge"}, False),
        ({"class": "Garden"}, False),
        ({"class": "Yard"}, True),
        ({"class": "Hedge", "properties": HIGH}, True),
        ({"properties": holding("Hedge")}, False),
        ({"properties": holding("Hedge", stops_bullets=True)}, True),
    ],
)
def test_everything_that_can_have_a_class_gets_its_defaults(tiled, settings, stops_bullets):
    arenas = [
        tiled.load(objects("a", box(**settings))),
        tiled.load(objects("a", box(), **settings)),
        tiled.load(group("g", objects("a", box()), **settings)),
        tiled.load(tiles("a", [[1]]), tilesets=[tileset(**settings)]),
        tiled.load(tiles("a", [[1]]), tilesets=[tileset(tiles=[{"id": 0, **settings}])]),
        tiled.load(tiles("a", [[1]]), tilesets=[tileset(box(**settings))]),
    ]
    assert [heights(game_map) for game_map in arenas] == [[stops_bullets]] * 6


def test_a_template_and_a_tile_come_before_the_class(tiled):
    tiled.write("tall", "template", {"object": box(properties=HIGH)})
    tiled.write("hedge", "template", {"object": box(type="Hedge")})
    layer = objects(
        "Walls",
        box(template="tall", type="Hedge"),
        box(gid=1, type="Hedge"),
        box(template="hedge", type="Mirror"),
        box(template="hedge"),
    )
    game_map = tiled.load(layer, tilesets=[tileset(properties=HIGH)])
    assert heights(game_map) == [True, True, True, False]


def test_the_project_may_be_in_a_folder_above_the_map(tiled, monkeypatch):
    drawn = tiled_map(objects("a", box(type="Hedge"), mark(type="Spawn")))
    monkeypatch.chdir(tiled.write("maps/small/one", "map", drawn).parent)
    assert Map.load("one").spawns == [(50, 50, 2)]


def test_a_broken_project_is_named_and_stops_only_maps_that_use_classes(tiled, project):
    project.write_text("{")
    assert heights(tiled.load(objects("Walls", box()))) == [True]
    with pytest.raises(ValueError, match=r"game\.tiled-project': not valid JSON"):
        tiled.load(objects("Walls", box(type="Hedge")))


def test_the_choice_among_several_projects_is_reported(tiled, project):
    project.with_stem("other").write_text("{}")
    with pytest.warns(MapWarning, match=r"several projects.*game\.tiled-project"):
        assert heights(tiled.load(objects("a", box(type="Hedge")))) == [False]
