"""A bot file as a player on a server."""

from dataclasses import dataclass

from tanksim import Controls
from tanksim._netcode import Replica
from tanksim.bots._script import Script
from tanksim.client._client import Client


@dataclass
class Tally:
    turns: int = 0
    missed_turns: int = 0


async def play(client: Client, script: Script, tally: Tally) -> None:
    """A turn for each snapshot, until the connection ends. A slow bot skips to the newest."""
    counted = 0
    known: Replica | None = None
    while True:
        view = await client.next_view()
        replica = client._playing_replica()  # a new one after each reconnection
        snapshots = replica.snapshots - counted if replica is known else 1
        known, counted = replica, replica.snapshots
        answer = script.turn(view)
        client.drive(*answer or Controls())
        tally.turns += snapshots
        tally.missed_turns += snapshots - (answer is not None)
