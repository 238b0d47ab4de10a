# The broad phase for moving things: a spatial hash, whose cells are called sectors. A query costs
# what is near it. The grid wraps around, so its size follows the capacity and not the map's area.

from libc.stdint cimport int32_t, int64_t, uint64_t

from tanksim._kernel.base.bits cimport trailing_zeros
from tanksim._kernel.base.maths cimport Vec, endless
from tanksim._kernel.base.simd cimport (
    MANY, Floats, Integers, Lanes, lanes, lanes_below, lanes_set, spread, touch,
)
from tanksim._kernel.collision.geometry cimport Bounds, bounds_hold

cdef enum:
    NO_SLOT = -1
    SECTOR_ORIGIN = 16384  # sectors left of zero, so that truncation rounds down
    SPARE_RESIDENTS = 31  # after the last slot, as a scan reads 32 at a time
    SLOTS_A_SECTOR = 16  # that can be scanned in the time that one sector is visited

cdef struct Resident:
    Vec at
    int32_t sector  # plus one, so that a slot that has never entered is in none
    int32_t next  # the next slot in the same sector

cdef struct Sectors:
    # Each sector's list runs from its highest slot down, so that a query's answer depends only on
    # where things are and not on how they came there. A loaded world then plays like the saved one.
    int32_t* heads
    Resident* residents  # by slot; NO_SLOT has one too. Those of no sector are nowhere.
    int32_t columns  # a power of two, as rows is
    int32_t column_bits
    int32_t rows
    float per_unit
    int32_t count
    int32_t reached  # no slot from here on has ever entered

cdef struct Probes:
    Floats x
    Floats y
    Integers floor


cdef inline Resident nowhere() noexcept nogil:
    return Resident(Vec(endless(), endless()), 0, NO_SLOT)


cdef inline int32_t sector_line(const Sectors* sectors, float coordinate) noexcept nogil:
    return <int32_t>(coordinate * sectors.per_unit + SECTOR_ORIGIN)


cdef inline int32_t sector_index(const Sectors* sectors, int column, int row) noexcept nogil:
    return (row & sectors.rows - 1) << sectors.column_bits | column & sectors.columns - 1


cdef inline int32_t sector_at(const Sectors* sectors, Vec at) noexcept nogil:
    return sector_index(sectors, sector_line(sectors, at.x), sector_line(sectors, at.y))


cdef inline void empty_sectors(Sectors* sectors) noexcept nogil:
    cdef int32_t i
    for i in range(sectors.columns * sectors.rows):
        sectors.heads[i] = NO_SLOT
    for i in range(NO_SLOT, sectors.reached + SPARE_RESIDENTS):
        sectors.residents[i] = nowhere()
    sectors.count = sectors.reached = 0


cdef inline void enter_sectors(Sectors* sectors, int32_t slot, Vec at) noexcept nogil:
    cdef int32_t sector = sector_at(sectors, at)
    cdef int32_t* link = &sectors.heads[sector]
    while link[0] > slot:
        link = &sectors.residents[link[0]].next
    while sectors.reached <= slot:  # zeros would be a place, which a scan could find
        sectors.residents[sectors.reached + SPARE_RESIDENTS] = nowhere()
        sectors.reached += 1
    sectors.residents[slot] = Resident(at, sector + 1, link[0])
    link[0] = slot
    sectors.count += 1


cdef inline void leave_sectors(Sectors* sectors, int32_t slot) noexcept nogil:
    cdef int32_t* link = &sectors.heads[sectors.residents[slot].sector - 1]
    while link[0] != slot:
        link = &sectors.residents[link[0]].next
    link[0] = sectors.residents[slot].next
    sectors.residents[slot] = nowhere()
    sectors.count -= 1


cdef inline void move_in_sectors(Sectors* sectors, int32_t slot, Vec at) noexcept nogil:
    if sector_at(sectors, at) + 1 == sectors.residents[slot].sector:
        sectors.residents[slot].at = at
    else:
        leave_sectors(sectors, slot)
        enter_sectors(sectors, slot, at)


cdef inline uint64_t sides_missed(const Resident* two, Bounds box) noexcept nogil:
    """A bit for each of their four coordinates that is outside the box."""
    cdef Lanes at = lanes(two[0].at.x, two[0].at.y, two[1].at.x, two[1].at.y)
    return lanes_set(lanes_below(at, lanes(box.left, box.top, box.left, box.top))
                     | lanes_below(lanes(box.right, box.bottom, box.right, box.bottom), at))


cdef inline int32_t scan(
    const Sectors* sectors, Bounds box, int32_t first, int32_t* found
) noexcept nogil:
    """Look at every slot from `first` on, 32 to a word. That hardly branches."""
    cdef int32_t count = 0, i
    cdef uint64_t missed, inside
    while first < sectors.reached:
        missed = 0
        for i in range(0, 32, 2):
            missed |= sides_missed(sectors.residents + first + i, box) << 2 * i
        inside = ~(missed | missed >> 1) & 0x5555555555555555ULL
        while inside:
            found[count], inside = first + trailing_zeros(inside) // 2, inside & inside - 1
            count += 1
        first += 32
    return count


cdef inline int32_t gather_above(
    const Sectors* sectors, Bounds box, int32_t floor, int32_t* found
) noexcept nogil:
    """Write the slots above `floor` that lie in `box` to `found`, and return their number."""
    cdef int32_t left = sector_line(sectors, box.left), right = sector_line(sectors, box.right)
    cdef int32_t top = sector_line(sectors, box.top), bottom = sector_line(sectors, box.bottom)
    cdef int32_t count = 0, row, column, slot
    if SLOTS_A_SECTOR * <int64_t>(right - left) * (bottom - top) > sectors.count:
        return scan(sectors, box, floor + 1, found)
    for row in range(top, min(bottom + 1, top + sectors.rows)):
        for column in range(left, min(right + 1, left + sectors.columns)):
            slot = sectors.heads[sector_index(sectors, column, row)]
            while slot > floor:
                found[count] = slot
                count += bounds_hold(box, sectors.residents[slot].at)
                slot = sectors.residents[slot].next
    return count


cdef inline int32_t gather(const Sectors* sectors, Bounds box, int32_t* found) noexcept nogil:
    return gather_above(sectors, box, NO_SLOT, found)


cdef inline bint may_hold(
    const Sectors* sectors, const Probes* probes, int32_t i, float reach, const Integers* heads
) noexcept nogil:
    """Look at the first resident of each of four sectors, and say yes if there are more."""
    cdef const Resident* a = &sectors.residents[heads[0][i]]
    cdef const Resident* b = &sectors.residents[heads[1][i]]
    cdef const Resident* c = &sectors.residents[heads[2][i]]
    cdef const Resident* d = &sectors.residents[heads[3][i]]
    cdef Lanes dx = lanes(a.at.x, b.at.x, c.at.x, d.at.x) - spread(probes.x[i])
    cdef Lanes dy = lanes(a.at.y, b.at.y, c.at.y, d.at.y) - spread(probes.y[i])
    return (lanes_set(lanes_below(dx * dx + dy * dy, spread(reach * reach)))
            | (max(a.next, b.next, c.next, d.next) > probes.floor[i])) != 0


cdef inline int32_t sift(
    Sectors sectors, const Probes* probes, int32_t count, float reach, int32_t* chosen
) noexcept nogil:
    """List the probes that may have a slot above their floor within `reach`, and count them.

    Nearly all have none. Finding that out for a batch takes no branch, where `gather` takes many.
    """
    cdef Integers[4] heads
    cdef int32_t i, n, left, right, top, bottom, occupied = 0, kept = 0
    if 2 * reach * sectors.per_unit > 1:  # four sectors do not cover it
        for i in range(count):
            chosen[i] = i
        return count
    for i in range(count):
        left = sector_line(&sectors, probes.x[i] - reach)
        right = sector_line(&sectors, probes.x[i] + reach)
        top = sector_line(&sectors, probes.y[i] - reach)
        bottom = sector_line(&sectors, probes.y[i] + reach)
        heads[0][i] = sector_index(&sectors, left, top)
        heads[1][i] = sector_index(&sectors, right, top)
        heads[2][i] = sector_index(&sectors, left, bottom)
        heads[3][i] = sector_index(&sectors, right, bottom)
    for i in range(count):
        for n in range(4):
            heads[n][i] = sectors.heads[heads[n][i]]
    for n in range(4):
        for i in range(count):
            heads[n][i] = heads[n][i] if heads[n][i] > probes.floor[i] else NO_SLOT
    for i in range(count):
        chosen[occupied] = i
        occupied += heads[0][i] & heads[1][i] & heads[2][i] & heads[3][i] != NO_SLOT
    for n in range(4 if sectors.count >= MANY else 0):
        for i in chosen[:occupied]:
            touch(&sectors.residents[heads[n][i]])
    for n in range(occupied):
        chosen[kept] = chosen[n]
        kept += may_hold(&sectors, probes, chosen[n], reach, heads)
    return kept
