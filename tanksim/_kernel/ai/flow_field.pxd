# Flow field pathfinding: the way around the map's walls to a place where a mode sends bots.
# A route is one flow field. It gives each point of the navigation grid its steps to the goal.

from libc.stdint cimport int32_t, uint16_t
from libc.string cimport memset

from tanksim._kernel.base.maths cimport Vec
from tanksim._kernel.collision.navigation_grid cimport (
    OPEN, NavigationGrid, lattice_index, lattice_point,
)
from tanksim._kernel.collision.sectors cimport NO_SLOT
from tanksim._kernel.sim.state cimport ROUTES, State

cdef enum:
    NO_WAY = 0xFFFF
    LOOK_AHEAD = 70  # units along a route that a bot steers for


cdef inline int32_t neighbour(const NavigationGrid* grid, int32_t index, int way) noexcept nogil:
    """Ways 0 to 8 are the square around a point. NO_SLOT where that is not open."""
    cdef int32_t column = index % grid.columns + way % 3 - 1
    cdef int32_t row = index // grid.columns + way // 3 - 1
    if not (0 <= column < grid.columns and 0 <= row < grid.rows):
        return NO_SLOT
    index = row * grid.columns + column
    return index if grid.states[index] == OPEN else NO_SLOT


cdef inline uint16_t* route_steps(const State* world, int32_t route) noexcept nogil:
    return world.routes + <size_t>route * world.navigation.columns * world.navigation.rows


cdef inline void survey_route(State* world, int32_t route) noexcept nogil:
    """A breadth-first search. It starts from the square around the goal, which may be by a wall."""
    cdef uint16_t* steps = route_steps(world, route)
    cdef int32_t done = 0, count = 1, here, there, way
    memset(steps, 255, sizeof(uint16_t) * world.navigation.columns * world.navigation.rows)
    world.route_queue[0], steps[world.route_goals[route]] = world.route_goals[route], 0
    while done < count:
        here, done = world.route_queue[done], done + 1
        way = done > 1
        while way < 9:
            there = neighbour(world.navigation, here, way)
            if there != NO_SLOT and steps[there] == NO_WAY and steps[here] < NO_WAY - 1:
                steps[there], world.route_queue[count] = steps[here] + 1, there
                count += 1
            way += 1 + (done > 1)


cdef inline int32_t route_to(const State* world, Vec goal) noexcept nogil:
    cdef int32_t index = lattice_index(world.navigation, goal), route
    for route in range(ROUTES):
        if world.route_goals[route] == index:
            return route
    return NO_SLOT


cdef inline bint is_in_use(const State* world, int32_t route) noexcept nogil:
    cdef int32_t slot
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        if world.brains[slot].has_order and route_to(world, world.brains[slot].order) == route:
            return True
    return False


cdef inline void plan_route(State* world, Vec goal) noexcept nogil:
    """With every route in use, a bot makes straight for this goal and feels its way."""
    cdef int32_t route
    for route in range(ROUTES if route_to(world, goal) == NO_SLOT else 0):
        if not is_in_use(world, route):
            world.route_goals[route] = lattice_index(world.navigation, goal)
            survey_route(world, route)
            return


cdef inline Vec waypoint(const State* world, Vec at, Vec goal) noexcept nogil:
    """A point a little way along the route to `goal`, or `goal` itself where there is none."""
    cdef const NavigationGrid* grid = world.navigation
    cdef int32_t route = route_to(world, goal), here = lattice_index(grid, at), best, there
    cdef const uint16_t* steps
    cdef int way
    if route == NO_SLOT:
        return goal
    steps = route_steps(world, route)
    for _ in range(1 + <int>(LOOK_AHEAD / max(grid.spacing.x, grid.spacing.y))):
        best = here
        for way in range(9):
            there = neighbour(world.navigation, here, way)
            if there != NO_SLOT and steps[there] < steps[best]:
                best = there
        here = best
    return goal if steps[here] == 0 or steps[here] == NO_WAY else lattice_point(grid, here)
