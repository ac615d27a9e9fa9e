"""What Windows and macOS do differently, acted out. These tests also run on the systems themselves."""

import os
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest
from suites import save, start
from triplets import spec_of

from gbic_cli.model.resources import SPECS
from gbic_cli.runtime import workers
from gbic_cli.study import supervisor


def test_a_printed_spec_is_utf_8_whatever_the_code_page(tmp_path):
    path = next(path for path in sorted(SPECS.rglob("*.yaml")) if not path.read_bytes().isascii())
    process = start("specs", f"{path.parent.name}/{path.stem}", env={"PYTHONIOENCODING": "cp1252"})
    with process:
        assert process.stdout.buffer.read() == path.read_text("utf-8").encode()


def test_no_lock_stays_where_an_open_file_cannot_be_deleted(gbic, tmp_path, monkeypatch):
    def unlink(path, real=Path.unlink, **options):
        if any(file.path == str(path.resolve()) for file in psutil.Process().open_files()):
            raise PermissionError(13, "The file is being used by another process")
        real(path, **options)

    monkeypatch.setattr(Path, "unlink", lambda path, **options: unlink(path, **options))
    assert gbic("generate", save(tmp_path, spec_of()), "-o", tmp_path).status == 0
    assert not list(tmp_path.rglob(".gbic-lock"))


def test_windows_gets_no_more_workers_than_it_takes(monkeypatch):
    import concurrent.futures.process as pools

    monkeypatch.setattr(sys, "platform", "win32")  # Python's pool looks at this too.
    with pytest.raises(ValueError, match="61"):
        pools.ProcessPoolExecutor(62)
    with workers.process_pool(62, "fork" if hasattr(os, "fork") else "spawn") as submit:
        assert callable(submit)


def test_a_command_gets_its_data_without_any_link(gbic, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    monkeypatch.setattr(Path, "symlink_to", refuse)
    program = "import shutil, sys; shutil.copy(sys.argv[1], 'seen.tsv'); print('[]')"
    spec = save(tmp_path, spec_of() | {"algorithms": {"copy": {"command": [sys.executable, "-c", program, "{data}"]}}})
    assert gbic("run", spec, "-o", tmp_path, "--no-report").status == 0
    assert (tmp_path / "seen.tsv").read_bytes() == (tmp_path / "s/rep-0/s_data.tsv").read_bytes()
    assert list(pd.read_csv(tmp_path / "s/results.tsv", sep="\t").status) == ["ok"]


CHILDREN = """
import subprocess, sys
child = "held = b'x' * 60_000_000; print(flush=True); input()"
children = [subprocess.Popen([sys.executable, "-Sc", child], stdin=-1, stdout=-1) for _ in range(2)]
print([each.stdout.readline() for each in children], flush=True)
children[0].wait()
"""


def test_children_count_in_the_peak_where_their_shared_pages_cannot_be_read(tmp_path, monkeypatch):
    def deny(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "memory_full_info", deny)
    others = set(psutil.Process().children(recursive=True))  # A supervisor has no other children, but a test may.
    children = psutil.Process.children
    monkeypatch.setattr(psutil.Process, "children", lambda *a, **k: list(set(children(*a, **k)) - others))
    monkeypatch.setattr(supervisor._Algorithm, "wait", lambda _, seconds: not supervisor.time.sleep(seconds))
    monkeypatch.chdir(tmp_path)
    request = {"words": [sys.executable, "-Sc", CHILDREN], "fork": False, "timeout": 20, "memory": 120, "stdout": None}
    answer = supervisor._supervise(request | {"folder": tmp_path, "scratch": tmp_path, "log": tmp_path / "log"}, 0)
    assert answer["limit"] == "memory" and answer["peak"] > 120e6
