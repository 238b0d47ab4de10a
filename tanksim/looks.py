"""A mode's own pictures: how it names one, and what a picture may be."""

import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import PurePath
from typing import NoReturn, Self
from xml.parsers import expat

MAX_PICTURE_BYTES = 1 << 20
MAX_TOTAL_BYTES = 4 << 20  # every player fetches them, and every replay holds them
MAX_PNG_SIDE = 2048
MEDIA_TYPES = {".svg": "image/svg+xml", ".png": "image/png"}
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
SVG_NAMESPACE = "http://www.w3.org/2000/svg"


@dataclass(frozen=True)
class Look:
    """An SVG or PNG file, by its path from the folder of the mode's file."""

    path: str | PathLike[str]

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | PathLike) or self.suffix not in MEDIA_TYPES:
            raise ValueError(
                f"a Look takes the path of an .svg or .png file, not {self.path!r:.60}"
            )

    @property
    def suffix(self) -> str:
        return PurePath(fspath(self.path)).suffix.lower()


@dataclass(frozen=True)
class Picture:
    """The checked contents of a Look's file."""

    data: bytes
    suffix: str

    @classmethod
    def of(cls, data: bytes) -> Self:
        """The bytes may be a stranger's, as a replay's are."""
        if len(data) > MAX_PICTURE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_PICTURE_BYTES >> 20} MB")
        if data.startswith(PNG_SIGNATURE):
            _check_png(data)
            return cls(data, ".png")
        _check_svg(data)
        return cls(data, ".svg")


def check_total_size(sizes: Iterable[int]) -> None:
    if sum(sizes) > MAX_TOTAL_BYTES:
        raise ValueError(f"the pictures are over the limit of {MAX_TOTAL_BYTES >> 20} MB in all")


def _check_png(data: bytes) -> None:
    """Its chunks are checked, and its pixels are left to the browser."""
    offset, kinds = len(PNG_SIGNATURE), list[bytes]()
    while b"IEND" not in kinds[-1:]:
        end = offset + 8 + int.from_bytes(data[offset : offset + 4])
        if data[end : end + 4] != zlib.crc32(data[offset + 4 : end]).to_bytes(4):
            raise ValueError("the PNG is damaged or cut short")
        kinds.append(data[offset + 4 : offset + 8])
        offset = end + 4
    if kinds[0] != b"IHDR" or b"IDAT" not in kinds:
        raise ValueError("the PNG has no picture in it")
    width, height = struct.unpack_from(">II", data, 16)
    if not (0 < width <= MAX_PNG_SIDE and 0 < height <= MAX_PNG_SIDE):
        raise ValueError(
            f"the PNG is {width:,} by {height:,} pixels, and the limit is {MAX_PNG_SIDE:,} a side"
        )


def _refuse_declaration(*_: object) -> NoReturn:
    raise ValueError("the SVG declares an XML entity or attribute, which can expand without limit")


def _check_svg(data: bytes) -> None:
    parser = expat.ParserCreate()  # resolving namespaces can take quadratic time

    def check_root(tag: str, attributes: dict[str, str]) -> None:
        parser.StartElementHandler = None
        prefix, colon, name = tag.rpartition(":")
        if name != "svg":
            raise ValueError("it is not an SVG or a PNG")
        if attributes.get(f"xmlns{colon}{prefix}") != SVG_NAMESPACE:
            raise ValueError(f'a browser needs xmlns="{SVG_NAMESPACE}" in its <svg> tag')
        if not ("viewBox" in attributes or {"width", "height"} <= attributes.keys()):
            raise ValueError("its <svg> tag needs a viewBox, or a width and a height")

    parser.StartElementHandler = check_root
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError) as error:  # the latter for an unknown encoding
        raise ValueError(f"it is not a PNG or a well-formed SVG: {error}") from None
