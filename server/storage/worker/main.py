"""The database worker's entry point. It answers calls until its channel closes."""

import json
import logging
import signal
from contextlib import suppress
from typing import Any

import msgspec

from tanksim import _system as system
from tanksim._util.channel import Channel
from tanksim.server.storage.worker.database import describe, is_lock_timeout, is_rejection
from tanksim.server.storage.worker.store import Store


def _answer(store: Store, url: str, method: str, *arguments: object) -> dict[str, Any]:
    try:
        answer = {"value": getattr(store, method)(*arguments)}
    except Exception as error:
        if is_lock_timeout(error):
            answer = {"locked": describe(error, url)}
        elif store.is_migrated and is_rejection(error):
            answer = {"rejected": describe(error, url)}
        else:
            answer = {"unavailable": describe(error, url)}
    return answer | {"warnings": store.take_warnings()}


def main(node: Channel) -> None:
    # A service manager signals every process at once, and the node still has writes to flush.
    for number in signal.SIGTERM, *system.HANG_UP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    system.lower_priority()  # where it shares a core with a tick, the tick goes first
    logging.disable()  # the node logs each failure, once and without the password
    store = Store(url := node.receive())
    with suppress(EOFError):
        while True:
            answer = _answer(store, url, *msgspec.json.decode(node.receive_bytes()))
            node.send_bytes(json.dumps(answer).encode())
    _answer(store, url, "withdraw")  # even after kill -9, which is sooner than a missed heartbeat
    store.close()
