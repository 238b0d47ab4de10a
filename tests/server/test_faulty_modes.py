"""Whatever a mode does costs at most its own arena."""

import enum
import logging
import math
import os
import random
import secrets
from contextlib import suppress
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import trio
from wsproto import events

import tanksim
from support.kits import BOSS
from support.network import RawClient, memory_server, quiet_settings, until, view_where
from tanksim import Body, Game, Item, Map, Mode, Player, Rules, Tank, Zone
from tanksim.protocol import Close
from tanksim.replays import verify

SEED = os.environ.get("TANKSIM_TEST_SEED", "1")
HOOKS = ["__init__", *(name for name in dir(Mode) if name.startswith("on_"))]


class Colour(enum.Enum):
    RED = "red"


class Unprintable:
    def __str__(self):
        raise RuntimeError("no text")

    __repr__ = __bool__ = __str__


def wrong_values(game, player, item):
    loop = []
    loop.append(loop)
    plain = [None, True, -1, 0, 7, 2**31, 10**30, 0.5, math.nan, math.inf, 1j, np.float32(2)]
    texts = ["", "red", "a\0b", "\ud800", "x" * 100_000, b"boss", Colour.RED, Unprintable()]
    ours = [
        game,
        game.world,
        game.map,
        Rules(),
        player,
        player.tank,
        item,
        Zone.circle("z", 9, 9, 9),
        BOSS,
        BOSS.weapon,
        *game.bodies[:1],
    ]
    held = [[], [None], [item], (1, 2), {1, 2}, {"red": 0}, {1: "x"}, {1: 2}, loop, np.zeros(3)]
    return [*plain, *texts, *ours, *held, print, Mode, iter(())]


@cache
def public_names(kind):
    return [name for name in dir(kind) if name[0] != "_"]


def places(mode, player, item):
    """Every public attribute that can be assigned or called, with its owner."""
    game = mode.game
    owners = [(mode, Mode), (game, Game), (player, Player), (player.tank, Tank), (item, Item)]
    owners += [(body, Body) for body in game.bodies[:1]]
    found = [(owner, name) for owner, kind in owners for name in public_names(kind)]
    found += [(mode, "name"), (mode, "title")]
    commands = "add_tank remove_tank add_item remove_prop add_zone clear_zones raise_only"
    return found + [(game.world, name) for name in commands.split()]


def make_a_mistake(chance, mode, arguments):
    game = mode.game
    player = next((a for a in arguments if isinstance(a, Player)), None)
    player = player or chance.choice(game.players or [game.add_bot()])
    item = player.item or game.drop_item("gem", 450, 300)
    values = wrong_values(game, player, item)
    owner, name = chance.choice(places(mode, player, item))
    held = getattr(owner, name)
    if callable(held) and chance.random() < 0.8:
        held(*chance.choices(values, k=chance.choice([0, 1, 1, 1, 2, 3])))
    elif hasattr(held, "append") and chance.random() < 0.5:
        held.append(chance.choice(values))
    elif hasattr(held, "keys") and chance.random() < 0.5:
        held[chance.choice([1, "key", "won", None])] = chance.choice(values)
    else:
        setattr(owner, name, chance.choice(values))


class Eventful(Mode):
    """It gives every hook a reason to be called."""

    map, teams, bots = Map(1400, 700), 2, 4
    rules = Rules(hit_points=1, respawn_seconds=0.1, tank_speed=60, crate_density=20)
    round_seconds, pause_seconds, resume_seconds = 2, 0, 1

    def on_start(self):
        self.game.choices = ["go"]
        self.game.add_zone(Zone.circle("half", 300, 300, 300))
        self.game.every(0.5, stir, self.game)


def stir(game):
    gunner, *_ = game.people or [game.join("gunner")]
    victim = game.add_bot()
    victim.tank.team = 0
    victim.tank.respawn(200, 100)
    victim.carry(game.drop_item("ball", 5, 5))
    game.drop_item("gem", 100, 100)
    game.restore(gunner, {"a": 1})
    crate = game.world.add_box("crate") if game.random.random() < 0.5 else None
    gunner.tank.respawn(*((crate.x - 90, crate.y) if crate else (100, 100)), 0)
    gunner.tank.drive(aim=0, fire=True)
    game.after(0.4, game.leave, victim)
    game.after(0.4, game.add_body("mine", 200, 100, radius=10, solid=False).remove)
    barrel = game.add_body("barrel", radius=5, hit_points=1)
    game.explode(barrel.x, barrel.y, radius=1)


def careless_mode(hook, chance, mistakes):
    """It catches most of the errors itself, so that it gets to make many more."""
    is_busy = []

    def blunder(self, *arguments):
        if hook != "__init__":
            getattr(Eventful, hook)(self, *arguments)
        if not is_busy and chance.random() < 0.5:
            is_busy.append(True)
            try:
                for _ in range(30):
                    mistakes.append(hook)
                    with suppress(*[Exception] * (chance.random() > 0.02)):
                        make_a_mistake(chance, self, arguments)
            finally:
                is_busy.clear()

    return type("Careless", (Eventful,), {hook: blunder})


async def visit(served, chance):
    """Play or watch for a while, whatever the answer, and leave politely or not."""
    kind = chance.choice([{}, {}, {"format": "json"}, {"spectate": True}])
    raw = await RawClient.opened(await served.dial())
    await raw.hello(mode="careless", arena=chance.choice([None, "a", "b"]), **kind)
    with trio.move_on_after(chance.uniform(0.1, 4)):
        while not isinstance(event := await raw.event(), events.CloseConnection):
            if isinstance(event, events.TextMessage) and '"go"' in event.data:
                await raw.send(events.TextMessage('{"type": "choice", "choice": "go"}'))
                await raw.send(events.TextMessage('{"type": "chat", "text": "hi"}'))
        return
    await (raw.send(events.CloseConnection(1000)) if chance.random() < 0.5 else raw.stream.aclose())


async def note_snapshots(raw, ticks):
    while True:
        event = await raw.event()
        if isinstance(event, events.BytesMessage):
            ticks.append(int.from_bytes(event.data[1:5], "little"))
        elif isinstance(event, events.Ping):
            await raw.send(event.response())


@pytest.mark.filterwarnings("ignore:self.* does not change the game")
@pytest.mark.parametrize("hook", HOOKS)
async def test_wrong_values_everywhere_harm_no_bystander_and_leave_nothing(
    autojump_clock, caplog, tmp_path, monkeypatch, hook
):
    chance, mistakes, ticks = random.Random(f"{hook} {SEED}"), [], []
    monkeypatch.setattr(secrets, "randbits", chance.getrandbits)
    settings = quiet_settings(
        mode=["deathmatch", careless_mode(hook, chance, mistakes)],
        map=None,
        bots=None,
        record=str(tmp_path),
        chat="all",
    )
    async with memory_server(settings) as served:
        server = served.server
        served.nursery.start_soon(note_snapshots, await served.raw(), ticks)
        async with trio.open_nursery() as nursery:
            for _ in range(100):
                nursery.start_soon(visit, served, chance)
                await trio.sleep(0.3)
        await trio.sleep(3)
        left = [server.statistics()[name] for name in ("players", "arenas", "connections")]
        assert (left, len(server.ticker.loop.rooms)) == ([1, 1, 1], 1)
        assert {later - earlier for earlier, later in pairwise(ticks)} == {3}
        assert len(ticks) > 33 * 20
    assert len(mistakes) >= 90
    logged = [record.getMessage() for record in caplog.records if record.levelno > logging.INFO]
    assert [line for line in logged if not line.endswith("(the mode careless failed)")] == []
    for replay in sorted(tmp_path.iterdir())[:10]:
        verify(replay)


class Strict(Mode):
    map, bots = Map(900, 900), 0

    def on_start(self):
        self.game.announce("Welcome")
        self.game.announce("No shooting")

    def on_join(self, player):
        game = self.game
        for line in range(3):
            game.announce(f"Rule {line}", to=player)
        if player.name == "rude":
            game.after(0.3, game.leave, player)
        if player.name == "ruder":
            game.after(0.3, game.world.remove_tank, player.tank)
        if player.name == "host":
            game.is_open = False
            game.after(2, setattr, game, "is_open", True)


def strict():
    return memory_server(quiet_settings(mode=Strict))


async def test_every_announcement_reaches_the_first_player(autojump_clock):
    async with strict() as served, served.join("ada") as ada:
        await trio.sleep(0.2)
        told = [line for message in ada.messages for line in message.get("announce", ())]
        assert told == ["Welcome", "No shooting", "Rule 0", "Rule 1", "Rule 2"]


@pytest.mark.parametrize("name", ["rude", "ruder"])
async def test_someone_whom_the_mode_removes_is_told_and_stays_out(autojump_clock, name):
    async with strict() as served, served.join(name) as client:
        with pytest.raises(tanksim.Disconnected, match="removed you") as ending:
            await view_where(client, lambda view: False)
        assert ending.value.code == Close.REMOVED
        await until(lambda: not served.server.lobby.arenas, seconds=1)


async def test_an_arena_that_opens_again_gets_newcomers_again(autojump_clock):
    async with strict() as served:
        host, early = await served.raw(name="host"), await served.raw()
        await early.send(events.CloseConnection(1000))
        await trio.sleep(3)
        late = await served.raw()
        assert late.welcome["arena"] == host.welcome["arena"] != early.welcome["arena"]


@pytest.mark.parametrize("method", ["react", "take_news", "whole_display", "leave", "join"])
async def test_an_error_outside_the_mode_closes_that_arena_alone(autojump_clock, caplog, method):
    async with memory_server(quiet_settings(bots=4)) as served, served.join("ada") as ada:
        victim, absent = [await served.raw(arena="den") for _ in range(2)]
        await absent.stream.aclose()
        object.__setattr__(served.server.lobby.arenas["den"].game, method, lambda *_: 1 / 0)
        passer = await RawClient.opened(await served.dial())
        await passer.hello(arena="den")
        await trio.sleep(1)
        await passer.stream.aclose()
        with trio.fail_after(60):
            while not isinstance(event := await victim.event(), events.CloseConnection):
                if isinstance(event, events.Ping):
                    await victim.send(event.response())
        assert event.code == Close.SERVER_ERROR
        await until(lambda: served.server.statistics()["players"] == 1, seconds=2)
        assert await ada.next_view()
        assert "ZeroDivisionError" in caplog.text
        assert [*served.server.lobby.arenas] == [ada.welcome["arena"]]
