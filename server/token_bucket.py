"""A rate limit for each address."""

from collections import OrderedDict

import trio


class TokenBuckets:
    """Each address may use `burst` at once, and gets it all back over `refill_seconds`."""

    def __init__(self, burst: int, refill_seconds: float) -> None:
        self.burst, self._refill_seconds = burst, refill_seconds
        self._full_at: OrderedDict[str, float] = OrderedDict()  # the longest unseen first

    @property
    def _cost(self) -> float:
        return self._refill_seconds / self.burst if self.burst else 0

    def is_empty(self, address: str) -> bool:
        owed = self._full_at[address] - trio.current_time() if address in self._full_at else 0
        return owed + self._cost > self._refill_seconds + 1e-6

    def allows(self, address: str) -> bool:
        """If it does, that takes a token."""
        now, full_at = trio.current_time(), self._full_at
        while full_at and next(iter(full_at.values())) <= now:
            full_at.popitem(last=False)
        if self.is_empty(address):
            return False
        full_at[address] = max(full_at.get(address, now), now) + self._cost
        full_at.move_to_end(address)
        return True
