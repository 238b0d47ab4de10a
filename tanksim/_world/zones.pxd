from libc.stdint cimport int64_t

from tanksim._world.state cimport WorldState


cdef class ZoneCommands(WorldState):
    # Counts by which a Game notices what its mode has done to the zones directly.
    cdef readonly int64_t _zone_changes
    cdef readonly int64_t _zone_clearings

    cdef int _note_zones(self, str command, dict arguments) except -1
