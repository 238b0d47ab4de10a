from typing import Self, final

from typing_extensions import disjoint_base

from tanksim.server.transport._transport import Transport, TransportSet
from tanksim.server.transport.tls import TlsSession

@disjoint_base
class SocketTransport(Transport):
    def __new__(cls, owner: TransportSet, descriptor: int) -> Self: ...

@final
class TlsTransport(SocketTransport):
    def __new__(cls, owner: TransportSet, descriptor: int, tls: TlsSession) -> TlsTransport: ...
