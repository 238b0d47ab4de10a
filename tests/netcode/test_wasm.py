import hashlib
import json
import random
import re
import subprocess
from array import array
from pathlib import Path

import pytest

from support import program
from support.kits import BOSS, SHOTGUN, add_random_body, random_kit
from support.lockstep import Lockstep
from tanksim import Map, World
from tanksim.server.http.core import WEB_FOLDER

SCRIPT = Path(__file__).with_name("replay_in_wasm.js")
WASM = WEB_FOLDER / "kernel.wasm"


def in_wasm(game_map, calls):
    given = json.dumps({"wasm": str(WASM), "map": game_map.packed.hex(), "calls": calls})
    return json.loads(subprocess.check_output([program("node"), SCRIPT], input=given.encode()))


class Recorder:
    """Stands in for a replica. It lists the calls, and digests the answers as the script does."""

    def __init__(self, replica, fields):
        self.replica, self.calls, self.digest = replica, [], hashlib.sha256()
        self.fields = {
            part: [
                re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name) for name in names
            ]
            for part, names in fields.items()
        }

    def __getattr__(self, name):
        def call(*values):
            self.calls.append([name, *(v.hex() if type(v) is bytes else v for v in values)])
            answer = getattr(self.replica, name)(*values)
            if name == "render_state_at":
                for part, names in self.fields.items():
                    for row in [answer] if part == "summary" else answer[part]:
                        self.digest.update(array("d", [row[name] for name in names]))
            elif answer:
                self.digest.update(answer)
            return answer

        return call


def play(world, ticks, kit=None):
    """Drive at random. Returns what WebAssembly made of the same calls, which must be the same."""
    table, chance = Lockstep(world), random.Random(1)
    seat = table.seat(world.add_tank(), delay_ticks=4)
    seat.tank.kit = kit
    recorder = seat.replica = Recorder(seat.replica, in_wasm(world.map, [])["fields"])
    for tick in range(ticks):
        if tick % 11 == 0:
            axes = [chance.choice([1, 1, -1, chance.uniform(-1, 1)]) for _ in range(2)]
            recorder.drive(*axes, chance.randrange(-192, 192) / 64, chance.random() < 0.3)
        table.tick()
        seat.picture(chance.random())
    replayed = in_wasm(world.map, recorder.calls)
    assert replayed["digest"] == recorder.digest.hexdigest()
    return replayed["summary"]


def test_webassembly_predicts_the_native_server_bit_for_bit_for_100_000_ticks():
    summary = play(World(Map.generate(1200, 45, 3)), 100_000)
    assert (summary["corrections"], summary["snapshots"]) == (0, 33_332)


def test_webassembly_decodes_a_battle_to_the_same_state_as_native_code():
    world = World(Map.load("outpost"))
    for number in range(100):
        world.add_tank(bot=True, level=1 + number % 6, team=number % 3)
    summary = play(world, 4000)
    assert summary["deaths"] > 0
    assert summary["tankCount"] > 3


@pytest.mark.parametrize("kit", [BOSS, SHOTGUN.replace(size=0.5, speed=1500)])
def test_webassembly_predicts_a_kit_bit_for_bit_among_walls_and_barrels(kit):
    world = World(Map.generate(1600, 12, 3))
    world.add_body("barrel", radius=60, fixed=True)
    assert play(world, 10_000, kit)["corrections"] == 0


def test_webassembly_decodes_kits_blasts_and_bodies_to_the_same_state_as_native_code():
    world, chance = World(Map.generate(2500, 30)), random.Random(1)
    for _ in range(30):
        world.add_tank(bot=True).kit = random_kit(chance)
        add_random_body(world, chance)
    summary = play(world, 3000, SHOTGUN)
    assert min(summary["deaths"], summary["bodyCount"]) > 0


def test_the_module_and_the_page_are_small():
    assert WASM.stat().st_size <= 64_000
    sizes = {path: path.stat().st_size for path in WEB_FOLDER.rglob("*") if path.is_file()}
    console = sum(sizes.pop(p) for p in [WEB_FOLDER / "admin.html", *WEB_FOLDER.glob("admin/*")])
    assert sum(sizes.values()) <= 300_000
    assert console <= 40_000  # which no player loads
