import gc
import os
import signal
from pathlib import Path

import pytest

from support import move_data_folder
from support.databases import running_postgres

STARTUP = Path(__file__).parent / "support/startup"


@pytest.fixture(autouse=True, scope="session")
def _apart_from_the_user(tmp_path_factory):
    """Covers the servers that outlive one test. None of them waits for a round to end."""
    with pytest.MonkeyPatch.context() as patch:
        move_data_folder(patch, tmp_path_factory.mktemp("data"))
        patch.setenv("TANKSIM_DRAIN_SECONDS", "0")
        patch.delenv("TANKSIM_DB", raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def _quick_children():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(STARTUP), prepend=os.pathsep)
        patch.setenv("OPENBLAS_NUM_THREADS", "1")  # numpy's other threads spin as it is imported
        yield


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Where a `tanksim serve` that a test starts keeps its database, in place of the user's."""
    folder = tmp_path_factory.mktemp("data")
    move_data_folder(monkeypatch, folder)
    return folder / "tanksim"


@pytest.fixture
def no_database(monkeypatch):
    """Spares each `tanksim serve` its database worker, which takes longer to start than it does."""
    monkeypatch.setenv("TANKSIM_DB", "none")


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """The URL of an empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/game.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("TANKSIM_NO_SKIPS"):
        report.outcome = "failed"
    return report


def pytest_collection_finish():
    """What has been imported stays, so no collection needs to look at it again."""
    gc.collect()
    gc.freeze()


def pytest_configure():
    """The commands that tests interrupt would ignore what a background job or nohup ignores."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_collection_modifyitems(items):
    """The folders whose tests wait for servers go first, so that short tests fill in at the end."""
    folders = dict.fromkeys(["page", "fleet", "bench"], 0)
    folders |= dict.fromkeys(["admin", "storage", "server", "tests", "bots"], 1)
    items.sort(key=lambda item: (folders.get(item.path.parent.name, 2), item.path.name, item.path))
