"""Installs a wheel into a clean environment, and plays on it away from the checkout."""

import re
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
SHIPPED = {".py", ".pyi", ".json", ".js", ".html", ".css", ".svg"}
PLAY = """
import sys, trio, tanksim, urllib.request

async def play(url):
    async with tanksim.connect(url, name="ada") as client:
        start = (await client.next_view()).me
        client.drive(throttle=1, steer=1)
        with trio.fail_after(10):
            while (await client.next_view()).me.heading == start.heading:
                pass

assert urllib.request.urlopen(sys.argv[1] + "kernel.wasm").read(4) == b"\\0asm"
assert urllib.request.urlopen(sys.argv[1] + "api/leaderboard").read() == b"[]"
trio.run(play, sys.argv[1])
"""


def check_contents(wheel: Path) -> None:
    """A subpackage that setuptools was not told of works in the checkout, and is missing here."""
    names = set(zipfile.ZipFile(wheel).namelist())
    for folder, prefix in ("tanksim", ""), ("server", "tanksim/"), ("bench", "tanksim/"):
        for path in (CHECKOUT / folder).rglob("*"):
            name = prefix + path.relative_to(CHECKOUT).as_posix()
            if path.suffix in SHIPPED and name not in names:
                sys.exit(f"the wheel lacks {name}")


def check_play(wheel: Path, folder: Path) -> None:
    venv.create(folder, with_pip=True)
    python, tanksim = folder / "bin/python", folder / "bin/tanksim"
    subprocess.run([python, "-m", "pip", "install", "--quiet", wheel], check=True)
    subprocess.run([tanksim, "bench", "sim", "--ticks", "50"], cwd=folder, check=True)
    serving = [str(tanksim), "serve", "--port", "0", "--db", f"sqlite:///{folder}/tanksim.db"]
    with subprocess.Popen(serving, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = re.findall(r"http://\S+", server.stdout.readline())[0]
            subprocess.run([python, "-c", PLAY, url], cwd=folder, check=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    given = Path(sys.argv[1]).resolve()
    check_contents(given)
    with tempfile.TemporaryDirectory() as scratch:
        check_play(given, Path(scratch))
    print("the wheel serves a game")
