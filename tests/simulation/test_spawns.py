import math

import pytest
import shapely

from support import box
from tanksim import Game, Map, Rules, World
from tanksim.replays import Replay, recording, verify
from tanksim.replays._playback import map_and_rules_of


def start_among(game_map, enemies, seed, team=0):
    """Where a new tank starts, and how far that is from the nearest enemy."""
    world = World(game_map, max_tanks=len(enemies) + 1, seed=seed)
    for x, y in enemies:
        world.add_tank(x, y, team=2)
    tank = world.add_tank(team=team)
    place = tank.x, tank.y
    return place, min((math.dist(place, enemy) for enemy in enemies), default=math.inf)


def test_the_one_clear_spawn_among_many_is_found_even_if_it_faces_a_wall():
    camped = [(300 + 100 * n, 300) for n in range(20)]
    game_map = Map(4000, 2000, [box(3380, 1200, 3400, 1800)], [*camped, (3500, 1500)])
    enemies = [(x, y + 250) for x, y in camped]
    assert {start_among(game_map, enemies, seed)[0] for seed in range(50)} == {(3500, 1500)}


@pytest.mark.parametrize("gap", [0, 80, 280])
def test_when_every_spawn_is_camped_a_life_starts_on_clear_ground(gap):
    game_map = Map(2000, 1500, spawns=[(300, 300), (1700, 300), (1000, 1100)])
    enemies = [(x, y + gap) for x, y in game_map.spawns]
    assert min(start_among(game_map, enemies, seed)[1] for seed in range(100)) >= 299


def test_without_spawns_the_little_clear_ground_is_found():
    enemies = [(x, y) for x in range(100, 1300, 200) for y in range(100, 1000, 200)]
    assert min(start_among(Map(2000, 1000), enemies, seed)[1] for seed in range(100)) >= 299


def test_a_besieged_team_starts_clear_of_enemies_but_on_its_own_side():
    game_map = Map.load("forts")
    enemies = [(x + 70, y) for x, y, team in game_map.spawns if team == 1]
    starts = [start_among(game_map, enemies, seed, team=1) for seed in range(100)]
    assert min(clearance for _, clearance in starts) >= 299
    assert max(x for (x, _), _ in starts) < game_map.width / 3


def test_a_map_with_no_clear_ground_keeps_to_its_spawns():
    game_map = Map(400, 200, spawns=[(100, 100), (300, 100)])
    assert {start_among(game_map, [(100, 100)], seed)[0] for seed in range(20)} == {(300, 100)}


def test_the_teams_of_ctf_start_at_their_spawns():
    for seed in range(10):
        game = Game("ctf", seed=seed, bots=8)
        assert {(p.tank.x, p.tank.y, p.team) for p in game.players} <= {*game.map.spawns}


def test_a_duel_starts_at_the_spawns_wherever_the_first_player_has_driven():
    for seed in range(50):
        game = Game("duel", seed=seed)
        game.join("ada").tank.drive(throttle=1, steer=seed / 25 - 1)
        game.step(10 * seed)
        game.join("bob")
        assert sorted((p.tank.x, p.tank.y) for p in game.players) == game.map.spawns


def test_a_respawn_in_a_step_avoids_a_camper():
    world = World(Map(2000, 1000, spawns=[(300, 500)]), Rules(hit_points=1, respawn_seconds=0.1))
    world.add_tank()
    world.add_tank(450, 500, math.pi).drive(aim=math.pi, fire=True)
    world.step(60)
    first = next(event for event in world.events if event.kind == "spawn")
    assert math.dist((first.x, first.y), (450, 500)) >= 299


BENT = [(200, 200), (2200, 200), (2200, 400), (400, 400), (400, 1400), (200, 1400)]
SLANTED = [(200, 200), (260, 200), (2260, 1400), (2200, 1400)]


@pytest.mark.parametrize(("outline", "middle"), [(BENT, (300, 300)), (SLANTED, (1230, 800))])
def test_a_spawn_with_an_area_is_used_whole_and_away_from_enemies(outline, middle):
    game_map = Map(3000, 2000, spawns=[middle], spawn_areas={0: outline})
    area = shapely.Polygon(outline)
    places = shapely.MultiPoint([start_among(game_map, [], seed)[0] for seed in range(300)])
    assert area.buffer(0.1).contains(places)
    assert places.buffer(150).contains(area)
    for place, clearance in (start_among(game_map, [middle], seed) for seed in range(50)):
        assert area.distance(shapely.Point(place)) < 0.1
        assert clearance >= 399


def test_a_sealed_room_in_a_spawns_area_is_not_used():
    room = [box(1000, 0, 1010, 1000)]
    game_map = Map(2000, 1000, room, [(500, 500)], spawn_areas={0: box(0, 0, 2000, 1000)})
    assert max(start_among(game_map, [], seed)[0][0] for seed in range(50)) < 1000


def test_a_spawns_area_is_kept_in_map_files_saved_worlds_and_replays(tmp_path):
    game_map = Map(3000, 2000, spawns=[(2500, 1500), (300, 300)], spawn_areas={1: BENT})
    game_map.save(tmp_path / "map.json")
    game = Game("deathmatch", game_map, bots=0, max_players=8)
    with recording(game, tmp_path / "replay"):
        for _ in range(5):
            game.add_bot()
        game.step(10)
    with Replay(tmp_path / "replay") as replay:
        kept = Map.load(tmp_path / "map.json"), World.load(game.world.save()).map
        for again in *kept, map_and_rules_of(replay)[0]:
            assert again.spawn_areas == {1: tuple(BENT)}
    assert verify(tmp_path / "replay").is_whole
    assert Map.load(tmp_path / "map.json", scale=2).spawn_areas[1][1] == (4400, 400)


@pytest.mark.parametrize(
    ("areas", "cause"),
    [({1: BENT}, "index of no spawn"), ({0: BENT[:2]}, "has no area"), ([BENT], "must be a dict")],
)
def test_a_bad_spawn_area_is_refused(areas, cause):
    with pytest.raises(ValueError, match=cause):
        Map(3000, 2000, spawns=[(300, 300)], spawn_areas=areas)
