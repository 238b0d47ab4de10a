"""The game server. `tanksim serve` runs it, and `open_server` embeds it in a trio program."""

from tanksim.server.service import Server, open_server
from tanksim.server.settings import Settings

__all__ = ["Server", "Settings", "open_server"]
