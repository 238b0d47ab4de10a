"""A mode's slips are named where they are made, and what it may reasonably try works."""

import enum
import gc
import weakref
from collections import Counter

import numpy as np
import pytest

from tanksim import Game, Map, Mode, Rules, Zone


class Bare(Mode):
    map = Map(1500, 600)
    bots, pause_seconds = 0, 1


class Names(enum.Enum):
    BOSS = "boss"


def mode_with(**attributes):
    return type("Mine", (Bare,), attributes)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("game.add_bot(3, b'boss')", "a name must be a str"),
        ("game.add_bot(3, Names.BOSS)", "a name must be a str"),
        ("game.add_bot(None)", "skill must be"),
        ("player.name = 'a\\ud800'", "printable"),
        ("player.name = 'a\\0b'", "printable"),
        ("player.name = None", "a name must be a str"),
        ("player.data = None", "player.data must be of type dict"),
        ("player.tank = None", "tank"),
        ("player.carry('flag')", "must be of type Item"),
        ("game.choices = None", "game.choices must be a list"),
        ("game.choices = 'yes'", "game.choices must be a list"),
        ("game.marked = item", "game.marked must be a list"),
        ("game.marked.append(player)", "must be of type Item"),
        ("game.marked += [player]", "must be of type Item"),
        ("game.team_scores = {'red': 0}", "a key of team_scores"),
        ("game.team_scores[1] = float('nan')", "must be a finite number"),
        ("game.team_scores.update({1: '3'})", "must be a finite number"),
        ("game.rules = Rules()", "rules"),
        ("game.map = Map(500, 500)", "map"),
        ("game.end_round('red')", "the winner"),
        ("game.announce('hi', to=1)", "to must be of type Player"),
        ("game.after('soon', print)", "seconds must be"),
        ("game.after(1, None)", "must be a function"),
        ("game.announce = 'hi'", "announce is a command"),
        ("game.step()", "cannot step"),
        ("game.add_zone(Zone('z', np.random.rand(10_001, 2) * 99))", "at most 10,000 corners"),
        ("item.look = 'sword'", "look must be one of"),
        ("item.team = 'red'", "team must be"),
        ("self.pause_seconds = None", "pause_seconds"),
        ("[game.every(9, print) for _ in range(50_000)]", "at most 20,000 timers"),
    ],
)
def test_a_wrong_value_is_refused_on_the_modes_own_line(line, cause, caplog):
    def on_join(self, player):
        item = self.game.drop_item("gem", 5, 5)
        names = {"Names": Names, "Rules": Rules, "Map": Map, "Zone": Zone, "np": np}
        names |= {"self": self, "game": self.game, "player": player, "item": item}
        exec(compile(f"\n{line}", "mine.py", "exec"), names)

    game = Game(mode_with(on_join=on_join))
    ada = game.join("ada")
    assert (game.errors, ada.result["reason"]) == (1, "the mode had an error")
    assert 'File "mine.py", line 2' in caplog.text
    assert cause in str(caplog.records[0].exc_info[1])


def test_a_list_that_is_spoilt_under_another_name_costs_only_the_round(caplog):
    game, flags = Game(Bare), []
    game.marked = flags
    flags.append(game.drop_item("flag", 10, 20))
    assert game.take_news()["markers"] == [["flag", 0, 10, 20]]
    flags.append("flag")
    assert (game.whole_display()["markers"], game.errors) == ([], 1)


def test_a_timer_that_fails_in_the_games_code_names_the_line_that_set_it(caplog):
    game = Game(Bare)
    exec(compile("game.after(0, game.add_bot, 3, b'boss')", "mine.py", "exec"), {"game": game})
    game.step()
    assert 'The timer was set in "mine.py", line 1' in caplog.text


async def waits(self):
    pass


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"on_kil": lambda self, player, by: None}, "on_kil: did you mean on_kill"),
        ({"onKill": lambda self, player, by: None}, "onKill: did you mean on_kill"),
        ({"round_second": 5}, "round_second: did you mean round_seconds"),
        ({"on_kill": lambda self, player: None}, r"on_kill must take \(self, player, by\)"),
        ({"on_start": waits}, "on_start would never run"),
        ({"on_start": None}, "on_start must be a function"),
        ({"__init__": lambda self, game, size: None}, "__init__ must take"),
        ({"teams": "two"}, "teams"),
        ({"map": None}, "map: must be a Map"),
    ],
)
def test_a_mistake_in_the_class_is_named_before_any_round(attributes, cause):
    with pytest.raises(ValueError, match=cause):
        Game(mode_with(**attributes))


def test_a_method_that_looks_like_a_hook_is_named_unless_the_mode_uses_it():
    class Own(Bare):
        team = 1

        def on_start(self):
            self.game.every(1, self.on_kills, self.team)

        def on_kills(self, team):
            pass

    assert Game(Own).errors == 0
    with pytest.warns(UserWarning, match="on_death is not one of the hooks"):
        Game(mode_with(on_death=lambda self, player: None))


def test_an_attribute_that_looks_like_a_slip_is_named_where_it_is_set():
    game = Game(Bare)
    ada = game.join("ada")
    with pytest.warns(UserWarning, match="did you mean") as told:
        game.stauts, ada.socre, ada.level = "hi", 1, 2
    meant = [str(warning.message).split()[-1] for warning in told]
    assert meant == ["game.status?", "player.score?", "player.tank.level?"]
    assert {warning.filename for warning in told} == {__file__}


def test_setting_a_fixed_attribute_on_the_instance_is_named():
    with pytest.warns(UserWarning, match="self.rules does not change the game"):
        Game(mode_with(on_start=lambda self: setattr(self, "rules", Rules(hit_points=9))))


def test_an_ordinary_init_works_and_so_does_one_that_takes_the_game():
    class Plain(Bare):
        def __init__(self):
            super().__init__()
            self.width = self.game.map.width

    class Given(Bare):
        def __init__(self, game):
            super().__init__(game)
            self.width = game.map.width

    assert Game(Plain).mode.width == Game(Given).mode.width == 1500


def test_a_mode_may_keep_its_own_attributes_and_set_its_rounds_length():
    class Own(Bare):
        def on_start(self):
            self.bots, self.name, self.round_seconds = [self.game.add_bot()], "King Arthur", 2
            self.bots[0].laps = self.game.wave = 1

    game = Game(Own)
    game.step(119)
    assert game.is_playing
    game.step()
    assert (game.is_playing, game.errors) == (False, 0)


def test_values_that_can_be_shown_are_shown():
    chosen = []
    game = Game(mode_with(on_choice=lambda self, player, choice: chosen.append(choice)))
    ada = game.join("ada")
    game.status, game.choices, game.team_scores = None, (1, 2), Counter()
    game.team_scores[np.int64(2)] += 1.5
    game.choose(ada, "2")
    ada.name = "Queen Ada"
    whole = game.whole_display()
    assert (whole["status"], whole["choices"], whole["teams"]) == ("", ["1", "2"], [[2, 1]])
    assert (chosen, game.take_news()["joined"]) == ([2], [[ada.tank.id, "Queen Ada", False]])


def test_a_mode_is_loaded_from_a_path(tmp_path):
    (tmp_path / "m.py").write_text("import tanksim\nclass M(tanksim.Mode):\n    bots = 2\n")
    assert len(Game(tmp_path / "m.py").players) == 2


@pytest.mark.parametrize("filler", [12, 0, None])
def test_a_modes_own_bots_keep_their_places_and_last_one_round(filler):
    def on_start(self):
        self.game.add_bot(3, "Boss")

    game, bosses = Game(mode_with(bots=filler, max_players=2, on_start=on_start)), []
    people = [game.join("ada"), game.join("bob")]
    for _ in range(3):
        bosses.append([player.name for player in game.players].count("Boss"))
        game.end_round()
        game.step(90)
    assert (bosses, game.people) == ([1, 1, 1], people)


def test_cleared_zones_are_exited_and_no_longer_shown():
    calls = []

    class Shrinking(Bare):
        def on_start(self):
            self.game.every(1, self.shrink)

        def shrink(self):
            self.game.world.clear_zones()
            if self.game.seconds < 3:
                self.game.add_zone(Zone.circle("safe", 750, 300, 2000))

        def on_enter(self, player, zone):
            calls.append("enter")

        def on_exit(self, player, zone):
            calls.append("exit")

    game = Game(Shrinking)
    ada = game.join("ada")
    game.step(150)
    assert (len(ada.zones), len(game.take_news()["zones"])) == (1, 1)
    game.step(60)
    assert (calls, ada.zones, game.take_news()["zones"]) == (2 * ["enter", "exit"], [], [])


def test_a_timer_that_is_set_as_a_round_ends_does_not_run_in_the_next():
    game, rounds = Game(Bare), []
    game.end_round()
    game.every(0.75, lambda: rounds.append(game.round))
    game.step(300)
    assert rounds == [1]


def test_an_arena_that_a_failing_mode_had_closed_opens_again():
    game = Game(Bare)
    game.is_open = False
    game.after(0, game.choices.remove, "none")
    game.step(90)
    assert (game.errors, game.round, game.has_room) == (1, 2, True)


def test_players_who_refer_to_each_other_do_not_keep_a_closed_world():
    gc.collect()
    gc.disable()
    try:
        game = Game(Bare)
        ada, bob = game.join("ada"), game.join("bob")
        ada.data["rival"], bob.data["rival"], ada.friend, bob.friend = bob, ada, bob, ada
        game.leave(ada), game.leave(bob), game.close()
        world = weakref.ref(game.world)
        del game, ada, bob
        assert world() is None
    finally:
        gc.enable()


def test_someone_who_returns_between_rounds_is_restored_in_the_next():
    restored = []
    game = Game(mode_with(on_restore=lambda self, player: restored.append(player.saved)))
    game.end_round()
    game.restore(game.join("ada"), {"coins": 3})
    game.step(90)
    assert restored == [{"coins": 3}]


def test_hooks_that_call_each_other_for_ever_cost_one_round(caplog):
    def on_join(self, player):
        if self.game.round == 1:
            self.game.leave(self.game.add_bot())

    game = Game(mode_with(on_join=on_join, max_players=500, map=Map(5000, 5000)))
    game.join("ada")
    game.step(90)
    assert (game.errors, game.round, [p.name for p in game.players]) == (1, 2, ["ada"])
