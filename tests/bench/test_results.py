import json

import pytest

from support import run
from tanksim.bench import calls
from tanksim.bench.calls.inputs import Inputs
from tanksim.bench.harness import comparison, report
from tanksim.bench.network import capacity


def saved(folder, name, encoding="utf-8", **sections):
    (path := folder / name).write_text(json.dumps({"machine": {}} | sections), encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_compare_gives_each_change_and_the_conditions_that_differ(tmp_path, encoding):
    old = saved(tmp_path, "a", encoding, scene={"n": 5, "seed": 1}, us={"x": {"p50": 40}, "y": 0})
    new = saved(tmp_path, "b", scene={"n": 6, "seed": 1}, us={"x": {"p50": 30}, "z": 2})
    found = comparison.compare(old, new)
    assert list(found["conditions_that_differ"]) == ["n"]
    assert found["us"] == {
        "x: p50": {"old": 40, "new": 30, "change_percent": -25},
        "y": {"old": 0, "new": None, "change_percent": None},
        "z": {"old": None, "new": 2, "change_percent": None},
    }


def test_compare_reads_what_a_benchmark_printed(tmp_path):
    printed = run("bench", "sim", "--tanks", 5, "--ticks", 5, "--seeds", 2, "--json").stdout
    (path := tmp_path / "old.json").write_text(printed)
    assert "step: p50" in run("bench", "compare", path, path).stdout


def test_compare_refuses_other_files_and_other_benchmarks(tmp_path):
    ours, other = saved(tmp_path, "a", us={"x": 1}), saved(tmp_path, "b", ms={"x": 1})
    (stranger := tmp_path / "c").write_text("[1]")
    for path, cause in (other, "different"), (stranger, "not what"), (tmp_path / "d", "No such"):
        with pytest.raises(ValueError, match=cause):
            comparison.compare(ours, path)


def test_several_seeds_give_each_figures_median_but_each_checks_worst():
    runs = [
        {"scene": {"seed": seed}, "us": {"step": {"p50": us}}, "checks": {"dropped": dropped}}
        for seed, us, dropped in [(7, 90, 0), (8, 40, 3), (9, 41, 0)]
    ]
    assert report.median_of(runs) == {
        "scene": {"seed": 7, "seeds": 3},
        "us": {"step": {"p50": 41}},
        "checks": {"dropped": 3},
    }


@pytest.mark.parametrize("limit", [0, 1, 30, 999, 1000, 4321, 16_000, 10**6])
def test_the_search_comes_within_a_twentieth_of_the_limit(limit):
    tried = []
    found = capacity.search(lambda n: tried.append(n) or n <= limit, 1000, 16_000)
    assert min(limit, 16_000) / 1.05 <= found <= min(limit, 16_000)
    assert len(set(tried)) == len(tried) < 13


def test_every_entry_point_can_be_called(tmp_path):
    inputs, called = Inputs(2, 10, 1, tmp_path), []
    for name, case in calls.CASES.items():
        with case(inputs) as call:
            call()
            called.append(name)
    assert {"world.raycast", "GET /healthz", "tanksim map check"} < set(called)
    assert list(calls.measure("tank.x", 1)["microseconds_a_call"]["tank.x"]) == ["small", "large"]
