from libc.stdint cimport int32_t, uint8_t, uint32_t

cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.sim.body cimport Body
from tanksim._world.state cimport WorldState


cdef class Handle:
    cdef readonly WorldState world
    cdef readonly int32_t slot
    cdef readonly uint32_t id


cdef class Tank(Handle):
    cdef kernel.Tank* _record(self) except NULL
    cdef kernel.Tank* _command(self, str name, dict arguments) except NULL


cdef class Prop(Handle):
    cdef kernel.Prop* _record(self) except NULL


cdef dict placement(x, y, str angle_name, angle)
cdef Body place_body(WorldState world, x, y, heading, near, Body like, uint8_t team) except *
cdef kernel.Ref culprit(WorldState world, by) except *


cdef inline object handle(type kind, WorldState world, kernel.Ref ref):
    """None for nobody."""
    if not ref.id:
        return None
    cdef Handle made = kind(world)
    made.slot, made.id = ref.slot, ref.id
    return made
