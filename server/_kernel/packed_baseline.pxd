# A baseline has room for the fullest view, so the little that is in use lies on three pages.
# Between two snapshots it is kept without the gaps, as one short run of memory on one page.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from tanksim._kernel.net.baseline cimport Baseline, SeenBullet, SeenDisc, SeenProp, SeenTank


cdef inline uint32_t start_size(const Baseline* baseline) noexcept nogil:
    """Up to the end of its tanks."""
    return <uint8_t*>baseline.tanks - <uint8_t*>baseline + baseline.tank_count * sizeof(SeenTank)


cdef inline uint32_t pack_baseline(const Baseline* baseline, uint8_t* packed) noexcept nogil:
    """Returns how many bytes that took, which is at most the size of a Baseline."""
    cdef uint32_t bullets_at = start_size(baseline)
    cdef uint32_t props_at = bullets_at + baseline.bullet_count * sizeof(SeenBullet)
    cdef uint32_t discs_at = props_at + baseline.prop_count * sizeof(SeenProp)
    memcpy(packed, baseline, bullets_at)
    memcpy(packed + bullets_at, baseline.bullets, props_at - bullets_at)
    memcpy(packed + props_at, baseline.props, discs_at - props_at)
    memcpy(packed + discs_at, baseline.discs, baseline.disc_count * sizeof(SeenDisc))
    return discs_at + baseline.disc_count * sizeof(SeenDisc)


cdef inline void unpack_baseline(Baseline* baseline, const uint8_t* packed) noexcept nogil:
    """Zeros are an empty baseline."""
    cdef uint32_t bullets_at = start_size(<const Baseline*>packed)
    memcpy(baseline, packed, bullets_at)
    cdef uint32_t props_at = bullets_at + baseline.bullet_count * sizeof(SeenBullet)
    cdef uint32_t discs_at = props_at + baseline.prop_count * sizeof(SeenProp)
    memcpy(baseline.bullets, packed + bullets_at, props_at - bullets_at)
    memcpy(baseline.props, packed + props_at, discs_at - props_at)
    memcpy(baseline.discs, packed + discs_at, baseline.disc_count * sizeof(SeenDisc))
