"""Checked models whose errors read as one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

SHOWN_ERRORS = 3


class Model(BaseModel):
    """Frozen, with no unknown keys and no NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _explain_one(error: ErrorDetails) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    message = "unknown key" if error["type"] == "extra_forbidden" else error["msg"]
    message = message.removeprefix("Value error, ")
    return f"{place.lstrip('.')}: {message}" if place else message


def explain(error: Exception) -> str:
    """The cause of a failure, without pydantic's layout and links."""
    if isinstance(error, ValidationError):
        return "; ".join(map(_explain_one, error.errors(include_url=False)[:SHOWN_ERRORS]))
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return (isinstance(error, OSError) and error.strerror) or str(error)


@contextmanager
def error_context(subject: object) -> Iterator[None]:
    """Turn whatever bad input can raise into a ValueError that begins with `subject`."""
    try:
        yield
    except (ValueError, OSError, RecursionError) as error:
        raise ValueError(f"{subject}: {explain(error)}") from None


def read_at_most(path: Path, limit_bytes: int) -> bytes:
    """A file's bytes, unless there are too many."""
    with path.open("rb") as file:
        data = file.read(limit_bytes + 1)
    if len(data) > limit_bytes:
        raise ValueError(f"the file is larger than the limit of {limit_bytes >> 20} MB")
    return data
