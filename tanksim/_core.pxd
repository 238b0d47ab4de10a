from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel cimport state as kernel


cdef class World:
    cdef kernel.State state
    cdef readonly object map
    cdef readonly object rules
    cdef readonly dict _arrays
    cdef object _native_map
    cdef object _views
    cdef bint _stepping
    cdef object __weakref__

    cdef void* _allocate(self, str name, object array) except NULL
    cdef int _allocate_tanks(self, int32_t capacity) except -1
    cdef int _allocate_bullets(self, int32_t capacity) except -1
    cdef int _claim(self) except -1
    cdef int32_t _event_headroom(self) noexcept nogil
    cdef int _make_room_for_events(self) except -1
    cdef Tank _handle(self, kernel.TankRef ref)
    cdef void _run_phases(self) noexcept nogil


cdef class Tank:
    cdef readonly World world
    cdef readonly int32_t slot
    cdef readonly uint32_t id

    cdef kernel.Tank* _record(self) except NULL
