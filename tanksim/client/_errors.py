"""Whatever ends a connection, as a Disconnected with a reason for people."""

from collections.abc import Iterator
from contextlib import contextmanager

import trio
from trio_websocket import ConnectionClosed

from tanksim._util.validation import explain
from tanksim.protocol import Close, Disconnected


def as_disconnection(error: BaseException) -> Disconnected:
    """Of a group, its first."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Disconnected):
        return error
    if isinstance(error, ConnectionClosed) and error.reason:
        return Disconnected(error.reason.code, error.reason.reason or "the connection closed")
    if isinstance(error, trio.TooSlowError):
        return Disconnected(Close.TIMED_OUT, "the server does not answer")
    return Disconnected(Close.DROPPED, f"cannot reach the server: {error.__cause__ or error!r}")


@contextmanager
def understanding(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        why = f"the server sent a bad {what}: {type(error).__name__}: {explain(error)}"
        raise Disconnected(Close.PROTOCOL_ERROR, why) from None
