"""Keeps side-on to its enemy, and changes direction at random so that led shots miss."""

import math
import random

from tanksim import Controls, View

direction = 1  # a bot remembers things between turns in its module's variables


def act(view: View) -> Controls:
    global direction
    enemy, me = view.nearest_enemy(), view.me
    if enemy is None or not view.can_see(enemy):
        return Controls(throttle=0.7, steer=1 if view.ray(me.heading) < 150 else 0)
    is_under_fire = any(not bullet.mine for bullet in view.bullets)
    is_blocked = view.ray(me.heading + (0 if direction > 0 else math.pi)) < 70
    if is_blocked or (is_under_fire and random.random() < 0.08):
        direction = -direction
    side_on = view.turn_to(view.angle_to(enemy) + math.pi / 2)
    return Controls(throttle=direction, steer=3 * side_on, aim=view.aim_at(enemy), fire=True)
