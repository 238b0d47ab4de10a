"""What has changed between two results that were saved with --json."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tanksim._util.validation import error_context, read_at_most
from tanksim.bench.harness.report import Results, is_number

MAX_FILE_BYTES = 8 << 20
CONDITIONS = ("scene", "machine")


def _leaves(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}: ")
        else:
            yield prefix + name, value


def _read(path: Path) -> dict[str, dict[str, Any]]:
    with error_context(path):
        results = json.loads(read_at_most(path, MAX_FILE_BYTES))
        is_ours = isinstance(results, dict) and "machine" in results
        if not (is_ours and all(isinstance(section, dict) for section in results.values())):
            raise ValueError("it is not what `tanksim bench ... --json` prints")
        return {title: dict(_leaves(section)) for title, section in results.items()}


def _row(old: Any, new: Any) -> dict[str, Any]:
    has_change = is_number(old) and is_number(new) and old
    return {"old": old, "new": new, "change_percent": 100 * (new / old - 1) if has_change else None}


def compare(old_path: Path, new_path: Path) -> Results:
    """Every figure of either. First come the conditions that differ, which may explain the rest."""
    old, new = _read(old_path), _read(new_path)
    sections: Results = {"conditions_that_differ": {}}
    if not (old.keys() & new.keys()).difference(CONDITIONS):
        raise ValueError(f"{old_path} and {new_path} are from different benchmarks")
    for title in old | new:
        before, after = old.get(title, {}), new.get(title, {})
        rows = {name: _row(before.get(name), after.get(name)) for name in before | after}
        if title in CONDITIONS:
            differing = {name: row for name, row in rows.items() if row["old"] != row["new"]}
            sections["conditions_that_differ"] |= differing
        else:
            sections[title] = rows
    return sections
