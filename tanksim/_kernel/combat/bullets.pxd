# Firing and flight, with continuous collision detection: a bullet is a swept segment, so no speed
# lets it tunnel through anything.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from tanksim._kernel.base.maths cimport (
    Vec, along, between, clamp, dot, endless, scaled, ticks_after,
)
from tanksim._kernel.base.simd cimport Integers
from tanksim._kernel.base.tuning cimport Kit
from tanksim._kernel.collision.geometry cimport around_segment
from tanksim._kernel.collision.sectors cimport (
    NO_SLOT, Probes, enter_sectors, gather, leave_sectors, move_in_sectors,
)
from tanksim._kernel.collision.terrain cimport is_clear_between
from tanksim._kernel.combat.damage cimport BULLET_KICK, damage_tank, most_blast_events, strike_disc
from tanksim._kernel.combat.impacts cimport burst, end_line
from tanksim._kernel.sim.body cimport pull_trigger
from tanksim._kernel.sim.broad_phase cimport index_large_tanks, sift_more, sift_tanks
from tanksim._kernel.sim.lag_compensation cimport allowed_lag
from tanksim._kernel.sim.pool cimport free_slot_at, new_id, take_slot, tidy
from tanksim._kernel.sim.raycast cimport Hit, Ray, first_disc, first_tank
from tanksim._kernel.sim.shots cimport (
    HIT_BULLET, HIT_TANK, HIT_WALL, SPENT, Gun, Shot, aim_shot, gun_of, linger_ticks,
)
from tanksim._kernel.sim.state cimport (
    Bullet, Ref, State, Tank, are_allies, in_batches, kit_of, nobody, ref_to,
)

cdef enum:
    CLASH_DISTANCE = 10  # between two bullets that destroy each other


cdef inline void advance(Bullet* bullet, float flown) noexcept nogil:
    bullet.at = along(bullet.shot.muzzle, bullet.shot.forward, min(flown, bullet.shot.reach))
    bullet.alive = flown < bullet.shot.reach


cdef inline void stop(Bullet* bullet, float flown, int ending) noexcept nogil:
    bullet.shot.reach, bullet.shot.ending = flown, ending
    advance(bullet, flown)


cdef inline float stride_of(const State* world, const Shot* shot) noexcept nogil:
    return world.kits[shot.kit].bullet_stride


cdef inline float flown_at(const State* world, const Shot* shot, int32_t ticks_ago) noexcept nogil:
    return stride_of(world, shot) * ticks_after(world.tick - ticks_ago, shot.born)


cdef inline bint is_in_sight(
    const State* world, Vec eye, const Shot* shot, float flown
) noexcept nogil:
    """A shot gets no further than its wall."""
    flown = min(flown, shot.reach) if shot.ending == HIT_WALL else flown
    return is_clear_between(world.terrain, eye, along(shot.muzzle, shot.forward, flown), False)


cdef inline void clash(State* world, Bullet* bullet, const Ray* ray, float start) noexcept nogil:
    """Stop this bullet and an opposing one where they pass nearest, if that is near enough."""
    cdef float stride = world.extremes.bullet_stride, flown, meeting, pace
    cdef int32_t count = gather(&world.bullet_sectors, around_segment(
        ray.start, ray.start, CLASH_DISTANCE + stride * (ray.ticks_ago + 3)), world.found), slot
    cdef Vec gap, closing
    cdef Bullet* other
    for slot in world.found[:count]:
        other = &world.bullets[slot]
        if not other.alive or other.owner.id == ray.shooter_id or are_allies(ray.team, other.team):
            continue
        flown = flown_at(world, &other.shot, ray.ticks_ago) - stride_of(world, &other.shot)
        pace = stride_of(world, &other.shot) / stride_of(world, &bullet.shot)
        gap = between(ray.start, along(other.shot.muzzle, other.shot.forward, flown))
        closing = between(ray.forward, scaled(other.shot.forward, pace))
        meeting = clamp(-dot(gap, closing) / (dot(closing, closing) + <float>1e-9), 0, ray.reach)
        gap, flown = along(gap, closing, meeting), flown + pace * meeting
        if (dot(gap, gap) < CLASH_DISTANCE * CLASH_DISTANCE and flown >= 0
                and is_in_sight(world, along(ray.start, ray.forward, meeting), &other.shot, flown)):
            stop(bullet, start + meeting, HIT_BULLET)
            stop(other, flown, HIT_BULLET)
            return


cdef inline void strike(
    State* world, Bullet* bullet, Hit tank, Hit disc, uint32_t tick
) noexcept nogil:
    """The bullet has stopped at the nearer of the two."""
    cdef const Kit* kit = &world.kits[bullet.shot.kit]
    if tank.distance <= disc.distance:
        damage_tank(world, tank.slot, kit.damage, bullet.owner, bullet.at)
        burst(world, bullet, tank.slot, tick)
    elif kit.blast_radius:
        burst(world, bullet, NO_SLOT, tick)
    else:
        strike_disc(world, disc.slot, kit.damage, bullet.owner,
                    scaled(bullet.shot.forward, BULLET_KICK))


cdef inline void fly(
    State* world, Bullet* bullet, float start, float end, int32_t ticks_ago
) noexcept nogil:
    """Sweep a bullet between two distances from its muzzle."""
    cdef Shot* shot = &bullet.shot
    cdef Ray ray = Ray(along(shot.muzzle, shot.forward, start), shot.forward,
                       max(min(end, shot.reach) - start, <float>0), ticks_ago, bullet.owner.id,
                       bullet.team)
    cdef Hit tank = first_tank(world, &ray), disc = first_disc(world, &ray)
    cdef float distance = min(tank.distance, disc.distance)
    advance(bullet, end)
    if world.tuning.bullets_collide and start >= 0:
        ray.reach = min(ray.reach, distance)
        clash(world, bullet, &ray, start)
    if distance < endless() and shot.ending != HIT_BULLET:
        stop(bullet, start + distance, HIT_TANK)
        strike(world, bullet, tank, disc, world.tick - ticks_ago)


cdef inline void fly_tick(State* world, Bullet* bullet, int32_t ticks_ago) noexcept nogil:
    cdef float flown = flown_at(world, &bullet.shot, ticks_ago)
    fly(world, bullet, flown - stride_of(world, &bullet.shot), flown, ticks_ago)


cdef inline void launch(State* world, Bullet* bullet, float barrel, int32_t lag) noexcept nogil:
    """Lag compensation: the shot is born in the past that its shooter saw, and catches up."""
    fly(world, bullet, -barrel, 0, lag)
    while True:
        if not bullet.alive:
            end_line(world, bullet, world.tick - lag)
        if not lag or not bullet.alive:
            break
        lag -= 1
        fly_tick(world, bullet, lag)


cdef inline void fire_gun(State* world, Gun gun, Ref owner, int32_t lag) noexcept nogil:
    """`owner` is a tank that is in the world, or nobody."""
    cdef const Kit* kit = &world.kits[gun.kit]
    cdef uint8_t team = world.tanks[owner.slot].team if owner.id else 0
    cdef int32_t pellet, slot
    cdef Shot shot
    for pellet in range(kit.pellets):
        slot = take_slot(&world.bullet_pool)
        if slot == NO_SLOT:
            world.counters.shots_refused += 1
            continue
        shot = aim_shot(&gun, pellet, kit, &world.tuning, world.terrain, world.tick - lag)
        world.bullets[slot] = Bullet(
            shot.muzzle, shot, owner, nobody(), kit.bullet_range, new_id(&world.bullet_pool),
            linger_ticks(&world.tuning), team, True)
        world.counters.shots += 1
        if owner.id:
            world.tanks[owner.slot].shots += 1
        launch(world, &world.bullets[slot], gun.barrel_length, lag)
        enter_sectors(&world.bullet_sectors, slot, world.bullets[slot].at)


cdef inline void fire_guns(State* world) noexcept nogil:
    cdef Tank* tank
    cdef int32_t slot
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        tank = &world.tanks[slot]
        if tank.alive and pull_trigger(&tank.body, kit_of(world, slot), &world.tuning,
                                       world.controls[slot]):
            fire_gun(world, gun_of(&tank.body, &world.tuning), ref_to(world, slot),
                     allowed_lag(world.controls[slot], &world.tuning))


cdef inline int32_t choose_sweeps(
    const State* world, const Probes* probes, int32_t count, int32_t* chosen
) noexcept nogil:
    """List the bullets that may meet something in this tick, in order, and count them."""
    cdef float reach = world.extremes.bullet_stride / 2
    if world.tuning.bullets_collide:
        reach = endless()  # any bullet may meet another, so all are swept
    cdef int32_t kept = sift_tanks(world, probes, count, reach, chosen)
    if not world.disc_pool.count:
        return kept
    return sift_more(&world.disc_sectors, probes, count, reach + world.top_disc_radius, chosen,
                     kept)


cdef inline void fly_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    """Move every bullet as if nothing were in its way, then sweep those near a tank or a disc."""
    cdef Integers flying, chosen
    cdef int32_t i, slot, flying_count = 0
    cdef Bullet* bullet
    cdef Probes probes
    cdef float flown
    cdef Vec middle
    for i in range(count):
        flying[flying_count] = slots[i]
        flying_count += world.bullets[slots[i]].alive
    for i in range(flying_count):
        bullet = &world.bullets[flying[i]]
        flown = flown_at(world, &bullet.shot, 0)
        middle = along(bullet.shot.muzzle, bullet.shot.forward,
                       flown - stride_of(world, &bullet.shot) / 2)
        probes.x[i], probes.y[i], probes.floor[i] = middle.x, middle.y, NO_SLOT
        advance(bullet, flown)
    count = choose_sweeps(world, &probes, flying_count, chosen)
    for i in chosen[:count]:
        if world.bullets[flying[i]].shot.ending != HIT_BULLET:
            fly_tick(world, &world.bullets[flying[i]], 0)
    for slot in flying[:flying_count]:
        if not world.bullets[slot].alive:
            end_line(world, &world.bullets[slot], world.tick)
        move_in_sectors(&world.bullet_sectors, slot, world.bullets[slot].at)


cdef inline void free_ended_bullets(State* world) noexcept nogil:
    cdef Bullet* bullet
    cdef int32_t index, slot
    for index in range(world.bullet_pool.count - 1, -1, -1):  # backwards, as slots are freed
        slot = world.bullet_pool.slots[index]
        bullet = &world.bullets[slot]
        bullet.linger_ticks -= 1 - bullet.alive
        if not bullet.linger_ticks:
            leave_sectors(&world.bullet_sectors, slot)
            free_slot_at(&world.bullet_pool, index)


cdef inline void move_bullets(State* world) noexcept nogil:
    world.blast_events_left = most_blast_events(world)
    index_large_tanks(world)
    tidy(&world.bullet_pool, &world.bullet_sectors)
    free_ended_bullets(world)
    in_batches(world, &world.bullet_pool, fly_batch)


cdef inline void end_all_bullets(State* world) noexcept nogil:
    cdef int32_t slot
    for slot in world.bullet_pool.slots[:world.bullet_pool.count]:
        if world.bullets[slot].alive:
            stop(&world.bullets[slot], flown_at(world, &world.bullets[slot].shot, 0), SPENT)
