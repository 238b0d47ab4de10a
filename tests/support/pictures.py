"""Pictures as various programs save them, and a mode's file that names some."""

import struct
import textwrap
import zlib


def svg(size='viewBox="0 0 10 10"', shapes='<circle cx="5" cy="5" r="5" fill="#f0f"/>'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{shapes}</svg>'.encode()


def png(width=8, height=8, pixel=b"\x00\xff\x00\xff"):
    def chunk(kind, data):
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + pixel * width) * height))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def mode_with(folder, files, hooks=""):
    """Writes the files and a mode with a look for each, named by its stem. Returns its path."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    looks = ", ".join(f"{(folder / name).stem!r}: Look({name!r})" for name in files)
    head = f"from tanksim import *\nclass Gallery(Mode):\n    looks = {{{looks}}}\n"
    rest = "map, bots = Map(3000, 2000), None\n" + textwrap.dedent(hooks)
    (path := folder / "gallery.py").write_text(head + textwrap.indent(rest, "    "))
    return path
