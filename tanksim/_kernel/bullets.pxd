# Firing, flight and damage. A bullet is a swept segment, so no speed lets it skip anything.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from tanksim._kernel.geometry cimport Bounds, Quad, around_segment, ray_entry, rectangle
from tanksim._kernel.lanes cimport Integers
from tanksim._kernel.maths cimport Vec, along, endless, step_direction, ticks_after
from tanksim._kernel.movement cimport SHOVE_SPEED, pull_trigger
from tanksim._kernel.pool cimport free_slot_at, new_id, take_slot
from tanksim._kernel.sectors cimport (
    NO_SLOT, Probes, enter_sectors, gather, leave_sectors, move_in_sectors, sift,
)
from tanksim._kernel.shots cimport HIT_TANK, Shot, aim_shot, allowed_lag, barrel_length
from tanksim._kernel.state cimport (
    HIT, KILL, Bullet, Pose, State, Tank, are_allies, in_batches, poses_at, raise_event, ref_to,
)
from tanksim._kernel.tuning cimport Tuning, half_hull, hull_radius

cdef struct Ray:
    Vec start
    Vec forward
    float reach
    int32_t ticks_ago  # the ray meets tanks where they were then
    uint32_t shooter_id  # it passes through this tank, and through its team
    uint8_t team

cdef struct TankHit:
    int32_t slot  # NO_SLOT for a miss
    float distance


cdef inline float hull_distance(const State* world, const Ray* ray, int32_t slot) noexcept nogil:
    cdef const Tank* tank = &world.tanks[slot]
    cdef Vec at = tank.body.at, forward = tank.body.forward
    cdef Pose then
    cdef Quad quad
    if not tank.alive or tank.id == ray.shooter_id or are_allies(ray.team, tank.team):
        return endless()
    if ray.ticks_ago:
        then = poses_at(world, world.tick - ray.ticks_ago)[slot]
        if then.life != tank.life:
            return endless()
        at, forward = then.at, step_direction(then.heading_steps)
    cdef Vec half = half_hull(&world.tuning, tank.body.hull_level)
    return ray_entry(rectangle(&quad, at, forward, half), ray.start, ray.forward, ray.reach)


cdef inline TankHit first_tank(State* world, const Ray* ray) noexcept nogil:
    cdef const Tuning* tuning = &world.tuning
    # Driving, being shoved and turning against a wall are the ways a tank can have moved since.
    cdef float radius = hull_radius(tuning, world.top_level)
    cdef float drift = ((tuning.tank_speed + SHOVE_SPEED) * tuning.tick_seconds
                        + tuning.hull_turn * radius) * ray.ticks_ago
    cdef Bounds near = around_segment(ray.start, along(ray.start, ray.forward, ray.reach),
                                      radius + drift)
    cdef int32_t count = gather(&world.tank_sectors, near, world.found), slot
    cdef TankHit first = TankHit(NO_SLOT, endless())
    cdef float distance
    for slot in world.found[:count]:
        distance = hull_distance(world, ray, slot)
        if distance < first.distance:
            first = TankHit(slot, distance)
    return first


cdef inline void kill_tank(State* world, int32_t slot, const Bullet* bullet) noexcept nogil:
    cdef Tank* tank = &world.tanks[slot]
    tank.alive = False
    tank.body.velocity = Vec(0, 0)
    tank.deaths += 1
    tank.killer_id = bullet.owner.id
    tank.respawn_ticks = world.tuning.respawn_ticks
    if world.tanks[bullet.owner.slot].id == bullet.owner.id:
        world.tanks[bullet.owner.slot].kills += 1
    world.counters.kills += 1
    raise_event(world, KILL, slot, bullet.owner, tank.body.at)


cdef inline void damage_tank(State* world, int32_t slot, const Bullet* bullet) noexcept nogil:
    world.tanks[slot].hp -= 1
    world.counters.hits += 1
    raise_event(world, HIT, slot, bullet.owner, bullet.at)
    if world.tanks[slot].hp == 0:
        kill_tank(world, slot, bullet)


cdef inline void advance(Bullet* bullet, float flown) noexcept nogil:
    bullet.at = along(bullet.shot.muzzle, bullet.shot.forward, min(flown, bullet.shot.reach))
    bullet.alive = flown < bullet.shot.reach


cdef inline void fly(
    State* world, Bullet* bullet, float start, float end, int32_t ticks_ago
) noexcept nogil:
    """Sweep a bullet between two distances from its muzzle."""
    cdef Shot* shot = &bullet.shot
    end = min(end, shot.reach)
    cdef Ray ray = Ray(along(shot.muzzle, shot.forward, start), shot.forward, end - start,
                       ticks_ago, bullet.owner.id, bullet.team)
    cdef TankHit hit = first_tank(world, &ray)
    if hit.slot != NO_SLOT:
        end = start + hit.distance
        shot.reach, shot.ending = end, HIT_TANK
    advance(bullet, end)
    if hit.slot != NO_SLOT:
        damage_tank(world, hit.slot, bullet)


cdef inline void fly_tick(State* world, Bullet* bullet, int32_t ticks_ago) noexcept nogil:
    cdef int32_t age = ticks_after(world.tick - ticks_ago, bullet.shot.born)
    cdef float stride = world.tuning.bullet_stride
    fly(world, bullet, stride * (age - 1), stride * age, ticks_ago)


cdef inline int32_t linger_ticks(const Tuning* tuning) noexcept nogil:
    return 2 * tuning.snapshot_ticks


cdef inline void fire_gun(State* world, int32_t slot) noexcept nogil:
    """A lagged shot is born in the past that its shooter saw, and catches up at once."""
    cdef Tank* tank = &world.tanks[slot]
    cdef int32_t lag = allowed_lag(world.controls[slot], &world.tuning)
    cdef int32_t bullet_slot = take_slot(&world.bullet_pool)
    if bullet_slot == NO_SLOT:
        world.counters.shots_refused += 1
        return
    cdef Bullet* bullet = &world.bullets[bullet_slot]
    cdef Shot shot = aim_shot(&tank.body, &world.tuning, world.terrain, world.tick - lag)
    bullet[0] = Bullet(shot.muzzle, shot, ref_to(world, slot), new_id(&world.bullet_pool),
                       linger_ticks(&world.tuning), tank.team, True)
    tank.shots += 1
    world.counters.shots += 1
    fly(world, bullet, -barrel_length(&tank.body, &world.tuning), 0, lag)
    while lag and bullet.alive:
        lag -= 1
        fly_tick(world, bullet, lag)
    enter_sectors(&world.bullet_sectors, bullet_slot, bullet.at)


cdef inline void fire_guns(State* world) noexcept nogil:
    cdef Tank* tank
    cdef int32_t slot
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        tank = &world.tanks[slot]
        if tank.alive and pull_trigger(&tank.body, &world.tuning, world.controls[slot]):
            fire_gun(world, slot)


cdef inline void fly_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    """Move every bullet as if nothing were in its way, then sweep those near a tank."""
    cdef float stride = world.tuning.bullet_stride, flown
    cdef Integers flying, chosen
    cdef int32_t i, slot, flying_count = 0
    cdef Bullet* bullet
    cdef Probes probes
    cdef Vec middle
    for i in range(count):
        flying[flying_count] = slots[i]
        flying_count += world.bullets[slots[i]].alive
    for i in range(flying_count):
        bullet = &world.bullets[flying[i]]
        flown = stride * ticks_after(world.tick, bullet.shot.born)
        middle = along(bullet.shot.muzzle, bullet.shot.forward, flown - stride / 2)
        probes.x[i], probes.y[i], probes.floor[i] = middle.x, middle.y, NO_SLOT
        advance(bullet, flown)
    count = sift(world.tank_sectors, &probes, flying_count,
                 hull_radius(&world.tuning, world.top_level) + stride / 2, chosen)
    for i in chosen[:count]:
        fly_tick(world, &world.bullets[flying[i]], 0)
    for slot in flying[:flying_count]:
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
    free_ended_bullets(world)
    in_batches(world, &world.bullet_pool, fly_batch)
