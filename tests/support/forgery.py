"""Replays whose tables hold any bytes at all, behind checksums that are right."""

from contextlib import suppress

from support.lockstep import Lockstep
from tanksim import Game, Map
from tanksim.replays import Replay, _format, recording, verify
from tanksim.replays._playback import Playback, map_and_rules_of


class Forgery:
    def __init__(self, path):
        game = Game("deathmatch", Map.generate(900, 3, 1), seed=3, bots=4, max_players=4)
        with recording(game, path) as recorder:
            for _ in range(60):
                game.step()
                recorder.tend()
        with Replay(path) as replay:
            self.path, self.stretch = path, replay.stretch(0)
            self.head = path.read_bytes()[: replay._places[0].offset - _format.HEAD_BYTES]
        self.tables = b"".join(self.stretch.tables.values())

    def watch_and_verify(self, tables):
        """Returns whether it verifies. Anything but a ValueError is a fault."""
        notes, size = self.stretch.notes.model_dump_json().encode(), len(self.tables)
        forged = _format.record(notes, tables[:size].ljust(size, b"\0"), self.stretch.ticks)
        self.path.write_bytes(self.head + forged)
        with suppress(ValueError), Replay(self.path) as replay:
            playback = Playback(replay, *map_and_rules_of(replay))
            for position in (0, 30, 59, 10):
                playback.seek(position)
            table = Lockstep(playback.world)
            for tank in playback.world.all_tanks()[:1]:
                table.seat(tank)
            table.tick(3)
        with suppress(ValueError):
            return bool(verify(self.path))
        return False
