import ast
import gc
import weakref
from pathlib import Path

import pytest

import tanksim
from tanksim import Game, Map, Mode, Rules, Zone
from tanksim.modes import BUILTIN_MODES, load_mode

HOOKS = [
    name for name in dir(Mode) if name.startswith("on_") and name not in ("on_time_up", "on_tick")
]


class Bare(Mode):
    map = Map(1500, 600)
    rules = Rules(hit_points=2, respawn_seconds=1)
    bots = 0


def spying(base=Bare):
    calls = []

    def hook(name):
        return lambda self, *arguments: calls.append((name, *arguments))

    return type("Spy", (base,), {name: hook(name) for name in HOOKS}), calls


def test_every_event_reaches_its_hook():
    mode, calls = spying()
    game = Game(mode)
    ada, bob = game.join("ada"), game.join("bob")
    ada.tank.respawn(100, 300, 0)
    ada.tank.drive(aim=0)
    bob.tank.respawn(600, 300, 0)
    zone, ball = game.add_zone(Zone.circle("z", 600, 300, 50)), game.drop_item("ball", 600, 300)
    game.step(2)
    bob.carry(ball)
    ada.tank.drive(aim=0, fire=True)
    game.step(62)
    ada.tank.drive(fire=False)
    game.step(2)
    assert (ball.is_on_ground, ball.place, bob.item) == (True, (600, 300), None)
    ball.remove()
    game.step(80)
    game.choices = ["yes"]
    game.choose(ada, "no")
    game.choose(ada, "yes")
    game.restore(ada, {"a": 1})
    game.leave(ada)
    assert set(calls[3:5]) == {("on_enter", bob, zone), ("on_pickup", bob, ball)}
    assert calls[:3] + calls[5:] == [
        ("on_start",),
        ("on_join", ada),
        ("on_join", bob),
        ("on_hit", bob, ada),
        ("on_hit", bob, ada),
        ("on_drop", bob, ball),
        ("on_kill", bob, ada),
        ("on_exit", bob, zone),
        ("on_spawn", bob),
        ("on_choice", ada, "yes"),
        ("on_restore", ada),
        ("on_leave", ada),
    ]


def test_timers_fire_on_their_ticks_until_cancelled_or_the_round_ends():
    game, fired = Game(Bare), []
    game.after(1, lambda: fired.append(("once", game.world.tick)))
    game.after(1, fired.append, "cancelled").cancel()
    game.every(0.75, lambda: fired.append(("again", game.world.tick)))
    game.step(100)
    game.end_round()
    game.step(600)
    assert fired == [("again", 45), ("once", 60), ("again", 90)]


def test_a_round_ends_in_results_and_a_pause_and_the_next_starts_afresh():
    class Timed(Bare):
        round_seconds, pause_seconds = 10, 2

    game = Game(Timed)
    ada, bob, first = game.join("ada"), game.join("bob"), game.mode
    ada.score, ada.tank.level, ada.data["x"] = 3, 4, 1
    game.drop_item("gem", 5, 5)
    game.add_zone(Zone.circle("z", 9, 9, 5))
    game.step(600)
    assert [(p.result["won"], p.result["winner"], p.result["place"]) for p in (ada, bob)] == [
        (True, "ada", 1),
        (False, "ada", 2),
    ]
    late, start = game.join("late"), bob.tank.x
    game.world.controls.throttle[:] = game.world.controls.fire[:] = 1
    game.step(119)
    assert (bob.tank.x, bob.tank.shots, late.tank.shots) == (start, 0, 0)
    game.step()
    assert (game.round, ada.score, ada.tank.level, ada.data, ada.result) == (2, 0, 1, {}, None)
    assert (game.items, game.zones, game.mode is first, bob.tank.perks) == ([], [], False, set())


def test_a_tank_that_respawns_in_the_pause_waits_like_the_others():
    class Brief(Bare):
        round_seconds, pause_seconds = 1, 10

    game = Game(Brief, rules=Rules(hit_points=1))
    hunter, tank = game.join("bob").tank, game.join("ada").tank
    hunter.respawn(100, 100, 0)
    tank.respawn(250, 100, 0)
    hunter.drive(aim=0, fire=True)
    game.step(55)
    assert not tank.alive
    game.step(400)
    start = tank.x, tank.y
    tank.drive(throttle=1, fire=True)
    game.step(60)
    assert (tank.alive, game.is_playing) == (True, False)
    assert (tank.x, tank.y, tank.shots) == (*start, 0)


@pytest.mark.parametrize("hook", ["__init__", "on_start", "on_join", "on_kill", "on_leave"])
@pytest.mark.parametrize("error", [ZeroDivisionError, SystemExit])
def test_an_exception_in_a_hook_is_logged_and_costs_the_round(hook, error, caplog):
    def faulty(self, *arguments):
        if hook == "__init__":
            self.game = arguments[0]
        if self.game.round == 1:
            raise error

    game = Game(type("Faulty", (Bare,), {hook: faulty}), bots=4)
    game.leave(game.join("ada"))
    game.step(3600)
    assert (game.errors, game.round, game.is_playing, len(game.players)) == (1, 2, True, 4)
    assert "in faulty" in caplog.text


@pytest.mark.parametrize("bots", [0, 6])
def test_teams_stay_even_as_people_come_and_go(bots):
    game = Game(type("Sides", (Bare,), {"teams": 2, "max_players": 12}), bots=bots)
    for turn in range(200):
        people = game.people
        if len(people) < 12 and (not people or game.random.random() < 0.55):
            game.join(f"p{turn}")
        else:
            game.leave(min(people, key=lambda player: player.team))
        teams = [player.team for player in game.players]
        assert abs(teams.count(1) - teams.count(2)) <= 1
        assert len(teams) == max(bots, len(game.people))


def test_the_display_tells_the_whole_once_and_then_only_changes():
    game = Game(type("Sides", (Bare,), {"teams": 2, "round_seconds": 60}))
    ada = game.join("ada")
    game.take_news()
    game.step(60)
    assert game.take_news() == {}
    ada.score, game.team_scores[2], game.status = 7, 1, "x" * 999
    game.marked = [game.drop_item("flag", 10, 20, team=2)]
    game.announce("hello")
    assert game.take_news() == {
        "announce": ["hello"],
        "scores": [[ada.tank.id, 7, 1]],
        "teams": [[1, 0], [2, 1]],
        "status": "x" * 200,
        "markers": [["flag", 2, 10, 20]],
    }
    assert game.whole_display()["clock"] == 59


@pytest.mark.parametrize("name", BUILTIN_MODES)
def test_a_closed_game_is_freed_without_the_collector(name):
    gc.collect()
    gc.disable()
    try:
        game = Game(name)
        game.join("ada")
        game.step(3000)
        game.close()
        world = weakref.ref(game.world)
        del game
        assert world() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("name", BUILTIN_MODES)
def test_the_builtin_modes_use_only_the_public_api(name):
    tree = ast.parse((Path(tanksim.__file__).parent / f"modes/builtin/{name}.py").read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tanksim"):
            assert node.module == "tanksim"
            assert {alias.name for alias in node.names} <= set(tanksim.__all__)
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))


def test_one_seed_gives_one_game():
    def checksum(seed):
        game = Game("stars", seed=seed)
        game.step(2000)
        return game.world.checksum()

    assert checksum(1) == checksum(1) != checksum(2)


def test_a_mode_file_finds_its_map_and_its_neighbours_in_its_own_folder(tmp_path):
    Map(777, 555).save(tmp_path / "my map.json")
    (tmp_path / "my_numbers.py").write_text("TEAMS = 3\n")
    source = "from my_numbers import TEAMS\nfrom tanksim import Mode\nclass Mïne(Mode):\n"
    source += "    map = 'my map.json'\n    teams = TEAMS\n"
    (tmp_path / "My Game.PY").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    game = Game(str(tmp_path / "My Game.PY"))
    assert (game.mode.name, game.map.width, list(game.team_scores)) == ("mïne", 777, [1, 2, 3])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "no such file, and the built-in modes are stars"),
        ("x = 1\n", "no subclass of tanksim.Mode"),
        ("x = 1\ny = (\n", "SyntaxError.*line 2"),
        ("x = 1\ny = nothing\n", "line 2: NameError"),
        ("import tanksim\nclass A(tanksim.Mode):\n    teams = -1\n", "teams"),
        ("import tanksim\nclass A(tanksim.Mode):\n    rules = {}\n", "rules"),
        ("import tanksim\nr = tanksim.Rules(hit_point=3)\n", "line 2.*did you mean hit_points"),
    ],
)
def test_a_bad_mode_file_is_refused_with_its_name_and_the_cause(tmp_path, source, cause):
    if source:
        (tmp_path / "bad.py").write_text(source)
    with pytest.raises(ValueError, match=f"bad.py: .*{cause}"):
        load_mode(str(tmp_path / "bad.py"))


def test_a_mode_may_put_a_player_out_even_the_wrong_way(caplog):
    game = Game(type("Sides", (Bare,), {"teams": 2, "round_seconds": 2}))
    ada, bob, _ = [game.join(name) for name in ("ada", "bob", "cy")]
    game.after(0, game.leave, ada)
    game.after(1, game.world.remove_tank, bob.tank)
    game.step(700)
    for player in ada, bob:  # as the server does when their connections end
        game.leave(player)
    assert ([player.name for player in game.players], game.round) == (["cy"], 2)
