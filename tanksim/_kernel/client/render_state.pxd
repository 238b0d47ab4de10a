# The render state: one frame, ready to draw. Every field is a double, so that the page can read it
# all through one Float64Array. server/web/kernel.js lists the same names in the same order.

from libc.stdint cimport uint32_t

from tanksim._kernel.base.maths cimport Vec, along, between, wrap_angle
from tanksim._kernel.base.tuning cimport Kit, hull_scale
from tanksim._kernel.net.baseline cimport MAX_SEEN_DISCS, MAX_SEEN_PROPS, MAX_SEEN_TANKS, Status
from tanksim._kernel.sim.body cimport Body

cdef enum:
    MAX_TRACERS = 256
    MAX_EFFECTS = 128

cdef enum EffectKind:
    MUZZLE_FLASH
    WALL_IMPACT
    TANK_IMPACT
    EXPLOSION
    ITEM_TAKEN
    BOX_BROKEN

cdef struct DrawnTank:
    double id
    double x
    double y
    double heading
    double turret
    double vx
    double vy
    double hp
    double full_hp
    double level
    double scale
    double team
    double perks
    double carried_look
    double carried_team
    double colour  # and the rest are its kit's
    double barrels
    double pellets
    double bullet_range
    double blast_radius

cdef struct DrawnBullet:
    double x
    double y
    double angle
    double flown  # from the muzzle
    double style
    double mine
    double damage
    double pellets
    double blast_radius

cdef struct DrawnProp:
    double x
    double y
    double angle
    double look
    double team
    double age_seconds  # in view

cdef struct DrawnDisc:
    double id
    double x
    double y
    double radius
    double look
    double team
    double stops_bullets

cdef struct Effect:
    double kind
    double x
    double y
    double angle
    double mine
    double radius  # of an explosion that is a blast, or else 0

cdef struct Summary:
    double playing  # 1 once the clocks are set, and the rest means something
    double tank_count
    double bullet_count
    double prop_count
    double body_count
    double effect_count  # each effect is in one render state only
    double reloaded  # 0 to 1
    double respawn_seconds
    double score
    double kills
    double deaths
    double killer_id
    double shield_seconds  # and the own tank's other perks, in the order of Perk
    double speed_seconds
    double rapid_fire_seconds
    double ricochet_seconds
    double missile_seconds
    double frozen_seconds
    double rtt_ms
    double lead_ms  # of the own tank over the newest snapshot
    double delay_ms  # of the other tanks behind it
    double snapshots
    double corrections
    double late_inputs
    double gaps  # of over GAP_MS between two snapshots
    double loss_percent  # of the messages on a connection, going by its stalls
    double connections
    double is_link_bad
    double bytes_received
    double tick  # of the world, at which the own tank is drawn
    double followed  # which of the tanks the view is centred on; not 0 only while the own is dead

cdef struct RenderState:
    Summary summary
    DrawnTank tanks[<int>MAX_SEEN_TANKS + 1]  # the own tank first
    DrawnBullet bullets[<int>MAX_TRACERS]
    DrawnProp props[<int>MAX_SEEN_PROPS]
    DrawnDisc discs[<int>MAX_SEEN_DISCS]
    Effect effects[<int>MAX_EFFECTS]


cdef inline float blend_angle(float start, float end, float share) noexcept nogil:
    return wrap_angle(start + wrap_angle(end - start) * share)


cdef inline Body blend(const Body* start, const Body* end, float share) noexcept nogil:
    """For drawing only: `forward` is not kept up."""
    cdef Body body = start[0]
    body.at = along(start.at, between(start.at, end.at), share)
    body.velocity = end.velocity
    body.heading = blend_angle(start.heading, end.heading, share)
    body.turret = blend_angle(start.turret, end.turret, share)
    return body


cdef inline void draw_tank(
    DrawnTank* drawn, uint32_t id, const Body* body, Status status, const Kit* kits
) noexcept nogil:
    cdef const Kit* kit = &kits[status.kit]
    drawn[0] = DrawnTank(
        id, body.at.x, body.at.y, body.heading, body.turret, body.velocity.x, body.velocity.y,
        status.hp, kit.hit_points, status.level, hull_scale(body.size), status.team, status.perks,
        status.carried_look, status.carried_team, kit.colour, kit.barrels, kit.pellets,
        kit.bullet_range, kit.blast_radius)


cdef inline void show_effect(RenderState* render, Effect effect) noexcept nogil:
    if render.summary.effect_count < MAX_EFFECTS:
        render.effects[<int>render.summary.effect_count] = effect
        render.summary.effect_count += 1


cdef inline void add_effect(
    RenderState* render, int kind, Vec at, float angle, bint mine
) noexcept nogil:
    show_effect(render, Effect(kind, at.x, at.y, angle, mine, 0))
