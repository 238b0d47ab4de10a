# Bots. They see what a player's view holds, and act through the same control record.

from libc.stdint cimport int32_t

from tanksim._kernel.geometry cimport Bounds, around
from tanksim._kernel.maths cimport (
    Vec, along, bearing, between, clamp, direction, endless, fabsf, length, random_below,
    random_signed, scaled, wrap_angle,
)
from tanksim._kernel.movement cimport Body, Control
from tanksim._kernel.sectors cimport gather
from tanksim._kernel.spawning cimport random_ground
from tanksim._kernel.state cimport Brain, State, Tank, are_allies
from tanksim._kernel.terrain cimport wall_distance
from tanksim._kernel.tuning cimport top_speed

cdef enum:
    THOUGHTS_A_SECOND = 10
    FIRING_RANGE = 620
    CIRCLING_RANGE = 380
    FEELER_LENGTH = 130
    ARRIVED = 120
    PATIENCE = 8 * THOUGHTS_A_SECOND  # with one goal
    STUCK = 6  # thoughts without progress
    ESCAPE = 7  # thoughts of backing away


cdef inline const Body* nearest_enemy(State* world, int32_t own_slot) noexcept nogil:
    """The nearest in view with no wall in the line of fire, or NULL."""
    cdef const Tank* own = &world.tanks[own_slot]
    cdef Bounds view = around(own.body.at, world.tuning.view_width / 2,
                              world.tuning.view_height / 2)
    cdef int32_t count = gather(&world.tank_sectors, view, world.found), slot
    cdef const Body* nearest = NULL
    cdef const Tank* other
    cdef float least = endless(), distance
    cdef Vec way
    for slot in world.found[:count]:
        other = &world.tanks[slot]
        way = between(own.body.at, other.body.at)
        distance = length(way)
        if (0 < distance < least and other.alive and not are_allies(own.team, other.team)
                and wall_distance(world.terrain, own.body.at, scaled(way, 1 / distance),
                                  distance, False) == endless()):
            nearest, least = &other.body, distance
    return nearest


cdef inline float attack(State* world, int32_t slot, const Body* enemy) noexcept nogil:
    """Aim a little ahead of the enemy, and return a course that closes in, then circles it."""
    cdef const Body* body = &world.tanks[slot].body
    cdef Control* control = &world.controls[slot]
    cdef Brain* brain = &world.brains[slot]
    cdef Vec way = between(body.at, enemy.at)
    cdef float distance = length(way)
    cdef float flight_seconds = distance / world.tuning.bullet_stride * world.tuning.tick_seconds
    cdef float aim = bearing(along(way, enemy.velocity, flight_seconds * <float>0.7))
    control.aim = aim + random_signed(&world.seed) * <float>0.16
    # Hesitating gives a person time to answer.
    control.fire = (distance < FIRING_RANGE and fabsf(wrap_angle(aim - body.turret)) < 0.25
                    and random_below(&world.seed, 3) == 0)
    brain.goal, brain.goal_thoughts = enemy.at, PATIENCE // 2
    return bearing(way) + brain.side * <float>(0.3 if distance > CIRCLING_RANGE else 1.5)


cdef inline float roam(State* world, int32_t slot) noexcept nogil:
    cdef const Body* body = &world.tanks[slot].body
    cdef Brain* brain = &world.brains[slot]
    if brain.goal_thoughts and length(between(body.at, brain.goal)) > ARRIVED:
        brain.goal_thoughts -= 1
    elif world.ground.point_count:
        brain.goal, brain.goal_thoughts = random_ground(world), PATIENCE
    world.controls[slot].aim = body.heading
    world.controls[slot].fire = False
    return bearing(between(body.at, brain.goal))


cdef inline bint is_open(const State* world, const Body* body, float course) noexcept nogil:
    """Feel ahead along both tracks."""
    cdef Vec forward = direction(course)
    cdef Vec right = Vec(-forward.y, forward.x)
    return (wall_distance(world.terrain, along(body.at, right, 18), forward, FEELER_LENGTH, True)
            == wall_distance(world.terrain, along(body.at, right, -18), forward, FEELER_LENGTH,
                             True) == endless())


cdef inline float avoid_walls(const State* world, int32_t slot, float course) noexcept nogil:
    """Always turning the same way follows a wall to its end."""
    for _ in range(12):
        if is_open(world, &world.tanks[slot].body, course):
            break
        course += world.brains[slot].side * <float>0.45
    return course


cdef inline bint must_back_away(State* world, int32_t slot) noexcept nogil:
    cdef const Body* body = &world.tanks[slot].body
    cdef Brain* brain = &world.brains[slot]
    cdef float speed = length(between(brain.last_at, body.at)) * THOUGHTS_A_SECOND
    cdef bint crawling = speed < top_speed(&world.tuning, body.level) / 8
    brain.last_at = body.at
    brain.stuck_thoughts = brain.stuck_thoughts + 1 if crawling else 0
    if brain.escape_thoughts:
        brain.escape_thoughts -= 1
        brain.stuck_thoughts = 0
    elif brain.stuck_thoughts >= STUCK:
        brain.escape_thoughts, brain.goal_thoughts = ESCAPE, 0
        brain.side = 2 * random_below(&world.seed, 2) - 1
    return brain.escape_thoughts > 0


cdef inline void think(State* world, int32_t slot) noexcept nogil:
    cdef Control* control = &world.controls[slot]
    cdef const Body* enemy = nearest_enemy(world, slot)
    cdef float course = attack(world, slot, enemy) if enemy else roam(world, slot)
    cdef float turn = wrap_angle(avoid_walls(world, slot, course) - world.tanks[slot].body.heading)
    if must_back_away(world, slot):
        control.throttle, control.steer = -1, world.brains[slot].side
    else:
        control.throttle = clamp(<float>1.5 - fabsf(turn), 0.25, 1)
        control.steer = clamp(2 * turn, -1, 1)


cdef inline void steer_bots(State* world) noexcept nogil:
    """Bots take turns to think, so that each tick does the same share of the work."""
    cdef int32_t period = world.tuning.tick_rate // THOUGHTS_A_SECOND, index, slot
    if not world.bot_count:
        return
    index = world.tick % period
    while index < world.tank_pool.count:
        slot = world.tank_pool.slots[index]
        if world.tanks[slot].bot and world.tanks[slot].alive:
            think(world, slot)
        index += period
