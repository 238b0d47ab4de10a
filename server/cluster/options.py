"""Makes the settings from the options of `tanksim serve`. Each worker does so again."""

import os
import warnings
from pathlib import Path
from typing import Any

from tanksim.admin._key import ensure_stored_key
from tanksim.server.reload.loader import Reading
from tanksim.server.settings import Settings, located_table
from tanksim.server.storage.database_url import default_url

PREFIX = "TANKSIM_"


def _warn_of_misspelt_variables() -> None:
    for name in os.environ:
        key = name.removeprefix(PREFIX).lower()
        if name.startswith(PREFIX) and Settings.nearest_key(key, 0.75) not in (None, key):
            meant = f"{PREFIX}{Settings.nearest_key(key)}".upper()
            warnings.warn(f"{name} is not a setting: did you mean {meant}?", stacklevel=1)


def gather_settings(config: str | None, options: dict[str, Any]) -> Settings:
    _warn_of_misspelt_variables()
    return read_settings(config, options).settings


def read_settings(config: str | None, options: dict[str, Any]) -> Reading:
    given = {key: value for key, value in options.items() if value not in (None, (), [])}
    settings = (Settings.load(config) if config else Settings()).replace(**given)
    table = located_table(config) if config else {}
    rules = given.get("rules") or table.get("rules")
    files = [Path(name) for name in (config, rules) if isinstance(name, str)]
    defaults = {"db": default_url, "admin_key": ensure_stored_key}
    missing = {key: make() for key, make in defaults.items() if key not in settings.given()}
    return Reading(settings.replace(**missing), files, sorted(table.keys() & given.keys()))
