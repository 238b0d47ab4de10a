"""The places for a kind of client that a node takes few of, shared fairly between addresses."""

from collections.abc import Callable

from tanksim.protocol import Close, Disconnected
from tanksim.server.groups import Groups
from tanksim.server.net.joining import ClientHandler, End, JoinRequest
from tanksim.server.settings import Settings


class ClientQuota:
    """One address may use them all, but gives its newest up to an address that has fewer."""

    def __init__(self, kind: str, most: int, settings: Settings) -> None:
        self._kind, self._holders = kind, Groups[str, End]()
        self.configure(most, settings)

    def configure(self, most: int, settings: Settings) -> None:
        self._most, self._is_shared = most, settings.max_per_address > 0

    def admit(
        self, request: JoinRequest, enter: Callable[[JoinRequest], ClientHandler]
    ) -> ClientHandler:
        address = request.address
        if not self._most:
            raise Disconnected(Close.REFUSED, f"this server takes no {self._kind}")
        is_full = sum(map(len, self._holders.values())) >= self._most
        yielder = self._yielder_to(address) if is_full else None
        handler = enter(request)
        if yielder is not None:
            *_, newest = self._holders[yielder]
            self._holders.remove(yielder, newest)
            why = f"your address has more than its share of the places for {self._kind}"
            newest(Disconnected(Close.TRY_LATER, why))
        self._holders.add(address, evict := handler.evict or request.end)

        def leave(code: int) -> None:
            self._holders.remove(address, evict)
            handler.leave(code)

        return ClientHandler(handler.hear, leave)

    def _yielder_to(self, address: str) -> str:
        largest = self._holders.largest() if self._is_shared else None
        if largest is None or len(self._holders[largest]) < len(self._holders[address]) + 2:
            why = f"this server has its limit of {self._most} {self._kind}"
            raise Disconnected(Close.TRY_LATER, why)
        return largest
