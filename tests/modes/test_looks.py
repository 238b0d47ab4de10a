"""A mode's own pictures: loading them, naming them, and carrying them in files."""

import json
import sys

import pytest

from support import run
from support.pictures import mode_with, png, svg
from tanksim import Game, Map, Mode, World
from tanksim._netcode import Replica, ViewEncoder
from tanksim.modes import load_mode
from tanksim.replays import Replay, _format, recording, verify
from tanksim.replays._playback import Playback, map_and_rules_of
from tanksim.server.game.json_protocol import JsonViews

FILES = {"mine.svg": svg(), "art/coin.png": png()}
SHOW = """
def on_join(self, player):
    player.tank.respawn(500, 500, 0)
    player.carry(self.game.drop_item("coin", 900, 900))
    (item := self.game.drop_item("gem", 700, 500)).look = "coin"
    item.put_down(700, 500)
    self.game.marked = [item, self.game.add_body("mine", 500, 700)]
"""


def looks_in(view):
    return view.me.carrying, view.props[0].look, view.bodies[0].look


def test_own_names_work_wherever_a_look_does(tmp_path):
    game = Game(mode_with(tmp_path, FILES, SHOW))
    ada = game.join("ada")
    replica = Replica(game.map.packed, looks=game.world.looks)
    replica.receive(ViewEncoder(ada.tank).snapshot(), 0)
    assert looks_in(replica.view({})) == ("coin", "coin", "mine")
    told = json.loads(JsonViews(game, ada.tank).describe())
    assert (told["me"]["carrying"], told["bodies"][0]["look"]) == ("coin", "mine")
    assert [row[0] for row in game.whole_display()["markers"]] == ["coin", "mine"]
    assert game.world._arrays["bodies"]["look"][0] == 64  # and not the built-in mine's
    loaded = World.load(game.world.save())
    assert [each.look for each in (*loaded.all_props(), *loaded.all_bodies())] == ["coin", "mine"]
    with pytest.raises(ValueError, match="one of mine, coin, gold_star"):
        game.add_body("con")
    with pytest.raises(ValueError, match="look must be one of"):
        Game("deathmatch").drop_item("coin", 500, 500)


def test_a_bot_in_a_match_sees_own_names(tmp_path):
    (bot := tmp_path / "seer.py").write_text(
        "from tanksim import Controls\n"
        "def act(view):\n    print('carrying', view.me.carrying)\n    return Controls()\n"
    )
    done = run("match", bot, bot, "--mode", mode_with(tmp_path, FILES, SHOW), "--seconds", 1)
    assert "carrying coin" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.svg", b"", "not a PNG or a well-formed SVG"),
        ("a.png", b"\xff\xd8\xff\xe0 a JPEG", "not a PNG or a well-formed SVG"),
        ("a.svg", b"<html/>", "not an SVG or a PNG"),
        ("a.svg", b'<?xml version="1.0" encoding="what"?>' + svg(), "well-formed SVG"),
        ("a.svg", svg()[:-3], "well-formed SVG"),
        ("a.svg", b'<svg viewBox="0 0 1 1"/>', "needs xmlns"),
        ("a.svg", svg(size=""), "needs a viewBox"),
        ("a.svg", b'<!DOCTYPE svg [<!ENTITY a "b">]>' + svg(), "entity"),
        ("a.svg", b'<!DOCTYPE svg [<!ATTLIST a b CDATA "c">]>' + svg(), "attribute"),
        ("a.svg", svg() + b" " * 2**20, "limit of 1 MB"),
        ("a.svg", png(), "should end in .png"),
        ("a.png", png()[:-5], "cut short"),
        ("a.png", png()[:8], "cut short"),
        ("a.png", png(2049, 1), "2,049 by 1 pixels"),
        ("../a.png", png(), "outside the mode's folder"),
        ("a.jpg", png(), ".svg or .png file"),
        ("wall.png", png(), "'wall' is taken"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_when_the_mode_is_loaded(tmp_path, name, data, cause):
    (folder := tmp_path / "game").mkdir()
    with pytest.raises(ValueError, match=cause):
        load_mode(mode_with(folder, {name: data}))


def test_a_missing_file_and_too_many_or_too_much_are_refused(tmp_path):
    path = mode_with(tmp_path, FILES)
    (tmp_path / "mine.svg").unlink()
    with pytest.raises(ValueError, match=r"the look 'mine': mine\.svg: no such file"):
        Game(path)
    assert len(Game(mode_with(tmp_path, {f"{n}.svg": svg() for n in range(64)})).world.looks) == 64
    with pytest.raises(ValueError, match="limit of 64 looks"):
        Game(mode_with(tmp_path, {f"{n}.svg": svg() for n in range(65)}))
    with pytest.raises(ValueError, match="4 MB in all"):
        Game(mode_with(tmp_path, {f"{n}.svg": svg().ljust(2**20) for n in range(5)}))


@pytest.mark.parametrize("looks", ["{'a': 'a.svg'}", "[Look('a.svg')]", "Look('a.svg')"])
def test_looks_of_the_wrong_shape_are_explained(tmp_path, looks):
    with pytest.raises(ValueError, match="looks must be like"):
        Game(mode_with(tmp_path, {}, f"looks = {looks}"))


def test_a_mode_may_keep_data_of_its_own_under_the_name_looks():
    class Older(Mode):
        looks = ("gem", "flag")

        def on_start(self):
            self.game.drop_item(self.looks[0], 500, 500)

    assert Game(Older).errors == 0


@pytest.mark.parametrize("own", ["pass", "looks = {**Base.looks, 'own': Look('own.svg')}"])
def test_an_inherited_look_is_from_the_folder_of_its_own_class(tmp_path, own):
    mode_with(tmp_path / "base", FILES)
    (tmp_path / "own.svg").write_bytes(svg())
    (path := tmp_path / "heir.py").write_text(
        "from tanksim import Look\nfrom base.gallery import Gallery as Base\n"
        f"class Heir(Base):\n    {own}\n"
    )
    try:
        assert Game(path).world.looks == ("mine", "coin", *["own"] * (own != "pass"))
    finally:
        del sys.modules["base"], sys.modules["base.gallery"]


@pytest.fixture
def recorded(tmp_path):
    game = Game(mode_with(tmp_path / "game", FILES, SHOW))
    with recording(game, path := tmp_path / "game.replay"):
        game.join("ada")
        game.step(30)
    return path


def test_a_replay_carries_its_pictures_and_verifies(recorded):
    assert verify(recorded).ticks == 30
    with Replay(recorded) as replay:
        assert [each.data for each in replay.pictures.values()] == [*FILES.values()]
        playback = Playback(replay, *map_and_rules_of(replay))
        playback.seek(20)
        view = ViewEncoder(playback.world.all_tanks()[0]).view({})
    assert looks_in(view) == ("coin", "coin", "mine")


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [
        ({"a": b"<html><script/></html>"}, "not an SVG or a PNG"),
        ({"a": png(4000, 1)}, "4,000 by 1 pixels"),
        ({"a": svg().ljust(2**20 + 1)}, "limit of 1 MB"),
        ({str(n): svg().ljust(2**20) for n in range(5)}, "4 MB in all"),
        ({str(n): svg() for n in range(65)}, "limit of 64 looks"),
        ({"\n": svg()}, "a look's name"),
    ],
)
def test_a_replays_pictures_have_the_same_limits(recorded, pictures, cause):
    with Replay(recorded) as replay:
        sizes = {name: len(data) for name, data in pictures.items()}
        header = replay.header.model_copy(update={"picture_bytes": sizes}).model_dump_json()
        head = _format.record(header.encode(), b"".join(pictures.values()) + replay.starting_world)
        play = recorded.read_bytes()[replay._places[0].offset - _format.HEAD_BYTES :]
    recorded.write_bytes(_format.SIGNATURE + head + play)
    with pytest.raises(ValueError, match=cause):
        Replay(recorded)


@pytest.mark.parametrize("looks", ["mine", [3], ["a", "a"], None])
def test_a_world_checks_the_names_of_its_looks(looks):
    with pytest.raises(ValueError, match="look"):
        World(Map(500, 500), looks=looks)
