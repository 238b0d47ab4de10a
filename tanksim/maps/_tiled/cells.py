"""Decodes tile layers, never inflating more than a layer says that it holds."""

import base64
import zlib
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from tanksim.maps._tiled.library import ALL_FLAGS
from tanksim.maps._tiled.nodes import Node
from tanksim.maps._tiled.records import Block

GID = np.dtype("<u4")
_ZLIB_OR_GZIP = zlib.MAX_WBITS | 32


class Cells(NamedTuple):
    """The cells that are not empty."""

    places: NDArray[np.int64]
    """A (column, row) for each."""
    gids: NDArray[np.uint32]


def _inflated(data: bytes, compression: str, most_bytes: int) -> bytes:
    if compression in ("zlib", "gzip"):
        stream = zlib.decompressobj(_ZLIB_OR_GZIP)
        data = stream.decompress(data, most_bytes)
        if len(data) < most_bytes and not stream.eof:
            raise zlib.error("it ends early")
    elif compression == "zstd":
        data = zstandard.ZstdDecompressor().stream_reader(data).read(most_bytes)
    elif compression:
        raise ValueError(f"unknown compression {compression!r}")
    return data


def _from_base64(text: str, compression: str, count: int) -> NDArray[np.uint32]:
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
        data = _inflated(data, compression, (count + 1) * GID.itemsize)
        return np.frombuffer(data, GID)
    except (ValueError, zlib.error, zstandard.ZstdError) as error:
        raise ValueError(f"the tile data is damaged: {error}") from None


def _from_numbers(cells: Any) -> NDArray[np.uint32]:
    numbers = cells.replace(",", " ").split() if isinstance(cells, str) else cells
    gids = np.array(numbers, np.float64)
    if gids.ndim != 1 or not ((gids >= 0) & (gids < 2**32) & (gids == np.floor(gids))).all():
        raise ValueError("the tile data must be whole numbers from 0 to 4,294,967,295")
    return gids.astype(GID)


def _decoded(cells: Any, data: Node, block: Block) -> Cells:
    encoding, count = data.fields.get("encoding") or "csv", block.width * block.height
    if encoding == "base64":
        gids = _from_base64(cells, data.fields.get("compression") or "", count)
    elif encoding == "csv":
        gids = _from_numbers(cells)
    else:
        raise ValueError(f"unknown encoding {encoding!r}")
    if len(gids) != count:
        found = "more" if len(gids) > count else f"{len(gids):,}"
        raise ValueError(
            f"{block.width} x {block.height} tiles were expected, but there are {found}"
        )
    filled = np.flatnonzero(gids & ~np.uint32(ALL_FLAGS))
    rows, columns = np.divmod(filled, max(block.width, 1))
    return Cells(np.column_stack([columns + block.x, rows + block.y]), gids[filled])


def blocks_of(layer: Node, infinite: bool) -> list[tuple[Block, Node]]:
    """The chunks of a layer, or else the whole of it, each with the element that has its cells."""
    data = layer.tile_data()
    if chunks := data.children("chunks"):
        return [(Block.model_validate(chunk.fields), chunk) for chunk in chunks]
    if infinite and not "".join(map(str, data.cells())).strip():
        return []
    return [(Block.model_validate(layer.fields), data)]


def cells_of(layer: Node, infinite: bool) -> Cells:
    data = layer.tile_data()
    parts = [_decoded(node.cells(), data, block) for block, node in blocks_of(layer, infinite)]
    parts.append(Cells(np.empty((0, 2), np.int64), np.empty(0, GID)))
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))
