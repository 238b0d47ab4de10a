# The props that a client knows of. Solid ones go into its terrain, where prediction meets them.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.base.maths cimport step_angle, ticks_after
from tanksim._kernel.client.render_state cimport (
    BOX_BROKEN, ITEM_TAKEN, DrawnProp, RenderState, add_effect,
)
from tanksim._kernel.collision.geometry cimport Bounds, around, bounds_hold
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.collision.wall_grid cimport remove_box
from tanksim._kernel.net.baseline cimport MAX_SEEN_PROPS, Baseline, view_centre
from tanksim._kernel.sim.looks cimport Placing, build_box, is_solid, placed_at

cdef enum:
    MAX_GONE = 16

cdef struct ClientProp:
    uint32_t arrival  # 0 if the place is free
    Placing placing
    double since_seconds

cdef struct ClientProps:
    ClientProp slots[<int>MAX_SEEN_PROPS]  # a solid one is the terrain's spare wall of that number
    uint32_t arrivals  # the baseline's count when it was last read
    int32_t count
    Placing gone[<int>MAX_GONE]  # from the screen since the last render state
    int32_t gone_count


cdef inline bint is_known(const Baseline* baseline, uint32_t arrival) noexcept nogil:
    cdef int32_t i
    for i in range(baseline.prop_count):
        if baseline.props[i].arrival == arrival:
            return True
    return False


cdef inline void take_down(
    ClientProps* props, Terrain* terrain, const Baseline* baseline, int32_t place
) noexcept nogil:
    cdef ClientProp* prop = &props.slots[place]
    prop.arrival = 0
    props.count -= 1
    if is_solid(prop.placing):
        remove_box(terrain, place)
    cdef Bounds screen = around(view_centre(baseline), baseline.tuning.view_width / 2,
                                baseline.tuning.view_height / 2)
    if props.gone_count < MAX_GONE and bounds_hold(screen, placed_at(prop.placing)):
        props.gone[props.gone_count] = prop.placing
        props.gone_count += 1


cdef inline void update_props(
    ClientProps* props, Terrain* terrain, const Baseline* baseline, double seconds
) noexcept nogil:
    cdef int32_t old = baseline.prop_count, place, i
    while old and ticks_after(baseline.props[old - 1].arrival, props.arrivals) > 0:
        old -= 1
    for place in range(MAX_SEEN_PROPS if old != props.count else 0):
        if props.slots[place].arrival and not is_known(baseline, props.slots[place].arrival):
            take_down(props, terrain, baseline, place)
    place = 0
    for i in range(old, baseline.prop_count):
        while place < MAX_SEEN_PROPS - 1 and props.slots[place].arrival:
            place += 1
        if not props.slots[place].arrival:
            props.slots[place] = ClientProp(
                baseline.props[i].arrival, baseline.props[i].placing, seconds)
            props.count += 1
            if is_solid(baseline.props[i].placing):
                build_box(terrain, place, baseline.props[i].placing)
    props.arrivals = baseline.arrivals


cdef inline void draw_props(ClientProps* props, RenderState* render, double seconds) noexcept nogil:
    cdef const ClientProp* prop
    cdef int32_t i
    for i in range(MAX_SEEN_PROPS if props.count else 0):
        prop = &props.slots[i]
        if prop.arrival:
            render.props[<int>render.summary.prop_count] = DrawnProp(
                prop.placing.x, prop.placing.y, step_angle(prop.placing.angle << 8),
                prop.placing.look, prop.placing.team, seconds - prop.since_seconds)
            render.summary.prop_count += 1
    for i in range(props.gone_count):
        add_effect(render, BOX_BROKEN if is_solid(props.gone[i]) else ITEM_TAKEN,
                   placed_at(props.gone[i]), 0, False)
    props.gone_count = 0
