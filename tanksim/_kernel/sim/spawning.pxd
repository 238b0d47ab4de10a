# Tanks entering and leaving the world, and the search for a place to put them.

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from tanksim._kernel.base.maths cimport (
    TURN, Vec, along, angle_steps, bearing, between, dot, length, random_below, random_signed,
    step_direction,
)
from tanksim._kernel.base.tuning cimport LEVELS, SIZE_STEPS, hull_radius
from tanksim._kernel.collision.depenetration cimport snap_position
from tanksim._kernel.collision.geometry cimport Bounds, around, bounds_hold
from tanksim._kernel.collision.navigation_grid cimport OPEN, Spawn, lattice_index, lattice_point
from tanksim._kernel.collision.sectors cimport enter_sectors, gather, leave_sectors, move_in_sectors
from tanksim._kernel.collision.spawn_areas cimport Area, is_in_area
from tanksim._kernel.collision.terrain cimport NO_WALL, first_wall
from tanksim._kernel.sim.body cimport SHIELD, Body, Control, set_heading, set_perk
from tanksim._kernel.sim.kits cimport set_level
from tanksim._kernel.sim.movement cimport contact_push, is_in_wall
from tanksim._kernel.sim.pool cimport free_slot, new_id, take_slot
from tanksim._kernel.sim.raycast cimport is_near_disc
from tanksim._kernel.sim.state cimport (
    SPAWN, Brain, Ref, State, Tank, are_allies, nobody, raise_event, ref_to,
)

cdef enum:
    SAFE_DISTANCE = 400  # an enemy further off than this is of no account
    CAMPED_DISTANCE = 300  # a spawn with an enemy nearer than this gives way to free ground
    # A search ends at a safe place with a runway, or once it has compared enough that have room:
    FEWEST_CHOICES = 6  # if the best of them will do,
    GROUND_CHOICES = 64  # or else this many on free ground,
    SPAWN_CHOICES = 1024  # or this many at spawns.
    AREA_TRIES = 32  # places looked at in the area of one spawn
    AREA_DRAWS = 2048  # from its bounding box, of which a thin diagonal area fills little
    BASE_TRIES = 60  # places looked at around a team's spawn, each further out than the last
    BASE_WIDENING = 12
    RESPAWN_TRIES = 32  # places looked at for one tank in one tick
    PLACEMENT_TRIES = 4096  # and for one that cannot wait for the next
    RUNWAY = 200
    NO_ROOM = -1

cdef struct Search:
    Body best
    float safety  # of the best so far
    float wanted  # the safety that will do
    int32_t choices  # places that had room
    int32_t most_choices
    uint8_t team
    bint keep_heading


cdef inline Body new_body(Vec at, int32_t heading_steps, const Body* like) noexcept nogil:
    """At rest, with the level, the kit and the size of `like`."""
    cdef Body body
    memset(&body, 0, sizeof(body))
    body.at = snap_position(at)
    set_heading(&body, heading_steps)
    body.turret = body.heading
    body.level, body.kit, body.size = like.level, like.kit, like.size
    return body


cdef inline Body full_sized(const State* world, uint8_t level, int32_t kit) noexcept nogil:
    cdef Body like
    like.level, like.kit, like.size = level, kit, world.kits[kit].size
    return new_body(Vec(0, 0), 0, &like)


cdef inline bint is_on_open_ground(const State* world, const Body* body) noexcept nogil:
    return bounds_hold(world.terrain.bounds, body.at) and not is_in_wall(body, world.terrain)


cdef inline float safety(State* world, const Body* body, uint8_t team) noexcept nogil:
    """The distance to the nearest enemy, up to SAFE_DISTANCE, or NO_ROOM."""
    if not is_on_open_ground(world, body) or is_near_disc(world, body.at, hull_radius(body.size)):
        return NO_ROOM
    cdef int32_t count = gather(&world.tank_sectors, around(body.at, SAFE_DISTANCE, SAFE_DISTANCE),
                                world.found), slot
    cdef float nearest = SAFE_DISTANCE
    cdef const Tank* other
    cdef Vec push
    for slot in world.found[:count]:
        other = &world.tanks[slot]
        if other.alive:
            push = contact_push(body, &other.body)
            if dot(push, push) > 0:
                return NO_ROOM
            if not are_allies(team, other.team):
                nearest = min(nearest, length(between(body.at, other.body.at)))
    return nearest


cdef inline Vec random_ground(State* world) noexcept nogil:
    """Only for a map that has some."""
    cdef int32_t choice = random_below(&world.seed, world.navigation.point_count)
    return lattice_point(world.navigation, world.navigation.points[choice])


cdef inline bint consider(State* world, Search* search, Vec at) noexcept nogil:
    """Returns whether the search is over."""
    cdef Bounds bounds = world.terrain.bounds
    cdef Vec middle = Vec((bounds.left + bounds.right) / 2, (bounds.top + bounds.bottom) / 2)
    # Facing the middle is kindest, but a tight place may only have room along an axis.
    cdef float inwards = bearing(between(at, middle))
    cdef float heading = search.best.heading if search.keep_heading else inwards
    cdef Body body = new_body(at, angle_steps(heading), &search.best)
    if not search.keep_heading and not is_on_open_ground(world, &body):
        body = new_body(at, TURN // 4 * random_below(&world.seed, 4), &search.best)
    cdef float found = safety(world, &body, search.team)
    if found == NO_ROOM:
        return False
    if found + 1 > search.safety:  # among equals, nobody likes to start with their nose to a wall
        found += first_wall(world.terrain, body.at, body.forward, RUNWAY, True).wall == NO_WALL
    if found > search.safety:
        search.best, search.safety = body, found
    search.choices += 1
    return (found > SAFE_DISTANCE or search.choices >= search.most_choices
            or search.choices >= FEWEST_CHOICES and search.safety >= search.wanted)


cdef inline Vec random_in(State* world, Bounds box) noexcept nogil:
    cdef float across = random_signed(&world.seed)
    cdef float down = random_signed(&world.seed)
    return Vec((box.left + box.right + across * (box.right - box.left)) / 2,
               (box.top + box.bottom + down * (box.bottom - box.top)) / 2)


cdef inline bint search_area(State* world, Search* search, const Area* area) noexcept nogil:
    """An area may be drawn over walls, and over pockets that no tank can leave."""
    cdef int32_t tries = AREA_TRIES, draws = AREA_DRAWS if area.point_count else 0
    cdef Vec at
    while tries and draws:
        at, draws = random_in(world, area.bounds), draws - 1
        if is_in_area(area, at):
            tries -= 1
            if world.navigation.states[lattice_index(world.navigation, at)] == OPEN and consider(
                    world, search, at):
                return True
    return False


cdef inline const Spawn* search_spawns(State* world, Search* search) noexcept nogil:
    """A tank with no team may use any spawn. Returns one that is its team's alone, or NULL."""
    cdef int32_t count = world.navigation.spawn_count, first = random_below(&world.seed, count), i
    cdef const Spawn* spawn
    cdef const Spawn* base = NULL
    for i in range(count):
        spawn = &world.navigation.spawns[(first + i) % count]
        if are_allies(spawn.team, search.team):
            base = spawn
        elif spawn.team and search.team:
            continue
        if search_area(world, search, &spawn.area) or consider(world, search, spawn.at):
            break
    return base


cdef inline bint search_around(
    State* world, Search* search, Vec centre, float distance, float widening, int32_t tries
) noexcept nogil:
    cdef int32_t i, index
    for i in range(tries):
        index = lattice_index(world.navigation, along(
            centre, step_direction(random_below(&world.seed, TURN)), distance + widening * i))
        if world.navigation.states[index] == OPEN and consider(
                world, search, lattice_point(world.navigation, index)):
            return True
    return False


cdef inline void search_ground(
    State* world, Search* search, const Spawn* base, int32_t tries
) noexcept nogil:
    """A team stays near its base if it can, or a siege would send it to the enemy's."""
    search.wanted, search.choices, search.most_choices = CAMPED_DISTANCE, 0, GROUND_CHOICES
    if base and (search_around(world, search, base.at, CAMPED_DISTANCE, BASE_WIDENING, BASE_TRIES)
                 or search.safety > CAMPED_DISTANCE):
        return
    search.choices = 0
    for _ in range(tries if world.navigation.point_count else 0):
        if consider(world, search, random_ground(world)):
            return


cdef inline bint search_map(
    State* world, Body* body, uint8_t team, bint keep_heading, int32_t tries
) noexcept nogil:
    cdef Search search = Search(body[0], NO_ROOM, SAFE_DISTANCE, 0, SPAWN_CHOICES, team,
                                keep_heading)
    cdef const Spawn* base = search_spawns(world, &search)
    if search.safety < CAMPED_DISTANCE:
        if search.choices:  # where enemies are everywhere, a little more distance is no gain
            search.safety = min(2 * search.safety, <float>CAMPED_DISTANCE)
        search_ground(world, &search, base, tries)
    body[0] = search.best
    return search.safety != NO_ROOM


cdef inline bint find_place(
    State* world, Body* body, uint8_t team, bint keep_heading, int32_t tries
) noexcept nogil:
    """Move `body` to a free spawn or, if all are taken or camped, to free ground.

    A kit that is larger than any level and finds no room starts small, and grows when it fits.
    """
    if search_map(world, body, team, keep_heading, tries):
        return True
    if body.size <= world.kits[<int>LEVELS].size:
        return False
    body.size = SIZE_STEPS
    return search_map(world, body, team, keep_heading, tries)


cdef inline bint find_place_near(
    State* world, Body* body, uint8_t team, Vec centre, int32_t tries
) noexcept nogil:
    """Move `body` to free ground a safe distance from `centre`, but in sight of it."""
    cdef Search search = Search(body[0], NO_ROOM, CAMPED_DISTANCE, 0, GROUND_CHOICES, team, False)
    search_around(world, &search, centre, SAFE_DISTANCE * 9 // 8, 0, tries)
    body[0] = search.best
    return search.choices > 0


cdef inline void begin_life(State* world, int32_t slot, Body body) noexcept nogil:
    cdef Tank* tank = &world.tanks[slot]
    tank.body = body
    tank.alive = True
    tank.life += 1
    world.watched[slot] = Ref(0, 0)
    set_level(world, slot, body.level)
    set_perk(&tank.body, SHIELD, world.tuning.spawn_shield_ticks)
    cdef Brain* brain = &world.brains[slot]
    brain[0] = Brain(brain.order, brain.chased, body.at, body.at, 0, 0, 0, brain.has_order, 1)


cdef inline uint32_t new_tank_id(State* world) noexcept nogil:
    """Once ids have wrapped, a tank from the first time round may still hold the next."""
    cdef uint32_t id = new_id(&world.tank_pool)
    cdef int32_t slot = 0
    while world.tank_pool.ids_given >> 32 and slot < world.tank_pool.touched:
        if world.tanks[slot].id == id:
            id, slot = new_id(&world.tank_pool), -1
        slot += 1
    return id


cdef inline int32_t add_tank(State* world, Body body, uint8_t team, uint8_t bot) noexcept nogil:
    """Only for a world with a free slot, and a body on open ground."""
    cdef int32_t slot = take_slot(&world.tank_pool)
    cdef Tank* tank = &world.tanks[slot]
    cdef uint16_t life = tank.life
    memset(tank, 0, sizeof(Tank))
    memset(&world.brains[slot], 0, sizeof(Brain))
    tank.id, tank.life, tank.team, tank.bot = new_tank_id(world), life, team, bot
    world.controls[slot] = Control(0, 0, body.turret, 0, False, 0)
    world.bot_count += bot > 0
    enter_sectors(&world.tank_sectors, slot, body.at)
    begin_life(world, slot, body)
    return slot


cdef inline void remove_tank(State* world, int32_t slot) noexcept nogil:
    cdef Tank* tank = &world.tanks[slot]
    free_slot(&world.tank_pool, slot)
    leave_sectors(&world.tank_sectors, slot)
    world.bot_count -= tank.bot > 0
    tank.id = tank.hp = tank.alive = 0


cdef inline void revive(State* world, int32_t slot, Body body) noexcept nogil:
    begin_life(world, slot, body)
    move_in_sectors(&world.tank_sectors, slot, world.tanks[slot].body.at)


cdef inline void respawn_tank(State* world, int32_t slot) noexcept nogil:
    cdef Body body = full_sized(world, world.tanks[slot].body.level, world.tanks[slot].body.kit)
    if find_place(world, &body, world.tanks[slot].team, False, RESPAWN_TRIES):
        revive(world, slot, body)
        raise_event(world, SPAWN, ref_to(world, slot), nobody(), body.at)
    else:
        world.counters.spawns_delayed += 1


cdef inline void respawn_tanks(State* world) noexcept nogil:
    cdef Tank* tank
    cdef int32_t slot
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        tank = &world.tanks[slot]
        if tank.alive or not world.tuning.respawn:
            continue
        if tank.respawn_ticks:
            tank.respawn_ticks -= 1
        else:
            respawn_tank(world, slot)
