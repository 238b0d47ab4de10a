"""The replay file: a line that names the format, then checked and compressed records.

A record is JSON and some bytes. The first is the header, with the mode's pictures and the starting
world; each of the others is a stretch of about two seconds, with its tables. docs/replay-format.md
has every field.
"""

import os
import re
import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import zstandard
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from tanksim._util.untrusted_files import check_json_values, parse_json, reading_file
from tanksim._util.validation import error_context
from tanksim.looks import Picture, check_total_size
from tanksim.replays._capture import COLUMNS
from tanksim.views import own_look_names

FORMAT_VERSION = 2
FORMAT_NAME = b"tanksim replay "
SIGNATURE = FORMAT_NAME + b"%d\n" % FORMAT_VERSION
MAX_RECORD_BYTES = 1 << 28
MAX_STRETCH_TICKS = 1 << 16
MAX_STRETCH_VALUES = 4_000_000
# Zeros pack 30,000 to one, and play far less, so the work of reading follows the size of the file.
FREE_BYTES, MAX_INFLATION = 16 << 20, 1000
FREE_HEADER_BYTES, MAX_HEADER_INFLATION = 1 << 20, 100
# The payload's size, the ticks that it spans, and its CRC. A CRC of these three follows.
HEAD = struct.Struct("<III")
HEAD_BYTES = HEAD.size + 4
# Version 1 has no kits but the levels', and no bodies. A newer column is read from the one that
# stands in for it there, or with None, as zero.
VERSION_1_COLUMNS: dict[str, dict[str, str | None]] = {
    "tanks": {"kit": "level", "size": "hull_level", "watched": None},
    "bullets": {"kit": None},
}
VERSION_2_TABLES = ("kits", "bodies")

Cells = NDArray[np.int32]
Count = Annotated[int, Field(ge=0, lt=2**32)]


class Slots(BaseModel, defer_build=True):
    tanks: int = Field(ge=1, le=100_000)
    bullets: int = Field(ge=1, le=1_000_000)
    props: int = Field(ge=1, le=100_000)
    bodies: int = Field(1, ge=1, le=100_000)


class Header(BaseModel, defer_build=True):
    release: str = Field(pattern=r"^[\w.+!-]{1,64}$")
    mode: str
    seed: int
    first_tick: Count
    map: dict[str, Any]
    rules: dict[str, Any]
    slots: Slots
    picture_bytes: dict[str, Count] = Field(default_factory=dict)
    columns: dict[str, Annotated[list[str], Field(max_length=256)]] = Field(max_length=256)


class Notes(BaseModel, defer_build=True):
    """The JSON of a stretch. Its ticks count from the stretch's start."""

    display: dict[str, Any]
    messages: list[tuple[Count, dict[str, Any]]] = Field(
        max_length=MAX_STRETCH_TICKS, fail_fast=True
    )
    commands: list[tuple[Count, str, dict[str, Any]]] = Field(fail_fast=True)
    checksum: str
    is_last: bool
    table_bytes: dict[str, Count] = Field(max_length=256)


def _crc(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def record(document: bytes, data: bytes, ticks: int = 0) -> bytes:
    payload = zstandard.compress(b"".join([document, b"\n", data]), 1)
    head = HEAD.pack(len(payload), ticks, zlib.crc32(payload))
    return head + _crc(head) + payload


def planes(name: str, rows: bytes) -> bytes:
    """A table column by column and byte by byte, which compresses several times better."""
    return np.frombuffer(rows, np.uint8).reshape(-1, 4 * (2 + len(COLUMNS[name]))).T.tobytes()


def _running_totals(changes: Cells, slots: Cells) -> Cells:
    """For each row, the sum of its slot's changes so far."""
    order = np.argsort(slots, kind="stable")
    sums = np.cumsum(changes[order], axis=0, dtype=np.int32)
    before = np.vstack([np.zeros((1, changes.shape[1]), np.int32), sums])
    totals = np.empty_like(changes)
    totals[order] = sums - before[np.searchsorted(slots[order], slots[order])]
    return totals


class Rows(NamedTuple):
    """One table of one stretch, in order of tick, with this release's columns."""

    ticks: Cells
    slots: Cells
    values: Cells

    def between(self, first: int, last: int) -> "Rows":
        """Those of the ticks from `first` to `last`, both included."""
        start, end = self.ticks.searchsorted(np.array([first, last + 1], np.int32))
        return Rows(self.ticks[start:end], self.slots[start:end], self.values[start:end])


@dataclass(frozen=True)
class Stretch:
    start: int
    """In ticks from the start of the file."""
    ticks: int
    notes: Notes
    columns: Mapping[str, list[str]]
    tables: Mapping[str, bytes]
    version: int

    def rows(self, name: str, slot_count: int) -> Rows:
        stored = self.columns.get(name, [])
        wanted: tuple[str | None, ...] = COLUMNS[name]
        if self.version == 1:
            if name in VERSION_2_TABLES:
                nothing = np.zeros((0, len(wanted)), np.int32)
                return Rows(nothing[:, 0], nothing[:, 0], nothing)
            wanted = tuple(
                VERSION_1_COLUMNS.get(name, {}).get(each, each) for each in COLUMNS[name]
            )
        if name not in self.tables or not set(wanted) - {None} <= set(stored):
            raise ValueError(f"the table of {name} is missing, or lacks a column")
        by_row = np.frombuffer(self.tables[name], np.uint8).reshape(4 * (2 + len(stored)), -1).T
        cells = np.ascontiguousarray(by_row).view("<u4")
        ticks, slots = cells[:, 0].astype(np.int32), cells[:, 1]
        if (slots >= slot_count).any():
            raise ValueError(f"a slot of the {name} is out of range")
        folded = cells[:, [2 + stored.index(column) if column else 0 for column in wanted]]
        folded[:, [column is None for column in wanted]] = 0
        changes = (folded >> 1).astype(np.int32) ^ -(folded & 1).astype(np.int32)
        slots = slots.astype(np.int32)
        return Rows(ticks, slots, _running_totals(changes, slots))


class _Place(NamedTuple):
    offset: int
    size: int
    ticks: int
    crc: int


def _damage_at(offset: int) -> ValueError:
    return ValueError(f"it is damaged: the record at byte {offset:,} fails its check")


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except zstandard.ZstdError as error:
        raise ValueError(f"it is damaged: {error}") from None


def _unpacked_size(payload: bytes) -> int:
    with _unpacking():
        size = zstandard.frame_content_size(payload)
    if not 0 <= size <= MAX_RECORD_BYTES:
        raise ValueError(f"a record unpacks to more than {MAX_RECORD_BYTES >> 20} MB")
    return size


def _take_pictures(sizes: Mapping[str, int], data: bytes) -> tuple[dict[str, Picture], bytes]:
    """Also returns what follows them."""
    check_total_size(sizes.values())
    pictures, offset = {}, 0
    for name in own_look_names(sizes):
        with error_context(f"the look {name!r}"):
            pictures[name] = Picture.of(data[offset : offset + sizes[name]])
        offset += sizes[name]
    return pictures, data[offset:]


class Replay:
    """An open replay file, all of whose bytes have been checked. It may end early, at a cut."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path, self._unpacked_bytes = path, 0
        with reading_file(path):
            self._file = Path(path).open("rb")  # noqa: SIM115
            try:
                self._read_index()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self._places)

    def stretch_at(self, tick: int) -> int:
        return bisect_right(self._starts, tick, 1, len(self)) - 1

    def stretch(self, index: int) -> Stretch:
        place = self._places[index]
        document, data = self._open(place)
        check_json_values(document, MAX_STRETCH_VALUES)
        notes, tables, offset = Notes.model_validate_json(document), {}, 0
        for name, size in notes.table_bytes.items():
            tables[name], offset = data[offset : offset + size], offset + size
        return Stretch(
            self._starts[index], place.ticks, notes, self.header.columns, tables, self.version
        )

    def _read_index(self) -> None:
        named = re.fullmatch(FORMAT_NAME + rb"(\d+)\n", self._file.readline(32))
        if not named:
            raise ValueError("it is not a tanksim replay")
        self.version = int(named[1])
        if self.version not in (1, FORMAT_VERSION):
            raise ValueError(
                f"it has format version {self.version}, and this release reads only 1 and 2"
            )
        places = list(iter(self._next_place, None))
        if len(places) < 2:
            raise ValueError("it was cut short before any play was written")
        self.size_bytes = places[-1].offset + places[-1].size
        if self._unpacked_bytes > FREE_BYTES + MAX_INFLATION * self.size_bytes:
            raise ValueError(f"it unpacks to more than {MAX_INFLATION:,} times its size")
        document, data = self._open(places[0])
        if len(document) > FREE_HEADER_BYTES + MAX_HEADER_INFLATION * places[0].size:
            raise ValueError(f"its header unpacks to over {MAX_HEADER_INFLATION} times its size")
        self.header, self._places = Header.model_validate(parse_json(document)), places[1:]
        self.pictures, self.starting_world = _take_pictures(self.header.picture_bytes, data)
        self._starts: list[int] = np.cumsum([0, *(place.ticks for place in self._places)]).tolist()
        self.ticks = self._starts[-1]

    def _next_place(self) -> _Place | None:
        """None at the end. A crash leaves a short record there, and a power cut zeros."""
        offset, head = self._file.tell(), self._file.read(HEAD_BYTES)
        if len(head) < HEAD_BYTES or not (
            any(head) or self._file.read(MAX_RECORD_BYTES).strip(b"\0")
        ):
            return None
        place = _Place(offset + HEAD_BYTES, *HEAD.unpack_from(head))
        if _crc(head[: HEAD.size]) != head[HEAD.size :]:
            raise _damage_at(offset)
        if place.size > MAX_RECORD_BYTES or place.ticks > MAX_STRETCH_TICKS:
            raise ValueError(f"the record at byte {offset:,} is larger than the limit")
        if self._file.seek(place.size, os.SEEK_CUR) > os.fstat(self._file.fileno()).st_size:
            return None
        self._unpacked_bytes += _unpacked_size(self._payload(place))
        return place

    def _payload(self, place: _Place) -> bytes:
        self._file.seek(place.offset)
        payload = self._file.read(place.size)
        if zlib.crc32(payload) != place.crc:
            raise _damage_at(place.offset - HEAD_BYTES)
        return payload

    def _open(self, place: _Place) -> tuple[bytes, bytes]:
        payload = self._payload(place)
        _unpacked_size(payload)
        with _unpacking():
            document, _, data = zstandard.decompress(payload).partition(b"\n")
        return document, data
