"""The sockets of one stay on a node. The kernel's link says when there should be a second."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection

from tanksim._netcode import Link, Replica
from tanksim.client._endpoint import NETWORK_ERRORS, Endpoint
from tanksim.client._errors import as_disconnection, understanding
from tanksim.protocol import RETRIED, Hello, Second, encode

PATHS = 0, 1


class Listener(NamedTuple):
    on_open: Callable[[], None]
    hello: Callable[[], Hello]
    """With the latest welcome's secrets."""
    on_text: Callable[[dict[str, Any]], None]
    on_snapshot: Callable[[Replica, bytes], None]


class Connections:
    """Nothing is read from a welcome until `resume`, which gives the replica for its world."""

    def __init__(self, node: Endpoint, link: Link, listener: Listener) -> None:
        self._node, self._link, self._listener = node, link, listener
        self._replica: Replica | None = None
        self._sockets: dict[int, WebSocketConnection] = {}
        self._scopes: dict[int, trio.CancelScope] = {}
        self._sleeps: dict[int, trio.CancelScope] = {}  # of each path's sender
        self._welcomes, self._welcomed = trio.open_memory_channel[dict[str, Any]](1)
        self._pause: trio.Event | None = None

    def start(self, nursery: trio.Nursery) -> None:
        """The nursery fails with Disconnected once the last has ended."""
        self._nursery = nursery
        self._link.start()
        self._follow_link()

    async def next_welcome(self) -> dict[str, Any]:
        return await self._welcomed.receive()

    def resume(self, replica: Replica) -> None:
        assert self._pause is not None
        self._pause.set()
        self._replica, self._pause = replica, None

    def reschedule(self) -> None:
        """After anything that may have made an input due."""
        if replica := self._replica:
            now = trio.current_time()
            for path, sleep in self._sleeps.items():
                sleep.deadline = replica.input_due(now, path)

    async def send_text(self, text: bytes) -> None:
        if socket := self._sockets.get(self._link.path_for_text):
            with suppress(ConnectionClosed):  # its reader reports it
                await socket.send_message(text.decode())

    async def say_goodbye(self) -> None:
        async with trio.open_nursery() as nursery:
            for socket in self._sockets.values():
                nursery.start_soon(socket.aclose)

    def _follow_link(self) -> None:
        for path in PATHS:
            if not self._link.is_wanted(path):
                if path in self._scopes:
                    self._scopes[path].cancel()
            elif path not in self._scopes:
                self._scopes[path] = trio.CancelScope()
                self._nursery.start_soon(self._carry, path)

    async def _carry(self, path: int) -> None:
        why, query = None, "?second=1" if self._link.is_opening(path) else ""
        try:
            with self._scopes[path]:
                async with self._node.websocket(query) as socket, trio.open_nursery() as nursery:
                    await self._greet(path, socket)
                    nursery.start_soon(self._send_inputs, path, socket)
                    await self._read(path, socket)
        except* (ConnectionClosed, *NETWORK_ERRORS) as errors:
            why = as_disconnection(errors)
        finally:
            for held in self._scopes, self._sockets, self._sleeps:
                held.pop(path, None)
        if why and not self._link.goes_on_without(path, why.code in RETRIED):
            raise why
        self.reschedule()

    async def _greet(self, path: int, socket: WebSocketConnection) -> None:
        hello, self._sockets[path] = self._listener.hello(), socket
        if second := self._link.greet(path):
            hello = Hello(
                type="hello", name=hello.name, resume=hello.resume, second=Second(**second)
            )
        else:
            self._listener.on_open()
        with suppress(ConnectionClosed):  # reading tells why
            await socket.send_message(encode(**hello.model_dump(exclude_none=True)).decode())

    async def _read(self, path: int, socket: WebSocketConnection) -> NoReturn:
        while True:
            message = await socket.get_message()
            while self._pause is not None:
                await self._pause.wait()
            snapshot = None if isinstance(message, str) else message
            if not self._link.is_news(path, snapshot, trio.current_time()):
                continue
            if self._replica and snapshot is not None:
                self._listener.on_snapshot(self._replica, snapshot)
                self.reschedule()
            else:
                self._take_text(message)

    def _take_text(self, message: str | bytes) -> None:
        with understanding("message" if self._replica else "welcome"):
            text = json.loads(message)
            if self._replica and text["type"] != "welcome":
                return self._listener.on_text(text)
        self._replica, self._pause = None, trio.Event()
        return self._welcomes.send_nowait(text)

    async def _send_inputs(self, path: int, socket: WebSocketConnection) -> None:
        with suppress(ConnectionClosed):  # the reader reports it, after the messages before it
            while True:
                with trio.CancelScope() as self._sleeps[path]:
                    self.reschedule()
                    await trio.sleep_forever()
                while message := self._take_input(path):
                    await socket.send_message(message)

    def _take_input(self, path: int) -> bytes | None:
        message = self._replica.take_input(trio.current_time(), path) if self._replica else None
        self._follow_link()
        return message
