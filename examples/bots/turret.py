"""Never moves. Shoots at the nearest enemy whenever no wall is in the way."""

from tanksim import Controls, View


def act(view: View) -> Controls:
    enemy = view.nearest_enemy()
    if enemy is None:
        return Controls()
    return Controls(aim=view.aim_at(enemy), fire=view.can_see(enemy))
