"""An arena as the tick loop sees it, and each client's seat in it: what it drives and is shown."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from tanksim._kernel.base.maths cimport Vec, ticks_after
from tanksim._kernel.net.baseline cimport Baseline
from tanksim._kernel.net.inputs cimport apply_inputs, queue_input, take_oldest, to_input
from tanksim._kernel.net.websocket_frames cimport TEXT
from tanksim._kernel.sim.body cimport Control
from tanksim._kernel.sim.state cimport Ref
from tanksim._world.arguments cimport set_controls
from tanksim._world.handles cimport Tank
from tanksim._world.state cimport WorldState
from tanksim._system cimport unmap_pages
from tanksim.server._kernel.broadcast_ring cimport RING_BYTES, RingReader, broadcast
from tanksim.server._kernel.memory cimport fetch, reserve
from tanksim.server._kernel.websocket cimport IDLE, TEXT_FRAMES_A_SECOND, WebSocket, fail
from tanksim.server.tick._snapshots cimport SnapshotBatch, send_after_broadcasts
from tanksim.server.transport._transport cimport Transport, framed

cdef list NOBODY = []


@cython.final
@cython.no_gc_clear
cdef class Room:
    """One arena's world, its seats, and the text that they are all to get.

    A world that is not `live` is only shown, and never stepped.
    """

    def __cinit__(self, WorldState world not None, bint live=True):
        self.world, self.live = world, live
        self.send_groups = [[] for _ in range(world.state.tuning.snapshot_ticks)]
        self.broadcasts.frames = reserve(RING_BYTES)

    def __dealloc__(self):
        if self.broadcasts.frames:
            unmap_pages(self.broadcasts.frames, RING_BYTES)

    cdef int take_inputs(self) except -1:
        cdef Py_ssize_t i
        cdef list seats
        cdef Transport later
        for seats in self.send_groups:
            for i in range(len(seats)):
                if i + 4 < len(seats):
                    fetch(<void*>seats[i + 4], &(<Seat>seats[i + 4]).recipient + 1)
                if i + 2 < len(seats):
                    later = (<Seat>seats[i + 2]).transport
                    fetch(<void*>later, later.websocket.incoming)
                (<Seat>seats[i]).take_inputs()

    cdef list next_send_group(self, bint half_rate):
        """Those who get a snapshot on this tick. At half rate, every second tick has none."""
        self.turn = (self.turn + 1) % (2 * len(self.send_groups))
        if not half_rate:
            return self.send_groups[self.turn % len(self.send_groups)]
        return self.send_groups[self.turn // 2] if self.turn % 2 else NOBODY

    def broadcast(self, bytes text not None):
        """Frame a message once. It goes to each seat in the write of its next snapshot."""
        cdef bytes frame = framed(TEXT, text)
        if len(frame) <= RING_BYTES // 4:
            broadcast(&self.broadcasts, frame, len(frame))
            return
        for seats in self.send_groups:  # it would push out of the ring what is still unread
            for seat in seats:
                seat.send_text(text)


@cython.no_gc_clear
cdef class Seat:
    """A client's place in a room, until `leave`. It gets the room's text and one tank's view."""

    def __cinit__(self, Transport transport not None, Room room not None, *_):
        self.transport, self.room = transport, room
        self.recipient.broadcasts = RingReader(&room.broadcasts, room.broadcasts.written)
        self.recipient.baseline = reserve(sizeof(Baseline))

    def __init__(self, *_):
        """This follows every `__cinit__`, so a seat that a subclass refuses is in no group."""
        self.send_group = min(self.room.send_groups, key=len)
        self.send_group.append(self)

    def __dealloc__(self):
        if self.recipient.baseline:
            unmap_pages(self.recipient.baseline, sizeof(Baseline))

    cdef void take_inputs(self) noexcept:
        """Before each step."""

    cdef int send_view(self, SnapshotBatch batch) except -1:
        """On its send group's ticks, while it is playing."""
        batch.encode(&self.room.world.state, self.tank.slot, &self.recipient, self.transport)

    def send_text(self, bytes text not None):
        """Send this client a message, after what its room has been told."""
        if self.send_group is not None:
            send_after_broadcasts(self.transport, &self.recipient.broadcasts, b"", 0)
        self.transport.send_text(text)

    def move_to(self, Transport transport not None):
        """One that has taken over this one's player. Never from within a tick."""
        self.transport = transport

    def leave(self):
        if self.send_group is not None:
            self.send_group.remove(self)
            self.send_group = None


cdef Ref ref_in(Room room, Tank tank) except *:
    if tank.world is not room.world:
        raise ValueError("that tank is not of the room's world")
    return Ref(tank.slot, tank.id)


@cython.final
@cython.no_gc_clear
cdef class SpectatorSeat(Seat):
    def follow(self, Tank tank):
        """Get any tank's view, or with None nobody's, from a first snapshot on."""
        self.tank = Ref(0, 0) if tank is None else ref_in(self.room, tank)
        memset(self.recipient.baseline, 0, self.recipient.baseline_size)


@cython.no_gc_clear
cdef class PlayerSeat(Seat):
    """Its inputs drive `tank`. With none that count for `idle_seconds`, its connection fails."""

    cdef int32_t idle_ticks
    cdef Vec tank_at  # on the last tick

    def __cinit__(self, transport, room, Tank tank not None, int32_t idle_seconds=0, *_):
        cdef WebSocket* websocket = &self.transport.websocket
        self.tank, self.idle_ticks = ref_in(room, tank), idle_seconds * websocket.tick_rate
        while websocket.inputs.taken != websocket.inputs.received:  # sent along with the hello
            take_oldest(&websocket.inputs)
        websocket.next_tick = websocket.inputs.arrival_tick = self.room.world.state.tick + 1
        websocket.inputs.active_tick = websocket.inputs.settled_tick = websocket.next_tick

    cdef void take_inputs(self) noexcept:
        cdef WebSocket* websocket = &self.transport.websocket
        if is_playing(self):
            apply_inputs(&websocket.inputs, &self.room.world.state.controls[self.tank.slot],
                         websocket.next_tick, websocket.tick_rate)
            if self.idle_ticks:
                check_idle(self, websocket)
        websocket.next_tick += 1


cdef inline void check_idle(PlayerSeat seat, WebSocket* websocket) noexcept:
    """A client turns the turret by itself for a moment after its tank has been moved."""
    cdef Vec at = seat.room.world.state.tanks[seat.tank.slot].body.at
    if at.x != seat.tank_at.x or at.y != seat.tank_at.y:
        seat.tank_at, websocket.inputs.settled_tick = at, websocket.next_tick + websocket.tick_rate
    if ticks_after(websocket.next_tick, websocket.inputs.active_tick) > seat.idle_ticks:
        fail(websocket, IDLE)


@cython.final
@cython.no_gc_clear
cdef class JsonSeat(PlayerSeat):
    """It is sent `describe()` in place of each snapshot, and its inputs come as text."""

    cdef object describe

    def __cinit__(self, transport, room, tank, idle_seconds, describe not None):
        self.describe, self.transport.websocket.allowance = describe, TEXT_FRAMES_A_SECOND

    cdef int send_view(self, SnapshotBatch batch) except -1:
        self.send_text(self.describe())

    def drive(self, throttle, steer, aim, fire):
        """Take an input as if it had come in binary. With no `aim`, the turret stays."""
        cdef WebSocket* websocket = &self.transport.websocket
        cdef Control control = Control(0, 0, 0, 0, False, 0)
        if is_playing(self):
            control.aim = self.room.world.state.tanks[self.tank.slot].body.turret
            set_controls(&control, throttle, steer, aim, fire)
            queue_input(&websocket.inputs, to_input(control, 0), websocket.next_tick,
                        websocket.tick_rate)
            websocket.input_position += 1
