"""What a reload changes, in words for the log and the host. No value is among them."""

from tanksim.server.game.mode_config import ModeConfig
from tanksim.server.reload.loader import Loaded
from tanksim.server.settings import Settings

TOLD_AS_MODES = {"mode", "map", "scale", "solid", "rules"}


def describe_changes(settings: Settings, configs: dict[str, ModeConfig], new: Loaded) -> list[str]:
    changes = [f"removed the mode {name}" for name in configs if name not in new.configs]
    changes += [
        f"{'reloaded' if name in configs else 'added'} the mode {name}"
        for name, config in new.configs.items()
        if config is not configs.get(name)
    ]
    if (default := next(iter(new.configs))) != next(iter(configs)):
        changes.append(f"made {default} the default mode")
    changes += [
        f"changed {key}"
        for key, value in new.settings
        if key not in TOLD_AS_MODES and value != getattr(settings, key)
    ]
    return changes + (["read the TLS certificate again"] if new.tls else [])
