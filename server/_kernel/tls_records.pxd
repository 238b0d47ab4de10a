# Carries a link's bytes through TLS within the tick, so that no task is woken for them.
# A `cipher` is a tls.Cipher whose handshake is over. Python's ssl module allocates for each record.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from tanksim.server._kernel.websocket cimport (
    DISCONNECTED, Link, drop_backlog, fail, free_size, free_space, take_bytes, try_receive,
    try_send,
)

cdef enum:
    READ_BYTES = 4096  # at a time, and only when the session has nothing left of the last
    SSL_ERROR_WANT_READ = 2

cdef struct Tunnel:
    int descriptor
    bint may_hold_input  # the session may have bytes that the link has not taken
    uint32_t sealed_size  # of the link's backlog, which waits in the cipher as records


cdef inline int read_tunnel(Tunnel* tunnel, Link* link, cipher) except -1:
    cdef uint8_t[<int>READ_BYTES] records
    cdef uint32_t size = 0
    cdef bytes plain
    if not tunnel.may_hold_input:
        size = try_receive(link, tunnel.descriptor, records, READ_BYTES)
    if size:
        cipher.incoming.write(records[:size])
        tunnel.may_hold_input = True
    try:
        while tunnel.may_hold_input and free_size(link):
            plain = cipher.session.read(free_size(link))
            if not plain:
                fail(link, DISCONNECTED)
            tunnel.may_hold_input = len(plain) == free_size(link) or cipher.incoming.pending > 0
            memcpy(free_space(link), <const char*>plain, len(plain))
            take_bytes(link, len(plain))
    except OSError as error:
        tunnel.may_hold_input = False
        if error.errno != SSL_ERROR_WANT_READ:  # or else the rest of a record is still to come
            fail(link, DISCONNECTED)


cdef inline void forget_sealed(Tunnel* tunnel, Link* link) noexcept:
    drop_backlog(link, tunnel.sealed_size)
    tunnel.sealed_size = 0


cdef inline int write_tunnel(Tunnel* tunnel, Link* link, cipher) except -1:
    """Bytes stay in the backlog until their records have gone, so a slow reader shows there."""
    try:
        if not tunnel.sealed_size:
            tunnel.sealed_size = cipher.session.write(link.backlog[:link.backlog_size])
    except OSError:
        fail(link, DISCONNECTED)
        return 0
    cdef bytes records = cipher.outgoing.read()
    cdef uint32_t sent = try_send(link, tunnel.descriptor, records, len(records))
    if sent == len(records):
        forget_sealed(tunnel, link)
    else:
        cipher.outgoing.write(records[sent:])
