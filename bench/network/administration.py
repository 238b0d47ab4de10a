"""What the host's console and commands cost a node that is full of players."""

import secrets
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tanksim.admin._client import AdminClient
from tanksim.bench.harness.report import Results
from tanksim.bench.network import crowd
from tanksim.bench.network.crowd import Crowd, Run, Trial
from tanksim.bench.network.load import LOOPBACK
from tanksim.server import Settings

REFRESH_SECONDS = 2  # as in server/web/admin/console.js
COMMAND_SECONDS = 1.5


def _with_key(scene: Crowd, key: str) -> Settings:
    return scene.settings().replace(admin_key=key)


def _timed(action: Callable[[], object]) -> float:
    time.sleep(0.1)  # until the players are being served again
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def _beside(trial: Trial, seconds: float, action: Callable[[], object]) -> tuple[Run, float]:
    """The players' run, and the seconds that the action took within it."""
    with ThreadPoolExecutor(1) as pool:
        taken = pool.submit(_timed, action)
        return trial.timed(seconds), taken.result()


def _console(trial: Trial, client: AdminClient, seconds: float) -> Results:
    """Turns with and without a refresh alternate, since a machine's speed drifts."""
    shut, opened, turn_seconds = [], [], min(REFRESH_SECONDS, seconds)
    for _ in range(max(round(seconds / REFRESH_SECONDS / 2), 1)):
        shut.append(trial.timed(turn_seconds).cost["cpu_us"])
        run, _ = _beside(trial, turn_seconds, partial(client.ask, "overview"))
        opened.append(run.cost["cpu_us"])
    return {
        "pairs": len(shut),
        "cpu_us_shut": statistics.mean(shut),
        "cpu_us_open": statistics.mean(opened),
        "open_against_shut": statistics.median(map(float.__truediv__, opened, shut)),
    }


def _commands(trial: Trial, client: AdminClient, folder: Path, seconds: float) -> Results:
    actions: dict[str, Callable[[], object]] = {
        "none": lambda: None,
        "overview": partial(client.ask, "overview", search="player 1"),
        "who": partial(client.ask, "who"),
        "say": partial(client.ask, "say", text="Back in five minutes"),
        "rename": partial(client.ask, "rename", player="Player 0", name="Renamed"),
        "mute": partial(client.ask, "mute", player="Renamed"),
        "reload": partial(client.ask, "reload"),
        "backup": partial(client.download_backup, folder / "backup.db"),
        "kick": partial(client.ask, "kick", player="Renamed"),
        "ban": partial(client.ask, "ban", player="Player 1", address=True),
    }
    rows = {}
    for name, action in actions.items():
        run, taken = _beside(trial, min(COMMAND_SECONDS, seconds), action)
        latest = max(lateness for _, lateness, _ in run.after.ticks)
        rows[name] = {"ms": 1000 * taken, "latest_tick_ms": 1000 * latest}
    return rows


def measure(scene: Crowd) -> Results:
    key = secrets.token_hex(16)
    with (
        crowd.trial(scene, partial(_with_key, scene, key)) as trial,
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        client = AdminClient(f"http://{LOOPBACK}:{trial.server.port}/", key)
        trial.fill()
        return {
            "scene": scene.description(),
            "console": _console(trial, client, scene.seconds),
            "commands": _commands(trial, client, Path(folder), scene.seconds),
        }
