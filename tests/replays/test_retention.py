import itertools
import os
import threading
from pathlib import Path

import pytest

from support.network import RawClient, memory_server, quiet_settings
from tanksim.server.recording import retention, store
from tanksim.server.recording.store import ReplayStore

SECONDS = itertools.count()


def record(folder, owner, size=1000):
    """Each file is a second newer than the last, however coarse the file system's clock is."""
    folder.write(file := folder.new_file("duel", owner), lambda: bytes(size))
    folder.flush()
    os.utime(file.path, (next(SECONDS),) * 2)
    return file.path


def kept(paths):
    return [path.exists() for path in paths]


def test_an_owner_over_its_share_loses_its_own_oldest_first(tmp_path):
    folder = ReplayStore(tmp_path, 80_000)
    others = [record(folder, owner) for owner in [None] * 40 + ["192.0.2.2"] * 10]
    greedy = [record(folder, "192.0.2.1") for _ in range(200)]
    assert all(kept(others))
    assert kept(greedy) == sorted(kept(greedy))
    assert 28 <= sum(kept(greedy)) <= 30
    for _ in range(25):
        record(folder, None)
    assert sum(kept(greedy)) == 10
    assert kept(others) == sorted(kept(others)) != [True] * 50
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 80_000


async def test_a_named_arena_is_charged_to_who_opened_it(tmp_path, autojump_clock, caplog):
    caplog.set_level("INFO")
    async with memory_server(quiet_settings(record=str(tmp_path))) as served:
        await RawClient.joined(await served.dial("192.0.2.1"), arena="ours")
        await RawClient.joined(await served.dial("192.0.2.2"))
    assert list(served.server.lobby.replay_store._retention._owners.values()) == ["192.0.2.1"]
    assert [str(path) in caplog.text for path in tmp_path.iterdir()] == [True, True]


async def test_a_public_duel_is_charged_to_an_address_that_has_both_seats(tmp_path, autojump_clock):
    async with memory_server(quiet_settings(mode="duel", record=str(tmp_path))) as served:
        for number in 1, 1, 2, 3:
            await RawClient.joined(await served.dial(f"192.0.2.{number}"))
    assert list(served.server.lobby.replay_store._retention._owners.values()) == ["192.0.2.1"]


def old_replays(folder, count):
    paths = [folder / f"20200101-000000-duel-{number:08x}.replay" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_bytes(bytes(1000))
        os.utime(path, (number, number))
    return paths


def test_a_long_survey_finishes_with_no_more_writes_and_deletes_the_oldest(tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "FILES_A_STEP", 10)
    old, folder = old_replays(tmp_path, 300), ReplayStore(tmp_path, 100_000)
    folder.write(folder.new_file("duel", None), lambda: bytes(1000))
    for _ in range(100):  # each flush lets a step go ahead of it
        folder.flush()
    assert kept(old[:202]) + kept(old[203:]) == [False] * 202 + [True] * 97


def test_a_fiftieth_of_the_cap_is_written_without_waiting_for_a_survey(tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "FILES_A_STEP", 10)
    old, room = old_replays(tmp_path, 300), retention.Retention(tmp_path, 100_000)
    room.make_room(2000)
    assert all(kept(old))
    room.make_room(1)
    assert not any(kept(old[:200]))


def test_a_replay_that_cannot_be_deleted_is_passed_over(tmp_path, monkeypatch):
    def unlink(path, missing_ok):
        if path in locked:
            raise PermissionError(13, "Permission denied")
        os.remove(path)  # noqa: PTH107

    (tmp_path / "20200101-000000-folder-00000000.replay").mkdir()
    old, room = old_replays(tmp_path, 5), retention.Retention(tmp_path, 5000)
    monkeypatch.setattr(Path, "unlink", unlink)
    locked = old[:1]
    room.make_room(1000)
    assert kept(old) == [True, False, True, True, True]
    locked = old
    for _ in range(2):
        with pytest.raises(ValueError, match="cannot be deleted: Permission denied"):
            room.make_room(2000)


async def test_a_disk_that_hangs_holds_up_neither_games_nor_the_stop(
    tmp_path, autojump_clock, monkeypatch, caplog
):
    mended = threading.Event()
    monkeypatch.setattr(retention.Retention, "make_room", lambda *_: mended.wait())
    monkeypatch.setattr(store, "FLUSH_SECONDS", 0.05)
    try:
        async with (
            memory_server(quiet_settings(record=str(tmp_path))) as served,
            served.join("ada") as ada,
        ):
            while (await ada.next_view()).tick < 300:
                pass
        assert "the disk is too slow" in caplog.text
    finally:
        mended.set()
