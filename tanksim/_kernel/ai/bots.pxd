# Bot AI. A bot sees what a player's view holds, and acts through the same control record.

from libc.stdint cimport int32_t

from tanksim._kernel.ai.flow_field cimport waypoint
from tanksim._kernel.base.maths cimport (
    Vec, along, bearing, between, clamp, direction, dot, endless, fabsf, length, random_below,
    random_signed, wrap_angle,
)
from tanksim._kernel.base.tuning cimport (
    BARREL_LENGTH, HULL_LENGTH, Kit, half_hull, hull_radius, hull_scale,
)
from tanksim._kernel.collision.geometry cimport Bounds, around, bounds_hold
from tanksim._kernel.collision.sectors cimport NO_SLOT, gather
from tanksim._kernel.collision.terrain cimport NO_WALL, first_wall, is_clear_between
from tanksim._kernel.sim.body cimport FROZEN, Body, Control, has_perk
from tanksim._kernel.sim.looks cimport placed_at
from tanksim._kernel.sim.props cimport may_take
from tanksim._kernel.sim.raycast cimport Ray, first_disc, nearest_enemy, stops_bullets
from tanksim._kernel.sim.spawning cimport random_ground
from tanksim._kernel.sim.state cimport Brain, Disc, Ref, State, Tank, kit_of

cdef enum:
    THOUGHTS_A_SECOND = 10
    SIGHT = 700  # units either way, within the view
    ITEM_SIGHT = 420
    CIRCLING_RANGE = 380
    FEELER_LENGTH = 110
    ARRIVED = 100
    PATIENCE = 8 * THOUGHTS_A_SECOND  # with one goal
    STUCK = 20  # thoughts without getting anywhere
    ESCAPE = 11  # thoughts of making for open ground
    ESCAPE_LENGTH = 260
    RUN_UP = 25  # between the hull and a disc that it is lining up to push

cdef struct Skill:
    float lead  # the share of a target's travel that it allows for
    float wobble  # radians
    int32_t hesitation  # it fires on one chance in this many, which gives a person time to answer
    float firing_range

cdef struct Course:
    float angle
    float clear_for  # how far ahead it must be free of walls


cdef inline Skill skill_of(int level) noexcept nogil:
    if level == 1:
        return Skill(0.3, 0.22, 5, 480)
    return Skill(0.75, 0.13, 3, 620) if level == 2 else Skill(1, 0.03, 1, 700)


cdef inline Bounds sight(const State* world, Vec at, float most) noexcept nogil:
    return around(at, min(world.tuning.view_width / 2, most),
                  min(world.tuning.view_height / 2, most))


cdef inline float range_share(const State* world, int32_t slot) noexcept nogil:
    """A weapon that outranges the usual one makes a bot look, and fight, that much further off."""
    return max(kit_of(world, slot).bullet_range / world.kits[1].bullet_range, <float>1)


cdef inline float feeler_length(const Body* body) noexcept nogil:
    return FEELER_LENGTH + max(half_hull(body.size).x - HULL_LENGTH // 2, <float>0)


cdef inline Course towards(const Body* body, Vec place) noexcept nogil:
    cdef Vec way = between(body.at, place)
    return Course(bearing(way), min(length(way), feeler_length(body)))


cdef inline void shoot_at(State* world, int32_t slot, Vec at, Vec velocity) noexcept nogil:
    cdef const Body* body = &world.tanks[slot].body
    cdef const Kit* kit = kit_of(world, slot)
    cdef Control* control = &world.controls[slot]
    cdef Skill skill = skill_of(world.tanks[slot].bot)
    cdef Vec way = between(body.at, at)
    cdef float distance = length(way)
    cdef float flight_seconds = distance / kit.bullet_stride * world.tuning.tick_seconds
    cdef float aim = bearing(along(way, velocity, flight_seconds * skill.lead))
    cdef float firing_range = min(skill.firing_range * range_share(world, slot),
                                  kit.bullet_range + BARREL_LENGTH * hull_scale(body.size))
    control.aim = aim + random_signed(&world.seed) * skill.wobble
    control.fire = (distance < firing_range and fabsf(wrap_angle(aim - body.turret)) < 0.35
                    and random_below(&world.seed, skill.hesitation) == 0)


cdef inline Course circle(const State* world, int32_t slot, Vec centre) noexcept nogil:
    """Close in, then go round."""
    cdef const Body* body = &world.tanks[slot].body
    cdef Vec way = between(body.at, centre)
    cdef float radius = min(CIRCLING_RANGE * range_share(world, slot),
                            <float>0.6 * kit_of(world, slot).bullet_range)
    cdef float veer = 0.3 if length(way) > radius else 1.5
    return Course(bearing(way) + world.brains[slot].side * veer, feeler_length(body))


cdef inline const Disc* chased_disc(const State* world, Brain* brain) noexcept nogil:
    """NULL if there is none. The order to push one ends when it is gone."""
    if brain.chased.id and world.discs[brain.chased.slot].id != brain.chased.id:
        brain.chased, brain.has_order = Ref(0, 0), False
    return &world.discs[brain.chased.slot] if brain.chased.id else NULL


cdef inline Vec push_direction(
    const Brain* brain, const Body* body, const Disc* disc
) noexcept nogil:
    return direction(bearing(between(disc.at, brain.order) if brain.has_order
                             else between(body.at, disc.at)))


cdef inline float alignment(const Brain* brain, const Body* body, const Disc* disc) noexcept nogil:
    """1 straight behind the disc, and -1 straight in its way."""
    return dot(direction(bearing(between(body.at, disc.at))), push_direction(brain, body, disc))


cdef inline Course chase(const State* world, int32_t slot, const Disc* disc) noexcept nogil:
    """Get round behind the disc, then drive through it. One that lies by a wall is just rammed."""
    cdef const Body* body = &world.tanks[slot].body
    cdef const Brain* brain = &world.brains[slot]
    cdef Vec push = push_direction(brain, body, disc), side = Vec(-push.y, push.x)
    cdef Vec at = along(disc.at, disc.velocity, 0.2)
    cdef float lined_up = alignment(brain, body, disc)
    cdef float gap = disc.radius + hull_radius(body.size) + RUN_UP
    cdef Vec place = along(at, push, -gap)
    if lined_up > 0.8 or not is_clear_between(world.terrain, disc.at, place, True):
        place = along(at, push, -disc.radius / 2)
    elif lined_up < 0:
        place = along(along(at, push, -gap / 2), side,
                      gap if dot(between(at, body.at), side) > 0 else -gap)
    cdef Course course = towards(body, place)
    course.clear_for /= 2
    return course


cdef inline bint has_shot_at(const State* world, int32_t slot, const Disc* disc) noexcept nogil:
    """Whether a bullet would send it the right way, or damage it."""
    cdef const Body* body = &world.tanks[slot].body
    return (stops_bullets(disc.solid, disc.hp) and alignment(&world.brains[slot], body, disc) > 0.85
            and bounds_hold(sight(world, body.at, SIGHT), disc.at)
            and is_clear_between(world.terrain, body.at, disc.at, False))


cdef inline bint sees_item(State* world, const Tank* tank, Vec* place) noexcept nogil:
    """Finds the nearest that it may take, if it can drive straight there."""
    cdef int32_t count = gather(&world.prop_sectors, sight(world, tank.body.at, ITEM_SIGHT),
                                world.found), slot
    cdef float least = endless()
    cdef Vec way
    for slot in world.found[:count]:
        way = between(tank.body.at, placed_at(world.props[slot].placing))
        if may_take(tank, &world.props[slot]) and dot(way, way) < least:
            least, place[0] = dot(way, way), placed_at(world.props[slot].placing)
    return least < endless() and is_clear_between(world.terrain, tank.body.at, place[0], True)


cdef inline Course roam(State* world, Brain* brain, const Body* body) noexcept nogil:
    if brain.goal_thoughts and length(between(body.at, brain.goal)) > ARRIVED:
        brain.goal_thoughts -= 1
    elif world.navigation.point_count:
        brain.goal, brain.goal_thoughts = random_ground(world), PATIENCE
    return towards(body, brain.goal)


cdef inline Course follow_order(
    const State* world, const Brain* brain, const Body* body
) noexcept nogil:
    """At the place it drives on through, and so keeps looping around it."""
    if length(between(body.at, brain.order)) < ARRIVED // 2:
        return Course(body.heading, FEELER_LENGTH // 2)
    cdef Course course = towards(body, waypoint(world, body.at, brain.order))
    course.clear_for /= 2  # a route runs close by the walls
    return course


cdef inline Course choose_course(
    State* world, int32_t slot, const Body* enemy, const Disc* chased
) noexcept nogil:
    """An item in sight comes first, then the mode's order, then a fight."""
    cdef const Tank* tank = &world.tanks[slot]
    cdef Brain* brain = &world.brains[slot]
    cdef Vec item
    if world.prop_counts[2] and sees_item(world, tank, &item):
        return towards(&tank.body, item)
    if chased:
        return chase(world, slot, chased)
    if brain.has_order:
        return follow_order(world, brain, &tank.body)
    if not enemy:
        return roam(world, brain, &tank.body)
    brain.goal, brain.goal_thoughts = enemy.at, PATIENCE // 2
    return circle(world, slot, enemy.at)


cdef inline bint is_track_open(State* world, Vec start, Vec forward, float reach) noexcept nogil:
    cdef Ray ray = Ray(start, forward, reach, 0, 0, 0)
    cdef int32_t disc = first_disc(world, &ray).slot
    if disc != NO_SLOT and world.discs[disc].fixed and world.discs[disc].solid:
        return False
    return first_wall(world.terrain, start, forward, reach, True).wall == NO_WALL


cdef inline bint is_open(State* world, const Body* body, Course course) noexcept nogil:
    """Feel ahead along both tracks, and between them if a box could fit there."""
    cdef Vec forward = direction(course.angle)
    cdef Vec right = Vec(-forward.y, forward.x)
    cdef float track = 17 * hull_scale(body.size)
    return (is_track_open(world, along(body.at, right, track), forward, course.clear_for)
            and is_track_open(world, along(body.at, right, -track), forward, course.clear_for)
            and (track < 26 or is_track_open(world, body.at, forward, course.clear_for)))


cdef inline float avoid_walls(State* world, int32_t slot, Course course) noexcept nogil:
    """Look a little to either side, then always the same way, which follows a wall to its end."""
    cdef float wanted = course.angle, step = world.brains[slot].side * <float>0.45
    cdef int attempt
    for attempt in range(13):
        course.angle = wanted + step * (-1 if attempt == 2 else attempt - (attempt > 2))
        if is_open(world, &world.tanks[slot].body, course):
            return course.angle
    return wanted


cdef inline Vec roomiest_place(State* world, const Body* body) noexcept nogil:
    cdef float angle = 3 * random_signed(&world.seed), most = -1, room
    cdef Vec place = body.at
    for _ in range(12):
        angle += <float>0.52
        room = first_wall(world.terrain, body.at, direction(angle), ESCAPE_LENGTH, True).distance
        if room > most:
            most, place = room, along(body.at, direction(angle), ESCAPE_LENGTH)
    return place


cdef inline bint must_escape(State* world, int32_t slot) noexcept nogil:
    """It is stuck if it stays near one place, whether it stands, jiggles or circles there."""
    cdef const Body* body = &world.tanks[slot].body
    cdef Brain* brain = &world.brains[slot]
    cdef float speed = kit_of(world, slot).speed
    brain.stuck_thoughts += 3 if length(body.velocity) < speed / 8 else 1
    if length(between(brain.last_at, body.at)) > speed / 2 or has_perk(body, FROZEN):
        brain.last_at, brain.stuck_thoughts = body.at, 0
    if brain.escape_thoughts:
        brain.escape_thoughts -= 1
        brain.stuck_thoughts = 0
    elif brain.stuck_thoughts >= STUCK:
        brain.escape_thoughts, brain.goal_thoughts = ESCAPE, 0
        brain.goal = roomiest_place(world, body)
        brain.side = 2 * random_below(&world.seed, 2) - 1
    return brain.escape_thoughts > 0


cdef inline void steer_along(
    Control* control, const Body* body, float angle, bint may_reverse
) noexcept nogil:
    cdef float turn = wrap_angle(angle - body.heading), gear = 1
    if may_reverse and fabsf(turn) > 1.57:
        turn, gear = wrap_angle(turn + 3.14), -1
    control.throttle = gear * clamp(<float>1.5 - fabsf(turn), 0.3, 1)
    control.steer = clamp(2 * turn, -1, 1)


cdef inline void think(State* world, int32_t slot) noexcept nogil:
    cdef const Tank* tank = &world.tanks[slot]
    cdef Control* control = &world.controls[slot]
    cdef Ray eye = Ray(tank.body.at, Vec(0, 0), 0, 0, tank.id, tank.team)
    cdef Bounds in_sight = sight(world, tank.body.at, SIGHT * range_share(world, slot))
    cdef int32_t seen = nearest_enemy(world, &eye, in_sight)
    cdef const Disc* chased = chased_disc(world, &world.brains[slot])
    cdef const Body* enemy = NULL if seen == NO_SLOT else &world.tanks[seen].body
    if chased and has_shot_at(world, slot, chased):
        shoot_at(world, slot, chased.at, chased.velocity)
    elif enemy:
        shoot_at(world, slot, enemy.at, enemy.velocity)
    else:
        control.aim, control.fire = tank.body.heading, False
    if must_escape(world, slot):
        steer_along(control, &tank.body, towards(&tank.body, world.brains[slot].goal).angle, True)
    else:
        steer_along(control, &tank.body,
                    avoid_walls(world, slot, choose_course(world, slot, enemy, chased)), False)


cdef inline void steer_bots(State* world) noexcept nogil:
    """Bots take turns to think, so that each tick does the same share of the work."""
    cdef int32_t period = world.tuning.tick_rate // THOUGHTS_A_SECOND, slot = world.tick % period
    while world.bot_count and slot < world.tank_pool.touched:
        if world.tanks[slot].bot and world.tanks[slot].alive:
            think(world, slot)
        slot += period
