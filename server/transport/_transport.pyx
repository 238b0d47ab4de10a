"""The interface between a WebSocket's frames and whatever carries its bytes."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from collections import deque

from tanksim import _system
from tanksim.protocol import Close, Disconnected

cimport tanksim.server._kernel.websocket as websocket
from tanksim._kernel.net.websocket_frames cimport (
    CLOSE, FINAL, LONGEST_HEADER, PING, TEXT, write_header_before,
)
from tanksim._system cimport epoll_event, unmap_pages
from tanksim.server._kernel.memory cimport CACHE_LINE, fetch, reserve
from tanksim.server._kernel.poller cimport (
    EVENTS_AT_ONCE, NO_POLLER, close_poller, open_poller, poll, readiness_of,
)
from tanksim.server._kernel.websocket cimport BACKLOG_BYTES, WebSocket, fail

cdef dict FAULTS = {
    websocket.DISCONNECTED: (Close.DROPPED, "the connection dropped"),
    websocket.BAD_FRAME: (Close.PROTOCOL_ERROR, "a frame broke the WebSocket protocol"),
    websocket.BAD_INPUT: (Close.UNSUPPORTED_DATA, "a binary message must be an input of 11 bytes"),
    websocket.TOO_LARGE: (Close.TOO_LARGE, "a message is at most 1,024 bytes"),
    websocket.TOO_FAST: (Close.REFUSED, "too many messages a second"),
    websocket.SILENT: (Close.TIMED_OUT, "no answer to a ping"),
    websocket.NOT_READING: (Close.TIMED_OUT, "the client is not reading fast enough"),
    websocket.IDLE: (Close.REFUSED, "no control was touched for too long"),
}


cdef bytes framed(uint8_t opcode, bytes payload):
    cdef uint8_t[<int>LONGEST_HEADER] header
    cdef uint8_t* start = write_header_before(header + LONGEST_HEADER, opcode, len(payload))
    return start[:header + LONGEST_HEADER - start] + payload


@cython.no_gc_clear
cdef class Transport:
    """One WebSocket. A subclass moves its bytes, by overriding the `cdef` methods.

    Nothing is read or timed until `open`, and nothing is moved after `detach`. `reader` is an
    event, which is set when there are frames to take or a fault.
    """

    def __cinit__(self, TransportSet owner not None, *_):
        self.owner, self.index = owner, -1
        websocket.start_websocket(&self.websocket, owner.tick_rate, &owner.traffic,
                                  reserve(BACKLOG_BYTES))

    def __dealloc__(self):
        if self.websocket.backlog:
            unmap_pages(self.websocket.backlog, BACKLOG_BYTES)

    cdef int start(self) except -1:
        """It has been opened."""

    cdef int stop(self) except -1:
        """It is being detached, and may never have been opened."""

    cdef int on_polled(self, int readiness) except -1:
        """The poller has news of a descriptor that this transport gave it."""

    cdef int receive(self) except -1:
        """Give the WebSocket what has arrived, and set `may_have_input` if more is left."""

    cdef int send(self, const uint8_t* frames, uint32_t size) except -1:
        """Send whole frames, after the backlog. What cannot go now joins the backlog."""
        if websocket.accept_output(&self.websocket, size):
            websocket.add_to_backlog(&self.websocket, frames, size)
            self.flush()

    cdef int flush(self) except -1:
        """Send what can be sent of the backlog."""

    def open(self):
        if self.index < 0:
            self.index = len(self.owner.open)
            self.owner.open.append(self)
            self.start()

    def detach(self):
        """This must come before a descriptor is closed, as numbers are reused."""
        self.stop()
        cdef Transport last
        if self.index >= 0:
            last = self.owner.open.pop()
            if last is not self:
                self.owner.open[self.index], last.index = last, self.index
            self.index = -1
        self.disconnect()

    def disconnect(self):
        fail(&self.websocket, websocket.DISCONNECTED)

    @property
    def fault(self):
        """Why the connection is finished, or None."""
        return Disconnected(*FAULTS[self.websocket.fault]) if self.websocket.fault else None

    @property
    def has_frames(self):
        return self.websocket.up_size > 0

    def take_frames(self, uint32_t most):
        """Bytes of the frames that are not inputs."""
        frames = self.websocket.incoming[:min(self.websocket.up_size, most)]
        websocket.drop_handed_up(&self.websocket, len(frames))
        return frames

    def feed(self, bytes data not None):
        """Take bytes that came some other way. Returns how many there was room for."""
        cdef uint32_t size = min(len(data), websocket.free_size(&self.websocket))
        memcpy(websocket.free_space(&self.websocket), <const char*>data, size)
        websocket.take_bytes(&self.websocket, size)
        return size

    def write(self, bytes data not None):
        """Send whole frames, or the handshake's answer."""
        self.send(data, min(len(data), BACKLOG_BYTES + 1))
        self.websocket.closing |= len(data) > 0 and data[0] == FINAL | CLOSE

    def send_text(self, bytes text not None):
        self.write(framed(TEXT, text))

    def send_close(self, int code, bytes reason not None):
        self.write(framed(CLOSE, bytes([code >> 8, code & 255]) + reason))

    def ping(self):
        """Measure the round trip, unless that is under way. The answer wakes no task."""
        if not self.websocket.awaits_pong:
            self.websocket.awaits_pong, self.websocket.ping_tick = True, self.owner.traffic.ticks
            self.write(framed(PING, b""))

    @property
    def awaits_pong(self):
        return self.websocket.awaits_pong and not self.websocket.fault

    @property
    def rtt_ms(self):
        """Of the last ping that was answered. Sockets are read once a tick, which limits it."""
        if not self.websocket.round_trip_ticks:
            return None
        return round((self.websocket.round_trip_ticks - 0.5) * 1000 / self.owner.tick_rate)

    def backlog(self):
        """The output that has not been sent."""
        return self.websocket.backlog[:self.websocket.backlog_size]

    def mark_sent(self, uint32_t size):
        websocket.drop_backlog(&self.websocket, min(size, self.websocket.backlog_size))


@cython.final
@cython.no_gc_clear
cdef class StreamTransport(Transport):
    """For a stream with no descriptor. Tasks move its bytes with `feed`, `backlog` and `mark_sent`.

    `writer` is an event, which is set once when there is a backlog.
    """

    cdef public object writer

    cdef int flush(self) except -1:
        if self.writer is not None:
            self.writer.set()
            self.writer = None


@cython.final
cdef class TransportSet:
    """Every open transport of a server. Its calls keep the GIL, and wake no task per client."""

    def __cinit__(self, int32_t tick_rate):
        self.tick_rate, self.open, self.waking = tick_rate, [], deque()
        self.poller = open_poller() if _system.HAS_EPOLL else NO_POLLER

    def __dealloc__(self):
        close_poller(self.poller)

    cdef int read_polled(self) except -1:
        """Each is read while the poller's look at it is still in the cache."""
        cdef epoll_event[<int>EVENTS_AT_ONCE] events
        cdef int i, count = EVENTS_AT_ONCE
        cdef void* later
        self.traffic.ticks += 1
        while count == EVENTS_AT_ONCE:
            count = poll(self.poller, events)
            for i in range(count):
                if i + 2 < count:
                    later = events[i + 2].data.ptr
                    fetch_for_io(later, (<Transport>later).websocket.incoming + CACHE_LINE)
                (<Transport>events[i].data.ptr).on_polled(readiness_of(&events[i]))

    cdef int tend_all(self) except -1:
        cdef Py_ssize_t i
        for i in range(len(self.open)):
            if i + 4 < len(self.open):
                fetch(<void*>self.open[i + 4], &(<Transport>self.open[i + 4]).websocket.inputs)
            tend(<Transport>self.open[i])

    def wake(self, int most):
        """Wake the readers of at most `most` transports, first come first served."""
        cdef Transport transport
        for _ in range(min(most, len(self.waking))):
            transport = self.waking.popleft()
            transport.is_waking = False
            if transport.reader is not None:
                transport.reader.set()


cdef inline int tend(Transport transport) except -1:
    """Once a tick. Counting ticks here saves every connection a timer and a task to wake."""
    cdef WebSocket* state = &transport.websocket
    cdef uint8_t[2] ping = [FINAL | PING, 0]
    if transport.may_have_input:
        transport.receive()
    if websocket.count_tick(state):
        transport.send(ping, 2)
    if state.backlog_size:
        transport.flush()
        websocket.count_stall(state)
    if (state.up_size or state.fault) and transport.reader is not None and not transport.is_waking:
        transport.is_waking = True
        transport.owner.waking.append(transport)
