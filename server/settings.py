"""How a server is set up."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network

from tanksim import Map, Rules

MAX_ARENA_SIZE = 500


@dataclass(frozen=True)
class Settings:
    map: Map = field(default_factory=lambda: Map.load("outpost"))
    rules: Rules = field(default_factory=Rules)
    host: str = "127.0.0.1"
    port: int = 8000
    bots: int = 12
    """Bots fill an arena up to this many tanks, and yield their places to people."""
    arena_size: int = 200
    max_per_address: int = 64
    """Connections from one address; 0 is no limit."""
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    """Only these are believed when they forward a client's address."""
    resume_seconds: float = 30
    """How long a tank waits for its player to reconnect."""
