"""Tiled maps that are broken, or beyond a limit."""

import base64
import copy
import json
import tracemalloc
import zlib

import pytest
import zstandard
from maps.drawn import box, group, mark, objects, points, properties, tiled_map, tiles, tileset

from tanksim import Map
from tanksim.maps import _documents, _shapes
from tanksim.maps._tiled import layers, tile_merging


def packed(data, compression):
    text = base64.b64encode(data).decode()
    return tiles("Walls", [[1]], data=text, encoding="base64", compression=compression)


@pytest.mark.parametrize(
    ("orientation", "name"),
    [("isometric", "isometric"), ("staggered", "isometric"), ("hexagonal", "hexagonal")],
)
def test_other_orientations_are_refused_by_name(tiled, orientation, name):
    with pytest.raises(ValueError, match=name):
        tiled.load(objects("Walls", box()), orientation=orientation)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (objects("Walls", box(id=9, x="left")), "object 9: "),
        (objects("Walls", box(id=9, width=1e300)), "object 9 must have finite"),
        (objects("Walls", box(id=9, template="gone.tx")), "object 9: template 'gone.tx': no such"),
        (
            objects("Walls", box(properties=properties(stops_bullets="maybe"))),
            "object 1: .*'maybe'",
        ),
        (objects("Walls", mark(name="flag", properties=properties(team="green"))), "1: .*'green'"),
        (tiles("Walls", [[1, 1]], data=[1]), "2 x 1 tiles were expected, but there are 1"),
        (tiles("Walls", [[-1]]), "whole numbers"),
        (tiles("Walls", [[1]], encoding="hex"), "unknown encoding 'hex'"),
        (tiles("Walls", [[1]], encoding="base64", data="AQAA*AA=="), "damaged"),
        (packed(b"1234", "lzma"), "unknown compression 'lzma'"),
        (packed(b"1234", "zstd"), "damaged"),
        (packed(zlib.compress(b"\1\0\0\0")[:-3], "zlib"), "damaged"),
    ],
)
def test_a_broken_layer_is_named_with_its_file(tiled, layer, message):
    with pytest.raises(ValueError, match=rf"drawn\.map: layer 'Walls'.*{message}"):
        tiled.load(layer)


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ([], "tile 1 is in none of the tilesets"),
        ([{"source": "gone.tsx"}], "tileset 'gone.tsx': no such file"),
        ([{"source": "drawn.map"}], "expected a Tiled tileset"),
        ([tileset(box(gid=1))], "collision shape cannot be a tile"),
    ],
)
def test_a_tile_whose_shapes_cannot_be_known_is_refused(tiled, sets, message):
    with pytest.raises(ValueError, match=message):
        tiled.load(tiles("Walls", [[1]]), tilesets=sets)


def test_a_template_that_names_itself_is_refused(tiled):
    tiled.write("loop", "template", {"object": box(template="loop")})
    with pytest.raises(ValueError, match="cannot be made from another template"):
        tiled.load(objects("Walls", box(template="loop")))


def test_a_tileset_and_a_template_that_name_each_other_are_refused(tiled):
    tiled.write("set", "tileset", tileset(box(template="rock")))
    entry = {"firstgid": 1, "source": "set"}
    tiled.write("rock", "template", {"tileset": entry, "object": box(gid=1)})
    with pytest.raises(ValueError, match="collision shape cannot be a tile"):
        tiled.load(objects("Walls", box(template="rock")))


@pytest.mark.parametrize(
    ("name", "compress"), [("zlib", zlib.compress), ("zstd", zstandard.compress)]
)
def test_data_is_inflated_no_further_than_its_layer_is_large(tiled, monkeypatch, name, compress):
    path = tiled.save(packed(compress(bytes(32 << 20)), name))
    monkeypatch.setattr(_documents, "MAX_FILE_BYTES", 1 << 20)  # reading reserves this much
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="1 x 1 tiles were expected, but there are more"):
            Map.load(path)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


def test_cells_are_counted_before_any_is_decoded(tiled):
    with pytest.raises(ValueError, match="limit of 16,777,216 cells"):
        tiled.load(*[tiles("Walls", [[1]], width=3000, height=3000)] * 2)


def test_groups_nest_32_deep_and_no_deeper(tiled):
    layer = objects("Walls", box())
    for _ in range(32):
        layer = group("g", layer)
    assert len(tiled.load(layer).walls) == 1
    with pytest.raises(ValueError, match="limit of 32"):
        tiled.load(group("g", layer))


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (_shapes, "MAX_WALLS", "at most 1 walls"),
        (layers, "MAX_OBJECTS", "limit of 1 objects"),
        (layers, "MAX_LAYERS", "limit of 1 layers"),
        (tile_merging, "MAX_CORNERS", "limit of 1 corners"),
    ],
)
def test_counts_beyond_a_limit_are_refused(tiled, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(ValueError, match=message):
        tiled.load(tiles("Walls", [[1, 0, 1]]), objects("Walls", box(), box()))


def damaged(value):
    """Copies of a JSON value, each with one part missing or of the wrong kind."""
    yield from (None, "x", -1, 1e308, [], [[]], {"a": 1})
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    )
    for key in keys:
        without = copy.copy(value)
        del without[key]
        yield without
        for part in damaged(value[key]):
            changed = copy.copy(value)
            changed[key] = part
            yield changed


@pytest.mark.filterwarnings("ignore::tanksim.MapWarning")
def test_any_damage_gives_a_map_or_a_value_error_that_names_the_file(tmp_path):
    polygon = box(polygon=points((0, 0), (9, 0), (0, 9)), properties=properties(solid=True))
    things = objects(
        "Walls", box(gid=1, rotation=5), box(ellipse=True), mark(name="flag"), offsetx=1
    )
    whole = tiled_map(tilesets=[tileset(polygon, tileoffset={"x": 1})], infinite=False)
    whole["layers"] = [group("g", things), tiles("Ground", [[1, 2]])]
    messages = []
    for document in damaged(whole):
        (tmp_path / "hurt").write_text(json.dumps(document))
        try:
            Map.load(tmp_path / "hurt")
        except ValueError as error:
            messages.append(str(error))
    assert len(messages) > 100
    assert all(message.startswith(str(tmp_path / "hurt")) for message in messages)
