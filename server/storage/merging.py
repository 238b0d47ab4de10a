"""Combines two visits' changes to one `player.saved`, by its top-level keys. All is JSON text."""

import json

from tanksim._util.saves import WHOLE_VALUE

NOTHING = "{}"

Fields = dict[str, str]
"""The JSON of each key's value. As text, 1 differs from 1.0 and from true."""


def fields_of(text: str) -> Fields:
    if not isinstance(saved := json.loads(text), dict):
        return {WHOLE_VALUE: json.dumps(saved)}
    return {key: json.dumps(value) for key, value in saved.items()}


def text_of(fields: Fields) -> str:
    """As `json.dumps` would write it."""
    if WHOLE_VALUE in fields:
        return fields[WHOLE_VALUE]
    return "{" + ", ".join(f"{json.dumps(key)}: {value}" for key, value in fields.items()) + "}"


def merge(stored: str, base: str, changed: str, *, wins: bool) -> str:
    """Do to `stored` what turned `base` into `changed`. `wins` decides a key that both changed."""
    if stored == base:
        return changed
    if changed == base:
        return stored
    try:
        merged = fields_of(stored)
    except ValueError:  # it is damaged
        return changed if wins else stored
    before, after = fields_of(base), fields_of(changed)
    for key in before | after:
        if after.get(key) != before.get(key) and (wins or merged.get(key) == before.get(key)):
            if key in after:
                merged[key] = after[key]
            else:
                merged.pop(key, None)
    return text_of(merged)
