"""Transports that the tick reads and writes by itself: a plain socket, and TLS over one."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from tanksim.server._kernel.poller cimport DRAINED, Readiness, unwatch, watch
from tanksim.server._kernel.sockets cimport NO_SOCKET, Socket, try_receive, try_send
from tanksim.server._kernel.websocket cimport (
    DISCONNECTED, WebSocket, accept_output, add_to_backlog, drop_backlog, fail, free_size,
    free_space, take_bytes,
)
from tanksim.server.transport._transport cimport Transport

cdef enum:
    RECORD_BYTES = 4096  # read at a time, and only when the session has nothing left of the last
    SSL_ERROR_WANT_READ = 2


@cython.no_gc_clear
cdef class SocketTransport(Transport):
    """It allocates nothing in a tick."""

    cdef Socket socket

    def __cinit__(self, owner, int descriptor, *_):
        self.socket = Socket(descriptor, DRAINED, False)

    cdef int start(self) except -1:
        self.socket.readiness = watch(self.owner.poller, self.socket.descriptor, <void*>self)
        self.may_have_input = True

    cdef int stop(self) except -1:
        if self.index >= 0:
            unwatch(self.owner.poller, self.socket.descriptor)
        self.socket = Socket(NO_SOCKET, DRAINED, False)

    cdef int on_polled(self, int readiness) except -1:
        self.socket.readiness = <Readiness>readiness
        self.receive()

    cdef int receive(self) except -1:
        cdef WebSocket* websocket = &self.websocket
        cdef uint32_t size = try_receive(&self.socket, free_space(websocket), free_size(websocket))
        if size:
            take_bytes(websocket, size)
        self.may_have_input = self.socket.readiness != DRAINED
        check_socket(self)

    cdef int send(self, const uint8_t* frames, uint32_t size) except -1:
        """With no backlog, which is usual, nothing is copied."""
        cdef uint32_t sent
        if accept_output(&self.websocket, size):
            sent = 0 if self.websocket.backlog_size else try_send(&self.socket, frames, size)
            add_to_backlog(&self.websocket, frames + sent, size - sent)
            check_socket(self)

    cdef int flush(self) except -1:
        cdef WebSocket* websocket = &self.websocket
        drop_backlog(websocket, try_send(&self.socket, websocket.backlog, websocket.backlog_size))
        check_socket(self)


cdef inline void check_socket(SocketTransport transport) noexcept:
    if transport.socket.is_broken:
        fail(&transport.websocket, DISCONNECTED)


@cython.final
@cython.no_gc_clear
cdef class TlsTransport(SocketTransport):
    """Drives a tls.TlsSession whose handshake is over. Python's ssl allocates for each record.

    Between `open` and `detach`, the stream that the session belongs to must not be used.
    """

    cdef object tls
    cdef bint holds_input  # the session may have bytes that the WebSocket has not taken
    cdef uint32_t sealed_size  # of the backlog, which waits in the session as records

    def __cinit__(self, owner, descriptor, tls not None):
        self.tls = tls

    cdef int stop(self) except -1:
        SocketTransport.stop(self)
        self.forget_sealed()  # the stream will send those records
        self.tls = None

    cdef int start(self) except -1:
        SocketTransport.start(self)
        self.holds_input = True  # trio may have read ahead

    cdef int receive(self) except -1:
        cdef uint8_t[<int>RECORD_BYTES] records
        cdef uint32_t size = 0
        if not self.holds_input:
            size = try_receive(&self.socket, records, RECORD_BYTES)
        if size:
            self.tls.incoming.write(records[:size])
            self.holds_input = True
        try:
            while self.holds_input and free_size(&self.websocket):
                self.decrypt()
        except OSError as error:
            self.holds_input = False
            if error.errno != SSL_ERROR_WANT_READ:  # or else the rest of a record is still to come
                fail(&self.websocket, DISCONNECTED)
        self.may_have_input = self.holds_input or self.socket.readiness != DRAINED
        check_socket(self)

    cdef int decrypt(self) except -1:
        cdef uint32_t room = free_size(&self.websocket)
        cdef bytes plain = self.tls.session.read(room)
        if not plain:
            fail(&self.websocket, DISCONNECTED)
        self.holds_input = len(plain) == room or self.tls.incoming.pending > 0
        memcpy(free_space(&self.websocket), <const char*>plain, len(plain))
        take_bytes(&self.websocket, len(plain))

    cdef int send(self, const uint8_t* frames, uint32_t size) except -1:
        Transport.send(self, frames, size)

    cdef int flush(self) except -1:
        """Bytes stay in the backlog until their records have gone, so a slow reader shows there."""
        if self.index < 0 or not self.websocket.backlog_size:
            return 0
        try:
            if not self.sealed_size:
                self.sealed_size = self.tls.session.write(
                    self.websocket.backlog[:self.websocket.backlog_size])
        except OSError:
            fail(&self.websocket, DISCONNECTED)
            return 0
        cdef bytes records = self.tls.outgoing.read()
        cdef uint32_t sent = try_send(&self.socket, records, len(records))
        if sent == len(records):
            self.forget_sealed()
        else:
            self.tls.outgoing.write(records[sent:])
        check_socket(self)

    cdef void forget_sealed(self) noexcept:
        drop_backlog(&self.websocket, self.sealed_size)
        self.sealed_size = 0
