import pytest

from tanksim.bench.storage import database


def test_the_benchmark_fills_an_empty_database_and_refuses_one_in_use(db, monkeypatch):
    monkeypatch.setattr(database, "TIMED_CALLS", 2)
    found = database.measure(db, results=500)
    assert found["database"] == {"results": 500, "players": 50}
    assert list(found["writes"]) == ["tally", "tally_with_a_kill", "result"]
    with pytest.raises(ValueError, match="must be empty"):
        database.measure(db)
