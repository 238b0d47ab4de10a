# Damage to tanks and discs. Bullets, blasts and a mode's commands all come this way.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, along, between, length, scaled
from tanksim._kernel.collision.geometry cimport Overlap, around
from tanksim._kernel.collision.sectors cimport NO_SLOT, enter_sectors, gather
from tanksim._kernel.collision.terrain cimport NO_WALL, is_clear_between
from tanksim._kernel.sim.body cimport SHIELD, Body, has_perk
from tanksim._kernel.sim.discs cimport kick, remove_disc
from tanksim._kernel.sim.movement cimport circle_in_hull
from tanksim._kernel.sim.pool cimport new_id, take_slot
from tanksim._kernel.sim.raycast cimport is_enemy
from tanksim._kernel.sim.shots cimport BLAST, SPENT, Shot, linger_ticks
from tanksim._kernel.sim.state cimport (
    DESTROY, HIT, KILL, Bullet, Disc, Ref, State, Tank, disc_ref, nobody, raise_event, ref_to,
)

cdef enum:
    BULLET_KICK = 200  # units a second that a bullet adds to a disc
    BLAST_KICK = 500

cdef struct Blast:
    Vec at
    float radius
    int32_t damage
    Ref by
    uint32_t spared_id  # this tank is not hurt, nor is `spared_team`
    uint8_t spared_team
    int32_t struck_slot  # a tank that the shell itself has hit, or NO_SLOT


cdef inline void wound(
    State* world, int32_t slot, int32_t amount, Ref by, Vec at, bint reports_hit
) noexcept nogil:
    """Hurt a living tank, whatever its shield. Nobody is credited with hurting themselves."""
    cdef Tank* tank = &world.tanks[slot]
    if by.id == tank.id:
        by = nobody()
    tank.hp -= min(amount, <int32_t>tank.hp)
    world.counters.hits += amount > 0
    if reports_hit:
        raise_event(world, HIT, ref_to(world, slot), by, at)
    if by.id and world.tanks[by.slot].id == by.id:
        world.tanks[by.slot].hits += amount > 0
        world.tanks[by.slot].kills += tank.hp == 0
    if tank.hp == 0:
        tank.alive, tank.body.velocity, tank.killer_id = False, Vec(0, 0), by.id
        tank.deaths += 1
        tank.respawn_ticks = world.tuning.respawn_ticks
        world.counters.kills += 1
        raise_event(world, KILL, ref_to(world, slot), by, tank.body.at)


cdef inline bint can_be_hurt(const Tank* tank) noexcept nogil:
    return tank.alive and not has_perk(&tank.body, SHIELD)


cdef inline void damage_tank(
    State* world, int32_t slot, int32_t amount, Ref by, Vec at
) noexcept nogil:
    if can_be_hurt(&world.tanks[slot]):
        wound(world, slot, amount, by, at, True)


cdef inline void strike_disc(
    State* world, int32_t slot, int32_t amount, Ref by, Vec push
) noexcept nogil:
    cdef Disc* disc = &world.discs[slot]
    kick(disc, push, 1)
    if by.id:
        disc.pusher = by
    if disc.hp > amount:
        disc.hp -= amount
    elif disc.hp:
        raise_event(world, DESTROY, by, disc_ref(world, slot), disc.at)
        remove_disc(world, slot)


cdef inline bint reaches_hull(
    const State* world, const Blast* blast, const Body* body
) noexcept nogil:
    """A wall hides a hull if it hides both its pivot and its nearest point."""
    cdef Overlap found = circle_in_hull(body, blast.at, blast.radius)
    cdef Vec nearest = along(blast.at, found.normal, min(found.depth - blast.radius, <float>0))
    # A hull may rest a little inside a wall, so the line goes a little inside the hull.
    nearest = along(nearest, between(nearest, body.at), 1.0 / 32)
    return found.depth >= 0 and (is_clear_between(world.terrain, blast.at, body.at, False)
                                 or is_clear_between(world.terrain, blast.at, nearest, False))


cdef inline void blast_tanks(State* world, const Blast* blast) noexcept nogil:
    cdef float reach = blast.radius + world.extremes.hull_radius
    cdef int32_t count = gather(&world.tank_sectors, around(blast.at, reach, reach), world.found)
    cdef const Tank* tank
    cdef int32_t slot
    cdef bint has_room
    for slot in world.found[:count]:
        tank = &world.tanks[slot]
        if (slot != blast.struck_slot and is_enemy(tank, blast.spared_id, blast.spared_team)
                and can_be_hurt(tank) and reaches_hull(world, blast, &tank.body)):
            has_room = world.blast_events_left > 0
            world.blast_events_left -= has_room
            world.counters.hits_unreported += not has_room
            wound(world, slot, blast.damage, blast.by, tank.body.at, has_room)


cdef inline void blast_discs(State* world, const Blast* blast) noexcept nogil:
    cdef float reach = blast.radius + world.top_disc_radius, distance
    cdef int32_t count = gather(&world.disc_sectors, around(blast.at, reach, reach), world.found)
    cdef const Disc* disc
    cdef int32_t slot
    cdef Vec way
    for slot in world.found[:count]:
        disc = &world.discs[slot]
        way = between(blast.at, disc.at)
        distance = length(way)
        if (distance <= blast.radius + disc.radius
                and is_clear_between(world.terrain, blast.at, disc.at, False)):
            strike_disc(world, slot, blast.damage, blast.by,
                        scaled(way, BLAST_KICK / max(distance, <float>1)))


cdef inline void show_blast(State* world, const Blast* blast, uint32_t tick) noexcept nogil:
    """Clients and replays get it as an ended shot. With no bullet slot free, it goes unseen."""
    cdef int32_t slot = take_slot(&world.bullet_pool)
    cdef Shot shot = Shot(blast.at, Vec(1, 0), 0, 0, blast.radius, NO_WALL, tick, SPENT, BLAST, 0,
                          0, 1)
    if slot != NO_SLOT:
        world.bullets[slot] = Bullet(blast.at, shot, nobody(), nobody(), 0,
                                     new_id(&world.bullet_pool), linger_ticks(&world.tuning), 0,
                                     False)
        enter_sectors(&world.bullet_sectors, slot, blast.at)


cdef inline void explode(State* world, const Blast* blast, uint32_t tick) noexcept nogil:
    blast_tanks(world, blast)
    if world.disc_pool.count:
        blast_discs(world, blast)
    show_blast(world, blast, tick)


cdef inline int32_t most_blast_events(const State* world) noexcept nogil:
    """In one tick or command. Every shell could hit every tank, and no buffer has room for that."""
    return 4 * world.tank_pool.capacity + 256
