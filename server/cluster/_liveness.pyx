"""Ends a process whose event loop has hung. It needs no GIL, which the hung code may hold."""

from cpython.pythread cimport (
    PyThread_acquire_lock, PyThread_allocate_lock, PyThread_type_lock,
)
from libc.errno cimport EINTR, errno
from libc.signal cimport sighandler_t

from tanksim._system cimport NSIG, read, signal_process, write

cdef extern from "Python.h" nogil:
    void _Exit(int status)
    sighandler_t PyOS_getsig(int number)
    sighandler_t PyOS_setsig(int number, sighandler_t handler)
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int on_signal)

cdef volatile int seconds_left = 0
cdef volatile bint is_fatal = False
cdef int seconds_after_signal = 0
cdef sighandler_t[<int>NSIG] python_handlers


cdef void note_signal(int number) noexcept nogil:
    global is_fatal, seconds_left
    is_fatal = True
    if seconds_left > seconds_after_signal:
        seconds_left = seconds_after_signal
    python_handlers[number](number)


def allow(int seconds):
    """The process has hung unless this is called again within `seconds`."""
    global seconds_left
    seconds_left = seconds


def make_fatal():
    global is_fatal
    is_fatal = True


def make_fatal_after(int number, int most_seconds):
    """For a signal that has a handler in Python, which a hung process would never run."""
    global seconds_after_signal
    if not 0 < number < NSIG:
        raise ValueError(f"{number} is not a signal")
    seconds_after_signal, python_handlers[number] = most_seconds, PyOS_getsig(number)
    PyOS_setsig(number, note_signal)


cdef void write_all(int descriptor, const char* data, int size) noexcept nogil:
    cdef int written
    while size > 0:
        written = write(descriptor, data, size)
        if written >= 0:
            data, size = data + written, size - written
        elif errno != EINTR:
            return


def copy_to_stderr(int source):
    """Until `source` ends."""
    cdef char[4096] data
    cdef int size = 1
    with nogil:
        while size > 0 or (size < 0 and errno == EINTR):
            size = read(source, data, sizeof(data))
            write_all(2, data, size)


def watch(int traceback_signal):
    """Never returns. It counts its own sleeps, so time spent suspended counts for one at most."""
    global seconds_left
    cdef PyThread_type_lock never_released = PyThread_allocate_lock()
    if never_released == NULL:
        raise MemoryError
    with nogil:
        PyThread_acquire_lock(never_released, 0)
        while seconds_left > 0 or not is_fatal:
            PyThread_acquire_lock_timed(never_released, 1_000_000, 0)
            seconds_left -= 1
            if seconds_left == 1:
                signal_process(traceback_signal)
        _Exit(1)
