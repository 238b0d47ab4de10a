"""Serves a game with the tanksim that this Python has installed, and plays in it."""

import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from urllib.request import urlopen

import trio

import tanksim

SNAPSHOTS_A_SECOND = 20
SAMPLE_SECONDS = 5
PATIENCE_SECONDS = 180


async def snapshot_rate(client: tanksim.Client) -> float:
    count = 0
    with trio.move_on_after(SAMPLE_SECONDS):
        while True:
            await client.next_view()
            count += 1
    print(f"a player got {count / SAMPLE_SECONDS:.1f} snapshots a second", flush=True)
    return count / SAMPLE_SECONDS


async def play(url: str) -> None:
    async with tanksim.connect(url, name="ada") as client:
        start = (await client.next_view()).me
        client.drive(throttle=1, steer=1, fire=True)
        while (await client.next_view()).me.heading == start.heading:
            pass
        # A client that waits for a core, as while the database starts, sees only the newest.
        while abs(await snapshot_rate(client) - SNAPSHOTS_A_SECOND) > 0.5:
            pass


def stored_names(database: Path) -> list[str]:
    """There are none while the tables are still to be made."""
    with closing(sqlite3.connect(database)) as connection, suppress(sqlite3.OperationalError):
        return [name for (name,) in connection.execute("SELECT name FROM players")]
    return []


async def check(url: str, database: Path) -> None:
    with trio.fail_after(PATIENCE_SECONDS):
        await play(url)
        while "ada" not in stored_names(database):  # noqa: ASYNC110
            await trio.sleep(0.2)
    print("the player is in the database")


def main(folder: Path) -> None:
    database = folder / "tanksim.db"
    serve = [sys.executable, "-m", "tanksim", "serve", "--port=0", f"--db=sqlite:///{database}"]
    with subprocess.Popen(serve, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = re.findall(r"http://\S+", server.stdout.readline())[0]
            assert urlopen(url + "kernel.wasm").read(4) == b"\0asm"
            trio.run(check, url, database)
        finally:
            server.terminate()


if __name__ == "__main__":
    # On Windows the database's worker may still hold its file.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
