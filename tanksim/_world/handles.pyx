"""Handles to the tanks and props of a world. One that is used after its removal raises."""

cimport cython
from libc.stdint cimport INT32_MAX, INT32_MIN, int32_t, uint8_t

from tanksim.kits import kit_document
from tanksim.views import PERKS, look_names, look_number, perk_names

cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.ai.flow_field cimport plan_route
from tanksim._kernel.base.maths cimport Vec, step_angle
from tanksim._kernel.base.tuning cimport LEVELS
from tanksim._kernel.collision.geometry cimport Polygon, Quad, corner
from tanksim._kernel.combat.damage cimport damage_tank, wound
from tanksim._kernel.sim.body cimport FROZEN, Body, Control, set_perk
from tanksim._kernel.sim.kits cimport set_kit, set_level
from tanksim._kernel.sim.movement cimport hull_shape
from tanksim._kernel.sim.spawning cimport (
    PLACEMENT_TRIES, find_place, find_place_near, full_sized, is_on_open_ground, new_body, revive,
)
from tanksim._world.arguments cimport (
    choice, damage_amount, finite, integer, point, position, set_controls, steps_of,
)
from tanksim._world.state cimport WorldState

cdef enum:
    NEAR_TRIES = 64

cdef str HOW_TO_MOVE = "To put it somewhere, with a new life, call tank.respawn(x, y, heading)"


cdef dict placement(x, y, str angle_name, angle):
    """Optional arguments as the plain numbers that an observer can keep."""
    cdef dict plain = {} if angle is None else {angle_name: finite(angle_name, angle, 1e9)}
    cdef Vec at
    if x is not None or y is not None:
        at = position(x, y)
        plain["x"], plain["y"] = at.x, at.y
    return plain


cdef object plain_point(str name, value):
    if value is None:
        return None
    cdef Vec at = point(name, value)
    return at.x, at.y


cdef Body place_body(WorldState world, x, y, heading, near, Body like, uint8_t team) except *:
    """A body for a new life, from the arguments of add_tank or respawn."""
    cdef bint is_placed = x is not None or y is not None
    cdef Body body = new_body(position(x, y) if is_placed else Vec(0, 0),
                              steps_of("heading", heading), &like)
    cdef Vec centre = Vec(0, 0) if near is None else point("near", near)
    world._claim()
    if is_placed:
        if not is_on_open_ground(&world.state, &body):
            raise ValueError(f"a tank at ({x}, {y}) would be in a wall or off the map")
    elif near is None or not find_place_near(&world.state, &body, team, centre, NEAR_TRIES):
        if not find_place(&world.state, &body, team, heading is not None, PLACEMENT_TRIES):
            raise ValueError("the map has no free ground for another tank")
    return body


cdef kernel.Ref culprit(WorldState world, by) except *:
    """From the `by` of a command. A tank that has been removed is nobody."""
    if not (by is None or isinstance(by, Tank) and (<Tank>by).world is world):
        raise ValueError(f"by must be a tank of this world or None, not {by!r}")
    if by is None or not by.present:
        return kernel.nobody()
    return kernel.ref_to(&world.state, (<Tank>by).slot)


cdef class Handle:
    """Two handles to the same thing are equal."""

    def __cinit__(self, WorldState world not None):
        self.world = world

    def __eq__(self, other):
        return (type(other) is type(self) and (<Handle>other).world is self.world
                and (<Handle>other).id == self.id)

    def __hash__(self):
        return self.id

    def __repr__(self):
        return f"<{type(self).__name__} {self.id}>"


@cython.final
cdef class Tank(Handle):
    """From `World.add_tank`."""

    cdef kernel.Tank* _record(self) except NULL:
        self.world._claim()
        if not self.id or self.world.state.tanks[self.slot].id != self.id:
            raise ValueError(f"tank {self.id} has been removed from its world")
        return &self.world.state.tanks[self.slot]

    cdef kernel.Tank* _command(self, str name, dict arguments) except NULL:
        """The record, for a change that a replay must make again."""
        cdef kernel.Tank* tank = self._record()
        if self.world._observer is not None:
            self.world._observer.note(name, arguments | {"tank": self.id})
        return tank

    def drive(self, throttle=None, steer=None, aim=None, fire=None, *, lag_ticks=None):
        """Set the controls that are given. Each is held until it is changed."""
        self._record()
        cdef Control control = self.world.state.controls[self.slot]
        set_controls(&control, throttle, steer, aim, fire)
        if lag_ticks is not None:
            control.lag_ticks = integer("lag_ticks", lag_ticks, 0, 255)
        self.world.state.controls[self.slot] = control

    def grant(self, perk, seconds):
        """Give one of PERKS for a time, or until the tank's next life. 0 seconds takes it away."""
        cdef int index = choice("perk", perk, PERKS)
        cdef double lasts = finite("seconds", seconds, 1e9)
        cdef double ticks = lasts * self.world.state.tuning.tick_rate
        cdef kernel.Tank* tank = self._command("grant", {"perk": perk, "seconds": lasts})
        set_perk(&tank.body, index, <int>min(max(ticks + 0.5, 0), 65535))

    def damage(self, amount, by=None):
        """Hurt it as a bullet from the tank `by` would. Returns the events that this raises."""
        cdef int32_t points = damage_amount("amount", amount)
        cdef kernel.Ref source = culprit(self.world, by)
        cdef kernel.Tank* tank = self._command("damage", {"amount": points, "by": source.id})
        cdef int first_event = self.world._begin_command()
        damage_tank(&self.world.state, self.slot, points, source, tank.body.at)
        return self.world._end_command(first_event)

    def kill(self, by=None):
        """Like `damage` of all its health, whatever its shield."""
        cdef kernel.Ref source = culprit(self.world, by)
        cdef kernel.Tank* tank = self._command("kill", {"by": source.id})
        cdef int first_event = self.world._begin_command()
        if tank.alive:
            wound(&self.world.state, self.slot, tank.hp, source, tank.body.at, True)
        return self.world._end_command(first_event)

    def heal(self):
        set_level(&self.world.state, self.slot, self._command("heal", {}).body.level)

    def respawn(self, x=None, y=None, heading=None, *, near=None):
        """Begin a new life now: at (x, y), in sight of the point `near`, or on free ground."""
        near = plain_point("near", near)
        cdef kernel.Tank* tank = self._command(
            "respawn", placement(x, y, "heading", heading) | {"near": near})
        cdef Body body = full_sized(&self.world.state, tank.body.level, tank.body.kit)
        tank.alive = False  # its own hull is neither in the way nor an enemy
        try:
            body = place_body(self.world, x, y, heading, near, body, tank.team)
        finally:
            tank.alive = tank.hp > 0
        self._record()
        revive(&self.world.state, self.slot, body)

    def watch(self, other):
        """While this tank is dead, centre its view on another, until its next life. None stops."""
        if not (other is None or isinstance(other, Tank) and (<Tank>other).world is self.world):
            raise ValueError(f"what a tank watches must be a tank of its world, not {other!r:.60}")
        cdef kernel.Ref watched = culprit(self.world, other)
        self._command("watch", {"other": watched.id})
        self.world.state.watched[self.slot] = watched if watched.id else kernel.Ref(0, 0)

    @property
    def watching(self):
        """The other tank that its view is centred on now, or None."""
        self._record()
        cdef int32_t slot = kernel.followed_slot(&self.world.state, self.slot)
        if slot == self.slot:
            return None
        return handle(Tank, self.world, kernel.ref_to(&self.world.state, slot))

    def show_carrying(self, look, team=0):
        """Have clients draw an item on the tank, or with None, nothing."""
        cdef uint8_t side = integer("team", team, 0, 255)
        cdef uint8_t number = 0 if look is None else look_number(look, self.world.looks)
        cdef kernel.Tank* tank = self._command("show_carrying", {"look": look, "team": side})
        tank.carried_look, tank.carried_team = number, side

    def clear_counts(self):
        """Set the score, kills, deaths, shots and hits to zero."""
        cdef kernel.Tank* tank = self._command("clear_counts", {})
        tank.score = tank.kills = tank.deaths = tank.shots = tank.hits = 0

    @property
    def present(self):
        """False once the tank has been removed."""
        return self.id != 0 and self.world.state.tanks[self.slot].id == self.id

    @property
    def x(self):
        return self._record().body.at.x

    @x.setter
    def x(self, x):
        raise AttributeError(f"a tank's x cannot be set. {HOW_TO_MOVE}")

    @property
    def y(self):
        return self._record().body.at.y

    @y.setter
    def y(self, y):
        raise AttributeError(f"a tank's y cannot be set. {HOW_TO_MOVE}")

    @property
    def vx(self):
        return self._record().body.velocity.x

    @property
    def vy(self):
        return self._record().body.velocity.y

    @property
    def heading(self):
        return self._record().body.heading

    @heading.setter
    def heading(self, heading):
        raise AttributeError(f"a tank's heading cannot be set. {HOW_TO_MOVE}")

    @property
    def turret(self):
        return self._record().body.turret

    @property
    def hp(self):
        """It can be set from 1 to `max_hp`. A dead tank stays at 0."""
        return self._record().hp

    @hp.setter
    def hp(self, hp):
        cdef int32_t wanted = integer("hp", hp, 1, self.max_hp)
        cdef kernel.Tank* tank = self._command("set", {"hp": wanted})
        tank.hp = wanted if tank.alive else 0

    @property
    def max_hp(self):
        return self.world.state.kits[self._record().body.kit].hit_points

    @property
    def kit(self):
        """A Kit, or None for that of its level. With a new one it keeps its share of health."""
        cdef int32_t number = self._record().body.kit
        return self.world._kits[number - LEVELS - 1] if number > LEVELS else None

    @kit.setter
    def kit(self, kit):
        document = None if kit is None else kit_document(kit)
        cdef int32_t number = self._record().body.level
        if kit is not None:
            number = self.world._kit_number(kit)
        self._command("set_kit", {"kit": document})
        set_kit(&self.world.state, self.slot, number)

    @property
    def _respawn_ticks(self):
        return self._record().respawn_ticks

    @property
    def _frozen_ticks(self):
        return self._record().body.perk_ticks[<int>FROZEN]

    @property
    def _reload_ticks(self):
        return self._record().body.reload_ticks

    @_reload_ticks.setter
    def _reload_ticks(self, ticks):
        cdef int32_t wanted = integer("reload_ticks", ticks, 0, 65535)
        self._command("set", {"_reload_ticks": wanted}).body.reload_ticks = wanted

    def _start_dead(self, respawn_ticks):
        """End this life without an event or a death, for a player who left dead and is back."""
        cdef int32_t wait = integer("respawn_ticks", respawn_ticks, 0, 65535)
        cdef kernel.Tank* tank = self._command("start_dead", {"respawn_ticks": wait})
        tank.hp, tank.alive, tank.respawn_ticks = 0, False, wait

    @property
    def alive(self):
        return self._record().alive != 0

    @property
    def kills(self):
        return self._record().kills

    @property
    def deaths(self):
        return self._record().deaths

    @property
    def shots(self):
        return self._record().shots

    @property
    def hits(self):
        """Shots of its own that did damage."""
        return self._record().hits

    @property
    def score(self):
        """Whatever a mode sets it to."""
        return self._record().score

    @score.setter
    def score(self, score):
        cdef int32_t wanted = integer("score", score, INT32_MIN, INT32_MAX)
        self._command("set", {"score": wanted}).score = wanted

    @property
    def team(self):
        return self._record().team

    @team.setter
    def team(self, team):
        cdef uint8_t wanted = integer("team", team, 0, 255)
        self._command("set", {"team": wanted}).team = wanted

    @property
    def perks(self):
        return perk_names(self._record().body.perks)

    @property
    def goal(self):
        """The (x, y) that a bot drives to and stays around, fighting as it goes; or None."""
        self._record()
        cdef const kernel.Brain* brain = &self.world.state.brains[self.slot]
        return (brain.order.x, brain.order.y) if brain.has_order and not brain.chased.id else None

    @goal.setter
    def goal(self, goal):
        goal = plain_point("goal", goal)
        cdef Vec order = Vec(0, 0) if goal is None else point("goal", goal)
        self.world._make_room_for_routes()
        cdef bint is_bot = self._command("set", {"goal": goal}).bot
        cdef kernel.Brain* brain = &self.world.state.brains[self.slot]
        brain.order, brain.has_order = order, is_bot and goal is not None
        brain.chased = kernel.Ref(0, 0)
        if brain.has_order:
            plan_route(&self.world.state, order)

    @property
    def bot(self):
        return self._record().bot != 0

    @property
    def level(self):
        """1 to 6. Setting it heals the tank, and the hull grows as soon as it fits."""
        return self._record().body.level

    @level.setter
    def level(self, level):
        cdef uint8_t wanted = integer("level", level, 1, LEVELS)
        self._command("set", {"level": wanted})
        set_level(&self.world.state, self.slot, wanted)

    @property
    def polygon(self):
        """The hull's four corners."""
        cdef Quad quad
        cdef Polygon hull = hull_shape(&quad, &self._record().body)
        return [(corner(hull, i).x, corner(hull, i).y) for i in range(4)]


@cython.final
cdef class Prop(Handle):
    """An item, or a wall or crate that appeared in play."""

    cdef kernel.Prop* _record(self) except NULL:
        self.world._claim()
        if not self.present:
            raise ValueError(f"prop {self.id} is no longer in its world")
        return &self.world.state.props[self.slot]

    @property
    def present(self):
        return self.id != 0 and self.world.state.props[self.slot].id == self.id

    @property
    def look(self):
        return look_names(self.world.looks)[self._record().placing.look]

    @property
    def x(self):
        return self._record().placing.x

    @property
    def y(self):
        return self._record().placing.y

    @property
    def angle(self):
        return step_angle(self._record().placing.angle << 8)

    @property
    def team(self):
        return self._record().placing.team
