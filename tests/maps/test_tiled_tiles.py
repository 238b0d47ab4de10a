"""Tile layers: their encodings, their collision shapes, and how they are joined."""

import base64
import gzip
import struct
import zlib

import numpy as np
import pytest
import shapely
import zstandard
from maps.drawn import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    Folder,
    assert_covers,
    box,
    objects,
    points,
    properties,
    tiles,
    tileset,
)

from tanksim import Map, World

ROWS = [[1, 0, 2 | FLIP_X], [0, 0, 3]]
CELLS = shapely.box(0, 0, 10, 10) | shapely.box(20, 0, 30, 20)
WEDGE = box(0, 0, 0, 0, polygon=points((0, 0), (10, 0), (0, 5)))
COMPRESSORS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_every_compression_gives_the_same_cells(tiled, compression):
    data = COMPRESSORS[compression](struct.pack("<6I", *ROWS[0], *ROWS[1]))
    text = f"\n  {base64.b64encode(data).decode()}\n"
    layer = tiles("Walls", ROWS, data=text, encoding="base64", compression=compression)
    assert_covers(tiled.load(layer), CELLS)


def test_tiles_may_be_xml_elements(tmp_path):
    (tmp_path / "old.tmx").write_text(
        '<map width="3" height="2" tilewidth="10" tileheight="10">'
        '<tileset firstgid="1" tilewidth="10" tileheight="10"><image source="gone.png"/></tileset>'
        '<imagelayer name="sky"/><layer name="walls" width="3" height="2"><data>'
        '<tile gid="1"/><tile/><tile gid="2"/><tile gid="0"/><tile/><tile gid="3"/>'
        "</data></layer></map>"
    )
    assert_covers(Map.load(tmp_path / "old.tmx"), CELLS)


def test_json_from_before_tiled_1_2_has_tables_where_there_are_now_lists(tmp_path):
    old = tileset(
        tiles={"0": {"objectgroup": objects("", WEDGE)}}, tileproperties={"1": {"solid": "true"}}
    )
    layer = tiles("Ground", [[1, 2, 3]], properties={"stops_bullets": "false"})
    game_map = Folder(tmp_path, "json").load(layer, tilesets=[old])
    expected = shapely.Polygon([(0, 0), (10, 0), (0, 5)]) | shapely.box(10, 0, 20, 10)
    assert_covers(game_map, expected, stops_bullets=False)


def test_an_infinite_map_is_as_large_as_what_is_painted(tiled):
    def layer(name, *chunks):
        chunks = [{"x": x, "y": y, "width": 2, "height": 1, "data": [1, 1]} for x, y in chunks]
        return {"type": "tilelayer", "name": name, "width": 9, "height": 9, "chunks": chunks}

    layers = layer("Walls", (-2, -1), (0, -1)), layer("Grass", (30, 15)), layer("Empty")
    game_map = tiled.load(*layers, infinite=True)
    assert [wall.points for wall in game_map.walls] == [((-20, -10), (20, -10), (20, 0), (-20, 0))]
    assert (game_map.origin, game_map.width, game_map.height) == ((-20, -10), 340, 170)


@pytest.mark.parametrize(
    ("flips", "expected"),
    [
        (0, [(0, 0), (10, 0), (0, 5)]),
        (FLIP_X, [(10, 0), (0, 0), (10, 5)]),
        (FLIP_Y, [(0, 10), (10, 10), (0, 5)]),
        (FLIP_DIAGONAL, [(0, 0), (0, 10), (5, 0)]),
        (FLIP_DIAGONAL | FLIP_X, [(10, 0), (10, 10), (5, 0)]),
        (FLIP_DIAGONAL | FLIP_Y, [(0, 10), (0, 0), (5, 10)]),
        (1 << 28, [(0, 0), (10, 0), (0, 5)]),
    ],
)
def test_collision_shapes_flip_with_their_tile(tiled, flips, expected):
    assert_covers(tiled.load(tiles("Ground", [[1 | flips]]), tilesets=[tileset(WEDGE)]), expected)


@pytest.mark.parametrize(
    ("gid", "settings", "bounds"),
    [
        (1, {}, (0, -20, 20, 10)),
        (1 | FLIP_DIAGONAL, {}, (0, -10, 30, 10)),
        (1, {"tileoffset": {"x": 3, "y": 4}}, (3, -16, 23, 14)),
        (1, {"tilerendersize": "grid"}, (0, 0, 10, 10)),
    ],
)
def test_a_large_tile_stands_on_the_bottom_left_of_its_cell(tiled, gid, settings, bounds):
    large = tileset(box(0, 0, 20, 30), tilewidth=20, tileheight=30, **settings)
    assert_covers(tiled.load(tiles("Trees", [[gid]]), tilesets=[large]), shapely.box(*bounds))


@pytest.mark.parametrize("syntax", ["xml", "json"])
def test_each_tile_is_looked_up_in_its_own_tileset(tiled, syntax):
    tiled.write("my sets/скалы", "tileset", tileset(box(2, 2, 3, 3)), syntax)
    sets = [
        tileset(),
        {"firstgid": 50, "source": "my sets/скалы"},
        {"firstgid": 90, "source": "unused"},
    ]
    game_map = tiled.load(tiles("Walls", [[50, 0, 49]]), tilesets=sets)
    assert_covers(game_map, shapely.box(2, 2, 5, 5) | shapely.box(20, 0, 30, 10))


@pytest.mark.parametrize("seed", range(5))
def test_joined_tiles_cover_exactly_their_cells(tiled, seed):
    grid = np.random.default_rng(seed).integers(0, 4, (12, 17))
    halves = tileset(box(0, 0, 10, 4), box(3, 0, 4, 10))
    game_map = tiled.load(tiles("Walls", grid.tolist()), tilesets=[halves], scale=3)
    cells = []
    for (row, column), gid in np.ndenumerate(grid):
        for part in {0: [], 1: [(0, 0, 10, 4), (3, 0, 7, 10)]}.get(gid, [(0, 0, 10, 10)]):
            cells.append(shapely.box(*3 * np.add(part, (column * 10, row * 10) * 2)))
    assert_covers(game_map, shapely.union_all(cells))


def test_a_block_of_tiles_is_one_wall_even_across_layers(tiled):
    layers = tiles("Walls", [[1, 2, 0]] * 4), tiles("More walls", [[0, 3, 3]] * 4)
    assert len(tiled.load(*layers, tilesets=[tileset(box())], scale=1.1).walls) == 1


def test_low_tiles_are_not_joined_to_high_ones(tiled):
    low = tileset(tiles=[{"id": 0, "properties": properties(stops_bullets=False)}])
    game_map = tiled.load(tiles("Walls", [[1, 1, 2, 2]]), tilesets=[low])
    assert_covers(game_map, shapely.box(0, 0, 20, 10), stops_bullets=False)
    assert_covers(game_map, shapely.box(20, 0, 40, 10), stops_bullets=True)


def _end_of_drive(game_map, x, y, heading):
    world = World(game_map)
    tank = world.add_tank(x=x, y=y, heading=heading)
    tank.drive(throttle=1)
    world.step(240)
    return tank.x, tank.y


@pytest.mark.parametrize("lean", [0.1, 0.5])
def test_a_tank_slides_along_tiles_as_along_one_wall(tiled, lean):
    ragged = tiles("Walls", [[row % 2, 1] for row in range(60)])
    smooth = Map(3000, 3000, [[(0, 0), (60, 0), (60, 1800), (0, 1800)]])
    start = 100, 100, np.pi / 2 + lean
    found = _end_of_drive(tiled.load(ragged, scale=3), *start)
    assert found == pytest.approx(_end_of_drive(smooth, *start), abs=2)


@pytest.mark.parametrize("lean", [0.1, 0.5])
def test_a_tank_slides_along_sloping_tiles_as_along_one_wall(tiled, lean):
    slope = tileset(box(polygon=points((0, 0), (10, 10), (0, 10))))
    stairs = tiles("Walls", [[2] * row + [1] + [0] * (59 - row) for row in range(60)])
    smooth = Map(3000, 3000, [[(0, 0), (1800, 1800), (0, 1800)]])
    start = 160, 100, np.pi / 4 + lean
    found = _end_of_drive(tiled.load(stairs, tilesets=[slope], scale=3), *start)
    assert found == pytest.approx(_end_of_drive(smooth, *start), abs=2)
