"""The form at 80 × 24, by keyboard alone."""

import asyncio
import subprocess
import sys

import numpy as np
import pytest
import yaml
from textual.events import Key

import gbic_cli
from gbic_cli.cli.edit import GENERATE
from gbic_cli.editor.checking import check
from gbic_cli.editor.draft import Draft
from gbic_cli.editor.fields import fields_of
from gbic_cli.editor.form import Editor
from gbic_cli.editor.widgets import Row
from gbic_cli.spec.schema import spec_schema
from gbic_cli.spec.sources import SpecSource

SMALL = "dataset: {rows: 60, columns: 20}  # Small.\nbiclusters: {count: 2, rows: 8, columns: 4}\n"


def is_ready(editor):
    """Whether the form has taken every key, and its workers have ended or wait at a dialog."""
    screen, nodes = editor.screen, [editor, *editor.screen.walk_children(with_self=True)]
    typed = any(row.input and row.input.value != row.taken for row in editor.form.query(Row))
    waiting = editor.workers and screen is editor.form
    return screen.focused and not (typed or waiting or any(node.message_queue_size for node in nodes))


@pytest.fixture
def use(tmp_path, monkeypatch):
    """Open a spec in the form, and run `steps(editor, press)`. `press` waits until the spec has been checked."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("textual.app.wait_for_idle", lambda *_: asyncio.sleep(0))  # It waits for an idle machine.

    def run(text, steps):
        (path := tmp_path / "a.yaml").write_text(text)
        editor = Editor(Draft(path, path), tmp_path / "out", GENERATE)
        editor.animation_level = "none"

        async def session():
            async with editor.run_test(size=(80, 24)) as pilot:

                async def press(*keys):
                    leaving = "ctrl+q" in keys  # The pilot would wait in vain for a form that its key has closed.
                    for key in keys[:-1] if leaving else keys:
                        await pilot.press(key)
                        while not is_ready(editor):
                            await pilot.pause(0.01)
                    if leaving:
                        editor.simulate_key(keys[-1])
                    while editor.return_code is None if leaving else not (editor.form.found and is_ready(editor)):
                        await asyncio.sleep(0.01)

                await press()
                await steps(editor, press)

        asyncio.run(asyncio.wait_for(session(), 180))
        return path.read_text()

    return run


def sample_of(spec):
    """Return the first sample that the check makes, and stop the check there."""

    def tell(found):
        if found.drawn:
            raise StopIteration(found.sample)

    with pytest.raises(StopIteration) as stop:
        check(SpecSource("a", mapping=spec), 0, tell)
    return stop.value.value


def faults(editor):
    return {".".join(row.field.key): str(row.fault.content) for row in editor.form.query(Row) if row.fault.display}


def shown(editor, id):
    return str(editor.screen.query_one(f"#{id}").content)


def test_faults_come_and_go_at_their_fields_and_the_size_is_the_plans(use, gbic):
    told = []

    async def steps(editor, press):
        await press("x")
        assert faults(editor) == {"dataset.rows": "'x' is not allowed. The matrix's rows: a whole number from 1 to 1e9"}
        await press("backspace", "7")
        await press("ctrl+f")
        assert list(faults(editor)) == ["biclusters.rows"]
        await press("2", "pageup", "pageup", "down", "enter", "enter", "1", ",", "[")
        assert "Close each bracket" in faults(editor)["grid.seed"]
        await press("backspace", "z")
        assert faults(editor)["grid.seed"].startswith("seed: 'z' is not allowed")
        await press("backspace", "2")
        told.append(shown(editor, "status"))
        await press("ctrl+q", "enter")

    assert use(SMALL, steps) == SMALL.replace("60", "7").replace("rows: 8", "rows: 2") + "grid: {seed: [1, 2]}\n"
    assert told == [gbic("plan", "a.yaml").out.splitlines()[-1] + " | a.yaml (not saved)"]


def test_a_choice_is_saved_and_generated_but_no_algorithm_is_loaded(use, tmp_path, gbic):
    (tmp_path / "mine.py").write_text("open('imported', 'w')")
    algorithms = "algorithms: {a: {python: 'mine:f'}, b: {command: touch ran}}\n"

    async def steps(editor, press):
        await press("pagedown", "pagedown", "enter", "end", "enter", "ctrl+g")
        while editor.screen is editor.form or editor.screen.query_one(".dialog").border_title == "Generating…":
            await asyncio.sleep(0.1)
        assert "1 dataset written" in shown(editor, "printed")

    assert use(SMALL + algorithms, steps) == SMALL.replace("4}", "4, patterns: [shift_scale]}") + algorithms
    assert "0 datasets written, 1 up to date" in gbic("generate", "a.yaml").err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.yaml", "mine.py", "out"]


def test_markup_stays_text_and_quitting_can_discard(use):
    text = SMALL + "grid: {'[/b][red]x': [1]}\n'[/i][@click=quit]': 1\n"

    async def steps(editor, press):
        await press("pageup", "5")
        assert "[/b][red]x" in editor.export_screenshot()
        assert "[/i][@click=quit]: unknown key" in shown(editor, "status")
        await press("ctrl+q", "down", "enter")

    assert use(text, steps) == text


def test_keys_that_come_in_a_burst_keep_their_order(use):
    async def steps(editor, press):
        for key in ["1", "2", "backspace", "5", "down", "9", "pagedown", "1", "pagedown", "pagedown", "ctrl+s"]:
            editor.post_message(Key(key, key if len(key) == 1 else None))
        while "15" not in editor.form.draft.path.read_text():
            await asyncio.sleep(0.05)
        await press()

    assert use(SMALL, steps) == SMALL.replace("60", "15").replace("20", "9").replace("count: 2", "count: 1")


def test_every_key_of_the_schema_that_makes_data_has_a_field():
    document = yaml.load(SMALL + "overlap: {}", yaml.BaseLoader)
    keys = {field.key[:2] for tab in fields_of(document, "").values() for field in tab}
    sections = spec_schema()["properties"] | {"biclusters": spec_schema()["$defs"]["biclusters"]}
    for section in ("dataset", "biclusters", "overlap", "quality", "output"):
        assert {(section, name) for name in sections[section]["properties"]} <= keys


def test_the_heatmap_holds_the_datasets_own_cells():
    spec = yaml.safe_load(SMALL) | {"biclusters": {"count": 1, "rows": 30, "columns": 9, "patterns": "additive"}}
    shades, made = sample_of(spec).shades, gbic_cli.generate(spec)
    planted = made.values[np.ix_(made.biclusters[0].rows, made.biclusters[0].columns)]
    assert np.corrcoef(shades[:30, :9].ravel(), planted.ravel())[0, 1] == pytest.approx(1)


def test_a_huge_dataset_is_drawn_from_a_model():
    spec = {"dataset": {"rows": 10**9, "columns": 10**7}, "biclusters": {"count": 10**4, "rows": 1000, "columns": 100}}
    assert "1,000 × 400 model" in sample_of(spec).caption
    spec["biclusters"] = [{"count": 2, "rows": 30, "columns": 8}, {"count": 1, "rows": 10**4, "columns": 500}]
    assert sample_of(spec).caption.endswith("3 of 3 biclusters")


@pytest.mark.parametrize(
    ("spec", "told"),
    [("baseline", "holds 6 specs"), ("baseline/rael", "Did you mean"), ("new.yaml", "needs a terminal")],
)
def test_what_the_command_refuses(gbic, spec, told):
    done = gbic("edit", spec)
    assert (done.status, told in done.err) == (2, True)


def test_other_commands_do_not_load_textual():
    subprocess.run(
        [sys.executable, "-c", "import sys, gbic_cli.cli.main as m; m.app_for(); assert 'textual' not in sys.modules"],
        check=True,
    )
