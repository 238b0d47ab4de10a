"""Flame graphs of Python and native code together, through py-spy."""

import ctypes
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tanksim.bench.harness import extras

PR_SET_PTRACER = 0x59616D61


def py_spy() -> str:
    if path := shutil.which("py-spy", path=sysconfig.get_path("scripts")) or shutil.which("py-spy"):
        return path
    raise extras.missing("py-spy")


def allow_sampling_by(harness_pid: int) -> None:
    """Many Linux systems let only its ancestors look into a process, unless it names another."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(harness_pid), 0, 0, 0)


@contextmanager
def sampling(pid: int, svg: Path | None) -> Iterator[None]:
    """Record a process for the length of the block, if there is a file to write."""
    if svg is None:
        yield
        return
    command = [py_spy(), "record", "--native", f"--pid={pid}", f"--output={svg}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as spy:
        assert spy.stdout
        spy.stdout.readline()  # it has attached
        try:
            yield
        finally:
            spy.send_signal(signal.SIGINT)
            _, complaint = spy.communicate()
    if spy.returncode:
        raise ValueError(f"py-spy made no flame graph: {complaint.decode().strip()}")
