"""A world, the native tick loop and some replicas, stepped by hand with no trio and no sockets."""

from collections import deque

from wsproto.frame_protocol import FrameProtocol, Opcode

from tanksim._netcode import Replica
from tanksim.server.tick._loop import TickLoop
from tanksim.server.tick._seats import PlayerSeat, Room
from tanksim.server.transport._transport import StreamTransport


class DelayedClient:
    """One client, `delay_ticks` from the server each way."""

    def __init__(self, table, tank, delay_ticks):
        self.table, self.tank, self.delay_ticks = table, tank, delay_ticks
        self.transport, self.replica = (
            StreamTransport(table.loop.transports),
            Replica(table.world.map.packed),
        )
        self.transport.open()
        self.seat = PlayerSeat(self.transport, table.room, tank)
        self.framing = FrameProtocol(client=True, extensions=[])
        self.up, self.down = deque(), deque()
        self.snapshots, self.texts, self.sent = [], [], []
        self.reading = self.sending = self.delivering = True

    def send(self, message):
        self.sent.append(message)
        self.up.append(
            (self.table.ticks + self.delay_ticks, bytes(self.framing.send_data(message)))
        )

    def before_tick(self):
        if self.sending and (message := self.replica.take_input(self.table.seconds)):
            self.send(message)
        while self.delivering and self.up and self.up[0][0] <= self.table.ticks:
            self.transport.feed(self.up.popleft()[1])

    def after_tick(self):
        if self.reading and (data := self.transport.backlog()):
            self.transport.mark_sent(len(data))
            self.down.append((self.table.ticks + self.delay_ticks, data))
        while self.delivering and self.down and self.down[0][0] <= self.table.ticks:
            self.framing.receive_bytes(self.down.popleft()[1])
            for frame in self.framing.received_frames():
                if frame.opcode == Opcode.BINARY:
                    self.snapshots.append(bytes(frame.payload))
                    self.replica.receive(self.snapshots[-1], self.table.seconds)
                else:
                    self.texts.append(frame.payload)

    def view(self):
        return self.replica.view({})

    def picture(self, into_tick=0.0):
        return self.replica.render_state_at(
            self.table.seconds + into_tick / self.table.loop.tick_rate
        )


class Lockstep:
    def __init__(self, world):
        self.world, self.ticks, self.seats = world, 0, []
        self.loop, self.room = TickLoop(world.rules.tick_rate), Room(world)
        self.loop.rooms.append(self.room)

    @property
    def seconds(self):
        return self.ticks / self.loop.tick_rate

    def seat(self, tank, delay_ticks=0):
        self.seats.append(DelayedClient(self, tank, delay_ticks))
        return self.seats[-1]

    def tick(self, count=1):
        for _ in range(count):
            for seat in self.seats:
                seat.before_tick()
            self.loop.tick()
            self.ticks += 1
            for seat in self.seats:
                seat.after_tick()

    def until_snapshot(self, seat):
        count = len(seat.snapshots)
        while len(seat.snapshots) == count:
            self.tick()
