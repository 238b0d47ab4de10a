"""What replays cost: a server's CPU while it records, and the time of a seek."""

import random
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tanksim import Game, Mode
from tanksim.bench.harness.report import Results, spread
from tanksim.bench.network import crowd
from tanksim.replays import Replay, recording, verify
from tanksim.replays._playback import Playback, map_and_rules_of
from tanksim.server import Settings

SEEKS = 200


def _recording_settings(scene: crowd.Crowd, folder: str) -> Settings:
    return scene.settings().replace(record=folder)


def measure_recording(scene: crowd.Crowd) -> Results:
    """The same crowd without and with --record. The CPU includes the writing thread's."""
    plain = crowd.run(scene, scene.settings).cost["cpu_us"]
    with TemporaryDirectory() as folder:
        settings = partial(_recording_settings, scene, folder)
        recorded = crowd.run(scene, settings).cost["cpu_us"]
        files = list(Path(folder).iterdir())
        seconds = sum(verify(path).seconds for path in files)
        size = sum(path.stat().st_size for path in files)
    return {
        "scene": scene.description(),
        "cpu_us_a_player_a_second": {"plain": plain, "recording": recorded},
        "ratios": {"cpu": recorded / plain, "kilobytes_an_arena_a_second": size / seconds / 1000},
    }


class _Endless(Mode):
    pass


@dataclass(frozen=True)
class LongReplay:
    tanks: int = 200
    seconds: float = 600
    seed: int = 1

    def write(self, path: Path) -> None:
        game_map = crowd.Crowd(seed=self.seed).settings().map
        assert not isinstance(game_map, str)
        game = Game(_Endless, game_map, seed=self.seed, bots=self.tanks, max_players=self.tanks)
        with recording(game, path, self.seed) as recorder:
            for _ in range(game.rules.ticks(self.seconds)):
                game.step()
                recorder.tend()


def measure_seeking(scene: LongReplay) -> Results:
    with TemporaryDirectory() as folder:
        scene.write(path := Path(folder, "long.replay"))
        start = time.perf_counter()
        with Replay(path) as replay:
            playback, times = Playback(replay, *map_and_rules_of(replay)), [time.perf_counter()]
            for position in random.Random(scene.seed).choices(range(replay.ticks), k=SEEKS):
                playback.seek(position)
                times.append(time.perf_counter())
        verify(path)
        file = {
            "megabytes": path.stat().st_size / 1e6,
            "open_ms": 1000 * (times[0] - start),
            "verify_seconds": time.perf_counter() - times[-1],
        }
    return {"replay": asdict(scene) | file, "ms": {"seek": spread(1000 * np.diff(times))}}
