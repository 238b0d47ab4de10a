"""What the database can take."""

import secrets
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from random import Random

import sqlalchemy as sa

from tanksim.bench.harness.databases import scratch_database
from tanksim.bench.harness.report import Results, spread
from tanksim.server.storage import database_url
from tanksim.server.storage.periods import PERIODS, period_of
from tanksim.server.storage.stats_tracker import BATCH_SIZE
from tanksim.server.storage.worker import database, schema
from tanksim.server.storage.worker.store import Store
from tanksim.server.storage.write_queue import Write

MODES = ("stars", "deathmatch", "ctf", "duel")
RESULTS_A_PLAYER = 10
TIMED_CALLS = 60


def _fill(url: str, players: int) -> None:
    """In SQL, as a million results through `Store.write` take minutes. All are of today, which
    makes every leaderboard as long as it can be."""
    engine, now = database.open_engine(url), time.time()
    database.migrate(engine)
    numbers = sa.select(sa.literal(0, sa.BigInteger).label("n")).cte(recursive=True)
    numbers = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < players - 1))
    player, kills = sa.cast(numbers.c.n, sa.Text), numbers.c.n * 7919 % 1000
    mode = sa.case(dict(enumerate(MODES)), value=numbers.c.n % len(MODES))
    with engine.begin() as connection:

        def insert(table: sa.Table, **values: object) -> None:
            ones = {c.name: 1 for c in table.c if not c.primary_key and not c.nullable}
            row = {name: sa.cast(v, table.c[name].type) for name, v in (ones | values).items()}
            rows = sa.select(*row.values()).select_from(numbers)
            connection.execute(sa.insert(table).from_select(list(row), rows))

        insert(schema.players, id=player, name=player)
        insert(schema.totals, player=player, mode=mode, kills=kills)
        for period in (period_of(kind, now) for kind in PERIODS):
            for board in mode, "":
                insert(schema.standings, player=player, period=period, mode=board, kills=kills)
        for earlier in range(RESULTS_A_PLAYER):
            insert(schema.results, player=player, mode=mode, at=now - earlier, won=True)
    engine.dispose()


def _milliseconds(call: Callable[[], object]) -> dict[str, float]:
    times = []
    for _ in range(TIMED_CALLS):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return spread(times)


class _Writer:
    def __init__(self, store: Store, players: int, seed: int) -> None:
        self._store, self._players, self._random = store, players, Random(seed)
        self._id, self._batches = secrets.token_hex(8), count(1)

    def _write(self, number: int, kind: str, kills: int) -> Write:
        who = {"player": str(number), "name": str(number), "mode": MODES[number % len(MODES)]}
        counts = {"kills": kills, "deaths": 1, "shots": 2, "hits": 1, "score": kills, "place": 1}
        return who | counts | {"kind": kind, "at": time.time(), "won": False, "seconds": 300}

    def send(self, kind: str, kills: int) -> None:
        chosen = self._random.sample(range(self._players), min(BATCH_SIZE, self._players))
        writes = [self._write(number, kind, kills) for number in chosen]
        self._store.write(self._id, next(self._batches), writes)

    def rate(self, kind: str, kills: int) -> dict[str, float]:
        """Whatever part of the time is not this process's CPU is the database's, or its disk's."""
        cpu_seconds = time.process_time()
        microseconds = 1000 * _milliseconds(partial(self.send, kind, kills))["mean"]
        cpu_seconds, size = time.process_time() - cpu_seconds, min(BATCH_SIZE, self._players)
        return {
            "a_second": 1e6 * size / microseconds,
            "keeper_cpu_us": 1e6 * cpu_seconds / TIMED_CALLS / size,
        }


def measure(url: str | None = None, results: int = 1_000_000, seed: int = 1) -> Results:
    """Query times and one node's write rates, on a database with that many results."""
    players = max(results // RESULTS_A_PLAYER, 1)
    if url == database_url.NO_DATABASE:
        raise ValueError("db: this benchmark needs a database")
    with scratch_database(url) as db, closing(Store(db)) as store:
        _fill(db, players)
        leaders = store.leaderboard("", "all", 100)
        queries = {
            f"leaderboard_{period}_{mode or 'overall'}": partial(
                store.leaderboard, mode, period, 100
            )
            for period in PERIODS
            for mode in ("", MODES[0])
        } | {"player": partial(store.player, leaders[0]["player"])}
        writer = _Writer(store, players, seed)
        return {
            "database": {"results": players * RESULTS_A_PLAYER, "players": players},
            "query_ms": {name: _milliseconds(query) for name, query in queries.items()},
            "writes": {
                "tally": writer.rate("tally", 0),
                "tally_with_a_kill": writer.rate("tally", 1),
                "result": writer.rate("result", 0),
            },
        }
