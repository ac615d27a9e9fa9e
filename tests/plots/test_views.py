"""The views that are also pages: their layouts against plain counting, and their interactions in real browsers."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import gbic_cli
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.plots.layouts import furby
from gbic_cli.plots.layouts.terrain import terrain

AWKWARD = "<b>$\\x$&amp;"
KINDS = ["mountains", "surface", "forestogram", "flows", "furby", "integrated"]
MEMBERS = [(range(6), range(3)), (range(4, 9), range(2, 5)), (range(10, 16), range(6, 9))]
ROWS = [AWKWARD, *(f"g{row}" for row in range(1, 16))]
FRAME = pd.DataFrame(np.random.RandomState(0).normal(size=(16, 9)).round(2), ROWS, list("abcdefghi"))
FRAME.iloc[2, 3] = np.nan
WEIGHTS = np.random.RandomState(1).uniform(-1, 1, (3, 16))
BICLUSTERS = [
    Bicluster(np.array(rows), np.array(columns), name, row_weights=weights, column_weights=weights[:9])
    for (rows, columns), name, weights in zip(MEMBERS, [AWKWARD, "B", "C"], WEIGHTS, strict=True)
]
SLIDE = "const slider = byId(arguments[0]); slider.value = arguments[1]; slider.dispatchEvent(new Event('input'))"


@pytest.fixture
def draw(tmp_path):
    (tmp_path / "edges.tsv").write_text("g1\tg2\t0.75\ng4\tg5\t0.5\ng6\tg7\t1\ng7\tg8\t1\ng1\tg12\t1\n")

    def draw(kind, suffix="html", **options):
        options |= {"network": tmp_path / "edges.tsv"} if kind == "integrated" else {}
        gbic_cli.plot(kind, FRAME, BICLUSTERS, path := tmp_path / f"{kind}.{suffix}", dpi=40, **options)
        return path

    return draw


def texts(path):
    return " | ".join(each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_figure_keeps_labels_as_text(draw, kind):
    assert AWKWARD in texts(draw(kind, "svg"))


@pytest.mark.parametrize("kind", ["surface", "forestogram", "flows", "furby"])
def test_a_single_cell_is_drawn(tmp_path, kind):
    assert gbic_cli.plot(kind, np.ones((1, 1)), [([0], [0])], tmp_path / "one.html").axes


def test_options_are_obeyed_or_refused(draw):
    assert "Group 1.2: " in texts(draw("flows", "svg", group=1))
    assert f"B {(abs(WEIGHTS[1]) > 0.5).sum()}×3" in texts(draw("furby", "svg", row_threshold=0.5))
    assert "1 interaction" in texts(draw("integrated", "svg", link="interactions", measure="hv"))
    for kind, options, message in [
        ("flows", {"group": "1.9"}, "no group"),
        ("furby", {"row_threshold": -1}, "0 or more"),
        ("integrated", {"measure": "enrichment"}, "enrichment needs"),
        ("heatmap", {}, "ends in .png"),
    ]:
        with pytest.raises(gbic_cli.InputError, match=message):
            draw(kind, **options)


def test_peaks_have_their_heights_and_volumes_in_proportion_to_their_cells():
    ground = terrain(BICLUSTERS, heights := np.array([0.3, 0.6, 1]))
    masses = ground.heights * np.outer(-np.gradient(ground.ys), np.gradient(ground.xs))
    per_cell = [masses[ground.owners == n].sum() / each.cells for n, each in enumerate(BICLUSTERS)]
    assert per_cell == pytest.approx([per_cell[0]] * 3, rel=0.05)
    assert [ground.heights[ground.owners == n].max() for n in range(3)] == pytest.approx(heights)


def test_flows_open_on_a_click_and_close_on_back(browser, draw):
    browser.open(draw("flows"))
    top = browser.texts(".group")
    ribbons = [int(text.split()[-2]) for text in browser.texts(".ribbon title")]
    assert sum(ribbons) == sum(each.cells for each in BICLUSTERS)
    assert AWKWARD in browser.texts(".bar text")
    browser.click(".group text")
    browser.until(lambda: browser.texts(".group")[0].startswith("Group 1.1"))
    browser.driver.back()
    browser.until(lambda: browser.texts(".group") == top)


def row_bands():
    """What the figure lays the row bands from. The shared rows 4 and 5 come last in the first two boxes."""
    lines = [np.arange(6), np.array([6, 7, 8, 4, 5]), np.arange(10, 16)]
    return lines, furby.overlaps(BICLUSTERS)[0], *furby.boxes(BICLUSTERS)


def test_the_details_keep_their_width_when_they_need_a_scroll_bar(chromium, draw):
    chromium.open(draw("furby"))
    before = chromium.js("return detail.clientWidth")
    assert chromium.js("enlarged.hidden = false; enlarged.style.height = '300vh'; return detail.clientWidth") == before


def test_furby_thresholds_choose_the_members_and_the_bands(browser, draw):
    browser.open(draw("furby"))
    assert browser.texts(".band.row title") == [f"{AWKWARD} and B share 2 rows"]
    (band,) = furby.bands(0, *row_bands())  # The page lays its bands itself, so that they can follow a drag.
    paths = browser.js("return [...document.querySelectorAll('.band.row path')].map((each) => each.getAttribute('d'))")
    drawn = np.array(re.findall(r"-?[\d.]+(?:e-\d+)?", " ".join(paths)), float) / browser.js("return UNIT")
    assert drawn == pytest.approx(np.append(band.curve, band.fans))
    browser.js(SLIDE, "row-threshold", 0.4)
    inside = abs(WEIGHTS) > 0.4
    assert f"B and C share {(inside[1] & inside[2]).sum()} rows" in browser.texts(".band.row title")
    browser.click(".box image")
    browser.js(SLIDE, "row-threshold", 0.1)
    inside[0] = abs(WEIGHTS[0]) > 0.1
    browser.until(lambda: AWKWARD in browser.texts("#detail .ytick text"))
    browser.click("#controls button:last-of-type")
    saved = json.loads(browser.saved()[1])["biclusters"]
    assert [sorted(each["rows"]) for each in saved] == [np.flatnonzero(row).tolist() for row in inside]


def test_a_disc_opens_its_network(browser, draw):
    browser.open(draw("integrated"))
    assert browser.texts("h2") == [f"Bicluster {AWKWARD}"]
    browser.click(".disc:nth-of-type(2) > text")
    browser.until(lambda: sorted(browser.texts("#detail .textpoint")) == ["g4", "g5", "g6", "g7", "g8"])
    assert "3 interactions among 5 of its 5 rows" in browser.texts("#detail p")[0]


def test_the_cut_moves_to_the_blocks_that_are_mined(chromium, tmp_path):
    gbic_cli.plot("forestogram", whole := FRAME.fillna(0), output=tmp_path / "forest.html", cut=20)
    chromium.open(tmp_path / "forest.html")
    before = chromium.texts("#cut-text")
    chromium.js(SLIDE, "cut", chromium.js("return DATA.chosen + 2"))
    (after,) = chromium.texts("#cut-text")
    blocks = int(after.split("leaves ")[1].split()[0])
    mined = gbic_cli.mine("hierarchical", whole, cut=blocks, min_rows=1, min_columns=1)
    assert [after] != before
    assert len(mined) == blocks < 20
    borders = chromium.js("return chart.data.at(-2).x.length / 3")
    assert borders == 2 + len({each.rows[0] for each in mined}) + len({each.columns[0] for each in mined})


def test_a_name_shows_its_mountain(chromium, draw):
    chromium.open(draw("mountains"))
    chromium.until(lambda: chromium.texts(".annotation-text") == [AWKWARD, "B", "C"])
    chromium.click("[data-index='2'] .cursor-pointer")
    chromium.until(lambda: chromium.texts("h2") == ["Bicluster C"])
