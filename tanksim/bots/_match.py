"""An offline match: the game waits for its bots' turns, and otherwise runs as fast as it can."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count
from os import PathLike
from typing import Any, NamedTuple

from tanksim import Game, Map, Mode, Player, Rules
from tanksim._netcode import ViewEncoder
from tanksim.bots._launcher import Launcher, new_launcher
from tanksim.bots._output import Echo, Report
from tanksim.bots._process import BotProcess, Contestant, bot_processes
from tanksim.bots._script import TURNS_A_SECOND, name_of
from tanksim.replays._recorder import Recorder, recording

ENDLESS_SECONDS = 300  # for a mode with no time limit of its own
LINGER_SECONDS = 1  # recorded after the end, so that the last shot is seen to land
COUNTS = ("won", "place", "score", "kills", "deaths", "shots", "hits")


@dataclass(frozen=True)
class Setup:
    """What matches are played under. Built-in `bots` fill the arena up to that many tanks."""

    mode: type[Mode] | str = "deathmatch"
    map: Map | None = None
    rules: Rules | None = None
    seconds: float | None = None
    bots: int = 0

    def new_game(self, seed: int, players: int) -> Game:
        game = Game(self.mode, self.map, self.rules, seed=seed, bots=self.bots)
        if players > game.max_players:
            raise ValueError(
                f"the mode {type(game.mode).name} has room for {game.max_players} bots"
            )
        return game


class _Seat(NamedTuple):
    process: BotProcess
    player: Player
    encoder: ViewEncoder


def distinct_names(bots: Iterable[str]) -> list[str]:
    names: list[str] = []
    for name in map(name_of, bots):
        numbered = (name if number == 1 else f"{name} {number}" for number in count(1))
        names.append(next(choice for choice in numbered if choice not in names))
    return names


def _left_out(game: Game, seat: _Seat) -> ValueError:
    return ValueError(f"the mode {type(game.mode).name} took {seat.process.name} out of the match")


class _Match:
    def __init__(self, game: Game, seats: list[_Seat], recorder: Recorder | None) -> None:
        self._game, self._seats, self._recorder = game, seats, recorder

    def play(self, seconds: float) -> None:
        game, rate = self._game, self._game.rules.tick_rate
        for turn in count(1):
            self._pass_on_news()
            for seat in self._seats:
                if not seat.player.tank.present:
                    raise _left_out(game, seat)
                seat.process.ask(seat.encoder)
            for seat in self._seats:
                seat.process.drive(seat.player.tank)
            game.step()  # with no tick between two snapshots, every tank would seem to stand
            while game.is_playing and game.world.tick * TURNS_A_SECOND < turn * rate:
                game.step()
            if game.world.tick >= game.rules.ticks(seconds):
                game.end_round(game.leader, "time is up")
            if not game.is_playing:
                return

    def record_ending(self) -> None:
        if self._recorder:
            self._pass_on_news()
            self._recorder.tell(self._game.result or {"type": "news"})
            self._game.world.step(self._game.rules.ticks(LINGER_SECONDS))

    def _pass_on_news(self) -> None:
        game = self._game
        game.display.outbox.clear()
        if game.display.is_stale and (changes := game.take_news()):
            for seat in self._seats:
                seat.process.news.append(changes)
            if self._recorder:
                self._recorder.tell({"type": "news", **changes})
        if self._recorder:
            self._recorder.tend()


def _line(game: Game, seat: _Seat) -> dict[str, Any]:
    process, result = seat.process, seat.player.result
    if result is None:
        raise _left_out(game, seat)
    return {
        "name": process.name,
        "bot": process.bot,
        "team": seat.player.team,
        **{key: result[key] for key in COUNTS},
        "turns": process.turns,
        "missed_turns": process.missed_turns,
        "errors": process.errors,
    }


def _outcome(game: Game, seats: list[_Seat], seed: int) -> dict[str, Any]:
    if game.errors:
        raise ValueError(f"the mode {type(game.mode).name} had an error")
    lines, ending = [_line(game, seat) for seat in seats], game.result or {}
    return {
        "mode": type(game.mode).name,
        "seed": seed,
        **{key: ending[key] for key in ("winner", "reason", "seconds")},
        "ticks": game.world.tick,
        "checksum": f"{game.world.checksum():016x}",
        "bots": lines,
    }


def _seat(process: BotProcess, game: Game) -> _Seat:
    process.wait_until_loaded()
    player = game.join(process.name)
    return _Seat(process, player, ViewEncoder(player.tank))


def run_match(
    launcher: Launcher,
    contestants: Sequence[Contestant],
    setup: Setup,
    seed: int,
    record: str | PathLike[str] | None = None,
) -> dict[str, Any]:
    with ExitStack() as stack:
        game = stack.enter_context(closing(setup.new_game(seed, len(contestants))))
        running = bot_processes(launcher, contestants, seed, game.world)
        seats = [_seat(process, game) for process in stack.enter_context(running)]
        if game.is_waiting:
            kind = type(game.mode)
            raise ValueError(f"the mode {kind.name} needs {kind.min_players} tanks: add --bots")
        recorder = stack.enter_context(recording(game, record, seed)) if record else None
        match = _Match(game, seats, recorder)
        # The mode's own clock may start late, and must be the one to end the round.
        match.play(setup.seconds or 2 * (game.mode.round_seconds or 0) or ENDLESS_SECONDS)
        outcome = _outcome(game, seats, seed)
        match.record_ending()
        return outcome


def play_match(
    bots: Sequence[str],
    setup: Setup,
    seed: int,
    report: Report,
    *,
    record: str | PathLike[str] | None = None,
    launcher: Launcher | None = None,
) -> dict[str, Any]:
    """Play one round, and return what `tanksim match --json` prints.

    `report` is given each line that a bot prints, and its tracebacks. A bot that cannot be loaded
    is a ValueError. Matches that share a `launcher` wait for Python to start only once.
    """
    contestants = [
        Contestant(bot, name, Echo(bot, name, report))
        for bot, name in zip(bots, distinct_names(bots), strict=True)
    ]
    with ExitStack() as stack:
        launcher = launcher or stack.enter_context(closing(new_launcher()))
        return run_match(launcher, contestants, setup, seed, record)
