cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from tanksim._kernel.base.bits cimport BITS_SLACK
from tanksim._kernel.net.baseline cimport Baseline
from tanksim._kernel.net.interest cimport Interest
from tanksim._kernel.net.snapshot cimport SNAPSHOT_BYTES
from tanksim._kernel.net.websocket_frames cimport LONGEST_HEADER
from tanksim._kernel.sim.state cimport State
from tanksim.server._kernel.broadcast_ring cimport RingReader
from tanksim.server.transport._transport cimport Transport

cdef enum:
    FRAME_BYTES = LONGEST_HEADER + SNAPSHOT_BYTES
    MAX_PENDING_SENDS = 1024

# What the server keeps of one client between two snapshots.
cdef struct Recipient:
    RingReader broadcasts
    uint8_t* baseline  # packed
    uint32_t baseline_size

# A snapshot that is encoded and not yet sent.
cdef struct PendingSend:
    void* transport
    RingReader* broadcasts
    uint8_t* frame
    uint32_t size


@cython.final
cdef class SnapshotBatch:
    cdef uint64_t snapshots
    cdef uint64_t snapshot_bytes
    cdef uint64_t snapshots_skipped
    cdef int32_t count
    cdef uint32_t frames_size
    cdef Interest interest
    cdef Baseline baseline
    cdef PendingSend[<int>MAX_PENDING_SENDS] sends
    cdef uint8_t[<int>MAX_PENDING_SENDS * <int>FRAME_BYTES + <int>BITS_SLACK] frames

    cdef void encode(
        self, State* world, int32_t slot, Recipient* recipient, Transport transport
    ) noexcept
    cdef int send_all(self) except -1


cdef int send_after_broadcasts(
    Transport transport, RingReader* broadcasts, const uint8_t* frame, uint32_t size
) except -1
