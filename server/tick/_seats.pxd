cimport cython
from libc.stdint cimport int64_t, uint32_t

from tanksim._kernel.sim.state cimport Ref
from tanksim._world.state cimport WorldState
from tanksim.server._kernel.broadcast_ring cimport BroadcastRing
from tanksim.server.tick._snapshots cimport Recipient, SnapshotBatch
from tanksim.server.transport._transport cimport Transport


@cython.final
cdef class Room:
    cdef readonly WorldState world
    cdef list send_groups  # the seats, split over the ticks between two snapshots
    cdef BroadcastRing broadcasts
    cdef uint32_t turn
    cdef bint live
    # Called between a step and its snapshots, if that raised events or reached the alarm.
    cdef public object on_events
    cdef public object on_error  # called to handle an exception from this room's part of a tick
    cdef public int64_t alarm_ticks  # from now; it counts down, and rings at zero

    cdef int take_inputs(self) except -1
    cdef list next_send_group(self, bint half_rate)


cdef class Seat:
    cdef readonly Transport transport
    cdef Room room
    cdef list send_group
    cdef Ref tank
    cdef Recipient recipient

    cdef void take_inputs(self) noexcept
    cdef int send_view(self, SnapshotBatch batch) except -1


cdef inline bint is_playing(Seat seat) noexcept:
    return (not seat.transport.websocket.fault and not seat.transport.websocket.closing
            and seat.room.world.state.tanks[seat.tank.slot].id == seat.tank.id != 0)
