"""The images of --plot: well-formed, true to their axes, and small."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

HOSTILE = "<script>a&b</script>"


def elements(rankfold, tag):
    tree = ElementTree.parse(rankfold.directory / "p.svg")
    return list(tree.iter("{http://www.w3.org/2000/svg}" + tag))


def texts(rankfold):
    return [element.text for element in elements(rankfold, "text")]


def test_dots_lie_where_the_axes_say(rankfold):
    rows = f"{HOSTILE},y\n0,1000\n10,3000\n20,2000\n"
    rankfold.run("regress", "-", "--target", "y", "--plot", "p.svg", stdin=rows)
    assert HOSTILE in texts(rankfold)
    assert not elements(rankfold, "script")
    labels = {element.text: element for element in reversed(elements(rankfold, "text"))}
    dots = sorted((float(c.get("cx")), float(c.get("cy"))) for c in elements(rankfold, "circle"))
    assert len(dots) == 6
    for dot, x, y in zip(dots, ["0", "10", "20"], ["1000", "3000", "2000"], strict=False):
        assert dot == pytest.approx((float(labels[x].get("x")), float(labels[y].get("y"))), abs=5)


@pytest.mark.parametrize(
    "rows", ["5,5\n", "1,0\n2,0\n", "1e-200,1e100\n2e-200,3e100\n", "1e9,1\n1000000000.001,2\n"]
)
def test_degenerate_ranges_draw_finite_axes(rankfold, rows):
    rankfold.run("regress", "-", "--target", "y", "--plot", "p.svg", stdin="x,y\n" + rows)
    assert 12 < len(texts(rankfold)) < 60
    for dot in elements(rankfold, "circle"):
        assert 0 < float(dot.get("cx")) < 1040
        assert 0 < float(dot.get("cy")) < 500


@pytest.mark.parametrize("command", [["project"], ["cluster", "--clusters", 2]])
def test_titles_stay_text(rankfold, command):
    rankfold.run("ingest", "events", "m", "-", stdin="a,x,9\na,y,1\nb,z,2\nb,y,1\n")
    rankfold.run(
        "ingest", "items", "m", "-", stdin=f"item,title\nx,{HOSTILE}\x01\nz,{'猫' * 900}\n"
    )
    rankfold.run(*command, "m", "--plot", "p.svg")
    assert any(HOSTILE in text for text in texts(rankfold))
    assert max(map(len, texts(rankfold))) < 150
    assert len(elements(rankfold, "circle")) == 3


def test_many_points_make_a_small_image_that_keeps_an_outlier(rankfold):
    points = np.random.default_rng(1).normal(size=(60_000, 2))
    points[777] = 50, 0
    np.save(rankfold.directory / "m.npy", points)
    rankfold.run("ingest", "matrix", "m", "m.npy")
    rankfold.run("project", "m", "--center", "--summary", "--plot", "p.svg")
    across = sorted(float(dot.get("cx")) for dot in elements(rankfold, "circle"))
    assert 5000 <= len(across) < 6000
    assert max(np.diff(across)) > 300


def test_a_plot_cannot_overwrite_data_or_fail_silently(rankfold):
    path = rankfold.write("t.csv", "x,y\n1,2\n2,3\n")
    command = ["regress", "t.csv", "--target", "y", "--plot"]
    assert ".svg" in rankfold.error(*command, "t.csv", status=2)
    assert path.read_text() == "x,y\n1,2\n2,3\n"
    assert "nowhere/p.svg" in rankfold.error(*command, "nowhere/p.svg")


def test_the_scree_plot_goes_past_the_axes_asked_for(rankfold):
    values = np.arange(15.0, 0, -1)
    np.save(rankfold.directory / "m.npy", np.diag(values))
    rankfold.run("ingest", "matrix", "m", "m.npy")
    assert rankfold.lines("project", "m", "--plot", "p.svg") == rankfold.lines("project", "m")
    bars = [re.fullmatch(r"M\S+ (\S+)V(\S+)H.*z", p.get("d")) for p in elements(rankfold, "path")]
    heights = np.array([float(bar[1]) - float(bar[2]) for bar in bars if bar])
    assert heights / heights[0] == pytest.approx((values[:10] / 15) ** 2, abs=0.01)
