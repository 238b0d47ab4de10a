"""Thousands of players in one loop. They drive, aim and fire, and decode all that they are sent."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memmove

import ssl

from tanksim._system cimport must_wait, socket_receive, socket_send
from tanksim._kernel.net.websocket_frames cimport (
    BINARY, CLOSE, FINAL, MASKED, OPCODE_BITS, TEXT, FrameHeader, apply_mask, read_header,
)
from tanksim._kernel.net.inputs cimport Input, to_input
from tanksim._kernel.base.maths cimport clamp, random_below, random_signed, wrap_angle
from tanksim._kernel.net.baseline cimport Baseline
from tanksim._kernel.sim.body cimport Control
from tanksim._kernel.net.snapshot cimport SNAPSHOT_BYTES, SnapshotData, read_snapshot

cdef enum:
    INPUTS_A_SECOND = 30
    LEAD_TICKS = 8  # with LAG_TICKS, a player on a connection of about 100 ms
    LAG_TICKS = 12
    KEPT_BYTES = SNAPSHOT_BYTES + 16
    READ_BYTES = 1 << 16

cdef packed struct InputFrame:
    uint8_t flags
    uint8_t size
    uint32_t mask
    Input payload

cdef struct Tally:
    uint64_t inputs_sent
    uint64_t snapshots
    uint64_t texts
    uint64_t bytes_received
    uint64_t damaged_snapshots  # could not be decoded, or came out of order
    uint64_t players_dropped
    double longest_gap_seconds  # between two snapshots to one player


@cython.final
cdef class Player:
    cdef object socket
    cdef int descriptor
    cdef bint dropped
    cdef bint has_tls
    cdef readonly uint64_t snapshots
    cdef double heard_seconds
    cdef Control control
    cdef float aim_drift
    cdef uint64_t skipping  # the rest of a text message
    cdef uint32_t kept_size
    cdef uint8_t[<int>KEPT_BYTES] kept  # the start of a snapshot
    cdef Baseline baseline

    def __cinit__(self, socket):
        self.socket, self.descriptor = socket, socket.fileno()
        self.has_tls = isinstance(socket, ssl.SSLSocket)

    cdef ssize_t transmit(self, const void* data, size_t size) noexcept:
        if not self.has_tls:
            return socket_send(self.descriptor, data, size)
        try:
            return self.socket.send((<const char*>data)[:size])
        except OSError:
            return -1

    cdef ssize_t receive(self, uint8_t* space, size_t room) noexcept:
        """How many bytes have come, or -1 if the connection has ended."""
        cdef ssize_t size = 0
        if not self.has_tls:
            size = socket_receive(self.descriptor, space, room)
            return size if size > 0 else 0 if size < 0 and must_wait() else -1
        try:
            while data := self.socket.recv(room - size):  # a record at a time
                memcpy(space + size, <const char*>data, len(data))
                size += len(data)
        except ssl.SSLWantReadError:
            return size
        except OSError:
            pass
        return size or -1

    def close(self, bytes last_words=b""):
        self.transmit(<const char*>last_words, len(last_words))
        self.dropped = True
        self.socket.close()


@cython.final
cdef class Swarm:
    """`decode` is off for a peer, which sends bytes that mean nothing."""

    cdef readonly list players
    cdef bint decode
    cdef bint fire
    cdef readonly bint speaks_json
    cdef uint64_t seed
    cdef readonly Tally tally
    cdef SnapshotData blank
    cdef uint8_t[<int>READ_BYTES] buffer

    def __cinit__(self, uint64_t seed, bint fire, bint decode, bint speaks_json=False):
        self.players, self.seed, self.fire, self.speaks_json = [], seed, fire, speaks_json
        self.decode = decode and not speaks_json

    def add(self, socket):
        """Play on a non-blocking socket that has said hello."""
        cdef Player player = Player(socket)
        player.control = Control(1, 0, 3 * random_signed(&self.seed), LAG_TICKS, self.fire, 0)
        self.players.append(player)

    def serve(self, Py_ssize_t first, Py_ssize_t stride, double seconds):
        """Let every `stride`th player read and send. Each is served INPUTS_A_SECOND times."""
        cdef Player player
        for player in self.players[first::stride]:
            if not player.dropped:
                self.read(player, seconds)
            if player.snapshots and not player.dropped:
                self.send_input(player)

    def take_tally(self):
        """What has been counted since the last call."""
        tally, self.tally = <dict>self.tally, Tally(0, 0, 0, 0, 0, 0, 0)
        return tally

    cdef void drop(self, Player player) noexcept:
        self.tally.players_dropped += not player.dropped
        player.dropped = True

    cdef void send_input(self, Player player) noexcept:
        """A new course about once a second, and a turret that wanders as under a mouse."""
        if not random_below(&self.seed, INPUTS_A_SECOND):
            player.control.steer = random_signed(&self.seed)
        player.aim_drift = clamp(player.aim_drift + random_signed(&self.seed) / 50, -0.1, 0.1)
        player.control.aim = wrap_angle(player.control.aim + player.aim_drift)
        if self.send_text(player) if self.speaks_json else self.send_binary(player):
            self.tally.inputs_sent += 1
        else:
            self.drop(player)

    cdef bint send_text(self, Player player) noexcept:
        cdef bytes text = (b'{"type":"controls","throttle":1,"steer":%.2f,"aim":%.3f,"fire":%d}'
                           % (player.control.steer, player.control.aim, self.fire))
        text = bytes([FINAL | TEXT, MASKED | len(text), 0, 0, 0, 0]) + text
        return player.transmit(<const char*>text, len(text)) == len(text)

    cdef bint send_binary(self, Player player) noexcept:
        cdef InputFrame frame
        cdef Input given = to_input(player.control, player.baseline.tick + LEAD_TICKS)
        frame.flags, frame.size, frame.mask = FINAL | BINARY, MASKED | sizeof(Input), self.seed
        apply_mask(<uint8_t*>&frame.payload, <uint8_t*>&given, sizeof(Input), <uint8_t*>&frame + 2)
        return player.transmit(&frame, sizeof(frame)) == sizeof(frame)

    cdef void read(self, Player player, double seconds) noexcept:
        memmove(self.buffer, player.kept, player.kept_size)
        cdef ssize_t size = player.receive(self.buffer + player.kept_size,
                                           READ_BYTES - player.kept_size)
        if size > 0:
            self.tally.bytes_received += size
            self.take_frames(player, self.buffer, player.kept_size + size, seconds)
        elif size:
            self.drop(player)

    cdef void take_frames(self, Player player, uint8_t* data, uint32_t size, double now) noexcept:
        cdef FrameHeader header
        cdef uint64_t skipped
        while True:
            skipped = min(player.skipping, size)
            data, size, player.skipping = data + skipped, size - skipped, player.skipping - skipped
            header = read_header(data, size)
            if not header.size:
                break
            if header.flags & OPCODE_BITS == CLOSE:
                self.drop(player)
            elif header.flags & OPCODE_BITS != BINARY:
                self.tally.texts += 1
                if (self.speaks_json and header.size + 14 <= size
                        and not memcmp(data + header.size, b'{"type":"view"', 14)):
                    self.take_snapshot(player, data, 0, now)
            elif header.size + header.payload_size <= size:
                self.take_snapshot(player, data + header.size, header.payload_size, now)
            else:
                break
            player.skipping = header.size + header.payload_size
        player.kept_size = min(size, <uint32_t>KEPT_BYTES)
        memmove(player.kept, data, player.kept_size)

    cdef void take_snapshot(self, Player player, uint8_t* data, size_t size, double now) noexcept:
        cdef Baseline* baseline = &player.baseline
        if self.decode and not (read_snapshot(baseline, &self.blank, data, size)
                                and <int32_t>baseline.ticks_elapsed >= (player.snapshots > 0)):
            self.tally.damaged_snapshots += 1
        if player.snapshots:
            self.tally.longest_gap_seconds = max(self.tally.longest_gap_seconds,
                                                 now - player.heard_seconds)
        player.heard_seconds = now
        player.snapshots += 1
        self.tally.snapshots += 1
