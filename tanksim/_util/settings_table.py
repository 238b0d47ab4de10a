"""Tables of settings: one definition checks them, reads them from TOML and documents them."""

import difflib
import json
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from tanksim._util.validation import Model, error_context, read_at_most

MAX_FILE_BYTES = 1 << 20


def ranged(default: float | None, low: float, high: float, meaning: str) -> Any:
    return Field(default, ge=low, le=high, description=meaning)


def described(default: object, allowed: str, meaning: str) -> Any:
    """`allowed` finishes the sentence "It must be ..."."""
    return Field(default, description=meaning, json_schema_extra={"allowed": allowed})


def allowed_values(field: FieldInfo) -> str:
    if isinstance(field.json_schema_extra, dict):
        return str(field.json_schema_extra["allowed"])
    low, high = field.metadata[0].ge, field.metadata[1].le
    kind = "a number" if field.annotation in (float, float | None) else "a whole number"
    return f"{kind} from {low:,} to {high:,}"


def read_toml(path: str | PathLike[str]) -> dict[str, Any]:
    """Keys may be spelled with hyphens, as the flags are."""
    document = tomllib.loads(read_at_most(Path(path), MAX_FILE_BYTES).decode("utf-8-sig"))
    table = {key.replace("-", "_"): value for key, value in document.items()}
    if len(table) < len(document):
        raise ValueError("a key is given twice, with hyphens and with underscores")
    return table


class Table(Model):
    """Bad values raise a ValueError that names each key, and what it allows."""

    model_config = ConfigDict(strict=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = {fault["loc"][0]: fault for fault in error.errors()}
            raise ValueError("; ".join(self._explain(f, values) for f in faults.values())) from None

    @classmethod
    def nearest_key(cls, key: str, cutoff: float = 0) -> str | None:
        return next(iter(difflib.get_close_matches(key.lower(), cls.model_fields, 1, cutoff)), None)

    @classmethod
    def _explain(cls, fault: ErrorDetails, values: Mapping[str, Any]) -> str:
        key = str(fault["loc"][0])
        if key not in cls.model_fields:
            if isinstance(values[key], dict):
                return f"unknown table {key!r}: keys go at the top level of the file"
            return f"unknown key {key!r}: did you mean {cls.nearest_key(key)}?"
        if fault["type"] == "value_error":
            return f"{key}: {fault['ctx']['error']}"
        return f"{key} must be {allowed_values(cls.model_fields[key])}, not {values[key]!r:.60}"

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read the keys at the top level of a TOML file. The rest keep their defaults."""
        with error_context(path):
            return cls(**read_toml(path))

    def given(self) -> dict[str, Any]:
        """The keys that were named, and not left to their defaults."""
        return {key: value for key, value in self if key in self.model_fields_set}

    def replace(self, **changes: Any) -> Self:
        """A copy with some keys changed."""
        return type(self)(**self.given() | changes)

    def overridden_by(self, other: Self) -> Self:
        """A copy with those keys changed that `other` was given by name."""
        return self.replace(**other.given())

    @classmethod
    def manual(cls) -> str:
        """The manual's table of these keys, in Markdown."""
        rows = ["| Key | Default | Allowed | Meaning |", "|---|---|---|---|"]
        for key, field in cls.model_fields.items():
            is_plain = isinstance(field.default, int | float | str)
            default = f"`{json.dumps(field.default)}`" if is_plain else ""
            rows.append(f"| `{key}` | {default} | {allowed_values(field)} | {field.description} |")
        return "\n".join(rows)
