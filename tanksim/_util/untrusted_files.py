"""Reading files that may have been made to use up memory."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tanksim._util.validation import error_context

MAX_CONTAINERS = 8_000_000
MAX_KEYS = 200_000
VALIDATED_BYTES_A_VALUE = 60


@contextmanager
def reading_file(subject: object) -> Iterator[None]:
    """As `error_context`, for input whose numbers decide how much is allocated."""
    try:
        with error_context(subject):
            yield
    except MemoryError:
        raise ValueError(f"{subject}: it needs more memory than there is") from None


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"it has more than the limit of {limit:,} {what}")


def _count_values(document: bytes) -> int:
    return sum(map(document.count, b",[{"))


def check_json_values(document: bytes, limit: int) -> None:
    """Comes before pydantic's parser, which ends the process if it runs out of memory."""
    check_count(_count_values(document), limit, "JSON values in one record")


def _with_few_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Each unknown key would become an error of its own."""
    check_count(len(table), MAX_KEYS, "keys in one JSON object")
    return table


def parse_json(document: bytes) -> Any:
    """An empty list takes three bytes in a file, and twenty times that in memory."""
    check_count(sum(map(document.count, b"[{")), MAX_CONTAINERS, "JSON lists and objects")
    parsed = json.loads(document, object_hook=_with_few_keys)
    # pydantic may hang when an allocation fails, so the room for its copy is asked for here.
    np.empty(VALIDATED_BYTES_A_VALUE * _count_values(document), np.uint8)
    return parsed
