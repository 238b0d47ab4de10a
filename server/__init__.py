"""The game server. `tanksim serve` runs it, and `open_server` embeds it in a trio program.

Its names are imported when they are first used, since the database worker needs none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Server", "Settings", "open_server"]

if TYPE_CHECKING:
    from tanksim.server.service import Server, open_server
    from tanksim.server.settings import Settings
else:

    def __getattr__(name: str) -> object:
        if name == "process":  # for `allow_many_sockets`
            return import_module("tanksim.server.process")
        if name not in __all__:
            raise AttributeError(f"module 'tanksim.server' has no attribute {name!r}")
        return getattr(import_module("tanksim.server.service"), name)
