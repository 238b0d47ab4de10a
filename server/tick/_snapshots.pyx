"""Encodes a tick's snapshots, and then sends them together."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from tanksim._kernel.net.inputs cimport InputQueue
from tanksim._kernel.net.interest cimport write_snapshot
from tanksim._kernel.net.websocket_frames cimport BINARY, LONGEST_HEADER, write_header_before
from tanksim._kernel.sim.state cimport State
from tanksim.server._kernel.broadcast_ring cimport RING_BYTES, RingReader, read_ring, unread_size
from tanksim.server._kernel.memory cimport fetch
from tanksim.server._kernel.packed_baseline cimport pack_baseline, unpack_baseline
from tanksim.server._kernel.websocket cimport NOT_READING, fail
from tanksim.server.transport._transport cimport Transport, fetch_for_io

cdef uint8_t[<int>RING_BYTES + <int>FRAME_BYTES] joined  # used only while the GIL is held


cdef int send_after_broadcasts(
    Transport transport, RingReader* broadcasts, const uint8_t* frame, uint32_t size
) except -1:
    """Put the text that the client has not had before `frame`, so that one call sends both."""
    cdef uint64_t unread = unread_size(broadcasts)
    if unread > RING_BYTES:
        fail(&transport.websocket, NOT_READING)
    elif unread:
        read_ring(broadcasts, joined)
        memcpy(joined + unread, frame, size)
        transport.send(joined, unread + size)
    elif size:
        transport.send(frame, size)


@cython.final
cdef class SnapshotBatch:
    """Whoever fills it sends it once `count` is MAX_PENDING_SENDS, and before the tick ends."""

    cdef void encode(
        self, State* world, int32_t slot, Recipient* recipient, Transport transport
    ) noexcept:
        cdef const InputQueue* inputs = &transport.websocket.inputs
        cdef uint8_t* payload = self.frames + self.frames_size + LONGEST_HEADER
        unpack_baseline(&self.baseline, recipient.baseline)
        cdef uint32_t size = write_snapshot(&self.interest, world, &self.baseline, slot,
                                            inputs.received, inputs.arrival_tick, payload)
        recipient.baseline_size = pack_baseline(&self.baseline, recipient.baseline)
        cdef uint8_t* frame = write_header_before(payload, BINARY, size)
        self.sends[self.count] = PendingSend(<void*>transport, &recipient.broadcasts, frame,
                                             payload + size - frame)
        self.count += 1
        self.frames_size += LONGEST_HEADER + size
        self.snapshots += 1
        self.snapshot_bytes += size

    cdef int send_all(self) except -1:
        cdef PendingSend* each
        cdef int32_t i, count = self.count
        self.count = self.frames_size = 0
        for i in range(count):
            each = &self.sends[i]
            if i + 1 < count:
                fetch_for_io(each[1].transport, &(<Transport>each[1].transport).websocket.inputs)
                fetch(each[1].broadcasts, each[1].broadcasts + 1)
            send_after_broadcasts(<Transport>each.transport, each.broadcasts, each.frame, each.size)

    def counters(self):
        return {
            "snapshots": self.snapshots,
            "snapshot_bytes": self.snapshot_bytes,
            "snapshots_skipped": self.snapshots_skipped,
            "tanks_seen": self.interest.tanks_seen,
            "bullets_seen": self.interest.bullets_seen,
            "crowded_out": self.interest.crowded_out,
            "deferred": self.interest.deferred,
        }
