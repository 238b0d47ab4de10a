"""`tanksim replay watch`: a server on which everyone is a spectator, each at their own place."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress

import trio

from tanksim import Rules
from tanksim._util.untrusted_files import reading_file
from tanksim.protocol import PROTOCOL_VERSION, Close, Disconnected, Hello, encode
from tanksim.replays import Replay
from tanksim.replays._playback import Message, Playback, map_and_rules_of
from tanksim.server import Server, Settings, open_server, process
from tanksim.server.game.mode_config import ModeConfig, mode_configs
from tanksim.server.game.spectators import ClientHandler, End, Spectator, read_command
from tanksim.server.http import core as http
from tanksim.server.tick._loop import Port, Room

SLOWEST, FASTEST = 0.25, 16
REPORTS_A_SECOND = 4


class _Viewer:
    def __init__(
        self, replay: Replay, config: ModeConfig, rules: Rules, port: Port, end: End
    ) -> None:
        self._replay, self._rate = replay, rules.tick_rate
        self._playback = Playback(replay, config.map, rules)
        self.room = Room(self._playback.world, live=False)
        self.spectator = Spectator(port, self.room, end)
        self._position, self._speed, self._is_paused = 0.0, 1.0, False
        self._has_jumped, self._ticks_to_report = True, 0

    def hear(self, message: str | bytes) -> None:
        self.spectator.hear(message)
        verb, rest = read_command(message)
        if verb in ("pause", "play"):
            self._is_paused = verb == "pause"
            if verb == "play" and self._position == self._replay.ticks:
                self._position, self._has_jumped = 0, True
        with suppress(ValueError):  # `max` keeps its first argument against a NaN
            if verb == "speed":
                self._speed = min(max(SLOWEST, float(rest)), FASTEST)
            elif verb == "seek":
                self._position = min(max(0, float(rest) * self._rate), self._replay.ticks)
                self._has_jumped = True
        self._ticks_to_report = 0

    def tick(self) -> None:
        if self._has_jumped:
            self._pass_on(self._playback.seek(int(self._position)))
            self.spectator.aim(anew=True)
            self._has_jumped = False
        elif not self._is_paused:
            self._position = min(self._position + self._speed, self._replay.ticks)
            self._pass_on(self._playback.advance(int(self._position)))
        self._is_paused |= self._position == self._replay.ticks
        self._ticks_to_report -= 1
        if self._ticks_to_report < 0:
            self._ticks_to_report = self._rate // REPORTS_A_SECOND
            self.spectator.aim()
            self._report()

    def _pass_on(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.get("type") in ("news", "result"):  # a file has no say in the rest
                self.spectator.port.send_text(encode(**message))

    def _report(self) -> None:
        report = encode(
            "playback",
            seconds=self._position / self._rate,
            length=self._replay.ticks / self._rate,
            speed=self._speed,
            paused=self._is_paused,
            clock=self._playback.seconds_left,
        )
        self.spectator.port.send_text(report)


class _Cinema:
    def __init__(self, server: Server, replay: Replay, config: ModeConfig, rules: Rules) -> None:
        self._hub, self._replay, self._mode_config, self._rules = server.hub, replay, config, rules
        self._viewers: list[_Viewer] = []

    def admit(self, hello: Hello, port: Port, end: End) -> ClientHandler:
        try:
            viewer = _Viewer(self._replay, self._mode_config, self._rules, port, end)
        except MemoryError:
            raise Disconnected(Close.REFUSED, "there is no memory for another viewer") from None
        self._viewers.append(viewer)
        self._hub.rooms.append(viewer.room)
        welcome = encode(
            "welcome",
            protocol=PROTOCOL_VERSION,
            spectating=True,
            replay=True,
            mode=self._replay.header.mode,
            map=self._mode_config.map_path,
            view=[self._rules.view_width, self._rules.view_height],
        )
        port.send_text(welcome)

        def leave(_: bool) -> None:
            port.stand()
            self._viewers.remove(viewer)
            self._hub.rooms.remove(viewer.room)

        return ClientHandler(viewer.hear, leave)

    def tick(self, *_: float) -> None:
        for viewer in self._viewers:
            try:
                with reading_file("the replay cannot be read"):
                    viewer.tick()
            except ValueError as error:
                viewer.spectator.end(Disconnected(Close.REFUSED, str(error)))


@asynccontextmanager
async def open_replay_server(
    replay: Replay, host: str = "127.0.0.1", port: int = 0, *, listen: bool = True
) -> AsyncIterator[Server]:
    with reading_file(replay.path):
        game_map, rules = map_and_rules_of(replay)
        Playback(replay, game_map, rules).seek(0)
    # The mode is never played. It is offered so that the map is served.
    settings = Settings(host=host, port=port, mode=("deathmatch",), map=game_map, rules=rules)
    async with open_server(settings, listen=listen) as server:
        cinema = _Cinema(server, replay, mode_configs(settings)["deathmatch"], rules)
        server.lobby.usher, server.ticker.on_tick = cinema.admit, cinema.tick
        listing = {"name": "replay", "title": "Replay", "description": "", "replay": True}
        server.routes[b"/api/modes"] = http.json_response([listing])
        yield server


def show(replay: Replay, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C."""

    async def serve() -> None:
        with process.stop_signals() as signals:
            async with open_replay_server(replay, host, port) as server:
                announce(server.url)
                await anext(signals)

    trio.run(serve)
