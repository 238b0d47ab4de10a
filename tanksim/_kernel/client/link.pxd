# A client's link to its server: one connection, or two while packets are being lost.
#
# TCP holds back all that follows a lost packet until that has been sent again, which is a stall.
# A second connection carries a copy of every message a moment later, and the first to arrive is
# taken. Each carries the same messages in the same order, so counting them tells which is a copy.
#
# The host has two places for a socket, the paths. It opens and closes them as `is_wanted` says.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memset

from tanksim._kernel.base.maths cimport ticks_after
from tanksim._kernel.net.inputs cimport Input
from tanksim._kernel.net.pairing cimport PAIRED_KIND, Paired

cdef enum:
    PATHS = 2
    OUTBOX = 256  # inputs
    MOST_MESSAGES_BEHIND = 100  # about four seconds; a path that is further behind is given up
    COPY_MS = 12  # just under a frame, and longer than the shortest outages
    CONFIRM_MS = 15
    STALLS_APART_SECONDS = 20  # two stalls within this make a link bad
    CLEAN_SECONDS = 30  # and this long without one makes it good
    OPENING_SECONDS = 10
    LONGEST_RETRY_SECONDS = 60
    LOSS_MESSAGES = 600  # that the estimate of the loss is averaged over

cdef enum PathState:
    CLOSED
    OPENING
    GREETED  # its hello has gone, and copies of the inputs follow that
    JOINED  # the server has said where its messages begin

cdef struct Path:
    PathState state
    uint32_t number  # by which the server knows it
    uint32_t messages  # that it has brought
    uint32_t inputs  # that it has been given, or that came before it
    double heard_seconds
    double overdue_seconds  # when it was first found silent for too long, or else 0
    bint is_stalled

cdef struct Greeting:
    uint32_t number
    uint32_t beside
    uint32_t inputs

cdef struct Link:
    Path paths[<int>PATHS]
    int first  # the older path, on which inputs go at once
    bint is_aligned  # the two count their messages from the same one
    uint32_t messages  # that have been taken
    uint32_t inputs  # that have been made, in all the worlds that this link has seen
    Input outbox[<int>OUTBOX]
    double made_seconds[<int>OUTBOX]
    Greeting greeting
    uint32_t numbers_given
    uint32_t attempts  # at a second connection, since one last served for long
    double attempt_seconds
    bint has_stalled
    bint is_bad
    double stall_seconds  # of the latest
    double loss  # the share of messages that begin a stall
    uint32_t loss_samples


cdef inline void start_link(Link* link) noexcept nogil:
    """For a new first connection, on path 0."""
    cdef uint32_t numbers_given = link.numbers_given
    memset(link, 0, sizeof(Link))
    link.paths[0].state, link.numbers_given = JOINED, numbers_given


cdef inline Path* second_of(Link* link) noexcept nogil:
    return &link.paths[1 - link.first]


cdef inline bint is_doubled(Link* link) noexcept nogil:
    """Whether either path could go on alone."""
    cdef const Path* second = second_of(link)
    return (second.state == JOINED and link.is_aligned
            and ticks_after(second.messages, link.messages) <= 0)


cdef inline bint is_wanted(const Link* link, int path) noexcept nogil:
    return link.paths[path].state != CLOSED


cdef inline bint is_opening(const Link* link, int path) noexcept nogil:
    """As a second connection."""
    return link.paths[path].state == OPENING


cdef inline bint close_path(Link* link, int path) noexcept nogil:
    """Returns whether the link goes on without it."""
    if path == link.first:
        if not is_doubled(link):
            return False
        link.first = 1 - path
    link.paths[path].state = CLOSED
    return True


cdef inline bint goes_on_without(Link* link, int path, bint is_only_connection) noexcept nogil:
    """For a socket that has closed, either by itself alone or for a reason that ends the game."""
    return (is_only_connection or link.paths[path].state != JOINED) and close_path(link, path)


cdef inline const Greeting* greet(Link* link, int path) noexcept nogil:
    """As a socket's hello is sent: what that must say if it is a second one, or else NULL."""
    if not is_opening(link, path):
        return NULL
    link.paths[path].state, link.paths[path].inputs = GREETED, link.inputs
    link.greeting = Greeting(link.paths[path].number, link.paths[link.first].number, link.inputs)
    return &link.greeting


cdef inline int path_for_text(Link* link) noexcept nogil:
    """Text is not copied, so it goes on a path that is moving."""
    cdef bint is_first_stuck = link.paths[link.first].is_stalled and is_doubled(link)
    return 1 - link.first if is_first_stuck else link.first


cdef inline void note_stall(Link* link, double seconds) noexcept nogil:
    link.is_bad |= link.has_stalled and seconds - link.stall_seconds < <int>STALLS_APART_SECONDS
    link.has_stalled, link.stall_seconds = True, seconds


cdef inline void take_paired(Link* link, int path, const uint8_t* data) noexcept nogil:
    cdef Paired paired
    memcpy(&paired, data, sizeof(Paired))
    if paired.number != second_of(link).number or second_of(link).state < GREETED:
        return  # it is of an attempt that has been given up
    link.paths[path].messages, link.paths[path].state = 0, JOINED
    if path == link.first:
        link.messages, link.is_aligned = 0, True


cdef inline bint is_news(
    Link* link, int path, const uint8_t* data, size_t size, double seconds
) noexcept nogil:
    """Every message comes here first. Of a text, no bytes are given."""
    cdef Path* own = &link.paths[path]
    link.loss_samples = min(link.loss_samples + 1, <uint32_t>LOSS_MESSAGES)
    link.loss += (own.is_stalled - link.loss) / max(link.loss_samples, 100)
    own.heard_seconds, own.overdue_seconds, own.is_stalled = seconds, 0, False
    if size == sizeof(Paired) and data[0] == PAIRED_KIND:
        take_paired(link, path, data)
        return False
    own.messages += 1
    if not (path == link.first or own.state == JOINED and link.is_aligned):
        return False
    # One that is further ahead is dropped too, since a delta needs all that came before it.
    if own.messages != link.messages + 1:
        return False
    link.messages += 1
    return True


cdef inline void post_input(Link* link, Input given, double seconds) noexcept nogil:
    link.outbox[link.inputs % OUTBOX], link.made_seconds[link.inputs % OUTBOX] = given, seconds
    link.inputs += 1


cdef inline double send_seconds(const Link* link, int path) noexcept nogil:
    """When the path's next input should go."""
    cdef const Path* own = &link.paths[path]
    if own.state < GREETED or not 0 < link.inputs - own.inputs <= OUTBOX:
        return 1e300
    return link.made_seconds[own.inputs % OUTBOX] + (path != link.first) * <int>COPY_MS / 1000.0


cdef inline const Input* input_for(Link* link, int path, double seconds) noexcept nogil:
    """An input that must be sent on the path now, or NULL."""
    if send_seconds(link, path) > seconds + 0.001:
        return NULL
    link.paths[path].inputs += 1
    return &link.outbox[(link.paths[path].inputs - 1) % OUTBOX]


cdef inline double check_seconds(const Path* path, double patience_seconds) noexcept nogil:
    """When its silence would next mean something.

    A host that was busy finds the path silent once, and then reads what has come. So it takes two
    looks, a moment apart, to find a stall.
    """
    if path.state != JOINED or path.is_stalled:
        return 1e300
    if path.overdue_seconds:
        return path.overdue_seconds + <int>CONFIRM_MS / 1000.0
    return path.heard_seconds + patience_seconds


cdef inline void check_path(
    Link* link, int index, double seconds, double patience_seconds
) noexcept nogil:
    cdef Path* path = &link.paths[index]
    if seconds >= check_seconds(path, patience_seconds):
        if path.overdue_seconds:
            path.is_stalled = True
            note_stall(link, seconds)
        path.overdue_seconds = seconds
    if is_doubled(link) and (ticks_after(link.messages, path.messages) > MOST_MESSAGES_BEHIND
                             or link.inputs - path.inputs > OUTBOX):
        close_path(link, index)


cdef inline void open_second(Link* link, double seconds) noexcept nogil:
    cdef Path* second = second_of(link)
    memset(second, 0, sizeof(Path))
    link.numbers_given += 1
    second.state, second.number, link.is_aligned = OPENING, link.numbers_given, False
    link.attempts, link.attempt_seconds = link.attempts + 1, seconds


cdef inline void tend_link(Link* link, double seconds, double patience_seconds) noexcept nogil:
    """Find stalls, and decide which paths are wanted."""
    cdef double waited = seconds - link.attempt_seconds
    cdef int retry_seconds = min(1 << min(link.attempts, 8), <int>LONGEST_RETRY_SECONDS)
    link.is_bad &= seconds - link.stall_seconds < <int>CLEAN_SECONDS
    if second_of(link).state == CLOSED:
        if link.is_bad and (not link.attempts or waited > retry_seconds):
            open_second(link, seconds)
    elif not link.is_bad or (waited > <int>OPENING_SECONDS and not is_doubled(link)):
        close_path(link, 1 - link.first)
    elif waited > <int>LONGEST_RETRY_SECONDS:
        link.attempts = 0
    # Last, so that the host sees a path closed before it is opened again.
    cdef int path
    for path in range(PATHS):
        check_path(link, path, seconds, patience_seconds)
