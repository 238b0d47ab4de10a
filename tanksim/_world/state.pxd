cimport tanksim._kernel.sim.state as kernel


cdef class Observer:
    cdef void before_step(self, const kernel.State* world) noexcept nogil
    cdef void after_step(self, const kernel.State* world) noexcept nogil
    cdef int note(self, str command, dict arguments) except -1


cdef class WorldState:
    cdef kernel.State state
    cdef readonly object map
    cdef readonly object rules
    cdef readonly tuple looks
    cdef readonly dict _arrays
    cdef readonly list _zones
    cdef list _zone_outlines
    cdef readonly list _kits
    cdef dict _kit_numbers
    cdef object _native_maps
    cdef bint _stepping
    cdef Observer _observer
    cdef object __weakref__

    cdef void* _allocate(self, str name, object array) except NULL
    cdef int _claim(self) except -1
    cdef int _make_room_for_events(self) except -1
    cdef int _make_room_for_routes(self) except -1
    cdef int _make_room_for_kits(self) except -1
    cdef int _make_room_for_bodies(self) except -1
    cdef int _kit_number(self, kit) except -1
    cdef int _begin_command(self) except -1
    cdef list _end_command(self, int first_event)
    cdef void _step_once(self) noexcept nogil
