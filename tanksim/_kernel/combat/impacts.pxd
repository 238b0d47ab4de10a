# What happens where a bullet's line ends: a blast, a broken crate, a ricochet, a missile's turn.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.base.maths cimport (
    Vec, along, angle_steps, bearing, between, clamp, direction, dot, step_angle, wrap_angle,
)
from tanksim._kernel.base.tuning cimport Kit
from tanksim._kernel.collision.geometry cimport around, nearest_normal
from tanksim._kernel.collision.sectors cimport NO_SLOT
from tanksim._kernel.collision.terrain cimport wall_shape
from tanksim._kernel.combat.damage cimport Blast, explode
from tanksim._kernel.sim.body cimport HUNTED, set_perk
from tanksim._kernel.sim.looks cimport CRATE, placed_at
from tanksim._kernel.sim.pool cimport new_id
from tanksim._kernel.sim.props cimport prop_ref, remove_prop
from tanksim._kernel.sim.raycast cimport Ray, nearest_enemy
from tanksim._kernel.sim.shots cimport BOUNCING, HIT_WALL, HOMING, SPENT, Shot, find_end
from tanksim._kernel.sim.state cimport BREAK, Bullet, State, Tank, nobody, raise_event, ref_to

cdef enum:
    LOCK_RANGE = 700


cdef inline void burst(
    State* world, const Bullet* bullet, int32_t struck_slot, uint32_t tick
) noexcept nogil:
    """A shell explodes where it ends. Like a bullet, its blast spares the shooter's side."""
    cdef const Kit* kit = &world.kits[bullet.shot.kit]
    cdef Blast blast
    if kit.blast_radius:
        blast = Blast(along(bullet.at, bullet.shot.forward, -0.5), kit.blast_radius, kit.damage,
                      bullet.owner, bullet.owner.id, bullet.team, struck_slot)
        explode(world, &blast, tick)


cdef inline void start_leg(
    State* world, Bullet* bullet, float angle, float most, uint32_t tick
) noexcept nogil:
    """Fly on from where the bullet is. To clients it is a new one."""
    cdef Shot* shot = &bullet.shot
    bullet.range_left -= max(shot.reach, <float>0)
    if bullet.range_left > 1:
        shot.muzzle, shot.born, shot.length = bullet.at, tick, min(most, bullet.range_left)
        shot.angle, shot.forward = step_angle(angle_steps(angle)), direction(angle)
        shot.legs += shot.legs < 255
        bullet.id, bullet.alive = new_id(&world.bullet_pool), True
        find_end(shot, world.terrain, 0)


cdef inline void bounce(State* world, Bullet* bullet, uint32_t tick) noexcept nogil:
    cdef Vec forward = bullet.shot.forward
    cdef Vec normal = nearest_normal(
        wall_shape(world.terrain, &world.terrain.walls[bullet.shot.wall]), bullet.at)
    bullet.at = along(bullet.at, forward, -0.5)  # back along its line, which is clear
    start_leg(world, bullet, bearing(along(forward, normal, -2 * dot(forward, normal))),
              bullet.range_left, tick)


cdef inline Tank* locked_target(State* world, Bullet* bullet) noexcept nogil:
    """A missile keeps its target while that lives, and otherwise takes the nearest ahead."""
    cdef Ray eye = Ray(bullet.at, bullet.shot.forward, 0, 0, bullet.owner.id, bullet.team)
    cdef int32_t slot = bullet.target.slot
    if slot == NO_SLOT or world.tanks[slot].id != bullet.target.id or not world.tanks[slot].alive:
        slot = nearest_enemy(world, &eye, around(bullet.at, LOCK_RANGE, LOCK_RANGE))
        bullet.target = nobody() if slot == NO_SLOT else ref_to(world, slot)
    return NULL if slot == NO_SLOT else &world.tanks[slot]


cdef inline void home(State* world, Bullet* bullet, uint32_t tick) noexcept nogil:
    """Each leg lasts from one snapshot to the next, so clients are told of every one."""
    cdef int32_t ticks = world.tuning.snapshot_ticks
    cdef float angle = bullet.shot.angle, most = world.tuning.missile_turn * ticks
    cdef Tank* target = locked_target(world, bullet)
    if target:
        angle += clamp(wrap_angle(bearing(between(bullet.at, target.body.at)) - angle), -most, most)
        set_perk(&target.body, HUNTED, 3 * ticks)
    start_leg(world, bullet, angle, world.kits[bullet.shot.kit].bullet_stride * ticks, tick)


cdef inline void end_line(State* world, Bullet* bullet, uint32_t tick) noexcept nogil:
    """For a bullet that has just reached the end of its line. It may fly on."""
    cdef int32_t slot = bullet.shot.wall - world.terrain.wall_count
    if bullet.shot.ending == SPENT and bullet.shot.style == HOMING:
        home(world, bullet, tick)
    elif bullet.shot.ending != HIT_WALL:
        pass
    elif slot >= 0 and world.props[slot].placing.look == CRATE:
        if world.props[slot].id:  # or another bullet has broken it on this tick
            raise_event(world, BREAK, bullet.owner, prop_ref(world, slot),
                        placed_at(world.props[slot].placing))
            remove_prop(world, slot)
    elif bullet.shot.style == BOUNCING and bullet.shot.legs < world.tuning.ricochets:
        bounce(world, bullet, tick)
    if not bullet.alive and bullet.shot.ending <= HIT_WALL:
        burst(world, bullet, NO_SLOT, tick)
