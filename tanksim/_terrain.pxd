from tanksim._kernel.ground cimport Ground
from tanksim._kernel.terrain cimport Terrain


cdef class NativeMap:
    cdef Terrain terrain
    cdef Ground ground
    cdef object terrain_memory
    cdef object ground_memory
    cdef object spawns

    cdef const Ground* free_ground(self) except NULL


cdef inline void* address_of(object array) except? NULL:
    """Valid for as long as the caller keeps the array."""
    return <void*><size_t>array.ctypes.data
