import os
import random
from pathlib import Path

import numpy as np
import pytest
import shapely
import trio

from support import run, running
from support.fleet import api
from tanksim import Map, Rules, World
from tanksim.server import Settings
from tanksim.server.cli import serve
from tanksim.server.game.mode_config import mode_configs

DOCS = Path(__file__).parents[2] / "docs"
RULES = "# Schnelle Panzer, 戦車\ntank_speed = 300\nreload-seconds = 0.25\nbullets_collide = true\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_editors_save_them_read_like_clean_ones(tmp_path, encoding, newline):
    folder = tmp_path / "Мои игры"
    folder.mkdir()
    Map(700, 500).save(folder / "my map.JSON")
    config = 'arena-size = 9\nmode = "duel"\nmap = "my map.JSON"\nrules = "fast rules.TOML"\n'
    for name, text in ("fast rules.TOML", RULES), ("Server.TOML", config):
        (folder / name).write_text(text, encoding, newline=newline)
    settings = Settings.load(folder / "Server.TOML")
    assert settings.rules.given() == {
        "tank_speed": 300,
        "reload_seconds": 0.25,
        "bullets_collide": True,
    }
    assert (settings.arena_size, mode_configs(settings)["duel"].setup.maps[0].width) == (9, 700)


@pytest.mark.parametrize(
    ("table", "text", "message"),
    [
        (Rules, "tank_sped = 3", "unknown key 'tank_sped': did you mean tank_speed"),
        (Rules, "Tick_Rate = 30", "did you mean tick_rate"),
        (Rules, "tick_rate = 5", "tick_rate must be a whole number from 10 to 240, not 5"),
        (Rules, "tick_rate = 60.5", "tick_rate must be a whole number"),
        (Rules, "tank_speed = nan", "tank_speed must be a number from 0 to 2,000, not nan"),
        (Rules, 'tank_speed = "fast"', "tank_speed must be a number"),
        (Rules, "hit_points = true", "hit_points must be a whole number"),
        (Rules, "respawn = 1", "respawn must be true or false"),
        (Rules, "[rules]\ntank_speed = 3", "keys go at the top level"),
        (Rules, "\ntank_speed = = 3", "line 2"),
        (Rules, "tick_rate = 30\ntick-rate = 20", "twice"),
        (Rules, "#" * 2_000_000, "limit of 1 MB"),
        (Rules, "a = " + "[" * 5000, "nested too deeply"),
        (Settings, "prot = 1", "did you mean port"),
        (Settings, "port = 70000", "port must be a whole number from 0 to 65,535"),
        (Settings, "mode = 5", "mode must be names or Python files, not 5"),
        (Settings, 'trusted_proxy = ["nowhere"]', "trusted_proxy: 'nowhere'"),
        (Settings, "[rules]\nhit_points = 0", "rules: hit_points must be a whole number from 1"),
    ],
    ids=range(18),
)
def test_a_bad_file_gets_its_name_the_key_and_what_is_allowed(tmp_path, table, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(ValueError, match=f"bad.toml: .*{message}"):
        table.load(tmp_path / "bad.toml")


def test_flags_beat_variables_which_beat_the_file(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('region = "file"\nport = 0\n')
    variables = os.environ | {"TANKSIM_REGION": "variable"}
    for flags, environment, region in [
        ([], None, "file"),
        ([], variables, "variable"),
        (["--region", "flag"], variables, "flag"),
    ]:
        with running(
            "serve", "--config", config, "--db", "none", *flags, env=environment
        ) as server:
            assert [node["region"] for node in trio.run(api, server.url, "servers")] == [region]


def test_a_variable_can_list_several_and_a_misspelt_one_is_pointed_out(monkeypatch):
    monkeypatch.setenv("TANKSIM_SOLID", "Tile Layer 1,Walls")
    assert serve.make_context("serve", []).params["solid"] == ("Tile Layer 1", "Walls")
    done = run("serve", env=os.environ | {"TANKSIM_PROT": "1", "TANKSIM_BOTS": "-1"})
    assert "did you mean TANKSIM_PORT" in done.stderr
    assert "bots must be a whole number from 0 to 500, not -1" in done.stderr


def test_serve_says_that_a_map_is_too_tight(tmp_path):
    Map(50, 30).save(tmp_path / "tiny.json")
    with pytest.warns(UserWarning, match="--scale"):
        mode_configs(Settings(map=str(tmp_path / "tiny.json")))


@pytest.mark.parametrize(("table", "page"), [(Rules, "rules.md"), (Settings, "settings.md")])
def test_the_manuals_table_is_the_definition(table, page):
    assert table.manual() in (DOCS / page).read_text()


@pytest.mark.parametrize("seed", range(40))
def test_any_accepted_rules_keep_tanks_out_of_walls_and_the_world_loadable(seed):
    chance = random.Random(seed)
    rules = Rules(
        **{
            key: chance.choice(
                [f.metadata[0].ge, f.metadata[1].le, f.default] if f.metadata else [True, False]
            )
            for key, f in Rules.model_fields.items()
        }
    )
    arena = Map.generate(1500, 25, seed)
    world, walls = (
        World(arena, rules, max_tanks=12),
        shapely.STRtree([shapely.Polygon(w.points) for w in arena.walls]),
    )
    tanks = [world.add_tank(bot=number % 2 == 0, level=1 + number % 6) for number in range(12)]
    for tick in range(200):
        tank = chance.choice(tanks)
        tank.drive(chance.uniform(-2, 2), chance.uniform(-2, 2), tick, True, lag_ticks=tick)
        tank.grant(chance.choice(["speed", "rapid_fire", "ricochet", "missile"]), 3)
        world.step()
        cores = shapely.buffer(shapely.polygons([tank.polygon for tank in tanks]), -0.5)
        assert not walls.query(cores, "intersects").size
        assert shapely.box(0, 0, 1500, 1500).contains(cores).all()
        assert (np.abs(world.bullets.x - 750) < 751)[world.bullets.alive].all()
    assert World.load(world.save()).checksum() == world.checksum()
