"""`tanksim replay watch`: a server on which everyone is a spectator, each at their own place."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from tanksim import Map, Rules
from tanksim._util.untrusted_files import reading_file
from tanksim.protocol import PROTOCOL_VERSION, Close, Disconnected, encode
from tanksim.replays import Replay
from tanksim.replays._playback import Message, Playback, map_and_rules_of
from tanksim.server import logs
from tanksim.server.frontend import Frontend
from tanksim.server.game.client_quotas import ClientQuota
from tanksim.server.game.downloads import MapDownload, PictureDownloads
from tanksim.server.game.spectators import Spectator, check_spectator, read_command
from tanksim.server.http import core as http
from tanksim.server.http.api import Api
from tanksim.server.net.joining import ClientHandler, JoinRequest
from tanksim.server.net.listener import listening
from tanksim.server.registry import Load, Registry
from tanksim.server.settings import Settings
from tanksim.server.tick._seats import Room
from tanksim.server.tick.ticker import Ticker

SLOWEST, FASTEST = 0.25, 16
REPORTS_A_SECOND = 4


class _Viewer:
    def __init__(self, replay: Replay, game_map: Map, rules: Rules, request: JoinRequest) -> None:
        self._replay, self._rate = replay, rules.tick_rate
        self._playback = Playback(replay, game_map, rules)
        self.room = Room(self._playback.world, live=False)
        self.spectator = Spectator(request, self.room)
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
                self.spectator.seat.send_text(encode(**message))

    def _report(self) -> None:
        report = encode(
            "playback",
            seconds=self._position / self._rate,
            length=self._replay.ticks / self._rate,
            speed=self._speed,
            paused=self._is_paused,
            clock=self._playback.seconds_left,
        )
        self.spectator.seat.send_text(report)


class ReplayServer:
    def __init__(self, replay: Replay, settings: Settings) -> None:
        with reading_file(replay.path):
            self._map, self._rules = map_and_rules_of(replay)
            Playback(replay, self._map, self._rules).seek(0)
        self._replay, self._download = replay, MapDownload(self._map)
        self._pictures = PictureDownloads(replay.pictures)
        self._viewers: list[_Viewer] = []
        self._quota = ClientQuota("spectators", settings.max_spectators, settings)
        self._ticker = Ticker(self._rules.tick_rate)
        registry = Registry(settings, ["replay"], "replay", lambda: Load(0, {}, False))
        self.frontend = Frontend(settings, self._ticker, registry, statistics=dict)
        listing = {"name": "replay", "title": "Replay", "description": "", "replay": True}
        self.frontend.routes |= Api(registry, None).routes() | self._pictures.routes
        self.frontend.routes.update(
            [(b"/api/modes", http.json_response([listing])), self._download.route]
        )

    async def admit(self, request: JoinRequest) -> ClientHandler:
        await self._ticker.wait_for_slack()
        self.frontend.check_room()
        check_spectator(request.hello)
        return self._quota.admit(request, self._add_viewer)

    def before_tick(self, number: int) -> None:
        pass

    def after_tick(self, budget: int) -> None:
        for viewer in self._viewers:
            try:
                with reading_file("the replay cannot be read"):
                    viewer.tick()
            except ValueError as error:
                viewer.spectator.end(Disconnected(Close.REFUSED, str(error)))

    def _add_viewer(self, request: JoinRequest) -> ClientHandler:
        try:
            viewer = _Viewer(self._replay, self._map, self._rules, request)
        except MemoryError:
            raise Disconnected(Close.REFUSED, "there is no memory for another viewer") from None
        self._viewers.append(viewer)
        self._ticker.loop.rooms.append(viewer.room)
        welcome = encode(
            "welcome",
            protocol=PROTOCOL_VERSION,
            spectating=True,
            replay=True,
            mode=self._replay.header.mode,
            map=self._download.path,
            looks=self._pictures.looks,
            respawn=self._replay.header.rules.get("respawn") is not False,
            view=[self._rules.view_width, self._rules.view_height],
        )
        viewer.spectator.seat.send_text(welcome)

        def leave(_: int) -> None:
            viewer.spectator.seat.leave()
            self._viewers.remove(viewer)
            self._ticker.loop.rooms.remove(viewer.room)

        return ClientHandler(viewer.hear, leave)


@asynccontextmanager
async def open_replay_server(
    replay: Replay, host: str = "127.0.0.1", port: int = 0, *, listen: bool = True
) -> AsyncIterator[Frontend]:
    server = ReplayServer(replay, settings := Settings(host=host, port=port))
    with logs.queued_last_resort():
        async with (
            listening(settings, listen) as listeners,
            server.frontend.serving(listeners, server.admit, server),
        ):
            yield server.frontend
