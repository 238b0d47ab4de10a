"""`tanksim map check`, and the warning about tight maps."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from maps.drawn import Folder, assert_covers, box, mark, objects, solid_area
from shapely import affinity

from support import run
from tanksim import Map, Wall
from tanksim.maps import tightness_warning
from tanksim.maps._check.report import examine
from tanksim.maps._check.svg import LOW_WALL, WALL, as_svg

CROSSING = Path(__file__).parents[2] / "examples" / "crossing.tmx"


def check(*arguments):
    return run("map", "check", *arguments)


def two_rooms(tiled, door, *marks):
    walls = objects("Walls", box(490, 0, 20, 400), box(490, 400 + door, 20, 600 - door))
    return str(tiled.save(walls, objects("Places", *marks)))


def test_the_report_counts_what_the_map_holds(tiled):
    layers = objects("Rock", box(), mark(id=5)), objects("p", mark(name="blue spawn"))
    result = check(tiled.save(*layers), "--solid", "Rock", "--scale", 2, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (0, "")
    assert (report["width"], report["walls"], report["solid_layers"]) == (2000, 1, ["Rock"])
    assert report["spawns"] == [{"x": 100, "y": 100, "team": 2}]
    assert [text[:33] for text in report["warnings"]] == ["layer 'Rock', object 5 is a point"]


def test_a_bad_file_gets_one_line_and_a_failing_status(tiled):
    result = check(tiled.save(objects("Grass")))
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(r"Error: .*drawn\.map: nothing is solid.*\n", result.stderr)


def test_names_stay_text_in_the_picture_and_on_the_terminal(tmp_path):
    name = "<script>&\x1b[2J"
    path = tmp_path / "named.json"
    zone = {"name": name, "points": [[0, 0], [9, 0], [0, 9]]}
    path.write_text(json.dumps({"width": 900, "height": 900, "zones": [zone]}))
    result = check(path, "--svg", tmp_path / "out.svg")
    svg = ElementTree.parse(tmp_path / "out.svg")
    assert r"'<script>&\x1b[2J'" in result.stdout
    assert svg.find("{*}text").text == "<script>&\ufffd[2J"
    tank = svg.find("*[@id='tank']")
    assert (tank.get("width"), tank.get("height")) == ("60", "40")


def test_the_picture_has_every_wall_in_the_colour_of_its_kind():
    high, low = [(1, 2), (30.5, 2), (1, 40)], [(50, 50), (60, 50), (60, 60), (50, 60)]
    svg = ElementTree.fromstring(as_svg(Map(99, 99, [high, Wall(low, False), high])))
    assert {path.get("fill"): path.get("d") for path in svg.findall("{*}path")} == {
        WALL: "M1,2 30.5,2 1,40 Z" * 2,
        LOW_WALL: "M50,50 60,50 60,60 50,60 Z",
    }


def test_the_picture_never_replaces_the_map(tmp_path):
    path = Folder(tmp_path, "xml").save(objects("Walls", box()))
    assert "would overwrite" in check(path, "--svg", path).stderr
    assert Map.load(path).walls


@pytest.mark.parametrize(
    ("x", "message"), [(500, "is inside a wall"), (480, "is too close to a wall")]
)
def test_a_spawn_with_no_room_is_named(tiled, x, message):
    (warning,) = examine(two_rooms(tiled, 200, mark(x, id=8, type="spawn")), 1, []).warnings
    assert f"layer 'Places', object 8 at ({x}, 50) {message}" in warning


@pytest.mark.parametrize(("door", "is_cut_off"), [(0, True), (36, True), (44, False)])
def test_spawns_reach_each_other_through_doors_wider_than_a_tank(tiled, door, is_cut_off):
    spawns = [mark(x, id=x, type="spawn") for x in (100, 200, 900)]
    found = "\n".join(examine(two_rooms(tiled, door, *spawns), 1, []).warnings)
    assert bool(re.search("cannot reach .*object 900 .* from .*object 100", found)) == is_cut_off


@pytest.mark.parametrize("names", [["red flag"], ["red flag", "blue flag", "flag"]])
def test_flags_that_capture_the_flag_would_refuse_are_reported(tiled, names):
    flags = [mark(name=name) for name in names]
    (warning,) = examine(two_rooms(tiled, 200, *flags), 1, []).warnings
    assert "needs one red flag and one blue" in warning


@pytest.mark.parametrize(("door", "scale"), [(16, 1), (500, 0.1)])
def test_the_suggested_scale_cures_narrow_doors_and_small_rooms(tiled, door, scale):
    path = two_rooms(tiled, door)
    suggested = float(tightness_warning(Map.load(path, scale), scale).split("--scale ")[1])
    assert door * suggested > 40
    assert tightness_warning(Map.load(path, suggested), suggested) is None


def test_a_sealed_room_is_not_taken_for_one_with_a_narrow_door(tiled):
    assert tightness_warning(Map.load(two_rooms(tiled, 0)), 1) is None


def test_roomy_maps_get_no_warning():
    arenas = Map(500, 500), Map.load("outpost"), Map.generate(11000, 1200)
    assert [tightness_warning(game_map, 1) for game_map in arenas] == [None] * 3


def test_a_map_that_is_all_wall_says_so():
    game_map = Map(500, 500, [[(0, 0), (500, 0), (500, 500), (0, 500)]])
    assert "no free ground" in tightness_warning(game_map, 1)


def test_the_example_is_faultless_and_the_same_for_both_teams():
    report = examine(str(CROSSING), 1, [])
    game_map = report.game_map
    assert report.warnings == []
    for stops in True, False:
        turned = affinity.rotate(solid_area(game_map, stops), 180, origin=(1500, 1000))
        assert_covers(game_map, turned, stops, within=1)
    assert {(3000 - x, 2000 - y, 3 - team) for x, y, team in game_map.spawns} == {*game_map.spawns}
    assert [(zone.name, zone.team) for zone in game_map.zones] == [("flag", 1), ("flag", 2)]


def test_the_tiled_parser_is_not_imported_for_other_maps():
    code = (
        "import sys, tanksim; tanksim.Map.load('outpost'); print('pytiled_parser' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
