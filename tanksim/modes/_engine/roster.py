"""Who is in a game: people, the mode's own bots, and the bots that fill the empty places."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from weakref import WeakSet

from tanksim._core import World
from tanksim._util.player_names import appearance, distinct_name
from tanksim._world.handles import Tank
from tanksim.kits import Kit
from tanksim.modes._engine.display import Display
from tanksim.modes._engine.hooks import Hooks
from tanksim.modes._engine.rejoining import Condition, Departures
from tanksim.modes._engine.teams import neediest_team, next_transfer
from tanksim.modes._entities import Player

FILLER_SKILLS = (1, 2, 1, 2, 3)
CALL_SIGNS = (
    "Anvil Badger Cinder Dune Ember Flint Gravel Hornet Ingot Jackal Kiln Lynx Mortar Nickel Ochre "
    "Piston Quartz Rivet Sabre Tinder Umber Viper Wrench Yarrow Zinc"
)


def _call_signs() -> Iterator[str]:
    for lap in count():
        for sign in CALL_SIGNS.split():
            yield f"Bot {sign} {lap % 99 + 1}" if lap else f"Bot {sign}"


class Roster:
    def __init__(
        self, world: World, hooks: Hooks, display: Display, *, teams: int, filled_to: int
    ) -> None:
        self._world, self._hooks, self._display = world, hooks, display
        self._teams, self._filled_to = range(1, teams + 1), filled_to
        self._by_tank: dict[Tank | None, Player] = {}
        self._people: list[Player] = []
        self._fillers: dict[Player, None] = {}
        self._round_bots: set[Player] = set()
        self._appearances: dict[Player, str] = {}
        self._tabs: Counter[str | None] = Counter()
        self._rivals: set[object] = set()  # two at most, of those who have been in this round
        self._on_both_sides: set[str | None] = set()
        self._departures, self._call_signs = Departures(), _call_signs()
        self._tanks_removed = self._round_tick = 0
        self.everyone: WeakSet[Player] = WeakSet()
        """With those who have left, while anything still refers to them."""
        self.pause_seconds: float | None = None
        """Set between two rounds, when newcomers are frozen like the rest."""

    @property
    def by_tank(self) -> dict[Tank | None, Player]:
        """Oldest first."""
        self.forget_the_tankless()
        return self._by_tank

    @property
    def people(self) -> list[Player]:
        self.forget_the_tankless()
        return self._people

    def counts_for_record(self, player: Player) -> bool:
        """A round with nobody else, or against one's own other tab, counts for nothing."""
        return len(self._rivals) > 1 and player.id not in self._on_both_sides

    @property
    def has_tabs(self) -> bool:
        """Whether someone is here twice."""
        return any(tabs > 1 for tabs in self._tabs.values())

    def has_id(self, id: str | None) -> bool:
        return id in self._tabs

    def join(self, name: str, id: str | None) -> Player:
        """Add a person. Coming back, or in a second tab, they are no better off than before."""
        departure, other_tab = self._departures.take(id), self._other_tab(id)
        conditions = [departure.condition] if departure else []
        conditions += [Condition.of(other_tab)] if other_tab else []
        team = departure.team if departure else self._neediest_team(for_bot=False)
        is_full = len(self.by_tank) >= self._filled_to
        # Where the dead stay dead, one who may only watch must not take a living bot away.
        is_late = self._hooks.are_enabled and self._world.tick != self._round_tick
        yields_later = is_late and not (self._world.rules.respawn or self._is_world_full)
        if is_full and not yields_later:
            self._remove_a_filler(team)
        shown = distinct_name(name, set(self._appearances.values()))
        player = self._enter(shown, self._world.add_tank(team=team), id)
        player._unnumbered_name = name
        if departure:
            departure.put_back(player)
        self._hooks.call("on_join", player)
        if not yields_later:
            self.even_out()
        if player.tank.present and self.pause_seconds is None:
            for condition in conditions:
                condition.impose_on(player)
            if departure:
                player.score = departure.score
        if yields_later:
            if dead := [
                bot for bot in self._fillers if is_full and not bot.tank.alive and bot.team == team
            ]:
                self.remove(dead[-1])
            elif is_full and player.tank.present and player.tank.alive:
                self._remove_a_filler(team)
            self.even_out()
        return player

    def rename(self, player: Player, name: str) -> None:
        """As if they had joined under that name."""
        if player.tank in self.by_tank:
            others = {shown for each, shown in self._appearances.items() if each is not player}
            player.name = distinct_name(name, others)
        player._unnumbered_name = name

    def add_bot(self, name: str | None, skill: int, team: int | None, kit: Kit | None) -> Player:
        """One that a hook or a timer adds belongs to this round."""
        if self._is_world_full:
            self._remove_a_filler(0)
        player = self._enter_bot(name, skill, team)
        if kit:
            player.tank.kit = kit
            with suppress(ValueError):  # a larger hull needs more room
                player.tank.respawn()
        if self._hooks.are_running:
            self._round_bots.add(player)
        self._hooks.call("on_join", player)
        return player

    def remove(self, player: Player) -> None:
        """The tank stays in the world for the mode's last look."""
        if self.by_tank.get(player.tank) is not player:
            return
        self._departures.note(player)
        self._unlist(player)
        try:
            self.exit_zones(player)
            self.drop_load(player)
            self._hooks.call("on_leave", player)
        finally:
            if player.item:
                player.item.remove()
            if player.tank.present:
                player._keep_last_values()
                self._tanks_removed += 1
                self._world.remove_tank(player.tank)

    def forget_the_tankless(self) -> None:
        """A mode may have taken a player's tank out of the world directly."""
        if self._tanks_removed != self._world._tanks_removed:
            self._tanks_removed = self._world._tanks_removed
            for player in [p for p in self._by_tank.values() if not p.tank.present]:
                self._unlist(player)
                if player.item:
                    player.item.put_down(*player.item.place)

    def exit_zones(self, player: Player) -> None:
        while player._zones:
            self._hooks.call("on_exit", player, player._zones.pop())

    def drop_load(self, player: Player) -> None:
        if item := player.item:
            item.put_down(*item.place)
            self._hooks.call("on_drop", player, item)

    def freeze_if_paused(self, player: Player) -> None:
        if self.pause_seconds is not None:
            player.tank.grant("frozen", self.pause_seconds + 1)

    def begin_round(self) -> None:
        """Hooks are off. People change sides now, when it interrupts nothing."""
        for players in self.people, self.by_tank.values():
            while transfer := next_transfer(self._teams, players):
                self._transfer(*transfer)
        self._round_tick = self._world.tick
        self._departures.clear()
        self._rivals.clear()
        self._on_both_sides.clear()
        for player in self.by_tank.values():
            self._note_rival(player)

    def move_to(self, world: World, *, teams: int, filled_to: int, deals_teams: bool) -> None:
        """Give everyone a tank in another world. Hooks are off, and people get ground first."""
        tanks: dict[Player, Tank] = {}
        self._teams, self._filled_to = range(1, teams + 1), filled_to
        self.remove_spare_bots()
        for turn, player in enumerate(sorted(self.by_tank.values(), key=lambda p: p.is_bot)):
            team = player.team
            if deals_teams:
                team, player._has_fixed_team = teams and turn % teams + 1, False
            try:
                tanks[player] = world.add_tank(
                    team=team, bot=player.is_bot, skill=player._skill or 2
                )
            except ValueError:
                player._kick_reason = "the next map has no room for you"
                self.remove(player)
        self._by_tank = {tanks[player]: player for player in self._by_tank.values()}
        self._world, self._tanks_removed = world, 0
        self._departures.clear()
        for player, tank in tanks.items():
            player._tank = tank

    def remove_spare_bots(self) -> None:
        """Those that the mode added for a round, and fillers whose places people have taken."""
        for bot in [player for player in self.by_tank.values() if player in self._round_bots]:
            self.remove(bot)
        while self._fillers and len(self.by_tank) > self._filled_to:
            self._remove_a_filler(0)

    def even_out(self) -> None:
        """Fill the empty places with bots, and keep the teams within one tank of each other."""
        if len(self.by_tank) < self._filled_to or self._teams:
            self._hooks.run(self._even_out)
            if not self._hooks.are_enabled:  # a hook may have failed half way
                self._hooks.run(self._even_out)

    def close(self) -> None:
        """A mode's own attributes on two players may refer to each other."""
        self._filled_to = 0
        for player in self.everyone:
            player._on_change = _ignore
            for name in [name for name in vars(player) if name[0] != "_"]:
                delattr(player, name)

    def _even_out(self) -> None:
        while len(self.by_tank) < self._filled_to:
            turn = len(self._by_tank) // (len(self._teams) or 1)  # each team gets the same skills
            try:
                bot = self._enter_bot(None, FILLER_SKILLS[turn % len(FILLER_SKILLS)])
            except ValueError:  # a small map has room for fewer
                break
            self._fillers[bot] = None
            self._hooks.call("on_join", bot)
        while transfer := next_transfer(self._teams, self.by_tank.values()):
            player, team = transfer
            self._transfer(player, team)
            self.drop_load(player)
            if player.tank.present and player.tank.alive and self.pause_seconds is None:
                condition = Condition.of(player)
                with suppress(ValueError):  # on a crowded map it stays where it is
                    player.tank.respawn()
                condition.impose_on(player)

    def _transfer(self, player: Player, team: int) -> None:
        player.tank.team = team
        self._note_rival(player)
        self._display.announce("You have been moved to the other team", player)

    @property
    def _is_world_full(self) -> bool:
        return len(self.by_tank) >= len(self._world.tanks.id)

    def _neediest_team(self, *, for_bot: bool) -> int:
        return neediest_team(self._teams, self.by_tank.values(), for_bot=for_bot)

    def _other_tab(self, id: str | None) -> Player | None:
        return next((p for p in self.people if p.id == id), None) if self.has_id(id) else None

    def _remove_a_filler(self, team: int) -> None:
        """The newest, of `team` if it has any."""
        newest_first = [*reversed(self._fillers)]
        if newest_first:
            self.remove(next((bot for bot in newest_first if bot.team == team), newest_first[0]))

    def _enter_bot(self, name: str | None, skill: int, team: int | None = None) -> Player:
        if name is None:
            taken = {self._appearances[person] for person in self.people}
            name = next(sign for sign in self._call_signs if appearance(sign) not in taken)
        dealt = self._neediest_team(for_bot=True) if team is None else team
        bot = self._enter(name, self._world.add_tank(team=dealt, bot=True, skill=skill), None)
        bot._skill, bot._has_fixed_team = skill, team is not None
        return bot

    def _enter(self, name: str, tank: Tank, id: str | None) -> Player:
        player = self._by_tank[tank] = Player(name, tank, id, self._note_change)
        if not player.is_bot:
            self._people.append(player)
        if id is not None:
            self._tabs[id] += 1
        self.everyone.add(player)
        player._note_start()
        self._note_name(player)
        self._note_rival(player)
        self.freeze_if_paused(player)
        return player

    def _note_change(self, player: Player, what: str) -> None:
        notes = {"name": self._note_name, "team": self._note_team}
        notes.get(what, self._display.note_prompt)(player)
        self._display.is_stale = True

    def _note_team(self, player: Player) -> None:
        """A tank that has only just been put on the map goes to its new team's spawns."""
        self._note_rival(player)
        tank, start = player.tank, player._start
        is_unmoved = start and start[1:] == (self._world.tick, tank.x, tank.y) and tank.alive
        has_own_spawns = any(any(spawn[2:]) for spawn in self._world.map.spawns)
        if start and is_unmoved and has_own_spawns and start[0] != tank.team:
            with suppress(ValueError):  # on a crowded map it stays where it is
                tank.respawn()
            player._note_start()

    def _note_name(self, player: Player) -> None:
        self._appearances[player] = appearance(player.name)
        self._display.note_name(player)

    def _note_rival(self, player: Player) -> None:
        if len(self._rivals) < 2:
            self._rivals.add(player.id or player.tank.id)
        has_tabs = self._tabs[player.id] > 1
        if has_tabs and len({tab.team for tab in self._people if tab.id == player.id}) > 1:
            self._on_both_sides.add(player.id)

    def _unlist(self, player: Player) -> None:
        _ = player.counts  # they are kept for after the tank has gone
        del self._by_tank[player.tank]
        self._appearances.pop(player, None)
        self._fillers.pop(player, None)
        self._round_bots.discard(player)
        player._on_change = _ignore
        if not player.is_bot:
            self._people.remove(player)
        if player.id is not None:
            self._tabs[player.id] -= 1
            if not self._tabs[player.id]:
                del self._tabs[player.id]
        self._display.note_departure(player)


def _ignore(*_: object) -> None:
    pass
