"""Drives straight at the nearest enemy, and feels its way along walls with two rays."""

from tanksim import Controls, View

FEELER = 120


def act(view: View) -> Controls:
    enemy = view.nearest_enemy()
    left, right = (view.ray(view.me.heading + side, FEELER) for side in (-0.4, 0.4))
    if min(left, right) < FEELER:
        throttle, steer = (0.5 if min(left, right) > 50 else -0.5), 1.0
    else:
        throttle, steer = 1, 2 * view.turn_to(enemy) if enemy else 0
    if enemy is None:
        return Controls(throttle, steer)
    return Controls(throttle, steer, aim=view.angle_to(enemy), fire=view.can_see(enemy))
