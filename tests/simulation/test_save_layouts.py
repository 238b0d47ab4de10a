"""Saves as releases with other structs would write them, and saves taken from another thread."""

import json
import pickle
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from support import edited_save, sealed
from tanksim import Map, World
from tanksim._world import save as saved_world
from tanksim._world import save_arrays

RELEASED = (Path(__file__).parents[1] / "fixtures" / "0.1.0" / "saved.world").read_bytes()


def columns_of(world):
    found = {}
    edited_save(world, lambda _, arrays: found.update(arrays))
    return {field: column.copy() for field, column in found.items()}


def laid_out_anew(world, columns):
    """Arrays and fields in reverse order, behind a byte of padding, with the columns' own types."""
    line, game_map, _ = world.save().split(b"\n", 2)
    header, tables = json.loads(line) | {"arrays": {}}, []
    for name in dict.fromkeys(field.split(".")[0] for field in reversed(columns)):
        own = {field: columns[field] for field in reversed(columns) if field.split(".")[0] == name}
        axes = 2 if name == "history" else 1
        kinds = {field: np.dtype((c.dtype, c.shape[axes:])) for field, c in own.items()}
        table = np.zeros(next(iter(own.values())).shape[:axes], [("padding", "u1"), *kinds.items()])
        table["padding"], fields = 0xAA, {}
        for field, kind in kinds.items():
            table[field] = own[field]
            fields[field] = table.dtype.fields[field][1], f"{kind.shape or ''}{kind.base.str}"
        layout = {"shape": table.shape, "record_bytes": table.itemsize, "fields": fields}
        header["arrays"][name] = layout
        tables.append(table.tobytes())
    line = json.dumps(header, separators=(",", ":")).encode()
    return sealed(b"\n".join([line, game_map, b"".join(tables)]))


@pytest.fixture
def world():
    return World.load(RELEASED)


def widest(column):
    return column.astype(f">{column.dtype.kind}8")


def narrowest(column):
    if column.dtype.kind == "f" or not column.size:
        return column
    return column.astype(np.promote_types(*map(np.min_scalar_type, (column.min(), column.max()))))


@pytest.mark.parametrize("retype", [np.array, widest, narrowest])
def test_fields_are_found_wherever_they_lie_and_however_wide_they_are(world, retype):
    data = laid_out_anew(world, {field: retype(c) for field, c in columns_of(world).items()})
    loaded = World.load(data)
    assert loaded.save() == world.save() != data
    for each in world, loaded:
        each.step(300)
    assert loaded.checksum() == world.checksum()


def test_fields_and_arrays_that_a_save_lacks_get_their_defaults(world):
    columns = columns_of(world)
    lacking = "tanks.shots", "bullets.target.", "brains.", "history."
    older = {field: c for field, c in columns.items() if not field.startswith(lacking)}
    older["tanks.body.perk_ticks"] = older["tanks.body.perk_ticks"][:, :3]
    loaded = World.load(laid_out_anew(world, older))
    for field in columns.keys() - older.keys():
        columns[field][:] = {"brains.side": 1, "bullets.target.slot": -1}.get(field, 0)
    columns["tanks.body.perk_ticks"][:, 3:] = 0
    np.testing.assert_equal(columns_of(loaded), columns)
    loaded.step(600)
    assert loaded.statistics().kills > world.statistics().kills


def test_what_this_release_lacks_is_let_through_if_it_was_never_used(world):
    unused = np.zeros(7, np.uint16)
    extras = {"tanks.fuel": unused, "mines.x": unused, "tanks.unused": unused + 1}
    loaded = World.load(laid_out_anew(world, columns_of(world) | extras))
    assert not columns_of(loaded).keys() & {"tanks.fuel", "mines.x"}
    assert loaded.tanks.x.tolist() == world.tanks.x.tolist()


@pytest.mark.parametrize(
    ("field", "column", "cause"),
    [
        ("tanks.fuel", np.ones(7), "tanks.fuel holds values that this release has no place"),
        ("mines.x", np.ones(2), "mines.x holds values"),
        ("tanks.body.perk_ticks", np.ones((7, 40), "u2"), "perk_ticks holds values"),
        ("tanks.team", np.full(7, 256), "tanks.team holds a value that does not fit"),
        ("tanks.kills", np.full(7, -1), "tanks.kills holds a value"),
        ("tanks.score", np.full(7, np.nan), "tanks.score holds a value"),
        ("tanks.body.turret", np.full(7, 0.1), "turret holds a value"),
        ("tank_slots", np.arange(7) + 2**32, "tank_slots holds a value"),
        ("tank_slots", np.arange(7) + 1, "a slot of the tanks is out of range"),
        ("tanks.body.at.x", None, "tanks.body.at.x is missing"),
        ("bullet_slots", None, "bullet_slots is missing"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(world, field, column, cause):
    columns = {
        name: c for name, c in (columns_of(world) | {field: column}).items() if c is not None
    }
    with pytest.raises(ValueError, match=cause):
        World.load(laid_out_anew(world, columns))


@pytest.mark.parametrize("place", [[99, "<u4"], [-4, "<u4"], [0, "O"], [0, "(9999999999,)<u4"]])
def test_a_field_is_a_number_inside_its_record(world, place):
    def edit(header, _):
        header["arrays"]["tanks"]["fields"]["tanks.kills"] = place

    with pytest.raises(ValueError, match=r"tanks\.kills"):
        World.load(edited_save(world, edit))


def test_counters_and_rules_are_read_by_name(world):
    def older(header, _):
        del header["scalars"]["counters"]["contacts"], header["rules"]["ricochets"]

    loaded = World.load(edited_save(world, older))
    assert (loaded.statistics().contacts, loaded.rules) == (0, world.rules)
    assert loaded.statistics().shots == world.statistics().shots
    with pytest.raises(ValueError, match="no place for rams"):
        World.load(edited_save(world, lambda h, _: h["scalars"]["counters"].update(rams=1)))


def test_every_field_that_is_newer_than_the_first_release_states_its_default(world):
    layouts = json.loads(RELEASED.partition(b"\n")[0])["arrays"].values()
    released = {field for layout in layouts for field in layout["fields"]}
    assert columns_of(world).keys() - released <= save_arrays.DEFAULTS.keys()


@pytest.mark.parametrize("read", [World.checksum, World.save, pickle.dumps])
def test_a_step_in_the_midst_of_reading_is_noticed(world, read, monkeypatch):
    def after_a_step(*arguments):
        world.step()
        return used_parts(*arguments)

    used_parts = saved_world._used_parts
    monkeypatch.setattr(saved_world, "_used_parts", after_a_step)
    with pytest.raises(RuntimeError, match="another thread"):
        read(world)


def test_a_checksum_taken_beside_a_stepping_thread_is_that_of_some_tick():
    def crowd():
        world = World(Map.generate(4000, 50), max_tanks=200)
        for _ in range(200):
            world.add_tank(bot=True)
        return world

    def step():
        for _ in range(300):
            has_read.wait()
            has_read.clear()
            shared.step()

    shared, alone, has_read = crowd(), crowd(), threading.Event()
    true = {alone.checksum()} | {alone.step() or alone.checksum() for _ in range(300)}
    seen, stepper, interval = set(), threading.Thread(target=step), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    stepper.start()
    try:
        while stepper.is_alive():
            with suppress(RuntimeError):
                seen.add(shared.checksum())
                has_read.set()
                seen.add(shared.checksum())
    finally:
        sys.setswitchinterval(interval)
    assert seen <= true
    assert seen
