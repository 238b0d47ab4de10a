from typing import final

from tanksim.server.transport._transport import Transport, TransportSet

@final
class PairedTransport(Transport):
    def __new__(
        cls,
        owner: TransportSet,
        first: Transport,
        second: Transport,
        number: int,
        earlier_inputs: int,
    ) -> PairedTransport: ...
    def split(self, kept: Transport) -> None: ...
