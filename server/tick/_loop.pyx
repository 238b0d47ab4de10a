"""The native side of a tick: one call reads every client, steps every arena and sends snapshots."""

cimport cython
from libc.stdint cimport int32_t, int64_t

from tanksim._world.stopwatch cimport lap
from tanksim.server._kernel.memory cimport fetch
from tanksim.server.tick._seats cimport Room, Seat, is_playing
from tanksim.server.tick._snapshots cimport MAX_PENDING_SENDS, Recipient, SnapshotBatch
from tanksim.server.transport._transport cimport TransportSet

# Nanoseconds, summed over the ticks that were timed.
cdef struct Phases:
    int64_t read
    int64_t inputs
    int64_t step
    int64_t mode
    int64_t encode
    int64_t send


@cython.final
cdef class TickLoop:
    """Every transport and room of a server."""

    cdef readonly int32_t tick_rate
    cdef readonly TransportSet transports
    cdef readonly list rooms
    cdef public bint half_rate  # only every second snapshot is sent
    cdef public bint timed
    cdef readonly Phases phases
    cdef int64_t lap_start
    cdef SnapshotBatch batch

    def __cinit__(self, int32_t tick_rate):
        self.tick_rate, self.transports = tick_rate, TransportSet(tick_rate)
        self.rooms, self.batch = [], SnapshotBatch()

    def tick(self):
        """System calls push the game out of the cache, so they all come before it or after it."""
        cdef Room room
        lap(&self.lap_start)
        self.transports.read_polled()
        self.note_time(&self.phases.read)
        self.transports.tend_all()
        for room in self.rooms:
            room.take_inputs()
            self.note_time(&self.phases.inputs)
            try:
                self.step(room)
                self.encode(room.next_send_group(self.half_rate))
            except Exception:
                if room.on_error is None:
                    raise
                room.on_error()
            self.note_time(&self.phases.encode)
        self.send()

    cdef int step(self, Room room) except -1:
        room.world._claim()
        room.world.state.event_count = 0
        if room.live:
            room.world._step_once()
        self.note_time(&self.phases.step)
        room.alarm_ticks -= 1
        if (room.world.state.event_count or not room.alarm_ticks) and room.on_events:
            room.on_events()
            self.note_time(&self.phases.mode)

    cdef int encode(self, list seats) except -1:
        cdef Py_ssize_t i
        cdef Seat seat
        cdef const Recipient* later
        for i in range(len(seats)):
            seat = <Seat>seats[i]
            if i + 2 < len(seats):
                later = &(<Seat>seats[i + 2]).recipient
                fetch(later.baseline, later.baseline + later.baseline_size)
            if self.batch.count == MAX_PENDING_SENDS:
                self.send()
            if seat.transport.websocket.backlog_size:  # a delta cannot be dropped once encoded
                self.batch.snapshots_skipped += 1
            elif is_playing(seat):
                seat.send_view(self.batch)

    cdef int send(self) except -1:
        self.note_time(&self.phases.encode)
        self.batch.send_all()
        self.note_time(&self.phases.send)

    cdef void note_time(self, int64_t* phase) noexcept:
        if self.timed:
            phase[0] += lap(&self.lap_start)

    def counters(self):
        return <dict>self.transports.traffic | self.batch.counters()
