import io
import json
import shutil
import sys
from contextlib import redirect_stderr

import pytest

from gbic_cli.cli.main import main

STUDY = {
    "name": "study",
    "replicates": 2,
    "dataset": {"rows": 30, "columns": 16},
    "biclusters": {"count": 2, "rows": 8, "columns": 5, "patterns": ["additive"]},
    "grid": {"quality.noise": [0, 0.1, 0.05], "biclusters.rows": [8, 10]},
    "algorithms": {
        "classic": {"use": "cheng-church", "params": {"count": 2, "delta": 1}},
        "broken": {"python": "broken.py:find"},
    },
}


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The folder that `gbic run` writes for a crossed grid, with its report. One algorithm always fails."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.yaml").write_text(json.dumps(STUDY))
    (folder / "broken.py").write_text("def find(values):\n    raise ValueError('<img src=x>')\n")
    with pytest.MonkeyPatch.context() as patch, redirect_stderr(io.StringIO()) as said, pytest.raises(SystemExit):
        patch.chdir(folder)
        patch.setattr(sys, "argv", ["gbic", "run", "study.yaml", "-j", "1"])
        main()
    assert "12 runs failed" in said.getvalue()
    return folder / "out/study"


@pytest.fixture
def only_suite(study, tmp_path):
    """A copy of the study's datasets, without its results."""
    return shutil.copytree(study, tmp_path / "suite", ignore=shutil.ignore_patterns("results.tsv", "runs", "*.html"))
