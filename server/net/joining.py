"""What passes between a connection and whatever lets its client in."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from tanksim.protocol import Disconnected, Hello
from tanksim.server.transport._transport import Transport

End = Callable[[Disconnected], None]
"""Closes a connection from our side."""


class JoinRequest(NamedTuple):
    hello: Hello
    transport: Transport
    end: End
    address: str
    host_header: bytes


class ClientHandler(NamedTuple):
    """What a connection does with whoever has been let in on it."""

    hear: Callable[[str | bytes], None]
    """Takes each text message. What is not understood is ignored, so that newer clients work."""
    leave: Callable[[int], None]
    """Is told the close code, from which it knows whether the client may be back."""
    evict: End | None = None
    """Sends a player away through no fault of their own."""


Admit = Callable[[JoinRequest], Awaitable[ClientHandler]]
"""Raises Disconnected to refuse."""
