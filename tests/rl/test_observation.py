"""What an agent sees in training, what a bot sees in play, and what the numbers mean."""

import math

import numpy as np
import pytest

import tanksim
from support import box
from support.network import memory_server, quiet_settings, view_where
from tanksim import Controls, Kit, Map, Rules, Wall, Weapon, World, rl
from tanksim._netcode import Replica, ViewEncoder

SHOTGUN = Kit(hit_points=9, size=1.4, weapon=Weapon(pellets=5, spread=0.4, range=500))
ROCKETS = Kit(speed=400, weapon=Weapon(blast_radius=120, barrels=2))
SCENES = {
    "default": {"agents": 4},
    "teams and kits": {
        "agents": 3,
        "bots": 3,
        "teams": [1, 2, 1, 2, 0, 2],
        "kits": [SHOTGUN, ROCKETS, None, SHOTGUN, None, ROCKETS],
        "rules": Rules(spawn_shield_seconds=1, respawn_seconds=0, bullets_collide=True),
        "observation": {"enemies": 5, "allies": 2, "bullets": 9, "rays": 5},
    },
    "beyond the screen": {"agents": 6, "bots": 20, "map": "outpost"},
    "crates that grow": {
        "agents": 3,
        "map": Map(2500, 1500),
        "rules": Rules(crate_density=8, wall_density=4, growth_seconds=2),
    },
    "nearly many walls": {"agents": 5, "bots": 15, "map": Map.generate(4000, 200, 1)},
    "many walls": {"agents": 5, "bots": 15, "map": Map.generate(4000, 300, 1)},
}


def still_view(tank):
    return ViewEncoder(tank).view({})


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_an_agent_sees_exactly_what_a_client_decodes_from_its_snapshots(scene):
    batch, random = rl.Batch(1, **scene), np.random.default_rng(5)
    seen, _ = batch.reset(seed=3)
    (world,), sizes = batch.worlds, scene.get("observation", {})
    tanks = world.all_tanks()[: batch.agents]
    links = [(ViewEncoder(tank), Replica(world.map.packed)) for tank in tanks]
    ever_used, deaths = np.zeros(batch.observation_width, bool), 0
    for step in range(700):
        for row, (encoder, replica) in zip(seen, links, strict=True):
            replica.receive(encoder.snapshot(), 0)
            np.testing.assert_array_equal(replica.view({}).observation(**sizes), row)
        ever_used |= seen.any(0)
        if step % 10 == 0:
            actions = random.uniform(-1, 1, (batch.agents, 4)) + np.array([0.6, 0, 0, 0.8])
        actions[:, 2] = seen[:, 8]  # at the nearest enemy
        seen, *_, counts = batch.step(actions)
        deaths += counts["deaths"].sum()
    assert deaths
    assert ever_used.mean() > 0.6


async def test_a_bot_on_a_live_server_sees_what_an_agent_does(autojump_clock):
    """The live tanks get the same places and actions, and come to rest before they are compared."""
    places = [(280, 370, 0.5), (640, 90, 2.0)]
    batch = rl.Batch(1, agents=2)
    batch.reset(seed=1)
    async with (
        memory_server(quiet_settings(map=Map.load("pit"))) as served,
        served.join("ada") as ada,
        served.join("bob") as bob,
    ):
        await view_where(bob, lambda view: view.tanks)
        (arena,) = served.server.lobby.arenas.values()
        for world in arena.game.world, *batch.worlds:
            for tank, place in zip(world.all_tanks(), places, strict=True):
                tank.respawn(*place)
        actions, placed = [[0, 0, 0.25, -1], [0, 0, -0.5, -1]], arena.game.world.tick
        for client, action in zip((ada, bob), actions, strict=True):
            view = await view_where(client, lambda view: view.tick > placed)
            client.drive(*Controls.from_action(action, view))
        for _ in range(20):
            seen, *_ = batch.step(actions)
        for client, row in zip((ada, bob), seen, strict=True):
            view = await view_where(client, lambda view: view.tick > placed + 90)
            assert row[6] == 1
            np.testing.assert_allclose(view.observation(), row, atol=1e-3)


def test_each_column_means_what_the_manual_says():
    low_wall = Wall(box(300, 700, 700, 720), stops_bullets=False)
    world = World(Map(1000, 1000, [box(200, 400, 250, 600), low_wall]))
    own = world.add_tank(500, 500, math.pi / 2, team=1)  # +y is ahead, and -x is to its right
    hidden = world.add_tank(100, 500, 0)
    beyond_the_low_wall = world.add_tank(500, 800, 0)
    world.add_tank(600, 500, math.pi, team=1)
    own.hp, hidden.hp = 3, 1
    own.grant("shield", 5)
    world.shoot(550, 100, math.pi / 2, by=beyond_the_low_wall)
    world.shoot(500, 450, 0, by=own)
    row = still_view(own).observation(enemies=3, allies=1, bullets=2, rays=4)
    assert row.dtype == np.float32
    assert row.tolist() == pytest.approx(
        [
            *(0.75, 0, 0, 0, 0, 1),
            *(1, 0.3, 0, 1, 0, 0, 0, 1, 0.5, 1),
            *(1, 0.4, 0.5, 0, 1, 0, 0, 0.25, 0, 0),
            *[0] * 10,
            *(1, 0.1, -0.5, 0, -1, 0, 0, 1, 0, 1),
            *(1, -0.4, -0.05, 0.9, 0, 0.5, 0.5 * 400 / 900, 0, -0.5),
            *[0] * 9,
            *(200 / 400, 250 / 400, 1, 1),
        ],
        abs=2e-3,
    )


@pytest.mark.parametrize("game_map", ["pit", "forts", Map.generate(4000, 300, 1)], ids=str)
@pytest.mark.parametrize("rays", [7, 8, 12])
def test_rays_and_clear_shots_agree_with_the_views_own(game_map, rays):
    world = World(Map.load(game_map) if isinstance(game_map, str) else game_map, seed=rays)
    tanks = [world.add_tank(heading=heading) for heading in np.linspace(-3, 3, 30)]
    verdicts = set()
    for tank in tanks:
        view = still_view(tank)
        row = view.observation(enemies=32, bullets=0, rays=rays)
        angles = view.me.heading + np.arange(rays) * math.tau / rays
        assert row[-rays:] == pytest.approx([view.ray(a, 400) / 400 for a in angles], abs=0.01)
        clear = [other.clear_shot for other in sorted(view.tanks, key=view.distance_to)]
        assert row[6:-rays].reshape(32, 10)[: len(clear), 9].tolist() == clear
        verdicts.update(clear)
    assert verdicts == {True, False}


def test_a_ray_slips_through_no_seam_and_meets_no_crate_that_has_gone():
    world = World(
        Map(2000, 1000, [box(700, 300, 750, 500), box(700, 500, 750, 700)]), Rules(crate_density=5)
    )
    crate = world.add_box("crate", 300, 500, 0)
    tank = world.add_tank(500, 500, 0)
    ahead, behind = still_view(tank).observation(rays=2)[-2:]
    assert ahead == pytest.approx(0.5)
    assert behind < 0.5
    world.remove_prop(crate)
    assert still_view(tank).observation(rays=2)[-1] == 1


def test_an_action_drives_a_bot_as_it_does_an_agent():
    batch, twin = rl.Batch(1, agents=1), World(Map.load("pit"))
    batch.reset(seed=1)
    (agent,) = batch.worlds[0].all_tanks()
    tank = twin.add_tank(agent.x, agent.y, agent.heading)
    for action in np.random.default_rng(1).uniform(-1.5, 1.5, (200, 4)).astype(np.float32):
        tank.drive(*Controls.from_action(action, still_view(tank)))
        twin.step(3)
        batch.step([action])
        assert len({(each.x, each.y, each.turret, each.shots) for each in (tank, agent)}) == 1
    assert agent.shots > 10


def test_bad_sizes_and_actions_are_refused_by_name():
    world = World(Map(500, 500))
    view = still_view(world.add_tank())
    with pytest.raises(ValueError, match="enemies must be a whole number from 0 to 32"):
        view.observation(enemies=33)
    with pytest.raises(ValueError, match="not 'walls'"):
        view.observation(walls=1)
    for action in [1, 2, 3], 1, np.zeros((1, 4)):
        with pytest.raises(ValueError, match="an action is four numbers"):
            tanksim.Controls.from_action(action, view)
