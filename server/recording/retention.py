"""Keeps a folder of replays under its cap, in steps that are too short to delay a tick."""

import os
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SURVEYS_IN_CAP = 50  # other workers write to the folder too
SHARES_IN_CAP = 8
FILES_A_STEP = 1000
OWN_NAME = re.compile(r"\d{8}-\d{6}-[\w-]+-[0-9a-f]{8}\.replay")


class _Listing:
    """In arrays, since sorting or freeing an object for each file would hold the GIL throughout."""

    def __init__(self) -> None:
        self._names, self._name_starts = bytearray(), array("q", [0])
        self._times, self.sizes, self._owners = array("q"), array("q"), array("q")
        self._owner_numbers: dict[str | None, int] = {None: 0}
        self.total_bytes = 0

    def add(self, name: str, status: os.stat_result, owner: str | None) -> None:
        self._names += os.fsencode(name)
        self._name_starts.append(len(self._names))
        self._times.append(status.st_mtime_ns)
        self.sizes.append(status.st_size)
        self._owners.append(self._owner_numbers.setdefault(owner, len(self._owner_numbers)))
        self.total_bytes += status.st_size

    def name(self, index: int) -> str:
        start, end = self._name_starts[index : index + 2]
        return os.fsdecode(bytes(self._names[start:end]))

    def order_of_deletion(self, share_bytes: int) -> NDArray[np.intp]:
        """The oldest first, but before any other those that put their owner over a share."""
        sizes, owners = np.asarray(self.sizes), np.asarray(self._owners)
        by_age = np.argsort(np.asarray(self._times), kind="stable")
        is_within_share = np.ones(len(sizes), bool)
        for owner in np.flatnonzero(np.bincount(owners, sizes)[1:] > share_bytes) + 1:
            newest_first = by_age[owners[by_age] == owner][::-1]
            is_within_share[newest_first] = np.cumsum(sizes[newest_first]) <= share_bytes
        return by_age[np.argsort(is_within_share[by_age], kind="stable")]


class Retention:
    """For one thread. It deletes only files with names of the server's own making.

    A survey lists the folder and makes room for a fiftieth of the cap. Writing goes on during a
    long one, for which that room is also the limit.
    """

    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self._folder, self._cap_bytes = folder, cap_bytes
        self._owners: dict[str, str] = {}  # by file name, and never stored
        self._room_bytes = 0  # that may be written before the next survey
        self._survey: Iterator[bool] | None = None

    @property
    def is_surveying(self) -> bool:
        return self._survey is not None

    def note_owner(self, name: str, owner: str) -> None:
        self._owners[name] = owner

    def make_room(self, size: int) -> None:
        if size > self._cap_bytes:
            raise ValueError("one piece of it is larger than the cap")
        while size > self._room_bytes:
            if not self._survey:
                self._room_bytes = max(size, self._cap_bytes // SURVEYS_IN_CAP)
                self._survey = self._shrink_to(self._cap_bytes - self._room_bytes)
            self.step()
        self._room_bytes -= size

    def step(self) -> None:
        """Go on with the survey, if there is one."""
        try:
            if self._survey and not next(self._survey, False):
                self._survey = None
        except Exception:
            self._survey, self._room_bytes = None, 0
            raise

    def _list(self, listing: _Listing) -> Iterator[bool]:
        with os.scandir(self._folder) as entries:
            known, self._owners = self._owners, {}  # which forgets those that others have deleted
            for count, entry in enumerate(entries, 1):
                if owner := known.pop(entry.name, None):
                    self._owners[entry.name] = owner
                if OWN_NAME.fullmatch(entry.name) and entry.is_file():
                    with suppress(FileNotFoundError):
                        listing.add(entry.name, entry.stat(), owner)
                if not count % FILES_A_STEP:
                    yield True

    def _shrink_to(self, most_bytes: int) -> Iterator[bool]:
        yield from self._list(listing := _Listing())
        if (excess := listing.total_bytes - most_bytes) <= 0:
            return
        order, why = listing.order_of_deletion(self._cap_bytes // SHARES_IN_CAP), None
        for count, index in enumerate(order, 1):
            try:
                (self._folder / listing.name(index)).unlink(missing_ok=True)
            except OSError as error:  # another user's, or open for watching on Windows
                why = error.strerror
            else:
                if (excess := excess - listing.sizes[index]) <= 0:
                    return
            if not count % FILES_A_STEP:
                yield True
        raise ValueError(f"the folder is full, and old replays cannot be deleted: {why}")
