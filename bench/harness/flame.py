"""Flame graphs of Python and native code together, through py-spy."""

import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tanksim import _system as system
from tanksim.bench.harness import extras


def py_spy() -> str:
    if path := shutil.which("py-spy", path=sysconfig.get_path("scripts")) or shutil.which("py-spy"):
        return path
    raise extras.missing("py-spy")


@contextmanager
def sampling(pid: int, svg: Path | None) -> Iterator[None]:
    """Record a process for the length of the block, if there is a file to write."""
    if svg is None:
        yield
        return
    command = [py_spy(), "record", f"--pid={pid}", f"--output={svg}"]
    command += ["--native"] * system.CAN_SAMPLE_NATIVE_CODE
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, **system.OWN_GROUP) as spy:
        assert spy.stdout
        spy.stdout.readline()  # it has attached
        try:
            yield
        finally:
            spy.send_signal(system.INTERRUPT)
            _, complaint = spy.communicate()
    if spy.returncode:
        raise ValueError(f"py-spy made no flame graph: {complaint.decode().strip()}")
