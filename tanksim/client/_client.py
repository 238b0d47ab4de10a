"""Play from Python. The netcode is the kernel's, the same that the page runs."""

import random
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import trio

from tanksim._netcode import Link, Replica
from tanksim._system import use_fine_timer
from tanksim._util.validation import error_context
from tanksim.client._connections import Connections, Listener
from tanksim.client._endpoint import NETWORK_ERRORS, Dial, Endpoint
from tanksim.client._errors import as_disconnection, understanding
from tanksim.client._hud_state import HudState
from tanksim.client._server_selection import ServerSelection
from tanksim.client._timings import (
    FIRST_RETRY_SECONDS,
    LONGEST_RETRY_SECONDS,
    RECONNECT_SECONDS,
    SILENCE_SECONDS,
)
from tanksim.protocol import (
    PROTOCOL_VERSION,
    RETRIED,
    Close,
    Disconnected,
    Hello,
    chat_line,
    encode,
)
from tanksim.views import View

JOIN_SECONDS = 15
HANDSHAKE_SECONDS = 3  # for a node, while there are others to try
KEPT_MESSAGES = 256
TRY_ANOTHER_NODE = RETRIED - {Close.ELSEWHERE} | {Close.TRY_LATER}


class Client:
    """One tank on a server, from `connect`."""

    def __init__(self, selection: ServerSelection, hello: Hello) -> None:
        self._selection, self._hello = selection, hello
        self._home: Endpoint | None = None  # the node that has the tank
        self._maps: dict[str, bytes] = {}
        self._replica: Replica | None = None
        self._connections: Connections | None = None
        self._hud, self._link = HudState(), Link()
        self._has_new_view = self._was_redirected = False
        self._changed = trio.lowlevel.ParkingLot()  # a new snapshot, or the end
        self._failure: Disconnected | None = None
        self.welcome: dict[str, Any] = {}
        """The server's latest welcome message."""
        self.result: dict[str, Any] | None = None
        """How the latest round ended."""
        self.messages: deque[dict[str, Any]] = deque(maxlen=KEPT_MESSAGES)
        """The latest text messages, oldest first."""

    @property
    def url(self) -> str:
        """Of the node that it plays on."""
        assert self._home, "connect returns only once there is one"
        return self._home.url

    @property
    def names(self) -> dict[int, str]:
        """By tank id."""
        return self._hud.names

    def drive(
        self,
        throttle: float | None = None,
        steer: float | None = None,
        aim: float | None = None,
        fire: bool | None = None,
    ) -> None:
        """Set the controls that are given. Each is held until it is changed."""
        self._playing_replica().drive(throttle, steer, aim, fire)
        if self._connections:
            self._connections.reschedule()

    async def next_view(self) -> View:
        """The newest snapshot, once there is one that has not been returned.

        Raises Disconnected when the connection has ended for good.
        """
        if self._has_new_view or self._failure:
            await trio.lowlevel.checkpoint()
        while not (self._has_new_view or self._failure):
            await self._changed.park()
        if not self._has_new_view and self._failure:
            raise Disconnected(self._failure.code, self._failure.reason)
        self._has_new_view = False
        return self._hud.view(self._playing_replica())

    async def choose(self, choice: str) -> None:
        """Press one of the buttons that the mode offers, as in a duel that waits for a player."""
        await self._send_text(encode("choice", choice=choice))

    async def say(self, text: str, *, team: bool = False) -> None:
        """Chat to the arena, or to the own team. The line, or why not, comes back as news."""
        if not isinstance(text, str):
            raise ValueError(f"a line must be a str, not {text!r:.60}")
        await self._send_text(encode("chat", text=chat_line(text), team=bool(team)))

    def picture(self) -> dict[str, Any]:
        """What the page would draw now: the own tank predicted, and the others interpolated.

        While this is being called, shots are judged against it instead of the newest snapshot.
        """
        return self._playing_replica().render_state_at(trio.current_time())

    async def _send_text(self, text: bytes) -> None:
        if self._connections:
            await self._connections.send_text(text)

    def _playing_replica(self) -> Replica:
        assert self._replica, "connect returns only once there is one"
        return self._replica

    async def _stay_connected(self) -> None:
        use_fine_timer()
        delay, give_up_at = 0.0, 0.0
        while True:
            before, why = self._replica, await self._try_nodes()
            if self._replica is not before:
                delay, give_up_at = FIRST_RETRY_SECONDS, trio.current_time() + RECONNECT_SECONDS
            elif (
                self._was_redirected and not delay
            ):  # if that node has just died, another takes over
                delay, give_up_at = FIRST_RETRY_SECONDS, trio.current_time() + JOIN_SECONDS
            if why.code not in RETRIED or trio.current_time() + delay >= give_up_at or not delay:
                self._failure = why
                self._changed.unpark_all()
                return
            await trio.sleep(delay * random.uniform(0.5, 1))
            delay = min(2 * delay, LONGEST_RETRY_SECONDS)

    async def _try_nodes(self) -> Disconnected:
        """The node that has the tank first. Returns when a game ends, or none will have us."""
        before, home = self._replica, self._home

        def should_move_on(why: Disconnected) -> bool:
            return self._replica is before and why.code in TRY_ANOTHER_NODE

        if home:
            why = await self._attempt(home, is_last=not self._selection.has_alternatives)
            if not should_move_on(why):
                return await self._follow_redirect(why)
        planned = await self._selection.plan(self._hello.mode, self._hello.arena)
        others = [node for node in planned if not home or node.url != home.url]
        for node in others:
            why = await self._attempt(node, is_last=node is others[-1])
            if not should_move_on(why):
                break
        return await self._follow_redirect(why)

    async def _follow_redirect(self, why: Disconnected) -> Disconnected:
        """Only the node that has the arena will do, so its answer is the last."""
        if why.code != Close.ELSEWHERE:
            return why
        if node := self._selection.redirected_to(why.reason):
            self._was_redirected = True
            return await self._attempt(node, is_last=False)
        return Disconnected(why.code, f"that arena is on the node {why.reason}")

    async def _attempt(self, node: Endpoint, *, is_last: bool) -> Disconnected:
        try:
            with trio.fail_after(JOIN_SECONDS if is_last else HANDSHAKE_SECONDS) as self._patience:
                await self._play(node)
        except* NETWORK_ERRORS as errors:
            why = as_disconnection(errors)
        self._connections = None
        return why

    async def _play(self, node: Endpoint) -> None:
        """Another welcome comes whenever a round is on another map."""
        allow_join = partial(self._allow, JOIN_SECONDS)
        listener = Listener(allow_join, lambda: self._hello, self._take_text, self._take_snapshot)
        connections = Connections(node, self._link, listener)
        async with trio.open_nursery() as nursery:
            connections.start(nursery)
            while True:
                welcome, self._connections = await connections.next_welcome(), connections
                allow_join()
                connections.resume(await self._take_welcome(node, welcome))

    def _allow(self, seconds: float) -> None:
        """From now, until the server counts as silent."""
        self._patience.relative_deadline = seconds

    async def _take_welcome(self, node: Endpoint, welcome: dict[str, Any]) -> Replica:
        with understanding("welcome"):
            if welcome.get("protocol") != PROTOCOL_VERSION:
                raise Disconnected(Close.REFUSED, "the server runs another version of the protocol")
            self._home, self.welcome, self._hud = node, welcome, HudState()
            kept = {key: welcome[key] for key in ("token", "resume", "mode")}
            self._hello, path = self._hello.model_copy(update=kept), welcome["map"]
            self._take_text(welcome)
            looks = [name for name, _ in welcome.get("looks", ())]
        with understanding("map"):
            if path not in self._maps:
                self._maps = {path: await node.get(path)}
            return Replica(self._maps[path], self._link, looks=looks)

    def _take_text(self, message: dict[str, Any]) -> None:
        self.messages.append(message)
        if message["type"] == "result":
            self.result = message
        self._hud.read(message)

    def _take_snapshot(self, replica: Replica, snapshot: bytes) -> None:
        try:
            replica.receive(snapshot, trio.current_time())
        except ValueError as error:
            raise Disconnected(Close.PROTOCOL_ERROR, str(error)) from None
        if replica.playing:
            if self._replica not in (None, replica):
                replica.keep_controls_of(self._playing_replica())
            self._replica, self._has_new_view = replica, True
            self._changed.unpark_all()
        self._allow(SILENCE_SECONDS)

    async def _until_playing(self) -> None:
        while not (self._replica or self._failure):
            await self._changed.park()
        if self._failure and not self._replica:
            raise self._failure

    async def _say_goodbye(self) -> None:
        """A close frame frees the tank at once. Without one the server keeps it for a resume."""
        if self._connections:
            with trio.move_on_after(1, shield=True):
                await self._connections.say_goodbye()


@asynccontextmanager
async def connect(
    url: str,
    name: str,
    *,
    mode: str | None = None,
    arena: str | None = None,
    token: str | None = None,
    password: str | None = None,
    roam: bool = True,
    dial: Dial | None = None,
) -> AsyncIterator[Client]:
    """Join a game for the length of the block, or raise Disconnected with the server's reason.

    `url` is any node of a fleet. The best node is chosen, and another if that one fails, unless
    `roam` is false. A dropped connection is resumed by itself. `dial` opens the streams to the one
    node, if TCP should not.
    """
    with error_context("cannot join"):
        hello = Hello(
            type="hello", name=name, mode=mode, arena=arena, token=token, password=password
        )
    selection = ServerSelection(Endpoint(url, dial), roam=roam and not dial)
    client, failure = Client(selection, hello), None
    async with trio.open_nursery() as nursery:
        shelter = trio.CancelScope(shield=True)  # so that the goodbye can outlast a cancellation
        nursery.start_soon(_run_sheltered, client, shelter)
        try:
            await client._until_playing()
            yield client
        except BaseException as error:  # raised below, where no nursery wraps it in a group
            failure = error
        try:
            await client._say_goodbye()
        finally:
            shelter.cancel()
    if failure:
        raise failure


async def _run_sheltered(client: Client, shelter: trio.CancelScope) -> None:
    with shelter:
        await client._stay_connected()
