"""A real PostgreSQL on loopback, which a test can stop and start."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from support import program

PASSWORD = "hunter2-of-tanks"


class Postgres:
    def __init__(self, folder, pg_ctl, user):
        self._folder, self._pg_ctl, self._user = folder, pg_ctl, user
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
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

    def new_database(self):
        name = f"game_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def running_postgres():
    """Debian keeps its programs off the path, and PostgreSQL refuses to run as root."""
    pg_ctl = program("pg_ctl", *map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")))
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tanksim-pg-") as folder:
        if user:
            shutil.chown(folder, user)
        server = Postgres(Path(folder), pg_ctl, user)
        server.start()
        try:
            yield server
        finally:
            server.stop(check=False)
