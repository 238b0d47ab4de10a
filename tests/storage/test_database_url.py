from contextlib import closing

import pytest

from tanksim.server import Settings
from tanksim.server.storage import preflight
from tanksim.server.storage.worker.store import Store


def test_a_tilde_in_a_sqlite_url_is_the_home_folder(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    preflight.prepare(url := "sqlite:///~/game.db")
    with closing(Store(url)) as store:
        assert store.player("00") is None
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert (tmp_path / "home" / "game.db").stat().st_size


@pytest.mark.parametrize("url", ["sqlite:///:memory:", "sqlite:///game.db?timeout=5"])
def test_a_sqlite_url_that_is_no_plain_file_is_refused(url):
    with pytest.raises(ValueError, match="must name a file, with no options"):
        Settings(db=url)
