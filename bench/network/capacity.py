"""Whether a full server keeps its beat, and the most players with whom it does."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tanksim.bench.harness.report import SERIES, Results
from tanksim.bench.harness.server_process import Reading
from tanksim.bench.network import crowd
from tanksim.bench.network.crowd import Crowd, Run
from tanksim.bench.network.load import INPUTS_A_SECOND, NoRoomError

# As shares of the period. At 60 Hz, an interval of 14 ms or less or of 18 or more is off the beat.
EARLY, LATE = 0.84, 1.08
LONGEST_PERIODS = 3
SPARE_PERCENT = 1  # of intervals off the beat, beyond an idle server's
PRECISION = 0.05  # of the search


def _intervals_ms(reading: Reading) -> NDArray[np.float64]:
    return np.diff([1000 * (end - duration) for end, _, duration in reading.ticks])


def _beat(reading: Reading) -> Results:
    intervals = _intervals_ms(reading)
    periods = intervals / 1000 * reading.statistics["tick_rate"]
    return {
        "intervals": len(intervals),
        "off_the_beat_percent": 100 * float(np.mean((periods <= EARLY) | (periods >= LATE))),
        "longest_ms": float(intervals.max()),
    }


def _idle_then_full(scene: Crowd) -> tuple[Reading, Run]:
    with crowd.trial(scene, scene.settings) as trial:
        trial.server.ask()
        time.sleep(scene.seconds)
        return trial.server.ask(), trial.run()


def measure_beat(scene: Crowd) -> Results:
    """The same server ticks for as long with nobody on it, which shows the machine's own noise."""
    idle, full = _idle_then_full(scene)
    return crowd.results_of(scene, full) | {
        "beat": {"idle": _beat(idle), "full": _beat(full.after)},
        SERIES: {"full": _intervals_ms(full.after), "idle": _intervals_ms(idle)},
    }


def _verdict(idle: Reading, full: Run) -> str:
    beat, checks = _beat(full.after), crowd.checks(full)
    if checks["players_dropped"] or checks["ticks_overloaded"]:
        return "overloaded"
    if full.cost["messages_in"] < 0.97 * INPUTS_A_SECOND:
        return "too many for the load generator"
    is_steady = (
        beat["off_the_beat_percent"] <= _beat(idle)["off_the_beat_percent"] + SPARE_PERCENT
        and beat["longest_ms"] <= 1000 * LONGEST_PERIODS / idle.statistics["tick_rate"]
    )
    return "holds" if is_steady else "off the beat"


def search(holds: Callable[[int], bool], first: int, most: int) -> int:
    """Double until it fails, then halve the gap. Returns the most that held, or 0."""
    low, high, players = 0, most + 1, min(first, most)
    while high - low > max(PRECISION * low, 1):
        low, high = (players, high) if holds(players) else (low, players)
        players = min(2 * low, most) if high > most else (low + high) // 2
    return low


def measure_capacity(scene: Crowd, most: int, tell: Callable[[str], None]) -> Results:
    """The search starts from the scene's players. Each trial has a new server."""
    trials: Results = {}
    verdicts: Results = {}

    def holds(players: int) -> bool:
        name = f"{players}_players"
        try:
            idle, full = _idle_then_full(replace(scene, players=players))
        except NoRoomError:
            verdicts[name] = "overloaded"
        else:
            cost = {"players": players, "core_percent": full.cost["cpu_us"] * players / 1e4}
            trials[name], verdicts[name] = cost | _beat(full.after), _verdict(idle, full)
        tell(f"{players:,} players: {verdicts[name]}")
        return bool(verdicts[name] == "holds")

    found = search(holds, scene.players, most)
    return {
        "scene": scene.description(),
        "trials": trials,
        "verdicts": verdicts,
        "capacity": {"players_a_core": found},
    }
