"""A dataset's page, in Chromium and in Firefox."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import Keys

import gbic_cli
from gbic_cli.reports import cells, explorer

MARKUP = "<b>x</b><img src=x></script>"
LABELS = [MARKUP, "=1+1", "<i>g</i>", *(f"g{row}" for row in range(3, 40))]
VALUES = 100 * np.arange(40)[:, None] + np.arange(8)
# More biclusters than a table's page holds. The nth has rows n to n + 3.
PLANTED = [{"name": f"P{n}" if n else MARKUP, "rows": list(range(n, n + 4)), "columns": [1, 2, 5]} for n in range(12)]
FOUND = [(range(30, 34), [0, 7]), (range(11, 15), [1, 2, 5]), (range(4), [1, 2, 5, 6])]


def write(folder):
    pd.DataFrame(VALUES, LABELS, list("abcdefgh")).to_csv(folder / "data.tsv", sep="\t", index_label="gene")
    return gbic_cli.report(folder / "data.tsv", folder / "r.html", biclusters={"biclusters": PLANTED}, found=FOUND)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return write(tmp_path_factory.mktemp("dataset"))


def title(browser):
    return browser.texts(".explorer > h2")[0]


def saved_table(browser, name):
    browser.click(f".table.{name} .save")
    return pd.read_csv(io.BytesIO(browser.saved()[1]), sep="\t")


def matches_are_listed_and_labels_stay_text_when_shown_and_saved(browser):
    assert "1 found exactly, 1 well, 0 poorly and 10 missed. Of 3 found: 1 extra" in browser.texts("#outcome")[0]
    matches = saved_table(browser, "matches").set_index("Planted")
    assert matches.loc[MARKUP].tolist() == ["BC3 (found)", "good", 0.75, 4, 3]
    assert (len(matches), matches.loc["P11", "Outcome"], matches.loc["P4", "Outcome"]) == (13, "exact", "missed")
    assert set(saved_table(browser, "rows")["Row"]) == {MARKUP, "'=1+1", "<i>g</i>", "g3"}
    assert "<i>g</i>" in browser.texts(".cells .ytick text")
    assert browser.js("return document.querySelectorAll('main img, main b, .ytick tspan').length") == 0
    browser.click(".cells .modebar-btn")
    assert "<i>g</i>" in ElementTree.fromstring(browser.saved()[1]).itertext()


def one_selection_by_search_click_and_keyboard_survives_back(browser):
    assert title(browser) == f"Bicluster {MARKUP}: 4 × 3"
    browser.find("input").send_keys("G5", Keys.ENTER)
    browser.until(lambda: browser.texts("#status") == ["4 biclusters hold row g5."])
    assert browser.texts(".biclusters td:first-child") == ["P2", "P3", "P4", "P5"]
    assert browser.js("return document.querySelector('.profiles .chart').data[0].y.slice(0, 8)") == list(VALUES[5])

    browser.find(".biclusters tbody tr:nth-child(2) .link").send_keys(Keys.ENTER)
    browser.until(lambda: title(browser) == "Bicluster P3: 4 × 3")
    assert browser.driver.current_url.endswith("#row=g5&bicluster=P3")
    assert browser.driver.switch_to.active_element.text == "P3"
    assert browser.texts("[aria-current] td:first-child") == ["P3", "g5", "P3"]
    shared = {"P2": 9, "P4": 9, "P1": 6, "P5": 6, MARKUP: 3, "P6": 3, "BC3 (found)": 3}
    assert saved_table(browser, "overlaps").set_index("Bicluster")["Cells"].to_dict() == shared
    marks = "return [...document.querySelectorAll(arguments[0])].map((it) => it.outerHTML.split('M').length - 1)"
    assert browser.js(marks, ".overlap .overlay path") == [7, 7, 4, 1]
    assert browser.js(marks, ".heatmap .overlay path")[:2] == [1, 1]

    assert browser.point(".cells", x=0, y=0) == "g6, b: 601"
    browser.until(lambda: browser.texts("#status") == ["4 biclusters hold row g6."])
    browser.driver.back()
    browser.until(lambda: browser.texts("#status") == ["4 biclusters hold row g5."])
    order = browser.js(
        "return Object.values(embedded('dataset-0').solutions[0].heatmap.order).map((each) => [...each])"
    )
    x, y = order[1].index(7) + 0.5, order[0].index(31) + 0.5
    assert browser.point(".heatmap", x, y) == "g31, h: 3107. In BC1 (found)"
    browser.until(lambda: title(browser) == "Bicluster BC1 (found): 4 × 2")
    x, y = browser.js("return [...embedded('dataset-0').solutions[0].graph.centres[9]]")
    assert browser.point(".overlap", x, y) == "P9: 4 × 3"
    browser.until(lambda: title(browser) == "Bicluster P9: 4 × 3")


def tables_are_sorted_explained_and_saved_as_numbers(browser):
    browser.click(".biclusters .pager button:last-child")
    browser.click(".biclusters th button[name=Columns]")
    assert browser.texts(".biclusters td:first-child")[0] == "BC1 (found)"
    assert browser.driver.switch_to.active_element.text.startswith("Columns")
    assert "mean squared residue" in browser.texts(".biclusters details")[0]
    saved = browser.js("return [{text: '1,024', key: 1024}, {text: '–', key: null}, 'a,=1'].map(savedCell)")
    assert saved == ["1024", "", '"a,=1"']
    assert browser.js("return [5e-13, 0, 1234.5].map(rounded)") == ["5e-13", "0", "1,235"]


def test_the_explorer(browser, page):
    browser.open(page)  # Once, since that takes longer than all the steps.
    matches_are_listed_and_labels_stay_text_when_shown_and_saved(browser)
    one_selection_by_search_click_and_keyboard_survives_back(browser)
    tables_are_sorted_explained_and_saved_as_numbers(browser)


def test_a_large_matrix_reads_out_means_and_its_biclusters_read_out_cells(chromium, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "MAX_HELD_CELLS", 300)
    monkeypatch.setattr(cells, "MAX_SAMPLED_ROWS", 2)
    monkeypatch.setattr(explorer, "MAX_DRAWN_CELLS", 100)
    monkeypatch.setattr(explorer, "POOLED_SHAPE", (10, 8))
    chromium.open(write(tmp_path), "#bicluster=P7")
    assert "each colour is the mean of up to 4 rows × 1 column" in chromium.texts(".heatmap figcaption")[0]
    rows, columns = chromium.js(
        "return Object.values(embedded('dataset-0').solutions[0].heatmap.order).map((each) => [...each])"
    )
    assert chromium.point(".cells", x=2, y=3) == "g7, f: 705"
    words, mean = chromium.point(".heatmap", x=0.5, y=22).rsplit(": ", 1)
    assert words == f"Mean of 4 rows from {LABELS[rows[20]]} × {'abcdefgh'[columns[0]]}"
    assert float(mean.replace(",", "")) == pytest.approx(VALUES[rows[20:24], columns[0]].mean(), abs=0.5)


def test_on_a_phone_text_keeps_its_size_and_a_tap_reads_a_value(chromium, page):
    send = chromium.driver.execute_cdp_cmd
    send("Emulation.setDeviceMetricsOverride", {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": True})
    send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    try:
        chromium.open(page, "#bicluster=P3")
        assert chromium.js("return document.documentElement.scrollWidth") <= 400
        assert chromium.js("return document.querySelector('.cells .ytick text').getBoundingClientRect().height") >= 12
        assert chromium.point(".cells", x=1, y=1, kind="touch") == "g5, c: 502"
        chromium.js("document.querySelector('.biclusters .scroll').scrollLeft = 200")
        assert chromium.js("return document.querySelector('.biclusters td').getBoundingClientRect().left") > 0
    finally:
        send("Emulation.setTouchEmulationEnabled", {"enabled": False})
        send("Emulation.clearDeviceMetricsOverride", {})


def test_symbols_have_profiles(chromium, tmp_path):
    dataset = {"rows": 20, "columns": 8, "symbolic": {"alphabet": ["low", "high"]}}
    gbic_cli.generate({"dataset": dataset, "biclusters": {"count": 1, "rows": 5, "columns": 3}}).write(tmp_path, "d")
    chromium.open(gbic_cli.report(tmp_path, tmp_path / "r.html"))
    chromium.find(".profiles")
    assert chromium.until(lambda: chromium.texts(".profiles .ytick text")) == ["low", "high"]
    assert chromium.errors() == []


def test_a_fit_leads_from_its_heatmaps_to_the_explorer(chromium, tmp_path):
    spec = {"dataset": {"rows": 40, "columns": 12}, "biclusters": {"count": 2, "rows": 8, "columns": 4}}
    gbic_cli.generate(spec).write(tmp_path, "d")
    gbic_cli.fit(tmp_path / "d_data.tsv", {MARKUP: tmp_path / "d_bics.json"}, title=MARKUP).report(tmp_path / "f.html")
    chromium.open(tmp_path / "f.html")
    assert chromium.texts("h1") == [MARKUP]
    shares = chromium.js(
        "return document.querySelector('.distribution .chart').data.map(({y}, last) => y.slice(0, y.length - last))"
    )
    assert list(map(sum, shares)) == pytest.approx([1, 1])
    chromium.click("#heatmaps .link")
    chromium.until(lambda: chromium.texts("#status") == ["2 biclusters."])
