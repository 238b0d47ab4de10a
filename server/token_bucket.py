"""A rate limit for each address."""

from collections import OrderedDict

import trio


class TokenBuckets:
    """Each address may use `burst` at once, and gets it all back over `refill_seconds`."""

    def __init__(self, burst: int, refill_seconds: float) -> None:
        self._refill_seconds, self._cost = refill_seconds, refill_seconds / burst if burst else 0
        self._full_at: OrderedDict[str, float] = OrderedDict()  # the longest unseen first

    def allows(self, address: str) -> bool:
        now, full_at = trio.current_time(), self._full_at
        while full_at and next(iter(full_at.values())) <= now:
            full_at.popitem(last=False)
        then = max(full_at.get(address, now), now) + self._cost
        if then > now + self._refill_seconds + 1e-6:
            return False
        full_at[address] = then
        full_at.move_to_end(address)
        return True
