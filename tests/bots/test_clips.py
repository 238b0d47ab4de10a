import base64
import json
import math
import zlib

import numpy as np
import pytest

from tanksim import Game, Kit, Map, Mode, Rules, Weapon
from tanksim.bots._tournament.report.clip import clip_of
from tanksim.replays import recording

FRAME_TICKS = 12


class Busy(Mode):
    map = Map(900, 600)
    rules = Rules(respawn_seconds=1)
    bots = 3

    def on_start(self):
        game = self.game
        game.add_body("ball", 450, 300)
        kit = Kit(hit_points=9, weapon=Weapon(speed=300))
        game.after(1, lambda: setattr(game.players[0].tank, "kit", kit))
        # Some go on the very tick on which a stretch of the replay ends.
        for tick in range(116, 124):
            game.drop_item("gem", 30 + 100 * (tick - 116), 15, seconds=tick / 60)


def summed(columns):
    return [dict(zip(columns, row, strict=True)) for row in np.cumsum([*columns.values()], 1).T]


def rows_at(tracks, frame):
    """By slot."""
    so_far = {slot: [r for r in summed(t) if r["frame"] <= frame] for slot, t in tracks.items()}
    return {int(slot): rows[-1] for slot, rows in so_far.items() if rows and rows[-1].get("id", 1)}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A clip, and what the world itself held on each of its frames."""
    path, game, frames = tmp_path_factory.mktemp("clip") / "a.replay", Game(Busy, seed=3), []
    world = game.world
    with recording(game, path) as recorder:
        for _ in range(50):
            bullets = np.column_stack([world.bullets.x, world.bullets.y])[world.bullets.alive]
            tanks = {t.slot: (t.x, t.y, t.hp, t.max_hp) for t in world.all_tanks()}
            (ball,) = world.all_bodies()
            frames.append((tanks, len(world.all_props()), (ball.x, ball.y), bullets))
            for _ in range(FRAME_TICKS):
                game.step()
                recorder.tend()
    return json.loads(zlib.decompress(base64.b64decode(clip_of(path).play))), frames


def test_a_clip_has_the_tanks_items_and_bodies_that_the_world_had(watched):
    clip, frames = watched
    for frame, (tanks, items, ball, _) in enumerate(frames):
        poses, states = rows_at(clip["poses"], frame), rows_at(clip["tanks"], frame)
        for slot, (x, y, *health) in tanks.items():
            assert math.dist((2 * poses[slot]["x"], 2 * poses[slot]["y"]), (x, y)) < 2
            assert [states[slot]["hp"], states[slot]["max_hp"]] == health
        assert len(rows_at(clip["props"], frame)) == items
        (body,) = rows_at(clip["bodies"], frame).values()
        assert math.dist((2 * body["x"], 2 * body["y"]), ball) < 2
    assert (frames[0][1], frames[-1][1], frames[-1][0][0][3]) == (8, 0, 9)


def test_a_clip_has_a_shot_through_each_bullet_that_the_world_had(watched):
    clip, frames = watched
    shots = summed(clip["shots"])
    for frame, (*_, bullets) in enumerate(frames):
        places = []
        for shot in shots:
            flown = (frame * FRAME_TICKS - shot["born"]) * shot["speed"] / clip["tickRate"]
            if 0 <= flown <= 2 * shot["reach"] + 2:
                way = np.exp(1j * shot["angle"] * math.tau / 1024)
                places.append(2 * complex(shot["x"], shot["y"]) + flown * way)
        for x, y in bullets:
            assert min(abs(place - complex(x, y)) for place in places) < 5
    assert len({shot["speed"] for shot in shots}) == 2
    assert sum(len(bullets) for *_, bullets in frames) > 10
