# The state of one WebSocket: its framing, its rate limit, its pings and its unsent output. It takes
# binary messages itself, as inputs, and hands every other frame up unchanged.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from tanksim._kernel.net.websocket_frames cimport (
    BINARY, CLOSE, CONTINUATION, FINAL, LONGEST_SHORT_PAYLOAD, OPCODE_BITS, PING, PONG,
    RESERVED_FLAGS, FrameHeader, apply_mask, read_header,
)
from tanksim._kernel.net.inputs cimport INPUT_KIND, Input, InputQueue, is_new_input, queue_input

cdef enum:
    MAX_MESSAGE = 1024
    INCOMING_BYTES = MAX_MESSAGE + 256
    BACKLOG_BYTES = 1 << 18
    FRAMES_A_SECOND = 300
    BURST_SECONDS = 5  # of that allowance can be saved up, for the burst that ends a stall
    TEXT_FRAMES_A_SECOND = 1000  # for a client whose inputs are text: one a tick, and a few more
    HANDED_UP_COST = 15  # in frames: one that Python has to read costs that much more
    PING_SECONDS = 10  # of silence, and twice that ends the connection
    STALL_SECONDS = 15  # with output that the peer does not take

# Why a connection is finished. transport/_transport.pyx gives each its close code and reason.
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
    uint32_t ticks

cdef struct WebSocket:
    Fault fault
    bint closing  # a close frame has been written, and nothing may follow it
    int32_t tick_rate
    uint32_t next_tick  # of the arena that it plays in
    Traffic* traffic
    WebSocket* player  # has the inputs, the credit and the ping: itself, unless it is one of a pair
    uint32_t input_position  # which of the client's inputs comes next on this connection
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
    bint awaits_pong  # of a ping that measures the round trip
    uint32_t ping_tick  # `traffic.ticks` when that was sent
    uint32_t round_trip_ticks  # until its pong was read, or 0 before the first


cdef inline int32_t most_credit(const WebSocket* ws) noexcept nogil:
    return FRAMES_A_SECOND * BURST_SECONDS * ws.tick_rate


cdef inline void start_websocket(
    WebSocket* ws, int32_t tick_rate, Traffic* traffic, uint8_t* backlog
) noexcept nogil:
    """It starts as zeros. `backlog` has room for BACKLOG_BYTES."""
    ws.tick_rate, ws.traffic, ws.backlog, ws.player = tick_rate, traffic, backlog, ws
    ws.allowance, ws.credit = FRAMES_A_SECOND, most_credit(ws)


cdef inline void hand_over(const WebSocket* old, WebSocket* new) noexcept nogil:
    """What belongs to the player, and not to a connection."""
    new.inputs, new.next_tick, new.credit = old.inputs, old.next_tick, old.credit
    new.round_trip_ticks, new.awaits_pong = old.round_trip_ticks, False


cdef inline void fail(WebSocket* ws, Fault fault) noexcept nogil:
    if not ws.fault:
        ws.fault = fault


cdef inline void drop_backlog(WebSocket* ws, uint32_t sent) noexcept nogil:
    if sent:
        ws.backlog_size -= sent
        memmove(ws.backlog, ws.backlog + sent, ws.backlog_size)
        ws.stalled_ticks = 0


cdef inline bint accept_output(WebSocket* ws, uint32_t size) noexcept nogil:
    """Whether that many bytes may be sent, or else added to the backlog."""
    if ws.closing:
        return False
    if size > BACKLOG_BYTES - ws.backlog_size:
        fail(ws, NOT_READING)
        ws.closing = True  # the stream has a hole in it from here on
        return False
    ws.traffic.bytes_out += size
    return True


cdef inline void add_to_backlog(WebSocket* ws, const uint8_t* data, uint32_t size) noexcept nogil:
    if size:
        memcpy(ws.backlog + ws.backlog_size, data, size)
        ws.backlog_size += size


cdef inline Fault check_frame(const WebSocket* ws, FrameHeader header) noexcept nogil:
    cdef uint8_t opcode = header.flags & OPCODE_BITS
    if not header.mask or header.flags & RESERVED_FLAGS or BINARY < opcode < CLOSE or opcode > PONG:
        return BAD_FRAME
    if opcode >= CLOSE:
        if header.flags & FINAL and header.payload_size <= LONGEST_SHORT_PAYLOAD:
            return NO_FAULT
        return BAD_FRAME
    if (opcode == CONTINUATION) == (ws.message_opcode == CONTINUATION):
        return BAD_FRAME
    return TOO_LARGE if header.payload_size > MAX_MESSAGE - ws.message_size else NO_FAULT


cdef inline void take_binary(
    WebSocket* ws, FrameHeader header, const uint8_t* payload
) noexcept nogil:
    cdef uint32_t size = ws.message_size + header.payload_size
    if size > sizeof(Input):
        fail(ws, BAD_INPUT)
        return
    apply_mask(<uint8_t*>&ws.message + ws.message_size, payload, header.payload_size,
               header.mask)
    if header.flags & FINAL:
        if size == sizeof(Input) and ws.message.kind == INPUT_KIND:
            if is_new_input(&ws.player.inputs, ws.input_position):
                queue_input(&ws.player.inputs, ws.message, ws.player.next_tick, ws.tick_rate)
            ws.input_position += 1
            ws.traffic.inputs += 1
        else:
            fail(ws, BAD_INPUT)


cdef inline void take_frame(WebSocket* ws, FrameHeader header, const uint8_t* frame) noexcept nogil:
    cdef uint8_t opcode = header.flags & OPCODE_BITS or ws.message_opcode
    cdef uint32_t size = header.size + header.payload_size
    cdef WebSocket* player = ws.player
    player.credit -= ws.tick_rate * (1 if opcode == BINARY else HANDED_UP_COST)
    if player.credit < 0:
        fail(ws, TOO_FAST)
    elif opcode == BINARY:
        take_binary(ws, header, frame + header.size)
    elif opcode == PONG and player.awaits_pong:
        player.awaits_pong = False
        player.round_trip_ticks = max(ws.traffic.ticks - player.ping_tick, 1)
    else:
        memmove(ws.incoming + ws.up_size, frame, size)
        ws.up_size += size
    if opcode < CLOSE:
        ws.message_opcode = CONTINUATION if header.flags & FINAL else opcode
        ws.message_size = 0 if header.flags & FINAL else ws.message_size + header.payload_size


cdef inline uint8_t* free_space(WebSocket* ws) noexcept nogil:
    return ws.incoming + ws.up_size + ws.unread_size


cdef inline uint32_t free_size(const WebSocket* ws) noexcept nogil:
    """None once it has failed, or while the layer above has a buffer's worth to read."""
    return 0 if ws.fault else INCOMING_BYTES - ws.up_size - ws.unread_size


cdef inline void take_bytes(WebSocket* ws, uint32_t size) noexcept nogil:
    """`size` more bytes have been put in the free space."""
    cdef const uint8_t* frame = ws.incoming + ws.up_size
    cdef uint32_t left = ws.unread_size + size
    cdef FrameHeader header = read_header(frame, left)
    ws.traffic.bytes_in += size
    while header.size:
        fail(ws, check_frame(ws, header))
        if ws.fault or header.size + header.payload_size > left:
            break
        take_frame(ws, header, frame)
        ws.silent_ticks = 0
        frame += header.size + header.payload_size
        left -= header.size + header.payload_size
        header = read_header(frame, left)
    if left:
        memmove(ws.incoming + ws.up_size, frame, left)
    ws.unread_size = left


cdef inline void drop_handed_up(WebSocket* ws, uint32_t size) noexcept nogil:
    ws.up_size -= size
    memmove(ws.incoming, ws.incoming + size, ws.up_size + ws.unread_size)


cdef inline bint count_tick(WebSocket* ws) noexcept nogil:
    """Once a tick. Returns whether a ping is due."""
    ws.credit = min(ws.credit + ws.allowance, most_credit(ws))
    ws.silent_ticks += 1
    if ws.silent_ticks == 2 * PING_SECONDS * ws.tick_rate:
        fail(ws, SILENT)
    return ws.silent_ticks == PING_SECONDS * ws.tick_rate


cdef inline void count_stall(WebSocket* ws) noexcept nogil:
    """Once a tick, after a try at sending the backlog."""
    ws.stalled_ticks += ws.backlog_size > 0
    if ws.stalled_ticks > STALL_SECONDS * ws.tick_rate:
        fail(ws, NOT_READING)
