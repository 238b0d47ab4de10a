"""An authoritative multiplayer tank game: its simulation, maps, rules and client.

Its names are imported when they are first used. So the database worker, which is in this package,
does not load the game, and a program that only simulates does not wait for the client's trio.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tanksim import geometry as geometry
    from tanksim._public import *  # noqa: F403
    from tanksim.client._client import Client as Client
    from tanksim.client._client import connect as connect
else:

    def __getattr__(name: str) -> object:
        if name in ("Client", "connect"):
            return getattr(import_module("tanksim.client._client"), name)
        if name.startswith("_") and name != "__all__":  # `from tanksim import _system` asks first
            raise AttributeError(f"module 'tanksim' has no attribute {name!r}")
        public, own = import_module("tanksim._public"), globals()
        import_module("tanksim.geometry")
        own.update({each: getattr(public, each) for each in public.__all__ if each not in own})
        own["__all__"] = [*public.__all__, "Client", "connect", "geometry"]
        if name not in own:
            raise AttributeError(f"module 'tanksim' has no attribute {name!r}")
        return own[name]

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *globals()})
