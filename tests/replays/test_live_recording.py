import json
import random
from contextlib import suppress

import pytest
import trio

from support import run, running
from support.network import memory_server, quiet_settings, until
from support.page import python_player, wait_for
from support.processes import python_of
from tanksim import Disconnected, Mode
from tanksim.bench.network.proxy import Network
from tanksim.modes import BUILTIN_MODES
from tanksim.replays import Replay, verify
from tanksim.replays._playback import Playback, map_and_rules_of
from tanksim.server import Settings
from tanksim.server.recording import store


async def play(served, name, seconds, secrets):
    chance = random.Random(name)
    try:
        async with served.join(name) as client:
            secrets += [client.welcome[key] for key in ("token", "resume", "arena")]
            with trio.move_on_after(seconds):
                while True:
                    await client.next_view()
                    client.drive(1, chance.uniform(-1, 1), chance.uniform(-3, 3), True)
            secrets += [client.welcome["resume"]] * client.welcome["resumed"]
    except Disconnected:  # a duel ends by itself
        pass


def contents(path):
    with Replay(path) as replay:
        stretches = [replay.stretch(index) for index in range(len(replay))]
        lag = max(s.rows("controls", 500).values[:, 4].max(initial=0) for s in stretches)
        notes = [json.loads(stretch.notes.model_dump_json()) for stretch in stretches]
        return notes, lag, f"{path.name} {replay.header} {replay.starting_world} {notes}"


@pytest.mark.parametrize("mode", BUILTIN_MODES)
async def test_a_live_match_with_joins_leaves_reconnects_and_lag_verifies(
    tmp_path, mode, autojump_clock
):
    secrets, settings = [], Settings(mode=mode, record=str(tmp_path))
    async with memory_server(settings, Network(150, 30)) as served, trio.open_nursery() as nursery:
        for name, seconds in ("ada", 14), ("bob", 10), ("cy", 2), ("di", 6):
            nursery.start_soon(play, served, name, seconds, secrets)
            await trio.sleep(2)
        served.drop_connections()
    files = sorted(tmp_path.iterdir())
    verdicts = [verify(path) for path in files]
    assert all(verdict.is_whole for verdict in verdicts)
    assert sum(verdict.seconds for verdict in verdicts) > 7
    notes, lags, texts = zip(*map(contents, files), strict=True)
    commands = {name for file in notes for each in file for _, name, _ in each["commands"]}
    assert {"add_tank", "remove_tank"} <= commands
    assert max(lags) > 5
    resumes = len(secrets) - 4 * 3
    assert resumes or mode == "duel"  # which keeps no tank for anyone
    assert not any(secret in text for secret in secrets for text in texts)


class Brief(Mode):
    round_seconds, pause_seconds = 3, 1


async def test_each_round_has_its_own_file_with_its_result(tmp_path, autojump_clock):
    async with memory_server(quiet_settings(mode=Brief, record=str(tmp_path))) as served:
        await play(served, "ada", 11.5, [])
    files = list(tmp_path.iterdir())
    assert len(files) == 3
    for path in files:
        assert verify(path).seconds >= 3
        told = [message for each in contents(path)[0] for _, message in each["messages"]]
        assert [m["reason"] for m in told if m["type"] == "result"] == ["time is up"]


async def test_an_endless_arena_rolls_over_and_stays_under_the_cap(tmp_path, autojump_clock):
    (keepsake := tmp_path / "final.replay").write_bytes(bytes(2_000_000))
    settings = Settings(mode="stars", bots=200, record=str(tmp_path), record_megabytes=1)
    names = set()
    async with memory_server(settings) as served:
        client = await served.raw()
        for _ in range(25):
            with trio.move_on_after(2):
                await client.message("never")
            served.server.lobby.replay_store.flush()
            files = set(tmp_path.iterdir()) - {keepsake}
            assert sum(path.stat().st_size for path in files) <= 1_000_000
            names |= files
            await client.stream.send_all(b"\x8a\x80\0\0\0\0")  # a pong, so as not to seem dead
    assert len(names) > len(files) > 1
    assert keepsake.exists()
    assert all(verify(path).ticks for path in files if path.exists() and path.stat().st_size > 2e5)


async def test_a_folder_that_fails_costs_the_replay_and_not_the_game(
    tmp_path, autojump_clock, caplog
):
    folder = tmp_path / "replays"
    async with memory_server(quiet_settings(record=str(folder))) as served:
        folder.rmdir()
        folder.write_text("in the way")
        async with served.join("ada") as client:
            served.server.lobby.replay_store.flush()
            assert "ends early" in caplog.text
            folder.unlink()
            await trio.sleep(store.RETRY_SECONDS + 5)
            assert (await client.next_view()).tick > 2000
        await until(lambda: not served.server.lobby.arenas)
    assert [verify(path).is_whole for path in folder.iterdir()] == [True]


def test_a_server_that_is_killed_leaves_a_replay_up_to_its_last_write(tmp_path):
    def written_ticks():
        with suppress(ValueError, StopIteration):  # it has not begun yet
            return verify(next(tmp_path.iterdir())).ticks

    serving = "--port", 0, "--mode", "ctf", "--db", "none", "--record", tmp_path
    with running("serve", *serving) as server:
        with python_player(server.url):
            ticks = wait_for(written_ticks)
            python_of(server).suspend()
        server.kill()
    done = run("replay", "verify", *tmp_path.iterdir())
    assert (done.returncode, written_ticks() >= ticks) == (0, True)
    assert "cut short" in done.stdout


class Scored(Mode):
    round_seconds, pause_seconds, bots = 2, 4, 0

    def on_join(self, player):
        player.score = 7 if self.game.round == 1 else 0


async def test_the_end_of_a_rounds_file_has_its_scores_and_its_result(tmp_path, autojump_clock):
    settings = quiet_settings(mode=Scored, record=str(tmp_path))
    async with memory_server(settings) as served, served.join("ada"):
        await trio.sleep(7)
    with Replay(max(tmp_path.iterdir(), key=lambda path: verify(path).seconds)) as replay:
        playback, shown = Playback(replay, *map_and_rules_of(replay)), {}
        for message in playback.seek(replay.ticks):
            shown |= message
        assert (shown["scores"][0][1], shown["result"]["winner"]) == (7, "ada")
        assert [tank.score for tank in playback.world.all_tanks()] == [7]
