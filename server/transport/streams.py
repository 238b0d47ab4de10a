"""Ending a trio stream, politely or after it has broken."""

import trio

LINGER_SECONDS = 1
STREAM_ERRORS = (trio.BrokenResourceError, trio.ClosedResourceError)


class UntilBroken:
    """Swallows STREAM_ERRORS. From Python 3.12 on, trio leaves their causes in cycles with their
    own frames, which would keep the whole connection."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        is_broken = isinstance(error, STREAM_ERRORS)
        while is_broken and error:
            error.__traceback__, error = None, error.__context__
        return is_broken


async def drain(stream: trio.abc.Stream, most_bytes: int = 1 << 16) -> None:
    """Say that nothing more is coming, and read until the peer agrees."""
    if isinstance(stream, trio.abc.HalfCloseableStream):
        await stream.send_eof()
    while most_bytes > 0 and (data := await stream.receive_some()):
        most_bytes -= len(data)
