"""Keeps each `player.saved` and its row in step, in both directions."""

import json
import logging
import marshal
import reprlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from tanksim.modes._entities import Save
from tanksim.server.storage.merging import NOTHING, Fields, fields_of, merge, text_of
from tanksim.server.storage.tracked import Tracked
from tanksim.server.storage.write_queue import Write, WriteQueue

MAX_SAVED_BYTES = 4096
MOST_COMPLAINTS = 1000  # as a mode may make up keys without end
TOO_LARGE = f"it makes player.saved larger than {MAX_SAVED_BYTES} bytes"

Key = tuple[str, str]
"""A player and a mode."""

_encode = json.JSONEncoder(allow_nan=False).encode
log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class _Shared:
    """What one person's tabs in one mode have in common."""

    save: Save
    is_read: bool
    tabs: list[Tracked] = field(default_factory=list)
    text: str = NOTHING
    """What was last read or queued. A write says how the save differs from this."""
    fingerprint: bytes | None = None


@dataclass(slots=True)
class Reading:
    """A read of one row, for the tabs that were waiting when it began."""

    shared: _Shared
    base: str
    sessions: list[Tracked] = field(default_factory=list)


def _key(session: Tracked) -> Key:
    return session.id, session.mode


def _fingerprint(data: object) -> bytes | None:
    """Several times quicker than JSON. It may differ for equal data, but never the reverse."""
    try:
        return marshal.dumps(data)  # type: ignore[arg-type]
    except ValueError:  # such as a Counter, which JSON takes
        return None


def _name_of(key: object) -> str | None:
    """JSON turns the key 1 into "1", and has no name for a tuple."""
    with suppress(TypeError, ValueError):
        return str(*json.loads(_encode({key: 0})))
    return None


def _keys_that_are_not_text(value: object) -> Iterator[object]:
    if isinstance(value, dict):
        yield from (key for key in value if not isinstance(key, str))
        value = [*value.values()]
    if isinstance(value, (list, tuple)):
        for part in value:
            if isinstance(part, (dict, list, tuple)):
                yield from _keys_that_are_not_text(part)


def _update(save: Save, old: str, new: str) -> None:
    """In place and only where they differ, since the mode may hold the dict or a part of it."""
    before, after = fields_of(old), fields_of(new)
    changed = [name for name in after | before if before.get(name) != after.get(name)]
    for key in [key for key in save.data if _name_of(key) in changed]:
        del save.data[key]
    save.data.update({name: json.loads(after[name]) for name in changed if name in after})


class Saves:
    def __init__(
        self, queue: WriteQueue, new_write: Callable[[str, Tracked, dict[str, Any]], Write]
    ) -> None:
        self._queue, self._new_write = queue, new_write
        self._shared: dict[Key, _Shared] = {}
        # The tabs that wait for `on_restore`, and whether another tab had something for them.
        self._waiting: dict[Tracked, bool] = {}
        self._complaints: set[tuple[str, str]] = set()
        self._warned_modes: set[str] = set()
        self.bad_values = 0

    @property
    def is_reading(self) -> bool:
        return bool(self._waiting)

    def enter(self, session: Tracked, *, is_returning: bool) -> None:
        """Even a second tab reads, as the person may have played on another node meanwhile."""
        own = session.player.save
        shared = self._shared.setdefault(_key(session), _Shared(own, is_read=not is_returning))
        if shared.tabs and own.data and not shared.save.data:
            self.poll(session)
            # What `on_join` has set counts only if the row is empty too.
            shared.save.data, shared.is_read = own.data, not is_returning
        shared.tabs.append(session)
        if is_returning:
            self._waiting[session] = shared.is_read and bool(shared.save.data)
        session.player.save = shared.save

    def before_leaving(self, session: Tracked) -> None:
        """`on_leave` must not overwrite another tab's progress with a tank that never had it."""
        if self._waiting.pop(session, False):
            self._restore(session)

    def leave(self, session: Tracked) -> None:
        shared = self._shared[key := _key(session)]
        self.poll(session)
        shared.tabs.remove(session)
        if shared.tabs:
            if not shared.is_read:  # the read may have been for this tab alone
                self._waiting.setdefault(shared.tabs[0], False)
            return
        del self._shared[key]
        if shared.is_read or self._queue.get((*key, "unread")):
            return
        if (text := self._valid_text(session, shared)) != NOTHING:
            write = self._new_write("save", session, {"data": text, "is_unread": True})
            self._queue.put((*key, "unread"), write)

    def is_queued(self, session: Tracked) -> bool:
        return self._queue.get(_key(session)) is not None

    def poll(self, session: Tracked) -> None:
        """Queue a write if it has changed."""
        shared = self._shared[key := _key(session)]
        fingerprint = _fingerprint(shared.save.data)
        if not shared.is_read or (fingerprint and fingerprint == shared.fingerprint):
            return
        if (text := self._valid_text(session, shared)) != shared.text:
            base = earlier["base"] if (earlier := self._queue.get(key)) else shared.text
            write = self._new_write("save", session, {"data": text, "base": base})
            if not self._queue.put(key, write):
                return
        shared.text, shared.fingerprint = text, fingerprint

    def note_dropped(self, write: Write) -> None:
        """The next write of that save then has this one's changes too."""
        if "base" in write:
            key = write["player"], write["mode"]
            if later := self._queue.get(key):
                later["base"] = write["base"]
            elif shared := self._shared.get(key):
                shared.text = write["base"]

    def begin_reading(self, most: int) -> dict[Key, Reading]:
        """The rows must be read after every write that is queued by now."""
        readings: dict[Key, Reading] = {}
        for session in islice(self._waiting, most):
            shared = self._shared[key := _key(session)]
            readings.setdefault(key, Reading(shared, shared.text)).sessions.append(session)
        return readings

    def finish_reading(self, reading: Reading, stored: str | None) -> None:
        sessions = [session for session in reading.sessions if session in self._waiting]
        if not sessions:
            return
        has_data = stored is not None and self._take_in(sessions[0], reading, stored)
        reading.shared.is_read = True
        for session in sessions:
            if self._waiting.pop(session) or has_data:
                self._restore(session)
        self.poll(sessions[0])

    def _take_in(self, session: Tracked, reading: Reading, stored: str) -> bool:
        """What was set unread gives way wholly to what is stored. Returns whether anything is."""
        shared, own = reading.shared, self._valid_text(session, reading.shared)
        shared.fingerprint = None
        try:
            has_data = bool(fields_of(stored))
            if has_data and not shared.is_read:
                shared.save.value = json.loads(stored)
            elif (merged := merge(stored, reading.base, own, wins=True)) != own:
                _update(shared.save, own, merged)
            shared.text = merge(stored, reading.base, shared.text, wins=True)
        except (ValueError, RecursionError) as error:
            log.error(
                "what is saved for %s in the mode %s is unreadable: %s", *_key(session), error
            )
            return False
        return has_data

    def _restore(self, session: Tracked) -> None:
        if session.player.saved:
            session.restore()

    def _valid_text(self, session: Tracked, shared: _Shared) -> str:
        """The save as JSON, in which a key with a bad value has the value that it last had."""
        with suppress(Exception):  # a mode's own class can raise anything
            if len(text := _encode(shared.save.value)) <= MAX_SAVED_BYTES:
                self._warn_of_changed_keys(session.mode, shared.save.value)
                return text
        try:
            return self._valid_part(session, shared.save.data, fields_of(shared.text))
        except Exception as error:
            self._complain(session, "player.saved", str(error))
            return shared.text

    def _warn_of_changed_keys(self, mode: str, saved: object) -> None:
        """Once for a mode, which may use a new number each time."""
        if mode not in self._warned_modes:
            for key in islice(_keys_that_are_not_text(saved), 1):
                self._warned_modes.add(mode)
                log.warning(
                    "the mode %s put the key %r in player.saved, and will get it back as %r:"
                    " JSON's keys are strings",
                    mode,
                    key,
                    _name_of(key),
                )

    def _valid_part(self, session: Tracked, data: dict[str, Any], kept: Fields) -> str:
        fields: Fields = {}

        def refuse(key: object, problem: str) -> None:
            self._complain(session, f"player.saved[{reprlib.repr(key)}]", problem)
            if (name := _name_of(key)) in kept:
                fields[name] = kept[name]
            elif name is not None:
                fields.pop(name, None)

        for key, value in data.items():
            try:
                fields |= fields_of(_encode({key: value}))
            except Exception as error:
                refuse(key, str(error))
        growth = {name: _size(fields, name) - _size(kept, name) for name in fields}
        excess = len(text_of(fields)) - MAX_SAVED_BYTES
        for name in sorted(growth, key=growth.__getitem__, reverse=True):
            if excess > 0 and growth[name] > 0:
                refuse(name, TOO_LARGE)
                excess -= growth[name]
        return text_of(fields)

    def _complain(self, session: Tracked, place: str, problem: str) -> None:
        complaint = session.mode, place
        if complaint not in self._complaints and len(self._complaints) < MOST_COMPLAINTS:
            self._complaints.add(complaint)
            self.bad_values += 1
            log.error("what the mode %s put in %s is not kept: %s", *complaint, problem)


def _size(fields: Fields, name: str) -> int:
    """What a key adds to the text: its separators are as long as the braces and a colon."""
    return len(text_of({name: fields[name]})) if name in fields else 0
