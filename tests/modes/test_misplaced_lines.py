"""A line that is right in spirit but in the wrong place is told where it belongs."""

import pytest

from tanksim import Game, Map, Mode
from tanksim.modes import load_mode

OPENING = "from tanksim import Mode, Rules\n\n\nclass Mine(Mode):\n"


class Bare(Mode):
    map = Map(1500, 600)
    bots = 0


def load(tmp_path, text):
    (tmp_path / "mine.py").write_text(OPENING + text)
    return load_mode(tmp_path / "mine.py")


def test_a_player_who_has_left_keeps_the_last_score_and_team():
    class Penalty(Bare):
        teams = 2

        def on_leave(self, player):
            player.score -= 1
            self.game.after(0, self.console, player)

        def console(self, player):
            player.score += 10
            self.game.status = f"{player.name} of team {player.team} had {player.score}"

    game = Game(Penalty)
    _, bob = game.join("ada"), game.join("bob")
    bob.score = 7
    game.leave(bob)
    heir = game.join("cy")  # takes the tank's slot
    assert (bob.score, bob.team, bob.tank.present) == (6, 2, False)
    game.step()
    assert (game.status, game.errors, heir.score) == ("bob of team 2 had 16", 0, 0)


@pytest.mark.parametrize("rule", ["hit_points=3", "reload_seconds=0.1", "respawn=False"])
def test_a_rule_set_as_an_attribute_is_told_to_go_into_the_rules(tmp_path, rule):
    with pytest.warns(UserWarning, match=rf"write rules = Rules\({rule}\)") as told:
        load(tmp_path, f"    bots = 0\n    {rule}\n")
    assert [(w.filename, w.lineno) for w in told] == [(str(tmp_path / "mine.py"), 6)]


def test_a_hook_outside_the_class_is_told_to_go_into_it(tmp_path):
    with pytest.warns(UserWarning, match="on_kill is never called.*indent it into Mine") as told:
        load(tmp_path, "    bots = 0\n\ndef on_kill(self, player, by):\n    by.score += 1\n")
    assert [(w.filename, w.lineno) for w in told] == [(str(tmp_path / "mine.py"), 7)]


@pytest.mark.parametrize(
    "text",
    [
        "    hit_points = 3\n    rules = Rules(hit_points=hit_points)\n",
        "    hit_points = 3\n    def on_join(self, p):\n        p.tank.hp = self.hit_points\n",
        "    def on_start(self):\n        on_join(self)\ndef on_join(mode):\n    pass\n",
        "    pass\ndef on_join(self, player):\n    pass\nMine.on_join = on_join\n",
    ],
)
def test_such_a_name_is_left_alone_if_the_mode_uses_it(tmp_path, text, recwarn):
    load(tmp_path, text)
    assert recwarn.list == []


@pytest.mark.parametrize(
    ("line", "error", "advice"),
    [
        ("game.team_scores[1] += 1", KeyError, "Set `teams = 2` in the mode's class"),
        ("player.tank.x = 100", AttributeError, r"call tank.respawn\(x, y"),
        ("player.tank.y += 1", AttributeError, r"call tank.respawn\(x, y"),
        ("player.tank.heading = 1", AttributeError, r"call tank.respawn\(x, y, heading"),
        ("game.add_body('ball').fixed = True", AttributeError, "give it to add_body"),
    ],
)
def test_what_cannot_be_set_says_what_to_do_instead(line, error, advice):
    game = Game(Bare)
    with pytest.raises(error, match=advice):
        exec(line, {"game": game, "player": game.join("ada")})


def test_team_scores_without_teams_is_still_a_mapping():
    scores = Game(Bare).team_scores
    scores[1] = scores.get(1, 0) + 1
    assert (scores.setdefault(2, 0), dict(scores)) == (0, {1: 1, 2: 0})
