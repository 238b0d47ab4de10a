"""A game's rounds: their start, their clock, their end, and what a mode's failure costs."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import chain

from tanksim.modes._base_mode import BaseMode
from tanksim.modes._engine.display import Clock, Display, Message
from tanksim.modes._engine.events import Events
from tanksim.modes._engine.hooks import Failure, Hooks
from tanksim.modes._engine.results import Winner, own_result, results
from tanksim.modes._engine.roster import Roster
from tanksim.modes._engine.rotation import MapRotation
from tanksim.modes._engine.setup import GameSetup
from tanksim.modes._engine.timers import Timer, Timers
from tanksim.modes._entities import NO_COUNTS, Player
from tanksim.modes._loading import map_names
from tanksim.modes._values import TeamScores

MOST_TIMEOUTS = 2  # each stalls every arena, so this many close the one that causes them
LEAST_PAUSE_AFTER_ERROR = 1
LONGEST_DELAY_SECONDS = 1e15
WARM_UP_SHIELD_SECONDS = 2  # renewed each second, so that nobody dies before the round


class Rounds:
    """It owns the parts of a game. `game` is only handed to each round's mode."""

    def __init__(self, game: object, setup: GameSetup, seed: int) -> None:
        self._game, self.setup, self._seed, kind = game, setup, seed, setup.kind
        self.rotation = MapRotation(map_names(kind), setup.maps)
        self.world = world = setup.new_world(self.rotation.current, seed)
        self.display, self._timers = Display(world), Timers()
        self.hooks = hooks = Hooks(object.__new__(kind), self._follow_world, self._fail)
        self.roster = Roster(
            world, hooks, self.display, teams=kind.teams, filled_to=setup.filled_to
        )
        self.events = Events(world, hooks, self.roster, self.display)
        self.is_waiting = self._is_ending = False
        self.is_open, self.is_finished = True, False
        self.number = self.errors = 0
        self._timeouts = self._ticks = self._start_tick = 0
        self._time_limit: Timer | None = None
        self._is_paused, self.has_next_round = False, True
        self._result: Message | None = None
        self._end_tick = 0
        self.next_setup: GameSetup | None = None
        """Another version of the mode, for the next round."""

    def begin(self) -> None:
        self.hooks.run(self._start)
        self.roster.even_out()

    def restart(self) -> None:
        self.hooks.are_enabled, self.is_open, self.has_next_round = False, True, True
        self.hooks.run(partial(self._start, is_restart=True))

    def review_wait(self) -> None:
        if self.is_waiting:
            self.hooks.run(self._play_or_wait)

    @property
    def is_in_match(self) -> bool:
        return bool(self.hooks.are_enabled and self.hooks.mode.one_round and not self.is_open)

    @property
    def seconds(self) -> float:
        return (self._now() - self._start_tick) / self.world.rules.tick_rate

    @property
    def clock(self) -> Clock:
        limit = self.hooks.mode.round_seconds if self.hooks.are_enabled else None
        return Clock(self.number, round(float(limit) - self.seconds, 2) if limit else None)

    @property
    def result(self) -> Message | None:
        """Between rounds, what everyone was told, with the wait that is still left."""
        result = deepcopy(self._result)  # a mode can reach it
        if result and (wait := result["next_round_seconds"]):
            waited = (self._now() - self._end_tick) / self.world.rules.tick_rate
            result["next_round_seconds"] = round(max(wait - waited, 0), 2)
        return result

    @property
    def ticks_to_next_timer(self) -> int | None:
        due = self._timers.next_due
        return None if due is None else due - self._now()

    def set_timer(self, seconds: float, action: Callable[[], object], *, repeats: bool) -> Timer:
        if not (hasattr(seconds, "__float__") and 0 <= seconds < LONGEST_DELAY_SECONDS):
            raise ValueError(f"seconds must be zero or more, not {seconds!r:.60}")
        ticks = max(self.world.rules.ticks(seconds), 1)
        return self._timers.add(self._now() + ticks, ticks if repeats else None, action)

    def restart_clock(self) -> None:
        self._start_tick = self._now()
        self.set_time_limit()

    def set_time_limit(self) -> None:
        if self._time_limit:
            self._time_limit.cancel()
        if self.hooks.are_enabled and (limit := self.hooks.mode.round_seconds):
            left = max(limit - self.seconds, 0)
            self._time_limit = self.set_timer(left, self._call_time_up, repeats=False)
        self.display.note_zones_and_clock()

    def react(self) -> None:
        if self.events.have_zones_changed:
            self.hooks.run(self.events.follow_zones)
        self.hooks.run_each(chain(self.events.of_last_step(), self._timers.take_due(self._now())))

    def end(self, winner: Winner, reason: str) -> None:
        mode = self.hooks.mode
        if self._is_ending:  # the first call decides
            return
        self._is_ending = True
        try:
            if self.hooks.are_running:
                self.events.follow_commands()  # so that a winning kill is scored
        finally:
            self._is_ending = False
        if self.hooks.are_enabled:
            self._tell_results(winner, reason, None if mode.one_round else mode.pause_seconds)
            self._pause(mode.pause_seconds, is_last=mode.one_round)

    def forfeit(self, player: Player) -> None:
        """Take a person out. If that walks out on a match, or ends the round, it is a loss."""
        was_playing, was_in_match, errors = self.hooks.are_enabled, self.is_in_match, self.errors
        loss = own_result(player, len(self.roster.by_tank), won=False)
        loss |= {"type": "result", "seconds": round(self.seconds, 1)}
        self.roster.remove(player)
        is_loss = was_in_match or (was_playing and not self.hooks.are_enabled)
        if is_loss and errors == self.errors and self.roster.counts_for_record(player):
            self.display.outbox.append((player, loss))

    def close(self) -> None:
        self.is_finished, self.is_open, self.is_waiting, self._game = True, False, False, None
        self.hooks.close()
        self.roster.close()
        self._clear()

    def _now(self) -> int:
        """The world's tick, without the wrap."""
        self._ticks += (self.world.tick - self._ticks) % 2**32
        return self._ticks

    def _call_time_up(self) -> None:
        self.hooks.call("on_time_up")

    def _follow_world(self) -> None:
        """After any of the mode's code, which may have gone to the world directly."""
        self.display.is_stale = True
        self.roster.forget_the_tankless()
        self.events.follow_commands()

    def _fail(self, failure: Failure) -> None:
        self.errors, self._timeouts = self.errors + 1, self._timeouts + failure.timed_out
        self.display.clear()
        self.world.clear_zones()
        mode, gives_up = self.hooks.mode, self._timeouts >= MOST_TIMEOUTS
        if not self._is_paused:
            is_last = gives_up or mode.one_round
            pause = max(mode.pause_seconds, LEAST_PAUSE_AFTER_ERROR)
            reason, wait = "the mode had an error", None if is_last else pause
            self._tell_results(None, reason, wait, is_void=failure.at_entry)
            self.is_open = True  # the timer that would have opened it is lost
            self._pause(pause, is_last=is_last)
        elif gives_up:
            self.close()

    def _tell_results(
        self, winner: Winner, reason: str, wait: float | None, *, is_void: bool = False
    ) -> None:
        """A result that is not to be stored says so. Of one person's tabs, the best counts."""
        shared, own = results([*self.roster.by_tank.values()], winner)
        wait = wait if wait is None or isinstance(wait, int) else float(wait)  # it may be numpy's
        shared |= {"reason": reason, "seconds": round(self.seconds, 1), "next_round_seconds": wait}
        self._result, self._end_tick = {"type": "result"} | shared, self._now()
        counted: set[object] = set()
        for player in sorted(own, key=lambda player: own[player]["place"]):
            result = player._result = self._result | own[player]
            if not player.is_bot:
                counts = self.roster.counts_for_record(player) and player.id not in counted
                counted.add(player.id or player)
                mark = {} if counts and not is_void else {"saved": False}
                self.display.outbox.append((player, result | mark))

    def _pause(self, seconds: float, *, is_last: bool) -> None:
        self.hooks.are_enabled, self._is_paused, self.roster.pause_seconds = False, True, seconds
        self.is_waiting = False
        self.is_open &= not is_last
        self.has_next_round = not is_last
        self.display.clear_statuses()
        if is_last:
            self.display.choices = []
        self.display.note_zones_and_clock()
        self._timers.clear()
        self.world.clear_bullets()
        for player in self.roster.by_tank.values():
            self.roster.freeze_if_paused(player)
        self.set_timer(seconds, self.close if is_last else self._start, repeats=False)

    def _clear(self) -> None:
        """Let go of the round's mode too, which refers back to the game."""
        players = self.roster.by_tank.values()
        for item in [*self.events.lying.values(), *(p.item for p in players if p.item)]:
            item.remove()
        self.events.remove_bodies()
        for player in self.roster.everyone:
            player.data, player._zones = {}, []
        self._timers.clear()
        self.world.clear_zones()
        self.display.clear()
        self._time_limit = None
        vars(self.hooks.mode).clear()

    def _start(self, *, is_restart: bool = False) -> None:
        self._is_paused, self._result, self.number = False, None, self.number + 1
        self._clear()
        self.roster.remove_spare_bots()
        if self.number > 1 and not is_restart:
            self.rotation.advance()
        if new := self.next_setup:
            self.setup, self.next_setup, self._timeouts = new, None, 0
            self.rotation = MapRotation(map_names(new.kind), new.maps, turn=self.rotation.turn)
        if new or self.rotation.current is not self.world.map:
            self._change_world(deals_teams=new is not None)
        self.events.follow_zones()
        self.roster.pause_seconds, self.is_waiting, self._start_tick = None, False, self._now()
        self._play_or_wait()

    def _change_world(self, *, deals_teams: bool) -> None:
        setup, now = self.setup, self._now()
        world = setup.new_world(self.rotation.current, (self._seed + self.number) % 2**63)
        self.roster.move_to(
            world, teams=setup.kind.teams, filled_to=setup.filled_to, deals_teams=deals_teams
        )
        self.display.move_to(world)
        self.world, self.hooks.mode = world, object.__new__(setup.kind)
        self.events = Events(world, self.hooks, self.roster, self.display)
        if self.roster.has_tabs:
            self.events.raise_all()
        self._ticks = now - now % 2**32 + 2**32  # the new world counts from 0

    def _play_or_wait(self) -> None:
        tanks = max(len(self.roster.by_tank), self.setup.filled_to)
        if (missing := self.setup.kind.min_players - tanks) <= 0:
            self._timers.clear()
            self._play()
            return
        players = self.roster.by_tank.values()
        if not self.is_waiting:
            self.is_waiting = self.is_open = True
            self.set_timer(1, self._play_or_wait, repeats=True)
            self.display.note_zones_and_clock()
            for player in players:
                _start_afresh(player)
        self.display.status = f"Waiting for {missing} more player{'s' * (missing > 1)}"
        for player in players:
            player.tank.grant("shield", WARM_UP_SHIELD_SECONDS)

    def _play(self) -> None:
        hooks, roster, kind = self.hooks, self.roster, self.setup.kind
        roster.begin_round()
        self.display.status = ""
        self.display.team_scores = TeamScores(dict.fromkeys(range(1, kind.teams + 1), 0))
        players = [*roster.by_tank.values()]
        if self.is_waiting:
            self.is_waiting = False
            self.world.clear_bullets()
            for player in players:
                player.tank.grant("shield", 0)
        for player in players:
            _start_afresh(player)
        hooks.mode, hooks.are_enabled = object.__new__(kind), True
        vars(hooks.mode)["game"] = self._game
        self.restart_clock()
        if kind.on_tick is not BaseMode.on_tick:
            self.set_timer(0, partial(hooks.call, "on_tick"), repeats=True)
        hooks.call("_initialise")
        hooks.call("on_start")
        for player in players:
            if player.tank in roster.by_tank:
                hooks.call("on_join", player)
            if player._awaits_restore and hooks.are_enabled and player.tank in roster.by_tank:
                player._awaits_restore = False
                hooks.call("on_restore", player)
        roster.even_out()


def _start_afresh(player: Player) -> None:
    player._result, player._against_self, player._before_rejoining = None, NO_COUNTS, NO_COUNTS
    player.tank.kit = None
    player._has_rejoined, player.tank.level, player.tank.goal = False, 1, None
    player.tank.clear_counts()
    player.watch(None)
    player.tank.grant("frozen", 0)
    with suppress(ValueError):  # on a crowded map it stays where it is
        player.tank.respawn()
    player._note_start()
