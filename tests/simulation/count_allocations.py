"""Run under count_allocations.c. Prints the allocator calls that each piece of work made."""

import ctypes
import json
import socket
from itertools import repeat

from tanksim import Kit, Map, Rules, Weapon, World, Zone
from tanksim.server.tick._loop import TickLoop
from tanksim.server.tick._seats import PlayerSeat, Room
from tanksim.server.transport._sockets import SocketTransport

allocations = ctypes.CDLL(None).allocations


def count(work, times):
    rounds = repeat(None, times)
    before = allocations()
    for _ in rounds:
        work()
    return allocations() - before


def calls(work, times):
    """Less what the counting itself allocates."""
    return count(work, times) - count(work, 0)


def busy_world():
    rules = Rules(respawn_seconds=0.2, crate_density=5, growth_seconds=5, bullets_collide=True)
    world = World(Map.generate(6000, 160), rules.replace(max_items=300), max_tanks=300)
    world.add_zone(middle := Zone.circle("middle", 3000, 3000, 900))
    world.move_zone(middle, Zone.circle("corner", 1000, 1000, 500), seconds=60)
    kits = [Kit(size=3, weapon=Weapon(blast_radius=150)), Kit(weapon=Weapon(pellets=6, spread=1))]
    for number in range(300):
        tank = world.add_tank(bot=number % 2 == 0, level=1 + number % 6)
        tank.drive(throttle=1, steer=0.2, fire=True, lag_ticks=9)
        tank.grant(["missile", "ricochet", "speed"][number % 3], 60)
        tank.goal = (3000, 3000) if number % 8 == 0 else None
        if number % 5 == 1:
            tank.kit = kits[number % 2]
            body = world.add_body("ball", fixed=number % 3 == 0, hit_points=number, drag=0)
            body.attract(tank, (3000, 3000))
        world.add_item("gem", 20 * number + 10, 3000, seconds=number / 10)
    return world


def ticking_loop(world):
    """With real sockets, which are written an input before each tick and read after it."""
    loop, room, buffer = TickLoop(60), Room(world), bytearray(4096)
    pairs = [socket.socketpair() for _ in range(20)]
    loop.rooms.append(room)
    for (ours, _), tank in zip(pairs, world.all_tanks()[1::2], strict=False):
        ours.setblocking(False)
        transport = SocketTransport(loop.transports, ours.fileno())
        transport.open()
        PlayerSeat(transport, room, tank)
    total = 0
    for tick in range(1000):
        for _, theirs in pairs:
            theirs.send(b"\x82\x8b\0\0\0\0\x01\0\0\0\0\x7f\x20\0\0\x01\x05")
            if tick % 30 == 29:
                theirs.recv_into(buffer)
        total += calls(loop.tick, 1)
    return total, loop.counters()["snapshots"]


count(int, 100)  # so that the interpreter has finished specialising the loop
world = busy_world()
found = {"control": calls(lambda: bytearray(100), 10), "steps": calls(world.step, 1000)}
found["kills"] = world.statistics().kills
found["loop"], found["snapshots"] = ticking_loop(world)
print(json.dumps(found))
