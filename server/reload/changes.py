"""What a reload changes, in words for the log and the host. No value is among them."""

from tanksim.server.game.mode_config import ModeConfig
from tanksim.server.reload.loader import FIXED_SETTINGS, Loaded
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
        f"{'removed the' if value is None else 'changed'} {key}"
        for key, value in new.settings
        if key not in TOLD_AS_MODES and value != getattr(settings, key)
    ]
    changes += [
        f"ignored the config file's {key}, which a flag or a variable overrides"
        for key in new.overridden
        if key not in FIXED_SETTINGS
    ]
    return changes + (["read the TLS certificate again"] if new.tls else [])
