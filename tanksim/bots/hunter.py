"""builtin:hunter. It roams until it meets an enemy, circles in on it, and dodges its shots."""

import math
import random

from tanksim import BulletView, Controls, View

CLEARANCE = 130
CIRCLING_DISTANCE = 380
DANGER_RADIUS = 45
TOP_SPEED = 220
TURNS_A_LEG = 120
DETOURS = (0, 0.5, -0.5, 1, -1, 1.6, -1.6, 2.3, -2.3)

course, turns_left, stuck_turns, reversing_turns = 0.0, 0, 0, 0


def is_open(view: View, angle: float) -> bool:
    return all(view.ray(angle + side, CLEARANCE) == CLEARANCE for side in (0, -0.3, 0.3))


def roam(view: View) -> float:
    """Keep to a course until it is blocked, then take the longest of a few."""
    global course, turns_left
    turns_left -= 1
    if turns_left <= 0 or view.ray(course, CLEARANCE) < CLEARANCE:
        course = max((random.uniform(-3.14, 3.14) for _ in range(5)), key=view.ray)
        turns_left = TURNS_A_LEG
    return course


def drive(view: View, wanted: float) -> tuple[float, float]:
    """The throttle and the steering for the open way nearest to an angle."""
    global stuck_turns, reversing_turns
    stuck_turns = stuck_turns + 1 if abs(view.me.vx) + abs(view.me.vy) < 15 else 0
    if stuck_turns > 20:
        stuck_turns, reversing_turns = 0, 12
    if reversing_turns:
        reversing_turns -= 1
        return -1, 0.6
    way = next((wanted + d for d in DETOURS if is_open(view, wanted + d)), wanted + 3.14)
    turn = view.turn_to(way)
    return (1 if abs(turn) < 1 else 0.2), 3 * turn


def is_on_target(view: View, bullet: BulletView, velocity: tuple[float, float]) -> bool:
    """Whether the bullet would hit, if the tank went on at that velocity."""
    x, y = bullet.x - view.me.x, bullet.y - view.me.y
    vx, vy = bullet.vx - velocity[0], bullet.vy - velocity[1]
    return x * vx + y * vy < 0 and abs(x * vy - y * vx) < DANGER_RADIUS * math.hypot(vx, vy)


def act(view: View) -> Controls:
    enemy = view.nearest_enemy()
    if enemy is None:
        return Controls(*drive(view, roam(view)), aim=view.me.heading)
    has_shot = view.can_see(enemy)
    slant = 0 if not has_shot else 1.6 if view.distance_to(enemy) < CIRCLING_DISTANCE else 1.1
    throttle, steer = drive(view, view.angle_to(enemy) + slant)
    full_ahead = TOP_SPEED * math.cos(view.me.heading), TOP_SPEED * math.sin(view.me.heading)
    if any(not shot.mine and is_on_target(view, shot, full_ahead) for shot in view.bullets):
        throttle = -1
    return Controls(throttle, steer, aim=view.aim_at(enemy), fire=has_shot)
