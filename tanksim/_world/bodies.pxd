from libc.stdint cimport int32_t

cimport tanksim._kernel.sim.state as kernel
from tanksim._world.handles cimport Handle
from tanksim._world.state cimport WorldState


cdef class WorldBody(Handle):
    cdef kernel.Disc* _record(self) except NULL


cdef int32_t add_body(WorldState world, look, x, y, dict options) except -1
