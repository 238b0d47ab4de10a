"""Our own format, the collider list, and what holds for map files of every format."""

import json
import math

import pytest
import shapely
from maps.drawn import Folder, assert_covers, box, objects, points, tiled_map

from tanksim import Map, Zone
from tanksim.maps import _shapes

TRIANGLE = [(10, 10), (30, 10), (10, 30)]
OWN = {
    "width": 200,
    "height": 100,
    "walls": [{"points": TRIANGLE, "stops_bullets": False}],
    "spawns": [[50, 50], [60, 60, 2]],
    "zones": [{"name": "丘", "points": TRIANGLE, "team": 1}],
}
COLLIDERS = [
    {"points": points((-10, -20), (0, -20), (0, 0)), "projectile": False},
    {"points": points(*TRIANGLE)},
]
TILED = tiled_map(objects("Walls стены", box()), objects("", box(name="丘", type="zone")))


@pytest.fixture
def load(tmp_path):
    def load(document, **options):
        path = tmp_path / "a map.json"
        path.write_text(document if isinstance(document, str) else json.dumps(document))
        return Map.load(path, **options)

    return load


def test_everything_in_our_format_is_scaled(load):
    game_map, doubled = load(OWN, scale=2), [(20, 20), (60, 20), (20, 60)]
    assert (game_map.width, game_map.height, game_map.spawns) == (
        400,
        200,
        [(100, 100), (120, 120, 2)],
    )
    assert game_map.zones == [Zone("丘", doubled, 1)]
    assert_covers(game_map, doubled, stops_bullets=False)


def test_the_limit_on_coordinates_applies_after_scaling(load):
    far = [{"points": points((0, 0), (1e6, 0), (0, 1e6)), "id": "ignored"}]
    assert_covers(load(far, scale=0.001), [(0, 0), (1000, 0), (0, 1000)])
    with pytest.raises(ValueError, match="wall 0 must have finite coordinates"):
        load(OWN | {"walls": [{"points": [(0, 0), (1e308, 0), (0, 1)]}]}, scale=10)


def test_a_collider_list_is_as_large_as_its_walls(load):
    game_map = load(COLLIDERS)
    assert (game_map.origin, game_map.width, game_map.height) == ((-10, -20), 40, 50)
    assert_covers(game_map, TRIANGLE, stops_bullets=True)
    assert_covers(game_map, [(-10, -20), (0, -20), (0, 0)], stops_bullets=False)


def test_a_built_in_map_is_found_by_name_and_a_missing_file_lists_them():
    assert Map.load("outpost").walls
    with pytest.raises(ValueError, match=r"nowhere\.tmx: no such file.*outpost"):
        Map.load("nowhere.tmx")
    with pytest.raises(ValueError, match="by its name or path, not None"):
        Map.load(None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", ["own", "colliders", "json", "xml"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(tmp_path, kind, encoding):
    clean = Folder(tmp_path, kind).write("clean", "map", TILED)
    if document := {"own": OWN, "colliders": COLLIDERS}.get(kind):
        clean.write_text(json.dumps(document, ensure_ascii=False), "utf-8")
    text = clean.read_text("utf-8").replace(", ", ",\r\n").replace("><", ">\r\n<")
    saved = tmp_path / "Моя карта.TMX"
    saved.write_bytes(text.encode(encoding))
    assert Map.load(saved)._json == Map.load(clean)._json


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"width": 5,\n"height" 5}', "not valid JSON.*line 2 column 10"),
        ("<map>\n<layer></map>", "not valid XML.*line 2, column 9"),
        ('<?xml version="1.0" encoding="nonesuch"?><map/>', "not valid XML"),
        ("\n", "the file is empty"),
        ("<svg/>", "expected a Tiled map.*'svg'"),
        ({"type": "tileset", "tilewidth": 8}, "expected a Tiled map.*'tileset'"),
        ('<!DOCTYPE map [<!ENTITY a "aa">]><map>&a;</map>', "XML that declares its own entities"),
        pytest.param("[" * 100_000, "it is nested too deeply", id="deep"),
        (OWN | {"version": 3}, "version"),
        (OWN | {"wals": []}, "wals: unknown key"),
        (OWN | {"walls": [{"points": [[0, "x"]]}]}, r"walls\[0\].points\[0\]\[1\]"),
        ([{"points": [{"x": 1}]}], r"\[0\].points\[0\].y"),
        (OWN | {"walls": [{"points": TRIANGLE, "low": 1}]}, r"walls\[0\].low: unknown key"),
        ([{"points": [{"x": 1, "y": math.nan}]}], r"\[0\].points\[0\].y: .*finite"),
        ([], "the list has no colliders"),
    ],
)
def test_a_broken_file_gets_its_name_and_the_place(load, document, message):
    with pytest.raises(ValueError, match=rf"a map\.json: {message}"):
        load(document)


def test_the_doctype_of_old_tiled_files_is_allowed(load):
    game_map = load(
        '<!DOCTYPE map SYSTEM "map.dtd"><map width="9" height="9" tilewidth="8" tileheight="8">'
        '<objectgroup name="walls"><object width="3" height="4"/></objectgroup></map>'
    )
    assert_covers(game_map, shapely.box(0, 0, 3, 4))


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.tmx").open("wb") as file:
        file.truncate((64 << 20) + 1)
    with pytest.raises(ValueError, match="limit of 64 MB"):
        Map.load(tmp_path / "huge.tmx")


@pytest.mark.parametrize("document", [[0] * 3, OWN | {"walls": [0] * 3}])
def test_walls_are_counted_before_they_are_read(load, monkeypatch, document):
    monkeypatch.setattr(_shapes, "MAX_WALLS", 2)
    with pytest.raises(ValueError, match="at most 2 walls"):
        load(document)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solid": ["Walls"]}, "layers of a Tiled map"),
        ({"solid": [3]}, "solid must be"),
        ({"scale": 0}, "scale must be"),
    ],
)
def test_options_that_cannot_apply_are_refused(load, options, message):
    with pytest.raises(ValueError, match=message):
        load(OWN, **options)
