# A world's table of kits, and giving one to a tank.

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from tanksim._kernel.base.tuning cimport LEVELS, MAX_KITS, Kit, fastest, hull_radius
from tanksim._kernel.collision.sectors cimport move_in_sectors
from tanksim._kernel.sim.body cimport Body
from tanksim._kernel.sim.movement cimport resize_hull
from tanksim._kernel.sim.state cimport Extremes, State, Tank, kit_of


cdef inline void measure_kits(State* world) noexcept nogil:
    """After a change to the table, or to the top level."""
    cdef Extremes most = Extremes(0, 0, 0, 0)
    cdef const Kit* kit
    cdef int32_t number
    for number in range(1, world.kit_count):
        kit = &world.kits[number]
        if not world.top_level < number <= LEVELS:
            most = Extremes(max(most.hull_radius, hull_radius(kit.size)),
                            max(most.speed, fastest(kit, &world.tuning)),
                            max(most.hull_turn, kit.hull_turn),
                            max(most.bullet_stride, kit.bullet_stride))
    world.extremes = most


cdef inline void define_kit(State* world, int32_t number, Kit kit) noexcept nogil:
    """The number is the next one, or one that nothing uses. The caller measures the kits."""
    world.kit_edition += 1
    world.kits[number], world.kit_editions[number] = kit, world.kit_edition
    world.kit_count, world.last_kit = max(world.kit_count, number + 1), number


cdef inline int32_t free_kit_number(const State* world) noexcept nogil:
    """0 if all are in use. They are reused in turn, as clients may still be drawing the latest."""
    cdef uint8_t[<int>MAX_KITS] is_used
    cdef int32_t slot, number = world.last_kit
    if world.kit_count < MAX_KITS:
        return world.kit_count
    memset(is_used, 0, MAX_KITS)
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        is_used[world.tanks[slot].body.kit] = True
    for slot in world.bullet_pool.slots[:world.bullet_pool.count]:
        is_used[world.bullets[slot].shot.kit] = True
    for _ in range(MAX_KITS):
        number = (number + 1) % MAX_KITS
        if number > LEVELS and not is_used[number]:
            return number
    return 0


cdef inline void equip(State* world, int32_t slot, int32_t number) noexcept nogil:
    cdef Body* body = &world.tanks[slot].body
    cdef const Kit* kit = &world.kits[number]
    body.kit = number
    body.burst_left = min(<int32_t>body.burst_left, kit.barrels - 1)
    if body.size != kit.size:
        resize_hull(body, kit.size, world.terrain)
        move_in_sectors(&world.tank_sectors, slot, body.at)


cdef inline void set_kit(State* world, int32_t slot, int32_t number) noexcept nogil:
    """The tank keeps its share of health, rounded up."""
    cdef Tank* tank = &world.tanks[slot]
    cdef int32_t old_full = kit_of(world, slot).hit_points
    tank.hp = (tank.hp * world.kits[number].hit_points + old_full - 1) // old_full
    equip(world, slot, number)


cdef inline void set_level(State* world, int32_t slot, uint8_t level) noexcept nogil:
    """This heals the tank. A mode's own kit stays on it."""
    cdef Tank* tank = &world.tanks[slot]
    tank.body.level = level
    if level > world.top_level:
        world.top_level = level
        measure_kits(world)
    equip(world, slot, level if tank.body.kit <= LEVELS else tank.body.kit)
    tank.hp = kit_of(world, slot).hit_points if tank.alive else 0
