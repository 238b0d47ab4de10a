"""Builds tanksim in .venv, and runs it. This needs nothing but Python.

python run.py serve [ARGS]         serve the game. Any other command of `tanksim` works too
python run.py test [ARGS]          run the tests; ARGS are those of pytest
python run.py install [GROUP...]   only build, with dependency groups from pyproject.toml
"""

from __future__ import annotations

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"tanksim needs Python 3.11 or later, and this is {sys.version.split()[0]}.")

import tomllib

CHECKOUT = Path(__file__).resolve().parent
PYPROJECT = CHECKOUT / "pyproject.toml"
SETTINGS = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))
PACKAGE_FOLDERS = ["tanksim", "server", "bench"]
VENV = CHECKOUT / ".venv"
INSTALLED_FOR = VENV / "installed-for"  # the path of the clone, once the install is whole
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / "python"
# Many tests wait for a server, so it pays to run more of them at once than there are cores.
PYTEST_OPTIONS = ["--numprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]


def quietly(*command: str | Path) -> None:
    """Its output is kept for a failure. A terminal gets a dot now and then, as a sign of life."""
    output, dots = subprocess.PIPE, 0
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=output, stderr=subprocess.STDOUT) as child:
        while True:
            with suppress(subprocess.TimeoutExpired):
                log, _ = child.communicate(timeout=5)
                break
            dots += sys.stderr.isatty() and sys.stderr.write(".")
            sys.stderr.flush()
    if dots:
        say("")
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command, log)


def pip_install(*arguments: str) -> None:
    quietly(PYTHON, "-m", "pip", "install", "--prefer-binary", *arguments)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_stale(stamp: str, *inputs: Path) -> bool:
    newest = max(path.stat().st_mtime for path in inputs)
    return not (VENV / stamp).exists() or (VENV / stamp).stat().st_mtime < newest


@contextmanager
def only_installer() -> Iterator[None]:
    """SQLite's is the one file lock that the standard library has on every system."""
    (CHECKOUT / "build").mkdir(exist_ok=True)
    with closing(sqlite3.connect(CHECKOUT / "build/install.lock", timeout=1)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            say("Waiting for another run.py to finish installing.")
            while not lock.in_transaction:
                with suppress(sqlite3.OperationalError):
                    lock.execute("BEGIN EXCLUSIVE")
        yield


def prepare_venv() -> None:
    """It is made again if its first install was cut short, or the clone was moved or copied."""
    if INSTALLED_FOR.exists() and INSTALLED_FOR.read_bytes() != bytes(CHECKOUT):
        shutil.rmtree(VENV)
    if not VENV.exists():
        VENV.mkdir()
        INSTALLED_FOR.touch()
        quietly(sys.executable, "-m", "venv", VENV)
    elif not any(SCRIPTS.glob("pip*")):  # uv makes one so
        quietly(PYTHON, "-m", "ensurepip")


def build() -> None:
    """The build requirements stay beside tanksim, so that a rebuild compiles only what changed."""
    cython = [path for name in PACKAGE_FOLDERS for path in (CHECKOUT / name).rglob("*.p[xy][dx]")]
    if is_stale(INSTALLED_FOR.name, PYPROJECT) or INSTALLED_FOR.read_bytes() != bytes(CHECKOUT):
        say("Installing tanksim into .venv. The first time, this takes a few minutes.")
        prepare_venv()
        pip_install(*SETTINGS["build-system"]["requires"])
        pip_install("--no-build-isolation", "--editable", ".")
        INSTALLED_FOR.write_bytes(bytes(CHECKOUT))
    elif is_stale("built", CHECKOUT / "setup.py", *cython):
        say("Compiling what has changed.")
        quietly(PYTHON, "setup.py", "build_ext", "--inplace")
    else:
        return
    (VENV / "built").touch()


def install_peers() -> None:
    """Not every peer of the benchmarks has a wheel for every system, and few tests need one."""
    for peer in SETTINGS["project"]["optional-dependencies"]["bench"]:
        try:
            pip_install("--only-binary=:all:", peer)
        except subprocess.CalledProcessError:
            say(f"Going on without {peer}, which pip could not install from a wheel.")


@only_installer()
def install(*groups: str) -> None:
    build()
    for group in groups:
        if is_stale(f"has-{group}", PYPROJECT):
            say(f"Installing the {group} tools.")
            pip_install(*SETTINGS["dependency-groups"][group])
            if group == "test":
                install_peers()
            (VENV / f"has-{group}").touch()


def become(program: str, *arguments: str) -> NoReturn:
    """Hands the terminal, Ctrl-C and the exit status over to a program of the environment."""
    command = [str(SCRIPTS / program), *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows has no exec. Its console sends Ctrl-C to the child too, which decides when to end.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def tanksim(*arguments: str) -> None:
    install()
    become("tanksim", *arguments)


def test(*arguments: str) -> None:
    install("test")
    os.chdir(CHECKOUT)
    # The tests start hundreds of processes. Where Python writes no bytecode, each would compile.
    quietly(PYTHON, "-m", "compileall", "-q", *PACKAGE_FOLDERS)
    become("pytest", *PYTEST_OPTIONS, *arguments)


def main(name: str = "--help", *arguments: str) -> None:
    commands = {"test": test, "install": install}
    try:
        if name in commands:
            commands[name](*arguments)
        elif name.startswith("-"):
            print(__doc__)
        else:
            tanksim(name, *arguments)
    except subprocess.CalledProcessError as error:
        sys.stderr.buffer.write(error.output)
        sys.exit(f"\nThis failed: {subprocess.list2cmdline(error.cmd)}")
    except KeyboardInterrupt:
        say("Interrupted. Run this again to finish installing.")
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main(*sys.argv[1:])
