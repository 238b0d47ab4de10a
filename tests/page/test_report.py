import shutil
from pathlib import Path

from click.testing import CliRunner
from playwright.sync_api import expect

from tanksim.__main__ import main

EXAMPLES = Path(__file__).parents[2] / "examples" / "bots"
# How many of the canvas's pixels have the colour of each bot's tank.
COUNT_COLOURS = """() => {
  const canvas = document.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixels = new Uint32Array(data.buffer);
  return [0xff73850b, 0xff2c40d1].map((colour) => pixels.filter((each) => each === colour).length);
}"""


def test_a_report_that_is_mailed_alone_plays_its_matches(open_page, tmp_path):
    shutil.copy(EXAMPLES / "rammer.py", tmp_path / "&lt; #1.py")
    (tmp_path / "idle.py").write_text("import tanksim\ndef act(view): return tanksim.Controls()")
    (tmp_path / "typo.py").write_text("raise OSError('<h1>no')")
    options = "--seconds", "15", "--jobs", "1", "--report", str(tmp_path / "report")
    assert CliRunner().invoke(main, ["tournament", str(tmp_path), *options]).exit_code == 0
    alone = shutil.copy(tmp_path / "report" / "index.html", tmp_path)
    page = open_page(Path(alone).as_uri(), width=360, height=640)

    assert page.locator("#standings tbody th").all_inner_texts() == ["&lt; #1", "idle", "typo"]
    expect(page.locator(".reason")).to_have_text("Cannot be loaded: line 1: OSError: <h1>no")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    won = page.locator("#grid button.won")
    kills, _ = won.inner_text().split("–")
    won.click()
    expect(page.locator("#title")).to_have_text("&lt; #1 v idle, seed 1")
    page.get_by_role("button", name="Pause").click()
    page.locator("#position").fill("0")
    expect(page.locator("#scores bdi")).to_have_text(["&lt; #1: 0", "idle: 0"])
    assert min(page.evaluate(COUNT_COLOURS)) > 50
    page.locator("#position").fill("15.8")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#clock")).to_have_text("0:16 / 0:16")
    expect(page.locator("#scores bdi")).to_have_text([f"&lt; #1: {kills}", "idle: 0"])

    links = page.eval_on_selector_all("a", "all => all.map((a) => decodeURIComponent(a.pathname))")
    for link in links:
        assert (tmp_path / "report" / link.partition(f"/{tmp_path.name}/")[2]).is_file()
    assert len(links) == 4
