cimport tanksim._kernel.sim.state as kernel


cdef class Observer:
    cdef void before_step(self, const kernel.State* world) noexcept nogil
    cdef void after_step(self, const kernel.State* world) noexcept nogil
    cdef int note(self, str command, dict arguments) except -1


cdef class WorldState:
    cdef kernel.State state
    cdef readonly object map
    cdef readonly object rules
    cdef readonly dict _arrays
    cdef readonly list _zones
    cdef object _native_maps
    cdef bint _stepping
    cdef Observer _observer
    cdef object __weakref__

    cdef void* _allocate(self, str name, object array) except NULL
    cdef int _claim(self) except -1
    cdef int _make_room_for_events(self) except -1
    cdef int _make_room_for_routes(self) except -1
    cdef void _step_once(self) noexcept nogil
