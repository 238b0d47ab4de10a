# The bytes of one WebSocket connection. The link takes binary messages itself, as inputs, and
# hands every other frame up unchanged. All output goes through write_link, in order.

from libc.errno cimport EAGAIN, EINTR, errno
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from tanksim.server._kernel.poller cimport DRAINED, READABLE, Readiness
from tanksim._kernel.net.websocket_frames cimport (
    BINARY, CLOSE, CONTINUATION, FINAL, LONGEST_SHORT_PAYLOAD, OPCODE_BITS, PING, PONG,
    RESERVED_FLAGS, FrameHeader, apply_mask, read_header,
)
from tanksim._kernel.net.inputs cimport INPUT_KIND, Input, InputQueue, queue_input

cdef extern from "<sys/socket.h>" nogil:
    ssize_t recv(int descriptor, void* buffer, size_t size, int flags)
    ssize_t send(int descriptor, const void* buffer, size_t size, int flags)

cdef enum:
    CARRIED = -1  # in place of a descriptor: a tunnel or a task moves this link's bytes
    MAX_MESSAGE = 1024
    INCOMING_BYTES = MAX_MESSAGE + 256
    BACKLOG_BYTES = 1 << 18
    FRAMES_A_SECOND = 300
    BURST_SECONDS = 5  # of that allowance can be saved up, for the burst that ends a stall
    TEXT_FRAMES_A_SECOND = 1000  # for a client whose inputs are text: one a tick, and a few more
    HANDED_UP_COST = 15  # in frames: one that Python has to read costs that much more
    PING_SECONDS = 10  # of silence, and twice that ends the connection
    STALL_SECONDS = 15  # with output that the peer does not take

# Why a link is finished. server/transport/websocket_stream.py gives each its close code and reason.
cdef enum Fault:
    NO_FAULT
    DISCONNECTED
    BAD_FRAME
    BAD_INPUT
    TOO_LARGE
    TOO_FAST
    SILENT
    NOT_READING
    IDLE

cdef struct Traffic:
    uint64_t inputs
    uint64_t bytes_in
    uint64_t bytes_out

cdef struct Link:
    int descriptor
    Readiness readiness
    Fault fault
    bint closing  # a close frame has been written, and nothing may follow it
    int32_t tick_rate
    uint32_t next_tick  # of the arena that it plays in
    Traffic* traffic
    int32_t allowance  # frames a second
    int32_t credit  # in frames, times the tick rate
    int32_t silent_ticks
    int32_t stalled_ticks
    uint32_t backlog_size
    uint8_t* backlog
    uint32_t up_size  # incoming[:up_size] is whole frames for the layer above
    uint32_t unread_size  # and this much after it is the start of another
    uint32_t message_size  # so far
    uint8_t message_opcode  # of an unfinished message, or CONTINUATION
    Input message
    InputQueue inputs
    uint8_t incoming[<int>INCOMING_BYTES]


cdef inline void fail(Link* link, Fault fault) noexcept nogil:
    if not link.fault:
        link.fault = fault


cdef inline void check_errno(Link* link) noexcept nogil:
    if errno != EAGAIN and errno != EINTR:
        fail(link, DISCONNECTED)


cdef inline uint32_t try_send(
    Link* link, int descriptor, const uint8_t* data, uint32_t size
) noexcept nogil:
    cdef ssize_t sent = 0 if descriptor == CARRIED else send(descriptor, data, size, 0)
    if sent < 0:
        check_errno(link)
    return max(sent, 0)


cdef inline uint32_t try_receive(
    Link* link, int descriptor, uint8_t* space, ssize_t room
) noexcept nogil:
    if link.readiness == DRAINED or not room:
        return 0
    cdef ssize_t size = recv(descriptor, space, room, 0)
    if size < room and link.readiness == READABLE:
        link.readiness = DRAINED
    if size == 0:
        fail(link, DISCONNECTED)
    elif size < 0:
        check_errno(link)
    return max(size, 0)


cdef inline void drop_backlog(Link* link, uint32_t sent) noexcept nogil:
    if sent:
        link.backlog_size -= sent
        memmove(link.backlog, link.backlog + sent, link.backlog_size)
        link.stalled_ticks = 0


cdef inline void write_link(Link* link, const uint8_t* data, uint32_t size) noexcept nogil:
    """Write whole frames. What the socket does not take now goes before anything else."""
    if link.closing:
        return
    if size > BACKLOG_BYTES - link.backlog_size:
        fail(link, NOT_READING)
        link.closing = True  # the stream has a hole in it from here on
        return
    cdef uint32_t sent = 0 if link.backlog_size else try_send(link, link.descriptor, data, size)
    link.traffic.bytes_out += size
    if sent < size:
        memcpy(link.backlog + link.backlog_size, data + sent, size - sent)
        link.backlog_size += size - sent


cdef inline Fault check_frame(const Link* link, FrameHeader header) noexcept nogil:
    cdef uint8_t opcode = header.flags & OPCODE_BITS
    if not header.mask or header.flags & RESERVED_FLAGS or BINARY < opcode < CLOSE or opcode > PONG:
        return BAD_FRAME
    if opcode >= CLOSE:
        if header.flags & FINAL and header.payload_size <= LONGEST_SHORT_PAYLOAD:
            return NO_FAULT
        return BAD_FRAME
    if (opcode == CONTINUATION) == (link.message_opcode == CONTINUATION):
        return BAD_FRAME
    return TOO_LARGE if header.payload_size > MAX_MESSAGE - link.message_size else NO_FAULT


cdef inline void take_binary(Link* link, FrameHeader header, const uint8_t* payload) noexcept nogil:
    cdef uint32_t size = link.message_size + header.payload_size
    if size > sizeof(Input):
        fail(link, BAD_INPUT)
        return
    apply_mask(<uint8_t*>&link.message + link.message_size, payload, header.payload_size,
               header.mask)
    if header.flags & FINAL:
        if size == sizeof(Input) and link.message.kind == INPUT_KIND:
            queue_input(&link.inputs, link.message, link.next_tick, link.tick_rate)
            link.traffic.inputs += 1
        else:
            fail(link, BAD_INPUT)


cdef inline void take_frame(Link* link, FrameHeader header, const uint8_t* frame) noexcept nogil:
    cdef uint8_t opcode = header.flags & OPCODE_BITS or link.message_opcode
    cdef uint32_t size = header.size + header.payload_size
    link.credit -= link.tick_rate * (1 if opcode == BINARY else HANDED_UP_COST)
    if link.credit < 0:
        fail(link, TOO_FAST)
    elif opcode == BINARY:
        take_binary(link, header, frame + header.size)
    else:
        memmove(link.incoming + link.up_size, frame, size)
        link.up_size += size
    if opcode < CLOSE:
        link.message_opcode = CONTINUATION if header.flags & FINAL else opcode
        link.message_size = 0 if header.flags & FINAL else link.message_size + header.payload_size


cdef inline uint8_t* free_space(Link* link) noexcept nogil:
    return link.incoming + link.up_size + link.unread_size


cdef inline uint32_t free_size(const Link* link) noexcept nogil:
    """None once the link has failed, or while the layer above has a buffer's worth to read."""
    return 0 if link.fault else INCOMING_BYTES - link.up_size - link.unread_size


cdef inline void take_bytes(Link* link, uint32_t size) noexcept nogil:
    """`size` more bytes have been put in the free space."""
    cdef const uint8_t* frame = link.incoming + link.up_size
    cdef uint32_t left = link.unread_size + size
    cdef FrameHeader header = read_header(frame, left)
    link.traffic.bytes_in += size
    while header.size:
        fail(link, check_frame(link, header))
        if link.fault or header.size + header.payload_size > left:
            break
        take_frame(link, header, frame)
        link.silent_ticks = 0
        frame += header.size + header.payload_size
        left -= header.size + header.payload_size
        header = read_header(frame, left)
    if left:
        memmove(link.incoming + link.up_size, frame, left)
    link.unread_size = left


cdef inline void drop_handed_up(Link* link, uint32_t size) noexcept nogil:
    link.up_size -= size
    memmove(link.incoming, link.incoming + size, link.up_size + link.unread_size)


cdef inline void read_socket(Link* link) noexcept nogil:
    cdef uint32_t size = try_receive(link, link.descriptor, free_space(link), free_size(link))
    if size:
        take_bytes(link, size)


cdef inline void keep_watch(Link* link) noexcept nogil:
    """Once a tick. Counting here saves every connection a timer and a task to wake."""
    cdef uint8_t[2] ping = [FINAL | PING, 0]
    link.credit = min(link.credit + link.allowance,
                      FRAMES_A_SECOND * BURST_SECONDS * link.tick_rate)
    link.silent_ticks += 1
    if link.silent_ticks == PING_SECONDS * link.tick_rate:
        write_link(link, ping, 2)
    elif link.silent_ticks == 2 * PING_SECONDS * link.tick_rate:
        fail(link, SILENT)
    if link.backlog_size:
        link.stalled_ticks += 1
        drop_backlog(link, try_send(link, link.descriptor, link.backlog, link.backlog_size))
        if link.stalled_ticks > STALL_SECONDS * link.tick_rate:
            fail(link, NOT_READING)
