"""Play from Python."""

from tanksim.client._client import Client, connect

__all__ = ["Client", "connect"]
