"""The native side of a tick: one call reads every link, steps every arena and sends snapshots."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset
from posix.mman cimport munmap
from posix.unistd cimport close

from collections import deque

from tanksim.server._kernel.broadcast_ring cimport BULLETIN_BYTES, Bulletin, copy_latest, post
from tanksim.server._kernel.websocket cimport (
    BACKLOG_BYTES, BURST_SECONDS, CARRIED, DISCONNECTED, FRAMES_A_SECOND, IDLE, NOT_READING,
    TEXT_FRAMES_A_SECOND, Link, Traffic, drop_backlog, drop_handed_up, fail, free_size, free_space,
    keep_watch, read_socket, take_bytes, write_link,
)
from tanksim.server._kernel.memory cimport CACHE_LINE, fetch, reserve
from tanksim.server._kernel.poller cimport (
    DRAINED, EVENTS_AT_ONCE, epoll_event, open_poller, poll, readiness_of, unwatch, watch,
)
from tanksim.server._kernel.packed_baseline cimport stow, unstow
from tanksim.server._kernel.tls_records cimport Tunnel, forget_sealed, read_tunnel, write_tunnel
from tanksim._world.arguments cimport set_controls
from tanksim._world.handles cimport Tank
from tanksim._kernel.base.bits cimport BITS_SLACK
from tanksim._kernel.sim.body cimport Control
from tanksim._kernel.net.websocket_frames cimport BINARY, CLOSE, FINAL, LONGEST_HEADER, TEXT, write_header_before
from tanksim._kernel.net.inputs cimport apply_inputs, queue_input, take_oldest, to_input
from tanksim._kernel.base.maths cimport Vec, ticks_after
from tanksim._kernel.net.baseline cimport Baseline
from tanksim._kernel.net.snapshot cimport SNAPSHOT_BYTES
from tanksim._kernel.sim.state cimport Ref
from tanksim._kernel.net.interest cimport Interest, write_snapshot
from tanksim._world.stopwatch cimport lap
from tanksim._world.state cimport WorldState

cdef enum:
    FRAME_BYTES = LONGEST_HEADER + SNAPSHOT_BYTES
    MAX_LETTERS = 1024

# A snapshot that is encoded and not yet sent.
cdef struct Letter:
    void* port
    uint8_t* frame
    uint32_t size

# Nanoseconds, summed over the ticks that were timed.
cdef struct Phases:
    int64_t read
    int64_t inputs
    int64_t step
    int64_t mode
    int64_t encode
    int64_t send


cdef list NOBODY = []


cdef bytes framed(uint8_t opcode, bytes payload):
    cdef uint8_t[<int>LONGEST_HEADER] header
    cdef uint8_t* start = write_header_before(header + LONGEST_HEADER, opcode, len(payload))
    return start[:header + LONGEST_HEADER - start] + payload


@cython.final
@cython.no_gc_clear
cdef class Port:
    """One connection's link and, once it is seated, what its client knows.

    Nothing is read or timed until `open`, and the descriptor is not used after `detach`.
    """

    cdef Hub hub
    cdef Room room
    cdef object cipher
    cdef Tunnel tunnel
    cdef Ref tank
    cdef Vec tank_at  # on the last tick
    cdef list shift  # the list that it is served from: one of its room's, or hub.standing
    cdef uint64_t bulletin_read
    cdef bint waking
    cdef bint only_watches
    cdef object describe  # gives the text that is sent in place of each snapshot
    # Events, set once and forgotten: for frames to read or a fault, and for a carrier's work.
    cdef public object reader
    cdef public object carrier
    cdef uint8_t* stowed  # its baseline, then the backlog: mapped only as far as they are used
    cdef uint32_t stowed_size
    cdef Link link

    def __cinit__(self, Hub hub not None, descriptor=None):
        self.hub = hub
        self.link.descriptor = CARRIED if descriptor is None else descriptor
        self.link.tick_rate, self.link.traffic = hub.tick_rate, &hub.traffic
        self.link.allowance = FRAMES_A_SECOND
        self.link.credit = FRAMES_A_SECOND * BURST_SECONDS * hub.tick_rate
        self.stowed = reserve(sizeof(Baseline) + BACKLOG_BYTES)
        self.link.backlog = self.stowed + sizeof(Baseline)

    def __dealloc__(self):
        if self.stowed:
            munmap(self.stowed, sizeof(Baseline) + BACKLOG_BYTES)

    cdef int move_to(self, list shift) except -1:
        if self.shift is not None:
            self.shift.remove(self)
        if shift is not None:
            shift.append(self)
        self.shift = shift

    cdef int socket(self) noexcept:
        return self.link.descriptor if self.cipher is None else self.tunnel.descriptor

    def open(self, cipher=None):
        """The stream that a `cipher` belongs to must not be used again until `detach`."""
        if cipher is not None:
            self.cipher, self.tunnel = cipher, Tunnel(cipher.descriptor, True, 0)
        if self.shift is None and self.socket() != CARRIED:
            self.link.readiness = watch(self.hub.poller, self.socket(), <void*>self)
        self.move_to(self.hub.standing)

    def detach(self):
        """Leave the hub. This must come before the descriptor is closed, as numbers are reused."""
        if self.shift is not None and self.socket() != CARRIED:
            unwatch(self.hub.poller, self.socket())
        forget_sealed(&self.tunnel, &self.link)  # the stream will send those records
        self.move_to(None)
        self.room, self.link.descriptor, self.link.readiness = None, CARRIED, DRAINED
        self.describe = self.cipher = None
        self.disconnect()

    def sit(self, Room room not None, Tank tank not None):
        """Drive `tank`, and get its view. A port is seated once, as its baseline is of one world."""
        if tank.world is not room.world or self.shift is not self.hub.standing or self.tank.id:
            raise ValueError("an open port sits once, at a tank of the room's world")
        self.room, self.tank = room, Ref(tank.slot, tank.id)
        self.bulletin_read = room.bulletin.written
        while self.link.inputs.taken != self.link.inputs.received:  # sent along with the hello
            take_oldest(&self.link.inputs)
        self.link.next_tick = self.link.inputs.arrival_tick = room.world.state.tick + 1
        self.link.inputs.active_tick = self.link.inputs.settled_tick = self.link.next_tick
        self.move_to(min(room.shifts, key=len))

    def watch(self, Room room not None, Tank tank):
        """Get the room's text and any `tank`'s view, from a first snapshot on. Drive nothing."""
        if self.shift is None or (tank is not None and tank.world is not room.world):
            raise ValueError("an open port watches a tank of the room's world")
        if self.room is not room:
            self.room, self.bulletin_read = room, room.bulletin.written
            self.move_to(min(room.shifts, key=len))
        self.tank = Ref(0, 0) if tank is None else Ref(tank.slot, tank.id)
        self.only_watches = True
        memset(self.stowed, 0, self.stowed_size)

    def speak_text(self, describe not None):
        """Send `describe()` in place of each snapshot, and allow for inputs that come as text."""
        self.describe, self.link.allowance = describe, TEXT_FRAMES_A_SECOND

    def drive(self, throttle, steer, aim, fire):
        """Take an input as if it had come in binary. With no `aim`, the turret stays."""
        cdef Control control = Control(0, 0, 0, 0, False, 0)
        if is_playing(self):
            control.aim = self.room.world.state.tanks[self.tank.slot].body.turret
            set_controls(&control, throttle, steer, aim, fire)
            queue_input(&self.link.inputs, to_input(control, 0), self.link.next_tick,
                        self.link.tick_rate)

    def stand(self):
        if self.room is not None:
            self.room = None
            self.move_to(self.hub.standing)

    @property
    def fault(self):
        return self.link.fault

    def disconnect(self):
        fail(&self.link, DISCONNECTED)

    @property
    def has_frames(self):
        return self.link.up_size > 0

    def take_frames(self, uint32_t most):
        """Bytes of the frames that the link did not take itself."""
        frames = self.link.incoming[:min(self.link.up_size, most)]
        drop_handed_up(&self.link, len(frames))
        return frames

    def feed(self, bytes data not None):
        """Take bytes that did not come from the descriptor. Returns how many there was room for."""
        cdef uint32_t size = min(len(data), free_size(&self.link))
        memcpy(free_space(&self.link), <const char*>data, size)
        take_bytes(&self.link, size)
        return size

    def write(self, bytes data not None):
        """Queue whole frames, or the handshake's answer."""
        write_link(&self.link, data, min(len(data), BACKLOG_BYTES + 1))
        self.link.closing |= len(data) > 0 and data[0] == FINAL | CLOSE
        self.carry_out()

    cdef int read(self) except -1:
        if self.cipher is None:
            read_socket(&self.link)
        else:
            read_tunnel(&self.tunnel, &self.link, self.cipher)

    cdef int carry_out(self) except -1:
        if self.link.backlog_size and self.cipher is not None:
            write_tunnel(&self.tunnel, &self.link, self.cipher)
        elif self.link.backlog_size and self.carrier is not None:
            self.carrier.set()
            self.carrier = None

    def send_text(self, bytes text not None):
        """Send one client a message, after what its room has been told."""
        if self.room is not None and self.bulletin_read != self.room.bulletin.written:
            self.hub.write_with_bulletin(self, self.hub.frames, 0)
        self.write(framed(TEXT, text))

    def send_close(self, int code, bytes reason not None):
        self.write(framed(CLOSE, bytes([code >> 8, code & 255]) + reason))

    def backlog(self):
        """The output that has not been sent."""
        return self.link.backlog[:self.link.backlog_size]

    def mark_sent(self, uint32_t size):
        drop_backlog(&self.link, min(size, self.link.backlog_size))


@cython.final
@cython.no_gc_clear
cdef class Room:
    """One arena's world, the ports seated in it, and the text that they are all to get.

    A world that is not `live` is only shown, and never stepped.
    """

    cdef readonly WorldState world
    cdef list shifts  # the ports, split over the ticks between two snapshots
    cdef Bulletin bulletin
    cdef uint32_t turn
    cdef bint live
    # Called between a step and its snapshots, if that raised events or reached the alarm.
    cdef public object on_events
    cdef public object on_error  # called to handle an exception from this room's part of a tick
    cdef public int64_t alarm_ticks  # from now; it counts down, and rings at zero

    def __cinit__(self, WorldState world not None, bint live=True):
        self.world, self.live = world, live
        self.shifts = [[] for _ in range(world.state.tuning.snapshot_ticks)]
        self.bulletin.ring = reserve(BULLETIN_BYTES)

    def __dealloc__(self):
        if self.bulletin.ring:
            munmap(self.bulletin.ring, BULLETIN_BYTES)

    cdef list next_shift(self, bint half_rate):
        """Those who get a snapshot on this tick. With `half_rate`, every second tick has none."""
        self.turn = (self.turn + 1) % (2 * len(self.shifts))
        if not half_rate:
            return self.shifts[self.turn % len(self.shifts)]
        return self.shifts[self.turn // 2] if self.turn % 2 else NOBODY

    def post(self, bytes text not None):
        """Frame a message once. It goes to each seated port in the write of its next snapshot."""
        cdef bytes frame = framed(TEXT, text)
        if len(frame) <= BULLETIN_BYTES // 4:
            post(&self.bulletin, frame, len(frame))
            return
        for shift in self.shifts:  # it would push out of the ring what is still unread
            for port in shift:
                port.send_text(text)


@cython.final
cdef class Hub:
    """Every link and room of a process. Its calls keep the GIL, and wake no task per client."""

    cdef readonly int32_t tick_rate
    cdef readonly list rooms
    cdef list standing  # the open ports that are not seated
    cdef int poller
    cdef int32_t idle_ticks
    cdef public bint half_rate  # only every second snapshot is sent
    cdef public bint timed
    cdef readonly Phases phases
    cdef int64_t lap_start
    cdef object waking  # ports whose reader is to be woken, first come first served
    cdef Traffic traffic
    cdef uint64_t snapshots
    cdef uint64_t snapshot_bytes
    cdef uint64_t snapshots_skipped
    cdef Interest interest
    cdef Baseline baseline
    cdef Letter[<int>MAX_LETTERS] letters
    cdef int32_t letter_count
    cdef uint32_t frames_size
    cdef uint8_t[<int>MAX_LETTERS * <int>FRAME_BYTES + <int>BITS_SLACK] frames
    cdef uint8_t[<int>BULLETIN_BYTES + <int>FRAME_BYTES] scratch

    def __cinit__(self, int32_t tick_rate, int32_t idle_seconds=0):
        self.idle_ticks = idle_seconds * tick_rate
        self.poller = open_poller()
        self.tick_rate, self.rooms, self.standing, self.waking = tick_rate, [], [], deque()

    def __dealloc__(self):
        if self.poller > 0:
            close(self.poller)

    def tick(self):
        """System calls push the game out of the cache, so they all come before it or after it."""
        cdef Room room
        lap(&self.lap_start)
        self.read_sockets()
        self.note_time(&self.phases.read)
        self.tend_shift(self.standing)
        for room in self.rooms:
            for shift in room.shifts:
                self.tend_shift(<list>shift)
            self.note_time(&self.phases.inputs)
            try:
                self.play(room)
                self.encode_shift(room.next_shift(self.half_rate))
            except Exception:
                if room.on_error is None:
                    raise
                room.on_error()
            self.note_time(&self.phases.encode)
        self.send_letters()

    cdef int play(self, Room room) except -1:
        room.world._claim()
        room.world.state.event_count = 0
        if room.live:
            room.world._step_once()
        self.note_time(&self.phases.step)
        room.alarm_ticks -= 1
        if (room.world.state.event_count or not room.alarm_ticks) and room.on_events:
            room.on_events()
            self.note_time(&self.phases.mode)

    cdef void note_time(self, int64_t* phase) noexcept:
        if self.timed:
            phase[0] += lap(&self.lap_start)

    cdef int read_sockets(self) except -1:
        """Each is read while the poller's look at it is still in the cache."""
        cdef epoll_event[<int>EVENTS_AT_ONCE] events
        cdef int i, count = EVENTS_AT_ONCE
        cdef Port port
        while count == EVENTS_AT_ONCE:
            count = poll(self.poller, events)
            for i in range(count):
                if i + 2 < count:
                    fetch_link(events[i + 2].data.ptr)
                port = <Port>events[i].data.ptr
                port.link.readiness = readiness_of(&events[i])
                port.read()

    cdef int tend_shift(self, list shift) except -1:
        cdef Py_ssize_t i
        for i in range(len(shift)):
            if i + 2 < len(shift):
                fetch_link(<void*>shift[i + 2])
            self.tend(<Port>shift[i])

    cdef int tend(self, Port port) except -1:
        cdef Link* link = &port.link
        port.read()  # what there was no room for, or all of it where there is no poller
        keep_watch(link)
        port.carry_out()
        if is_playing(port) and not port.only_watches:
            apply_inputs(&link.inputs, &port.room.world.state.controls[port.tank.slot],
                         link.next_tick, self.tick_rate)
            if self.idle_ticks:
                self.check_idle(port)
        link.next_tick += 1
        if (link.up_size or link.fault) and port.reader is not None and not port.waking:
            port.waking = True
            self.waking.append(port)

    cdef void check_idle(self, Port port) noexcept:
        """A client turns the turret by itself for a moment after its tank has been moved."""
        cdef Link* link = &port.link
        cdef Vec at = port.room.world.state.tanks[port.tank.slot].body.at
        if at.x != port.tank_at.x or at.y != port.tank_at.y:
            port.tank_at, link.inputs.settled_tick = at, link.next_tick + self.tick_rate
        if ticks_after(link.next_tick, link.inputs.active_tick) > self.idle_ticks:
            fail(link, IDLE)

    cdef int encode_shift(self, list shift) except -1:
        cdef Py_ssize_t i
        cdef Port port
        for i in range(len(shift)):
            port = <Port>shift[i]
            if i + 2 < len(shift):
                fetch_baseline(<void*>shift[i + 2])
            if port.link.backlog_size:  # a snapshot cannot be dropped once it is encoded
                self.snapshots_skipped += 1
            elif is_playing(port) and port.describe is None:
                self.encode(port)
            elif is_playing(port):
                port.send_text(port.describe())

    cdef int send_letters(self) except -1:
        cdef Letter letter
        cdef int32_t i
        self.note_time(&self.phases.encode)
        for i in range(self.letter_count):
            letter = self.letters[i]
            if i + 1 < self.letter_count:
                fetch(self.letters[i + 1].port, &(<Port>self.letters[i + 1].port).link.inputs)
            self.write_with_bulletin(<Port>letter.port, letter.frame, letter.size)
        self.letter_count = self.frames_size = 0
        self.note_time(&self.phases.send)

    cdef int encode(self, Port port) except -1:
        if self.letter_count == MAX_LETTERS:
            self.send_letters()
        cdef uint8_t* payload = self.frames + self.frames_size + LONGEST_HEADER
        unstow(&self.baseline, port.stowed)
        cdef uint32_t size = write_snapshot(
            &self.interest, &port.room.world.state, &self.baseline, port.tank.slot,
            port.link.inputs.received, port.link.inputs.arrival_tick, payload)
        port.stowed_size = stow(&self.baseline, port.stowed)
        cdef uint8_t* frame = write_header_before(payload, BINARY, size)
        self.snapshots += 1
        self.snapshot_bytes += size
        self.letters[self.letter_count] = Letter(<void*>port, frame, payload + size - frame)
        self.letter_count += 1
        self.frames_size += LONGEST_HEADER + size

    cdef int write_with_bulletin(self, Port port, const uint8_t* frame, uint32_t size) except -1:
        """Put the text that the port has not had before `frame`, so that one call sends both."""
        cdef uint64_t unread = port.room.bulletin.written - port.bulletin_read
        if unread > BULLETIN_BYTES:
            fail(&port.link, NOT_READING)
            return 0
        if unread:
            copy_latest(&port.room.bulletin, unread, self.scratch)
            memcpy(self.scratch + unread, frame, size)
            frame, port.bulletin_read = self.scratch, port.bulletin_read + unread
        write_link(&port.link, frame, unread + size)
        port.carry_out()

    def wake(self, int most):
        """Wake the readers of at most `most` ports. Returns how many."""
        cdef int woken = min(most, len(self.waking))
        cdef Port port
        for _ in range(woken):
            port = self.waking.popleft()
            port.waking = False
            if port.reader is not None:
                port.reader.set()
        return woken

    def counters(self):
        return <dict>self.traffic | {
            "snapshots": self.snapshots,
            "snapshot_bytes": self.snapshot_bytes,
            "snapshots_skipped": self.snapshots_skipped,
            "tanks_seen": self.interest.tanks_seen,
            "bullets_seen": self.interest.bullets_seen,
            "crowded_out": self.interest.crowded_out,
            "deferred": self.interest.deferred,
        }


cdef inline bint is_playing(Port port) noexcept:
    return (port.room is not None and not port.link.fault and not port.link.closing
            and port.room.world.state.tanks[port.tank.slot].id == port.tank.id != 0)


# A busy server finds each client's data cold. These start loading it two clients early.

cdef inline void fetch_link(void* port) noexcept:
    fetch(port, (<Port>port).link.incoming + CACHE_LINE)


cdef inline void fetch_baseline(void* port) noexcept:
    fetch((<Port>port).stowed, (<Port>port).stowed + (<Port>port).stowed_size)
