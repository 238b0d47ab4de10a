from tanksim._kernel.collision.navigation_grid cimport NavigationGrid, Spawn
from tanksim._kernel.collision.terrain cimport Terrain


cdef class NativeMap:
    cdef Terrain terrain
    cdef NavigationGrid ground
    cdef object terrain_memory
    cdef object ground_memory
    cdef list spawn_memory
    cdef Spawn* spawns
    cdef int spawn_count

    cdef void* keep(self, object array) except? NULL
    cdef int set_spawns(self, object spawns, dict areas) except -1
    cdef const NavigationGrid* navigation_grid(self) except NULL


cdef inline void* address_of(object array) except? NULL:
    """Valid for as long as the caller keeps the array."""
    return <void*><size_t>array.ctypes.data
