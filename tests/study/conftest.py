import csv
import json
import re
from types import SimpleNamespace

import pytest

BASE = {
    "name": "s",
    "dataset": {"rows": 40, "columns": 10, "numeric": {"range": [0, 100], "decimals": 0}},
    "biclusters": {"count": 1, "rows": 15, "columns": 5, "range": [100, 100]},
}


@pytest.fixture
def no_summary(monkeypatch):
    """Leave out the summary, which takes most of a small study's time, for tests that look only at the runs."""
    monkeypatch.setattr("gbic_cli.study.summary.write_summary", lambda *_: (None, []))


@pytest.fixture
def study(gbic, tmp_path, monkeypatch):
    """Write a spec into a folder of its own, and run it from elsewhere."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "my study"
    folder.mkdir()

    def run(algorithms, *words, **spec):
        (folder / "s.yaml").write_text(json.dumps(BASE | spec | {"algorithms": algorithms}, indent=1))
        done = gbic("run", "my study/s.yaml", "-j1", "--no-report", *words)
        results = tmp_path / "out/s/results.tsv"
        rows = list(csv.DictReader(results.read_text().splitlines(), delimiter="\t")) if results.exists() else []
        logs = [(results.parent / row["log"]).read_text() for row in rows if row.get("log")]
        made = re.search(r"(\d+) runs? made", done.err)
        return SimpleNamespace(
            **vars(done),
            made=made and int(made[1]),
            rows=rows,
            logs=logs,
            column=lambda name: [row[name] for row in rows],
        )

    run.folder = folder
    return run
