import numpy as np
import pytest
from fake_study import SCORES, write_study

import gbic_cli
from gbic_cli.plots.names import distinct_labels

# Fifteen names that agree at their starts and ends, which is all that shortening would keep.
MANY = {f"cheng-church alpha=1.2 delta={number} min_rows=10 min_columns=4": 0.25 + number / 25 for number in range(15)}


def key_of(figure):
    return [text.get_text().replace("\n", " ") for text in figure.legends[0].get_texts()]


def test_scores_has_a_panel_for_each_level_with_the_means_and_intervals(tmp_path):
    figure = gbic_cli.plot("scores", write_study(tmp_path), x="noise", by="rows")
    assert [axes.get_title("left") for axes in figure.axes] == ["rows = 100", "rows = 200", "rows = 800"]
    assert key_of(figure) == list(SCORES)
    for line, band, score in zip(figure.axes[1].lines, figure.axes[1].collections, SCORES.values(), strict=True):
        assert line.get_xydata() == pytest.approx(np.array([[0, score + 0.025], [0.2, score - 0.175]]))
        margin = 2.5706 * np.std(np.arange(6) / 100, ddof=1) / 6**0.5
        assert band.get_paths()[0].vertices[:, 1].max() == pytest.approx(score + 0.025 + margin, abs=1e-5)


def test_costs_are_on_log_axes_with_exponents_and_say_what_they_cover(tmp_path):
    def change(run):
        stopped = {"status": "timeout", "seconds": 9.0} if (run["variant"], run["rows"]) == ("10%", "800") else {}
        return stopped | ({"time_kind": "process"} if stopped or run["variant"] == "weak" else {})

    study = write_study(tmp_path, change=change)
    figure = gbic_cli.plot("scores", study, x="rows", measure="seconds")
    assert key_of(figure)[:3] == ["a_b (1.00)", "10% (2.00)", "weak † (3.00)"]
    assert figure.axes[0].get_yscale() == "log"
    assert np.diff(figure.axes[0].get_xticks()) == pytest.approx(np.log10([2, 4]))
    league = gbic_cli.plot("league", study, measure="seconds")
    assert "weak †" in [label.get_text() for label in league.axes[0].get_yticklabels()]
    assert all("† Timed as a whole process" in " ".join(each.notes) for each in (figure, league))
    assert "†" not in " ".join(key_of(gbic_cli.plot("scores", study, x="rows", measure="peak_mb")))


def test_the_league_holds_each_mean_and_bolds_the_best(tmp_path):
    axes = gbic_cli.plot("league", write_study(tmp_path), by="noise").axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "0.2", "All"]
    means = np.array([*SCORES.values()])[:, None] + 0.025 - [0, 0.2, 0.1]
    assert axes.collections[0].get_array().filled() == pytest.approx(means)
    assert [text.get_weight() for text in axes.texts] == ["bold"] * 6 + ["normal"] * 3


@pytest.mark.parametrize(("kind", "options"), [("scores", {"x": "noise"}), ("ranks", {}), ("league", {"by": "noise"})])
def test_fifteen_variants_fit_a_column_and_keep_their_own_labels(tmp_path, kind, options):
    figure = gbic_cli.plot(kind, write_study(tmp_path, MANY, 5), output=tmp_path / "figure.pdf", **options)
    assert b"/Subtype /Image" not in (tmp_path / "figure.pdf").read_bytes()
    assert figure.get_figwidth() * 25.4 == pytest.approx(86, abs=0.5)
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert drawn.x0 > -0.02 and drawn.x1 < figure.get_figwidth() + 0.02 and drawn.y0 > -0.02
    axes = figure.axes[0]
    texts = {"scores": figure.legends[0].get_texts(), "ranks": axes.texts, "league": axes.get_yticklabels()}[kind]
    assert {text.get_text().replace("\n", " ").partition(" (")[0] for text in texts} == set(MANY)
    boxes = [text.get_window_extent() for text in texts]
    assert not any(box.padded(-1).overlaps(other) for number, box in enumerate(boxes) for other in boxes[:number])
    if kind == "scores":  # In grey, only the shape and the filling of a marker are left.
        assert len({(line.get_marker(), line.get_markerfacecolor() == "white") for line in axes.lines}) == 15


def test_labels_that_would_read_the_same_are_numbered():
    names = ["a b", "a\tb", "a b #1", "x" * 30 + "1" + "x" * 30, "x" * 30 + "2" + "x" * 30, "c"]
    labels = distinct_labels(names)
    assert (len(set(labels)), labels[-1]) == (6, "c")


def test_the_command_and_top(gbic, tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path))
    done = gbic("plot", "ranks", "results.tsv", "--top", 2)
    assert (done.status, (tmp_path / "ranks.pdf").is_file()) == (0, True)
    assert "The best 2 of 3 variants" in done.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("scores . --x size", "no axis 'size'. Choose from rows, noise"),
        ("scores . --x rows --by rows", "the same axis"),
        ("scores . --measure cpu_seconds", "Choose from csi, seconds, peak_mb"),
        ("scores . --by dataset", "over the limit of 18"),
        ("scores . figure.pdf", "Give its folder alone"),
        ("scores . --bicluster 1", "no option on biclusters"),
        ("ranks . --measure seconds", "costs are not tested"),
        ("ranks . --by rows", "only to scores, league"),
        ("league ..", "holds no results.tsv. Name the folder that `gbic run` wrote, such as ../study"),
    ],
)
def test_bad_input(gbic, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(write_study(tmp_path / "study"))
    done = gbic("plot", *words.split())
    assert (done.status, message in done.err) == (2, True), done.err
