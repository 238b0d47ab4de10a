"""The least that any server does for the crowd: one recv an input, and one send a snapshot."""

from libc.stdint cimport int32_t

from tanksim._system cimport socket_receive, socket_send


def tick(const int32_t[::1] descriptors not None, long number, bytes frame not None):
    """At 60 ticks a second, each socket is read on every second and written on every third."""
    cdef char[256] ignored
    cdef Py_ssize_t i
    for i in range(descriptors.shape[0]):
        if (i + number) % 2 == 0:
            socket_receive(descriptors[i], ignored, sizeof(ignored))
        if (i + number) % 3 == 0:
            socket_send(descriptors[i], <const char*>frame, len(frame))
