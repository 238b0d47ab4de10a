"""Every use of a private attribute of wsproto, trio-websocket or trio.

Each frees memory that the library would keep. A server runs no full garbage collections, so
whatever is left in a cycle stays for good.
"""

import trio
from trio_websocket import WebSocketRequest
from wsproto import ConnectionType, WSConnection

# After the handshake, wsproto only asks its HTTP parser for events. This one has none.
_NO_HANDSHAKE = WSConnection(ConnectionType.SERVER).handshake


def protocol_of(request: WebSocketRequest) -> WSConnection:
    return request._connection._wsproto


def release_http_parser(protocol: WSConnection) -> None:
    """It takes 3 KB, and is of no use once the handshake is answered."""
    protocol.handshake = _NO_HANDSHAKE


def release_frame_parser(protocol: WSConnection) -> None:
    """It is a generator in a cycle, which only a close frame would end."""
    if protocol.connection:
        del protocol.connection._proto._parse_more


def release_tls_handshake(stream: trio.SSLStream[trio.abc.Stream]) -> None:
    """It is in a cycle with its stream."""
    vars(stream).pop("_handshook", None)
