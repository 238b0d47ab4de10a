# The message with which a server accepts a player's second connection. It comes on both, and
# what follows it on one is the same as on the other.

from libc.stdint cimport uint8_t, uint32_t

cdef enum:
    PAIRED_KIND = 3

# Exactly the bytes on the wire.
cdef packed struct Paired:
    uint8_t kind
    uint32_t number  # that the client gave the second connection
