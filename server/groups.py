"""Things gathered by a key, such as the tanks of each address."""

from collections.abc import Collection, Hashable, Iterable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Thing = TypeVar("Thing", bound=Hashable)


class Groups(Generic[Key, Thing]):
    """Things by key, the oldest first. A key with none takes no memory."""

    def __init__(self) -> None:
        self._groups: dict[Key, dict[Thing, None]] = {}

    def __getitem__(self, key: Key) -> Collection[Thing]:
        return self._groups.get(key, ())

    def values(self) -> Iterable[Collection[Thing]]:
        return self._groups.values()

    def largest(self) -> Key | None:
        return max(self._groups, key=lambda key: len(self._groups[key]), default=None)

    def add(self, key: Key, thing: Thing) -> None:
        self._groups.setdefault(key, {})[thing] = None

    def remove(self, key: Key, thing: Thing) -> None:
        """It need not be there."""
        if thing in self[key]:
            del self._groups[key][thing]
            if not self._groups[key]:
                del self._groups[key]
