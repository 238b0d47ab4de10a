"""What tanksim 0.1.0 stored opens whole. The expected values are those that it read itself."""

import json
import runpy
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from tanksim import Map, World
from tanksim._world import save as saved_world
from tanksim.replays import Replay, _playback, _verify, verify
from tanksim.replays._playback import Playback, map_and_rules_of

FOLDER = Path(__file__).parents[1] / "fixtures" / "0.1.0"
EXPECTED = json.loads((FOLDER / "files.json").read_text())
# The script is as 0.1.0 ran it, so it imports that release's name for one function.
with mock.patch.object(_playback, "scenery_of", map_and_rules_of, create=True):
    maker = SimpleNamespace(**runpy.run_path(str(FOLDER / "make_files.py")))


def test_a_map_opens_whole_and_is_saved_as_it_was(tmp_path):
    game_map = Map.load(FOLDER / "map.json")
    assert maker.plain(maker.describe_map(game_map)) == EXPECTED["map"]
    game_map.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (FOLDER / "map.json").read_text()


def test_a_saved_world_opens_whole_and_plays_on():
    world = World.load((FOLDER / "saved.world").read_bytes())
    assert maker.plain(maker.describe_world(world)) == EXPECTED["world"]
    assert maker.plain(maker.describe_map(world.map)) == EXPECTED["map"]
    assert asdict(world.statistics()).items() >= EXPECTED["statistics"].items()
    world.step(900)
    assert {"kill", "spawn", "enter", "expire"} <= {event.kind for event in world.events}


def test_a_replay_is_watched_whole_and_its_starting_world_loads():
    with Replay(FOLDER / "match.replay") as replay:
        game_map, rules = map_and_rules_of(replay)
        playback = Playback(replay, game_map, rules)
        frames = [[playback.seek(0), maker.describe_frame(playback)]]
        for tick in range(60, replay.ticks + 1, 60):
            frames.append([playback.advance(tick), maker.describe_frame(playback)])
        start = saved_world.load(replay.starting_world, World, game_map)
    assert maker.plain(frames) == EXPECTED["replay"]["frames"]
    assert maker.plain(maker.describe_world(start)) == EXPECTED["replay"]["start"]
    assert maker.plain(maker.describe_map(game_map)) == EXPECTED["map"]


def test_a_later_release_declines_to_verify_the_replay(monkeypatch):
    monkeypatch.setattr(_verify, "RELEASE", "0.2.0")
    with pytest.raises(ValueError, match=r"version 0\.1\.0, and only that can verify it"):
        verify(FOLDER / "match.replay")
