"""What a player knows, for Python: from snapshots, or straight from a world."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint8_t, uint32_t

from functools import lru_cache

import numpy as np

from tanksim.views import (
    BodyView, BulletView, KitView, PropView, SightedTank, TankView, View, WeaponView, look_names,
    own_look_names, perk_names,
)

from tanksim._world.arguments cimport finite, observation_layout, position, set_controls
from tanksim._world.handles cimport Tank
cimport tanksim._kernel.client.link as paths
cimport tanksim._kernel.client.replica as netcode
from tanksim._kernel.ai.observation cimport (
    Layout, Observation, Sighting, begin_observation, row_width, see_bullet, see_tank,
    write_observation,
)
from tanksim._kernel.base.bits cimport BITS_SLACK
from tanksim._kernel.base.maths cimport Vec, direction, step_angle, wrap_angle
from tanksim._kernel.base.tuning cimport MAX_KITS, Kit, hull_scale
from tanksim._kernel.client.render_state cimport RenderState
from tanksim._kernel.collision.terrain cimport MAX_COORDINATE, Terrain, first_wall, is_clear_between
from tanksim._kernel.net.baseline cimport (
    MAX_SEEN_PROPS, OWN_DEATHS, OWN_ID, OWN_KILLS, OWN_SCORE, Baseline, SeenBullet, SeenDisc,
    SeenProp, SeenTank, Status, disc_place, disc_velocity, is_in_flight, other_body, own_body,
    own_status, seen_units, snapshot_seconds,
)
from tanksim._kernel.net.inputs cimport Input
from tanksim._kernel.net.interest cimport Interest, write_snapshot
from tanksim._kernel.net.snapshot cimport SNAPSHOT_BYTES
from tanksim._kernel.sim.body cimport Body, Control
from tanksim.maps._native cimport NativeMap, address_of

cdef extern from "Python.h":
    void* PyMem_Calloc(size_t count, size_t size)


cdef double moment(seconds) except? 0:
    return finite("seconds", seconds, 1e12)


cdef double tidy_number(double number):
    """Without the digits that a float has made up, which would only lengthen the JSON."""
    return float(f"{number:.6g}")


@lru_cache(maxsize=4096)
def _kit_view(bytes record not None, int tick_rate):
    cdef const Kit* kit = <const Kit*><const char*>record
    weapon = WeaponView(
        kit.damage, tidy_number(<double>kit.reload_ticks / tick_rate),
        tidy_number(kit.bullet_stride * tick_rate), tidy_number(kit.bullet_range), kit.pellets,
        tidy_number(kit.spread), kit.barrels, tidy_number(kit.blast_radius))
    return KitView(kit.hit_points, tidy_number(kit.speed), tidy_number(kit.hull_turn * tick_rate),
                   tidy_number(hull_scale(kit.size)),
                   None if kit.colour < 0 else f"#{kit.colour:06x}", weapon)


cdef const Kit* known_kit(const Baseline* baseline, uint32_t number) noexcept:
    """A view can still be asked for after a damaged snapshot, so the number may be anything."""
    return &baseline.kits[number % MAX_KITS]


cdef tuple tank_fields(
    const Baseline* baseline, uint32_t id, Body body, Status status, names, tuple looks
):
    cdef bytes kit = (<const char*>known_kit(baseline, status.kit))[:sizeof(Kit)]
    try:
        name = names[id]
    except KeyError:
        name = ""
    return (id, name, body.at.x, body.at.y, body.velocity.x, body.velocity.y, body.heading,
            body.turret, status.hp, status.level, status.team, perk_names(status.perks),
            looks[status.carried_look % len(looks)],
            _kit_view(kit, max(baseline.tuning.tick_rate, 1)))


cdef list tank_views(const Baseline* baseline, names, tuple looks, Vec eye, const Terrain* sight):
    """With `sight`, each says whether a shot from `eye` would reach it."""
    cdef list views = []
    cdef SeenTank seen
    cdef Body body
    for seen in baseline.tanks[:baseline.tank_count]:
        if seen.status.fields.hp:
            body = other_body(&seen, snapshot_seconds(baseline))
            fields = tank_fields(baseline, seen.id, body, seen.status.fields, names, looks)
            views.append(SightedTank(*fields, is_clear_between(sight, eye, body.at, False))
                         if sight else TankView(*fields))
    return views


cdef list bullet_views(const Baseline* baseline):
    cdef list views = []
    cdef SeenBullet seen
    cdef Vec at, velocity
    for seen in baseline.bullets[:baseline.bullet_count]:
        if is_in_flight(&seen, known_kit(baseline, seen.kit), &baseline.tuning, baseline.tick, &at,
                        &velocity):
            views.append(BulletView(at.x, at.y, velocity.x, velocity.y, seen.mine != 0))
    return views


cdef list prop_views(const Baseline* baseline, tuple looks):
    cdef SeenProp seen
    return [
        PropView(looks[seen.placing.look], seen.placing.x, seen.placing.y,
                 step_angle(seen.placing.angle << 8), seen.placing.team)
        for seen in baseline.props[:baseline.prop_count]
    ]


cdef list body_views(const Baseline* baseline, tuple looks):
    cdef list views = []
    cdef SeenDisc seen
    cdef Vec at, velocity
    for seen in baseline.discs[:baseline.disc_count]:
        at, velocity = disc_place(&seen), disc_velocity(&seen, snapshot_seconds(baseline))
        views.append(BodyView(seen.id, looks[seen.look], at.x, at.y, velocity.x, velocity.y,
                              seen_units(seen.radius), seen.hp if seen.hp else None, seen.team,
                              seen.fixed != 0, seen.solid != 0))
    return views


cdef object whole_view(
    const Baseline* baseline, names, tuple looks, walls, zones, markers, const Terrain* sight
):
    cdef Body body = own_body(baseline)
    me = TankView(*tank_fields(baseline, baseline.own[<int>OWN_ID], body, own_status(baseline),
                               names, looks))
    return View(baseline.tick, me, tank_views(baseline, names, looks, body.at, sight),
                bullet_views(baseline), prop_views(baseline, looks), baseline.own[<int>OWN_SCORE],
                body.reload_ticks * baseline.tuning.tick_seconds,
                <uint32_t>baseline.own[<int>OWN_KILLS], <uint32_t>baseline.own[<int>OWN_DEATHS],
                me.kit.weapon.speed, zones, markers, walls, body_views(baseline, looks))


cdef object wall_distance(const Terrain* terrain, x, y, angle, reach, bint low_walls_too):
    cdef double most = max(finite("reach", reach, 3 * MAX_COORDINATE), 0)
    cdef Vec forward = direction(wrap_angle(finite("angle", angle, 1e9)))
    cdef double distance = first_wall(terrain, position(x, y), forward, most,
                                      low_walls_too).distance
    return min(distance, most)


cdef Sighting tank_sighting(tank) except *:
    return Sighting(position(tank.x, tank.y), Vec(tank.vx, tank.vy), tank.turret,
                    <float>tank.hp / <float>tank.kit.hit_points)


cdef object observe(const Terrain* terrain, view, sizes):
    cdef Layout layout = observation_layout(sizes)
    cdef Observation seen
    cdef Sighting sighting
    me = view.me
    begin_observation(&seen, layout, tank_sighting(me), me.heading, view.reload_seconds,
                      "shield" in me.perks, me.team)
    for tank in view.tanks:
        sighting = tank_sighting(tank)
        see_tank(&seen, &sighting, tank.team)
    for bullet in view.bullets:
        if not bullet.mine:
            sighting = Sighting(Vec(bullet.x, bullet.y), Vec(bullet.vx, bullet.vy), 0, 0)
            see_bullet(&seen, &sighting)
    row = np.empty(row_width(layout), np.float32)
    write_observation(&seen, terrain, <float*>address_of(row), len(row))
    return row


@cython.final
cdef class ViewEncoder:
    """The server's side of one player's snapshots, without a link."""

    cdef Tank tank
    cdef Baseline baseline
    cdef Interest interest

    def __cinit__(self, Tank tank not None):
        self.tank = tank

    def snapshot(self):
        """What has changed since the last one."""
        cdef uint8_t[<int>SNAPSHOT_BYTES + <int>BITS_SLACK] out
        self.tank._record()
        return out[:write_snapshot(&self.interest, &self.tank.world.state, &self.baseline,
                                   self.tank.slot, 0, 0, out)]

    def view(self, names):
        """What a client would know after the next snapshot. Its tanks are SightedTanks."""
        self.snapshot()
        return whole_view(&self.baseline, names, look_names(self.tank.world.looks), self, (), (),
                          self.tank.world.state.terrain)

    def wall_distance(self, x, y, angle, reach, bint low_walls_too):
        self.tank.world._claim()
        return wall_distance(self.tank.world.state.terrain, x, y, angle, reach, low_walls_too)

    def observe(self, view, sizes):
        self.tank.world._claim()
        return observe(self.tank.world.state.terrain, view, sizes)


cdef int path_index(int path) except -1:
    if not 0 <= path < paths.PATHS:
        raise ValueError(f"there is no path {path}")
    return path


@cython.final
cdef class Link:
    """One or two connections, without their sockets. _kernel/client/link.pxd has each call."""

    cdef paths.Link link

    def __cinit__(self):
        self.start()

    def start(self):
        paths.start_link(&self.link)

    def is_wanted(self, path):
        return paths.is_wanted(&self.link, path_index(path))

    def is_opening(self, path):
        return paths.is_opening(&self.link, path_index(path))

    def greet(self, path):
        cdef const paths.Greeting* greeting = paths.greet(&self.link, path_index(path))
        return <dict>greeting[0] if greeting else None

    def is_news(self, path, bytes binary, seconds):
        binary = binary or b""
        return paths.is_news(&self.link, path_index(path), binary, len(binary), moment(seconds))

    def goes_on_without(self, path, bint is_only_connection):
        return paths.goes_on_without(&self.link, path_index(path), is_only_connection)

    @property
    def path_for_text(self):
        return paths.path_for_text(&self.link)


@cython.final
cdef class Replica:
    """A client's netcode in one world, without sockets. Times are seconds on a steady clock."""

    cdef netcode.Replica* replica
    cdef RenderState* render
    cdef NativeMap map
    cdef Link link
    cdef tuple looks

    def __cinit__(self, bytes packed_map not None, Link link=None, *, looks=()):
        self.link = link or Link()
        self.looks = look_names(own_look_names(looks))
        self.map = NativeMap(packed_map, spare_walls=MAX_SEEN_PROPS)
        self.replica = <netcode.Replica*>PyMem_Calloc(1, sizeof(netcode.Replica))
        self.render = <RenderState*>PyMem_Calloc(1, sizeof(RenderState))
        if not self.replica or not self.render:
            raise MemoryError
        netcode.start_replica(self.replica, &self.map.terrain, &self.link.link)

    def __dealloc__(self):
        PyMem_Free(self.replica)
        PyMem_Free(self.render)

    @property
    def playing(self):
        return netcode.is_playing(self.replica)

    @property
    def snapshots(self):
        """How many it has received."""
        return self.replica.interpolation.count

    def receive(self, bytes snapshot not None, seconds):
        if not netcode.receive(self.replica, snapshot, len(snapshot), moment(seconds)):
            raise ValueError("the server sent a damaged snapshot")

    def drive(self, throttle=None, steer=None, aim=None, fire=None):
        cdef Control control = self.replica.pending
        set_controls(&control, throttle, steer, aim, fire)
        netcode.set_pending_input(self.replica, control)

    def keep_controls_of(self, Replica other not None):
        netcode.set_pending_input(self.replica, other.replica.pending)

    def input_due(self, seconds, path=0):
        """When `take_input` must next be called, if nothing changes before."""
        return netcode.input_due(self.replica, path_index(path), moment(seconds))

    def take_input(self, seconds, path=0):
        """A message that must be sent on that path now, or None."""
        cdef const Input* given = netcode.take_input(self.replica, path_index(path),
                                                     moment(seconds))
        return (<const char*>given)[:sizeof(Input)] if given else None

    def view(self, names, zones=(), markers=()):
        """The newest snapshot."""
        return whole_view(&self.replica.baseline, names, self.looks, self, zones, markers, NULL)

    def wall_distance(self, x, y, angle, reach, bint low_walls_too):
        """How far a ray goes, up to `reach`, among the map's walls and the boxes in view."""
        return wall_distance(&self.map.terrain, x, y, angle, reach, low_walls_too)

    def observe(self, view, sizes):
        return observe(&self.map.terrain, view, sizes)

    def render_state_at(self, seconds):
        """What the page would draw: the kernel's RenderState, as dictionaries."""
        cdef RenderState* render = self.render
        netcode.draw(self.replica, render, moment(seconds))
        return <dict>render.summary | {
            "tanks": [render.tanks[i] for i in range(<int>render.summary.tank_count)],
            "bullets": [render.bullets[i] for i in range(<int>render.summary.bullet_count)],
            "props": [render.props[i] for i in range(<int>render.summary.prop_count)],
            "bodies": [render.discs[i] for i in range(<int>render.summary.body_count)],
            "effects": [render.effects[i] for i in range(<int>render.summary.effect_count)],
        }
