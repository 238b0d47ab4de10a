"""Helpers that several test files share."""

import io
import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest


def box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def program(*names):
    """The path of a program, or a skip that says which is missing."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not installed")


def edited_save(world, edit):
    """A saved world, after `edit(header, arrays)`."""
    arrays = dict(np.load(io.BytesIO(world.save())))
    header = json.loads(arrays.pop("header").tobytes())
    edit(header, arrays)
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return file.getvalue()


def command(*arguments):
    return [sys.executable, "-m", "tanksim", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=120, **options
    )


@contextmanager
def running(*arguments, **options):
    """A command that prints its URL when it is ready. Yields the process, with that as `url`."""
    with subprocess.Popen(
        command(*arguments), stdout=subprocess.PIPE, text=True, **options
    ) as child:
        try:
            child.url = re.search(r"https?://\S+", child.stdout.readline())[0]
            child.port = int(re.search(r":(\d+)/", child.url)[1])
            yield child
        finally:
            child.terminate()
