"""What a reload changes, in words for the log and the host. No value is among them."""

from tanksim.server.game.mode_config import ModeConfig
from tanksim.server.reload.loader import Loaded
from tanksim.server.settings import Settings

TOLD_AS_MODES = {"mode", "map", "scale", "solid", "rules"}


def describe_changes(settings: Settings, configs: dict[str, ModeConfig], new: Loaded) -> list[str]:
    changes = [f"removed the mode {name}" for name in configs if name not in new.configs]
    for name, config in new.configs.items():
        if name not in configs:
            changes.append(f"added the mode {name}")
        elif config.version is not configs[name].version:
            changes.append(f"reloaded the mode {name}")
        elif config is not configs[name]:
            changes.append(f"ran the unchanged file of the mode {name} again")
    if (default := next(iter(new.configs))) != next(iter(configs)):
        changes.append(f"made {default} the default mode")
    changes += [
        f"changed {key}"
        for key, value in new.settings
        if key not in TOLD_AS_MODES and value != getattr(settings, key)
    ]
    return changes + (["read the TLS certificate again"] if new.tls else [])
