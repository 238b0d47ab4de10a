"""Checks that another system's build simulates exactly as this one does.

The argument is that system's Python: .ci/wine/python or .ci/qemu/python.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

SCENE = ["bench", "sim", "--ticks=300", "--kits=4", "--bodies=20", "--json"]
MATCH = ["match", "builtin:hunter", "builtin:hunter", "--bots=8", "--seconds=20", "--json"]
REPLAY = "match.replay"


def tanksim(python: Path, *arguments: str) -> str:
    command = [str(python), "-m", "tanksim", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(name: str, here: str, there: str) -> None:
    if here != there:
        sys.exit(f"{name} ends with checksum {here} here, and {there} there")
    print(f"{name} ends with checksum {here} on both")


def check(here: Path, there: Path) -> None:
    scenes = [json.loads(tanksim(python, *SCENE)) for python in (here, there)]
    print(" against ".join(scene["machine"]["system"] for scene in scenes))
    compare("the battle scene", *(scene["work"]["checksum"] for scene in scenes))
    matches = [tanksim(here, *MATCH, f"--record={REPLAY}"), tanksim(there, *MATCH)]
    compare("a match", *(json.loads(match)["checksum"] for match in matches))
    print("a replay from here:", tanksim(there, "replay", "verify", REPLAY).strip())


if __name__ == "__main__":
    other = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        check(Path(sys.executable), other)
