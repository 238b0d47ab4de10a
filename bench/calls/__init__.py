"""Every entry point that users call, timed on a small and on a large input."""

import statistics
import timeit
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from tanksim.bench.calls import commands, library, served
from tanksim.bench.calls.inputs import Inputs
from tanksim.bench.harness.report import Results

CASES = library.CASES | served.CASES | commands.CASES
BATCH_SECONDS = 0.02
BATCHES = 5


def _microseconds(call: Callable[[], object]) -> float:
    """The median of a few batches. What takes over a second is timed only once."""
    timer, size = timeit.Timer(call), 1
    while (seconds := timer.timeit(size)) < BATCH_SECONDS:
        size *= 4
    return 1e6 * statistics.median([seconds] if seconds > 1 else timer.repeat(BATCHES, size)) / size


def measure(only: str, seed: int) -> Results:
    cases = {name: case for name, case in CASES.items() if only.lower() in name.lower()}
    if not cases:
        raise ValueError(f"--only: no entry point has {only!r} in its name")
    rows: Results = {name: {} for name in cases}
    sizes = {"small": (2, 10), "large": (500, 20_000)}
    for size, (tanks, walls) in sizes.items():
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            inputs = Inputs(tanks, walls, seed, Path(folder))
            for name, case in cases.items():
                with case(inputs) as call:
                    rows[name][size] = _microseconds(call)
    scene = {size: f"{tanks} tanks, {walls:,} walls" for size, (tanks, walls) in sizes.items()}
    return {"scene": scene | {"seed": seed}, "microseconds_a_call": rows}
