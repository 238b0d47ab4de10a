# The props that a client knows of. The solid ones go into its terrain, where prediction meets them.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.collision.geometry cimport Bounds, around, bounds_hold
from tanksim._kernel.collision.wall_grid cimport remove_box
from tanksim._kernel.sim.looks cimport Placing, build_box, is_solid, placed_at
from tanksim._kernel.base.maths cimport step_angle, ticks_after
from tanksim._kernel.net.baseline cimport MAX_SEEN_PROPS, Mirror, own_body
from tanksim._kernel.client.render_state cimport BOX_BROKEN, ITEM_TAKEN, DrawnProp, Picture, add_effect
from tanksim._kernel.collision.terrain cimport Terrain

cdef enum:
    MAX_GONE = 16

cdef struct Piece:
    uint32_t arrival  # 0 if the place is free
    Placing placing
    double since_seconds

cdef struct Scenery:
    Piece pieces[<int>MAX_SEEN_PROPS]  # a solid one is the terrain's spare wall of the same number
    uint32_t arrivals  # the mirror's count when it was last read
    int32_t count
    Placing gone[<int>MAX_GONE]  # from the screen since the last picture
    int32_t gone_count


cdef inline bint is_known(const Mirror* mirror, uint32_t arrival) noexcept nogil:
    cdef int32_t i
    for i in range(mirror.prop_count):
        if mirror.props[i].arrival == arrival:
            return True
    return False


cdef inline void take_down(
    Scenery* scenery, Terrain* terrain, const Mirror* mirror, int32_t place
) noexcept nogil:
    cdef Piece* piece = &scenery.pieces[place]
    piece.arrival = 0
    scenery.count -= 1
    if is_solid(piece.placing):
        remove_box(terrain, place)
    cdef Bounds screen = around(own_body(mirror).at, mirror.tuning.view_width / 2,
                                mirror.tuning.view_height / 2)
    if scenery.gone_count < MAX_GONE and bounds_hold(screen, placed_at(piece.placing)):
        scenery.gone[scenery.gone_count] = piece.placing
        scenery.gone_count += 1


cdef inline void update_scenery(
    Scenery* scenery, Terrain* terrain, const Mirror* mirror, double seconds
) noexcept nogil:
    cdef int32_t old = mirror.prop_count, place, i
    while old and ticks_after(mirror.props[old - 1].arrival, scenery.arrivals) > 0:
        old -= 1
    for place in range(MAX_SEEN_PROPS if old != scenery.count else 0):
        if scenery.pieces[place].arrival and not is_known(mirror, scenery.pieces[place].arrival):
            take_down(scenery, terrain, mirror, place)
    place = 0
    for i in range(old, mirror.prop_count):
        while place < MAX_SEEN_PROPS - 1 and scenery.pieces[place].arrival:
            place += 1
        if not scenery.pieces[place].arrival:
            scenery.pieces[place] = Piece(mirror.props[i].arrival, mirror.props[i].placing, seconds)
            scenery.count += 1
            if is_solid(mirror.props[i].placing):
                build_box(terrain, place, mirror.props[i].placing)
    scenery.arrivals = mirror.arrivals


cdef inline void draw_scenery(Scenery* scenery, Picture* picture, double seconds) noexcept nogil:
    cdef const Piece* piece
    cdef int32_t i
    for i in range(MAX_SEEN_PROPS if scenery.count else 0):
        piece = &scenery.pieces[i]
        if piece.arrival:
            picture.props[<int>picture.summary.prop_count] = DrawnProp(
                piece.placing.x, piece.placing.y, step_angle(piece.placing.angle << 8),
                piece.placing.look, piece.placing.team, seconds - piece.since_seconds)
            picture.summary.prop_count += 1
    for i in range(scenery.gone_count):
        add_effect(picture, BOX_BROKEN if is_solid(scenery.gone[i]) else ITEM_TAKEN,
                   placed_at(scenery.gone[i]), 0, False)
    scenery.gone_count = 0
