"""Helpers that several test files share."""

import ctypes
import json
import re
import shutil
import subprocess
import sys
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from support.processes import interrupt

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
on_posix = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no such thing, or does not allow it")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is particular to Linux")


def box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def program(*names):
    """The path of a program, or a skip that says which is missing."""
    for name in names:
        # Under Wine, the PATH also has the programs of Linux.
        if (path := shutil.which(name)) and (Path(path).suffix or not IS_WINDOWS):
            return path
    pytest.skip(f"{names[0]} is not installed")


def move_data_folder(monkeypatch, parent):
    for name in "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA":
        monkeypatch.setenv(name, str(parent))


def sealed(data):
    return data + zlib.crc32(data).to_bytes(4, "little")


def edited_save(world, edit):
    """A saved world, after `edit(header, arrays)`. The header alone tells how to read it."""
    line, game_map, rest = world.save()[:-4].split(b"\n", 2)
    header, data, arrays, start = json.loads(line), bytearray(rest), {}, 0
    for layout in header["arrays"].values():
        offsets, formats = zip(*layout["fields"].values(), strict=True)
        record = {"names": [*layout["fields"]], "offsets": offsets, "formats": formats}
        kind = np.dtype(record | {"itemsize": layout["record_bytes"]})
        table = np.ndarray(layout["shape"], kind, data, start)
        arrays |= {name: table[name] for name in kind.names}
        start += table.nbytes
    edit(header, arrays)
    return sealed(b"\n".join([json.dumps(header, separators=(",", ":")).encode(), game_map, data]))


def command(*arguments):
    return [sys.executable, "-m", "tanksim", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, encoding="utf-8", timeout=120, **options
    )


@contextmanager
def running(*arguments, **options):
    """A command that prints its URL when it is ready. Yields the process, with that as `url`."""
    with subprocess.Popen(
        command(*arguments), stdout=subprocess.PIPE, encoding="utf-8", **options
    ) as child:
        try:
            child.url = re.search(r"https?://\S+", child.stdout.readline())[0]
            child.port = int(re.search(r":(\d+)/", child.url)[1])
            yield child
        finally:
            if IS_WINDOWS:  # where `terminate` kills, and can leave a child half started
                with suppress(Exception):
                    interrupt(child)
                    child.wait(10)
            child.terminate()
