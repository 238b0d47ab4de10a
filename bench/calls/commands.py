"""The commands, each from the start of its process."""

import re
import subprocess
import sys
from contextlib import nullcontext
from functools import partial

from tanksim.bench.calls.inputs import Case, Inputs
from tanksim.bench.calls.served import first_snapshot

TANKSIM = [sys.executable, "-m", "tanksim"]


def _run(*arguments: object) -> None:
    subprocess.run([*TANKSIM, *map(str, arguments)], check=True, capture_output=True)


def _serve_one_player(given: Inputs) -> None:
    """The small input is the defaults, but for where the database is. The process is killed."""
    command = [*TANKSIM, "serve", "--port=0", f"--db=sqlite:///{given.folder}/scores.db"]
    if given.tanks > 2:
        command += [f"--map={given.map_file}", f"--bots={given.tanks}", "--arena-size=500"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            first_snapshot(int(re.findall(rb":(\d+)/", server.stdout.readline())[0]))
        finally:
            server.kill()


def _match(given: Inputs) -> None:
    _run("match", *["builtin:hunter"] * min(given.tanks, 8), "--seconds=60", "--seed", given.seed)


CASES: dict[str, Case] = {
    "tanksim serve, to first snapshot": lambda g: nullcontext(partial(_serve_one_player, g)),
    "tanksim map check": lambda given: nullcontext(partial(_run, "map", "check", given.map_file)),
    "tanksim match, 60 s, 2 or 8 bots": lambda given: nullcontext(partial(_match, given)),
}
