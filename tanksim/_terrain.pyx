"""A map in the kernel's form."""

cimport cython
from libc.stdint cimport int32_t, uint8_t

import numpy as np

from tanksim._kernel.geometry cimport Quad
from tanksim._kernel.ground cimport Spawn, plan_ground, survey_ground
from tanksim._kernel.packed_map cimport PACKED_MAP_VERSION, PackedMap, build_terrain, plan_terrain
from tanksim._kernel.terrain cimport MAX_COORDINATE

COORDINATE_LIMIT = MAX_COORDINATE
PACKED_VERSION = PACKED_MAP_VERSION


@cython.final
cdef class NativeMap:
    """The bucketed walls and the free ground that every world on one map shares."""

    def __cinit__(self, bytes packed not None, spawns=(), spare_walls=0):
        cdef const PackedMap* head = <const PackedMap*><const char*>packed
        cdef size_t size = plan_terrain(&self.terrain, head, len(packed), spare_walls)
        if not size:
            raise ValueError("the map is damaged, or has too many long walls to be indexed")
        self.terrain_memory = np.zeros(size + sizeof(Quad), np.uint8)
        cdef uint8_t* memory = <uint8_t*>address_of(self.terrain_memory)
        build_terrain(&self.terrain, head, memory + -<size_t>memory % sizeof(Quad))  # a cache line
        self.spawns = np.array(spawns, np.float32).reshape(-1, 3)

    cdef const Ground* free_ground(self) except NULL:
        """Surveyed on first use, because a client never needs it."""
        if self.ground_memory is None:
            size = plan_ground(&self.ground, &self.terrain)
            seen, points = np.zeros(size, np.uint8), np.empty(size, np.int32)
            self.ground.points = <int32_t*>address_of(points)
            self.ground.point_count = 0
            self.ground.spawns = <Spawn*>address_of(self.spawns)
            self.ground.spawn_count = len(self.spawns)
            survey_ground(&self.ground, &self.terrain, <uint8_t*>address_of(seen))
            self.ground_memory = points, seen
        return &self.ground
