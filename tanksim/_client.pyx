"""The kernel's client side, for Python."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t

from tanksim.views import LOOKS, BulletView, PropView, TankView, View, perk_names

from tanksim._checks cimport finite, set_controls
cimport tanksim._kernel.replica as netcode
from tanksim._kernel.body cimport Body, Control
from tanksim._kernel.inputs cimport Input
from tanksim._kernel.maths cimport Vec, along, step_angle, ticks_after
from tanksim._kernel.mirror cimport (
    MAX_SEEN_PROPS, OWN_DEATHS, OWN_ID, OWN_KILLS, OWN_SCORE, Mirror, SeenBullet, SeenProp,
    SeenTank, Status, other_body, own_body, own_status, seen_shot, snapshot_seconds,
)
from tanksim._kernel.picture cimport Picture
from tanksim._kernel.shots cimport Shot
from tanksim._terrain cimport NativeMap

cdef extern from "Python.h":
    void* PyMem_Calloc(size_t count, size_t size)


cdef double moment(seconds) except? 0:
    return finite("seconds", seconds, 1e12)


cdef object tank_view(uint32_t id, Body body, Status status, names):
    return TankView(id, names.get(id, ""), body.at.x, body.at.y, body.velocity.x, body.velocity.y,
                    body.heading, body.turret, status.hp, status.level, status.team,
                    perk_names(status.perks), LOOKS[status.carried_look & 15])


cdef list tank_views(const Mirror* mirror, names):
    cdef SeenTank seen
    return [
        tank_view(seen.id, other_body(&seen, snapshot_seconds(mirror)), seen.status.fields, names)
        for seen in mirror.tanks[:mirror.tank_count] if seen.status.fields.hp
    ]


cdef list bullet_views(const Mirror* mirror):
    cdef float speed = mirror.tuning.bullet_stride * mirror.tuning.tick_rate, flown
    cdef list views = []
    cdef SeenBullet seen
    cdef Shot shot
    cdef Vec at
    for seen in mirror.bullets[:mirror.bullet_count]:
        shot = seen_shot(&seen)
        flown = ticks_after(mirror.tick, shot.born) * mirror.tuning.bullet_stride
        if flown < shot.reach:
            at = along(shot.muzzle, shot.forward, flown)
            views.append(BulletView(at.x, at.y, shot.forward.x * speed, shot.forward.y * speed,
                                    seen.mine != 0))
    return views


cdef list prop_views(const Mirror* mirror):
    cdef SeenProp seen
    return [
        PropView(LOOKS[seen.placing.look], seen.placing.x, seen.placing.y,
                 step_angle(seen.placing.angle << 8), seen.placing.team)
        for seen in mirror.props[:mirror.prop_count]
    ]


@cython.final
cdef class Replica:
    """One connection's netcode, without the socket. Times are seconds on any steady clock."""

    cdef netcode.Replica* replica
    cdef Picture* picture
    cdef NativeMap map

    def __cinit__(self, bytes packed_map not None):
        self.map = NativeMap(packed_map, spare_walls=MAX_SEEN_PROPS)
        self.replica = <netcode.Replica*>PyMem_Calloc(1, sizeof(netcode.Replica))
        self.picture = <Picture*>PyMem_Calloc(1, sizeof(Picture))
        if not self.replica or not self.picture:
            raise MemoryError
        netcode.start_replica(self.replica, &self.map.terrain)

    def __dealloc__(self):
        PyMem_Free(self.replica)
        PyMem_Free(self.picture)

    @property
    def playing(self):
        return netcode.is_playing(self.replica)

    def receive(self, bytes snapshot not None, seconds):
        if not netcode.receive(self.replica, snapshot, len(snapshot), moment(seconds)):
            raise ValueError("the server sent a damaged snapshot")

    def drive(self, throttle=None, steer=None, aim=None, fire=None):
        cdef Control control = self.replica.wish
        set_controls(&control, throttle, steer, aim, fire)
        netcode.set_wish(self.replica, control)

    def keep_controls_of(self, Replica other not None):
        netcode.set_wish(self.replica, other.replica.wish)

    def input_due(self, seconds):
        """When `take_input` will next have something, if nothing changes before."""
        return netcode.input_due(self.replica, moment(seconds))

    def take_input(self, seconds):
        """The message that must be sent now, or None."""
        cdef const Input* given = netcode.take_input(self.replica, moment(seconds))
        return (<const char*>given)[:sizeof(Input)] if given else None

    def view(self, names):
        """The newest snapshot."""
        cdef const Mirror* mirror = &self.replica.mirror
        cdef Body body = own_body(mirror)
        me = tank_view(mirror.own[<int>OWN_ID], body, own_status(mirror), names)
        return View(mirror.tick, me, tank_views(mirror, names), bullet_views(mirror),
                    prop_views(mirror), mirror.own[<int>OWN_SCORE],
                    body.reload_ticks * mirror.tuning.tick_seconds,
                    <uint32_t>mirror.own[<int>OWN_KILLS], <uint32_t>mirror.own[<int>OWN_DEATHS])

    def picture_at(self, seconds):
        """What the page would draw: the kernel's Picture, as dictionaries."""
        cdef Picture* picture = self.picture
        netcode.draw(self.replica, picture, moment(seconds))
        return <dict>picture.summary | {
            "tanks": [picture.tanks[i] for i in range(<int>picture.summary.tank_count)],
            "bullets": [picture.bullets[i] for i in range(<int>picture.summary.bullet_count)],
            "props": [picture.props[i] for i in range(<int>picture.summary.prop_count)],
            "effects": [picture.effects[i] for i in range(<int>picture.summary.effect_count)],
        }
