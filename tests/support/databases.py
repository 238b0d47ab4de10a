"""A real PostgreSQL and PgBouncer on loopback, and writes to give a database."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from support import program

PASSWORD = "hunter2-of-tanks"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """A test can stop and start it."""

    def __init__(self, folder, pg_ctl, user):
        self._folder, self._pg_ctl, self._user = folder, pg_ctl, user
        self.port = free_port()
        (folder / "password").write_text(PASSWORD)
        self._control(
            "initdb", "-o", f"-N -U keeper -E UTF8 -A scram-sha-256 --pwfile={folder}/password"
        )

    def _control(self, *arguments, check=True):
        command = [self._pg_ctl, "-s", "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=check)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._control("start", "-w", "-l", self._folder / "log", "-o", options)

    def stop(self, check=True):
        """As a crash would, with no checkpoint and no word to its clients."""
        self._control("stop", "-w", "-m", "immediate", check=check)

    def url(self, name):
        return f"postgresql://keeper:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self, encoding="UTF8"):
        name = f"game_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(
                f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
                if encoding != "UTF8"
                else f"CREATE DATABASE {name}"
            )
        return self.url(name)

    @contextmanager
    def bouncer(self):
        """Yields the port of a PgBouncer in transaction mode, with one connection to share."""
        pgbouncer, port = program("pgbouncer", "/usr/sbin/pgbouncer"), free_port()
        (self._folder / "users").write_text(f'"keeper" "{PASSWORD}"\n')
        (config := self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        options = {"user": self._user, "cwd": self._folder, "stderr": subprocess.PIPE}
        with subprocess.Popen([pgbouncer, config], **options) as child:
            try:
                assert any(b"listening on" in line for line in child.stderr)
                yield port
            finally:
                child.kill()


@contextmanager
def running_postgres():
    """Debian keeps its programs off the path, and PostgreSQL refuses to run as root."""
    pg_ctl = program("pg_ctl", *map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")))
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tanksim-pg-") as folder:
        if user:
            shutil.chown(folder, user)
        server = Postgres(Path(folder), pg_ctl, user)
        server.start()
        try:
            yield server
        finally:
            server.stop(check=False)


def sql(url, statement):
    """Run it as another program would. Returns its rows, if it has any."""
    if url.startswith("sqlite"):
        connection = sqlite3.connect(url.removeprefix("sqlite:///"), isolation_level=None)
    else:
        connection = psycopg.connect(url, autocommit=True)
    with closing(connection):
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def write(kind, player, **fields):
    common = {"kind": kind, "player": player, "name": player.title(), "mode": "duel"}
    return common | {"at": time.time()} | fields


def tally(player, **fields):
    return write("tally", player, **{"kills": 0, "deaths": 0, "shots": 0, "hits": 0} | fields)


def result(player, **fields):
    outcome = {"kind": "result", "won": False, "place": 1, "score": 0, "seconds": 9.5}
    return tally(player) | outcome | fields


def board(store, mode="", period="all"):
    return [(row["name"], row["kills"]) for row in store.leaderboard(mode, period, 100)]
