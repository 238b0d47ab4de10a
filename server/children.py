"""Child processes and their channels, for trio."""

import pickle
from contextlib import suppress
from functools import partial
from typing import Any

import trio

from tanksim._util import child_process
from tanksim._util.channel import Channel, framed

EXIT_POLL_SECONDS = 0.01


class AsyncChannel:
    """As `Channel`. A send that is cancelled leaves it of no use."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._socket = channel, channel.socket
        self._socket.setblocking(False)

    def close(self) -> None:
        trio.lowlevel.notify_closing(self._socket)
        self._socket.close()

    async def send(self, value: object) -> None:
        await self.send_bytes(pickle.dumps(value))

    async def receive(self) -> Any:
        return pickle.loads(await self.receive_bytes())

    async def send_bytes(self, message: bytes) -> None:
        left = memoryview(framed(message))
        with suppress(OSError):
            while left:
                try:
                    left = left[self._socket.send(left) :]
                except BlockingIOError:
                    await trio.lowlevel.wait_writable(self._socket)

    async def receive_bytes(self) -> bytes:
        while (message := self._channel.take_message()) is None:
            await trio.lowlevel.wait_readable(self._socket)
            with suppress(BlockingIOError):
                self._channel.read_once()
        return message


class AsyncChild:
    def __init__(self, child: child_process.Child) -> None:
        self.process, self.channel = child.process, AsyncChannel(child.channel)

    async def wait(self) -> int:
        while (status := self.process.poll()) is None:  # noqa: ASYNC110
            await trio.sleep(EXIT_POLL_SECONDS)
        return status

    async def end(self, seconds: float) -> None:
        """Close its channel, which asks it to end, and kill it if that takes over `seconds`."""
        with trio.CancelScope(shield=True):
            self.channel.close()
            with trio.move_on_after(seconds):
                await self.wait()
            self.process.kill()
            await self.wait()


async def start_child(function: str, *, has_console: bool) -> AsyncChild:
    """In a thread, since starting a process can take longer than a tick."""
    start = partial(child_process.start, function, has_console=has_console)
    return AsyncChild(await trio.to_thread.run_sync(start))
