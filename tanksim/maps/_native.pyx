"""A map in the kernel's form."""

cimport cython
from libc.stdint cimport int32_t, uint8_t

import numpy as np

from tanksim._kernel.base.maths cimport Vec
from tanksim._kernel.collision.geometry cimport Quad
from tanksim._kernel.collision.navigation_grid cimport (
    NavigationGrid, Spawn, plan_navigation_grid, build_navigation_grid,
)
from tanksim._kernel.collision.packed_map cimport (
    PACKED_MAP_VERSION, PackedMap, bounds_of, build_terrain, plan_terrain,
)
from tanksim._kernel.collision.spawn_areas cimport Area
from tanksim._kernel.collision.terrain cimport MAX_COORDINATE, Terrain

COORDINATE_LIMIT = MAX_COORDINATE
PACKED_VERSION = PACKED_MAP_VERSION

cdef enum:
    # The survey of free ground tests each lattice point against all that its cell lists.
    MAX_SURVEYED_QUADS = 500000000


cdef bint is_quickly_surveyed(const Terrain* terrain) noexcept:
    cdef NavigationGrid ground
    return (terrain.listed_quads * plan_navigation_grid(&ground, terrain)
            // (terrain.columns * terrain.rows) <= MAX_SURVEYED_QUADS)


@cython.final
cdef class NativeMap:
    """The bucketed walls and the free ground that every world on one map shares."""

    def __cinit__(self, bytes packed not None, spawns=(), spawn_areas=None, spare_walls=0):
        cdef const PackedMap* head = <const PackedMap*><const char*>packed
        cdef size_t size = plan_terrain(&self.terrain, head, len(packed), spare_walls)
        if not (size and is_quickly_surveyed(&self.terrain)):
            raise ValueError(
                "the map is damaged, or has too many long or overlapping walls to be indexed")
        self.terrain_memory = np.zeros(size + sizeof(Quad), np.uint8)
        cdef uint8_t* memory = <uint8_t*>address_of(self.terrain_memory)
        build_terrain(&self.terrain, head, memory + -<size_t>memory % sizeof(Quad))  # a cache line
        self.spawn_memory = []
        self.set_spawns(spawns, spawn_areas or {})

    cdef void* keep(self, object array) except? NULL:
        self.spawn_memory.append(array)
        return address_of(array)

    cdef int set_spawns(self, object spawns, dict areas) except -1:
        cdef const Vec* points
        cdef int index
        self.spawn_count = len(spawns)
        self.spawns = <Spawn*>self.keep(np.zeros(self.spawn_count * sizeof(Spawn), np.uint8))
        for index, (x, y, team) in enumerate(spawns):
            self.spawns[index].at, self.spawns[index].team = Vec(x, y), team
            if outline := areas.get(index):
                points = <Vec*>self.keep(np.array(outline, np.float32))
                self.spawns[index].area = Area(bounds_of(points, len(outline)), points,
                                               len(outline))

    cdef const NavigationGrid* navigation_grid(self) except NULL:
        """Surveyed on first use, because a client never needs it."""
        cdef NavigationGrid ground
        if self.ground_memory is None:
            size = plan_navigation_grid(&ground, &self.terrain)
            memory = seen, points = np.zeros(size, np.uint8), np.empty(size, np.int32)
            ground.points, ground.point_count = <int32_t*>address_of(points), 0
            ground.spawns, ground.spawn_count = self.spawns, self.spawn_count
            build_navigation_grid(&ground, &self.terrain, <uint8_t*>address_of(seen))
            if self.ground_memory is None:  # or another thread's world is using its own survey
                self.ground, self.ground_memory = ground, memory
        return &self.ground
