"""The database worker's entry point. It answers calls on standard input until that closes."""

import json
import logging
import os
import signal
import sys
from contextlib import suppress
from typing import Any

import msgspec

from tanksim.server.storage.worker.database import describe, is_lock_timeout, is_rejection
from tanksim.server.storage.worker.store import Store

NICENESS = 5  # where it shares a core with a tick, the tick goes first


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


def main() -> None:
    # A service manager signals every process at once, and the node still has writes to flush.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.nice(NICENESS)
    logging.disable()  # the node logs each failure, once and without the password
    url = json.loads(sys.stdin.buffer.readline())
    store = Store(url)
    with open(1, "wb", buffering=0) as answers, suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            if line.endswith(b"\n"):  # otherwise the node died as it wrote
                answer = _answer(store, url, *msgspec.json.decode(line))
                answers.write(json.dumps(answer).encode() + b"\n")
    _answer(store, url, "withdraw")  # even after kill -9, which is sooner than a missed heartbeat
    store.close()


if __name__ == "__main__":
    main()
