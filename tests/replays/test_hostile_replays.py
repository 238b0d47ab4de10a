"""Small files that claim much."""

import json
import os
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest

from support import edited_save, on_linux, sealed
from tanksim import Game, Map, World
from tanksim.replays import Replay, _format, _workload, verify
from tanksim.replays._playback import Playback, map_and_rules_of
from tanksim.server.replay.server import open_replay_server

MILLION = {"max_tanks": 10**6, "max_bullets": 16 * 10**6}


def as_json(document):
    return json.dumps(document, separators=(",", ":")).encode()


@pytest.fixture
def forge(record):
    """Writes a replay again, with some keys of its header, starting world or stretch replaced."""
    path = record(1, game=Game("deathmatch", Map(900, 900), bots=4, max_players=4))
    with Replay(path) as replay:
        stretch, (line, rest) = replay.stretch(0), replay.starting_world[:-4].split(b"\n", 1)

    def forged(header=None, world=None, notes=None, padding=0, stretches=1):
        start = sealed(as_json(json.loads(line) | (world or {})) + b"\n" + rest)
        tables = b"".join(stretch.tables.values()) + bytes(padding)
        play = _format.record(as_json(stretch.notes.model_dump() | (notes or {})), tables, 60)
        opening = _format.record(as_json(replay.header.model_dump() | (header or {})), start)
        path.write_bytes(_format.SIGNATURE + opening + play * stretches)
        return path

    assert verify(forged()).is_whole
    return forged


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"notes": {"messages": [[0, {}]] * 70_000}}, "messages: .* at most 65536"),
        ({"notes": {"display": {"a": [0] * 4_000_000}}}, "limit of 4,000,000 JSON values"),
        ({"notes": {"commands": [0] * 1000}}, r"commands\[0\][^;]*$"),
        ({"padding": 50 << 20}, "unpacks to more than 1,000 times its size"),
        ({"padding": 8 << 20, "stretches": 9}, "unpacks to more than 1,000 times its size"),
        ({"header": {"map": {"walls": [0] * 1_000_000}}}, "header unpacks to over 100 times"),
        ({"header": {"slots": {"tanks": 10**6, "bullets": 1, "props": 1}}}, "slots.tanks"),
    ],
)
async def test_a_replay_past_a_limit_is_refused_by_name(forge, changes, cause):
    path = forge(**changes)
    with pytest.raises(ValueError, match=rf"game\.replay: .*{cause}"):
        verify(path)
    with pytest.raises(ValueError, match=rf"game\.replay: .*{cause}"), Replay(path) as replay:
        await open_replay_server(replay, listen=False).__aenter__()


def test_a_starting_world_cannot_claim_more_slots_than_its_replay(forge):
    with pytest.raises(ValueError, match=r"game\.replay: .*not those of the replay"):
        verify(forge(world=MILLION))


def test_tanks_that_are_piled_up_are_not_stepped(forge):
    header = {"slots": {"tanks": 20_000, "bullets": 99, "props": 32}}
    commands = [[0, "add_tank", {"x": 400, "y": 400}]] * 11_000
    with pytest.raises(ValueError, match=r"game\.replay: it piles up too many tanks"):
        verify(forge(header, {"max_tanks": 20_000, "max_bullets": 99}, {"commands": commands}))


def test_verifying_gives_up_when_the_files_time_is_spent(forge, monkeypatch):
    path = forge(notes={"commands": [[0, "clear_zones", {}]] * 100})
    assert verify(path).is_whole
    monkeypatch.setattr(_workload, "time", SimpleNamespace(thread_time=count().__next__))
    with pytest.raises(ValueError, match=r"game\.replay: simulating it takes over \d s"):
        verify(path)


def test_only_the_slots_in_use_are_staged(forge):
    slots = {"tanks": 100_000, "bullets": 1_000_000, "props": 100_000}
    with Replay(forge(header={"slots": slots}, notes={"display": {"clock": 10**400}})) as replay:
        playback = Playback(replay, *map_and_rules_of(replay))
        playback.seek(30)
    assert len(playback.world.all_tanks()) == playback.world._scalars()["tank_pool"]["touched"] == 4
    assert playback.seconds_left is None


@on_linux
def test_a_saved_world_that_does_not_fit_in_memory_is_a_value_error():
    program = (
        "import resource, sys, tanksim\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))\n"
        "tanksim.World.load(sys.stdin.buffer.read())"
    )
    if "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("the sanitizer reserves more addresses than the limit")
    data = edited_save(World(Map(500, 500)), lambda header, _: header.update(MILLION))
    done = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True)
    assert b"ValueError: cannot load the saved world: it needs more memory" in done.stderr
