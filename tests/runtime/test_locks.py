"""File systems without locks, and with locks that other machines do not see."""

import errno
import fcntl
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from suites import contents, finish, save, start, wait_for
from triplets import spec_of

from gbic_cli.runtime import file_lock, folder_lock
from gbic_cli.runtime.file_lock import locked
from gbic_cli.runtime.mounts import Mount

NO_FLOCK = """
import errno, fcntl
def flock(*_):
    raise OSError(errno.ENOLCK, "No locks available")
fcntl.flock = flock
"""


@pytest.fixture
def no_flock(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(folder_lock, "POLL_SECONDS", 0.002)


def is_free(folder):
    try:
        with locked(folder, wait=False):
            return True
    except BlockingIOError:
        return False


def test_shards_without_flock_make_what_a_lone_run_does(gbic, no_flock, tmp_path):
    spec = save(tmp_path, spec_of(replicates=4) | {"algorithms": {"none": {"command": ["echo", "[]"]}}})
    assert gbic("generate", spec, "-o", tmp_path / "alone").status == 0
    (tmp_path / "sitecustomize.py").write_text(NO_FLOCK)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    words = ["run", spec, "-o", tmp_path / "out", "-j", 1, "--no-report", "--shard"]
    for done in map(finish, [start(*words, shard, env=env) for shard in ("1/2", "2/2")]):
        assert done.returncode == 0, done.stderr
    assert contents(tmp_path / "alone").items() <= contents(tmp_path / "out").items()
    assert list(pd.read_csv(tmp_path / "out/s/results.tsv", sep="\t").status) == ["ok"] * 4
    assert not list(tmp_path.rglob(".gbic-lock*"))


def test_a_process_that_does_not_wait_leaves_no_file(no_flock, tmp_path):
    another = folder_lock.holding(tmp_path / ".gbic-lock-holder", wait=True)
    with another, pytest.raises(BlockingIOError), locked(tmp_path, wait=False):
        pass
    assert not list(tmp_path.iterdir())


def test_holders_take_turns_even_as_they_all_clear_a_dead_lock(no_flock, tmp_path):
    (tmp_path / ".gbic-lock-holder").mkdir()
    (dead := tmp_path / ".gbic-lock-holder/elsewhere-1-a").touch()
    os.utime(dead, (0, 0))
    count = [0]

    def add(_):
        with locked(tmp_path):
            before = count[0]
            time.sleep(0.0005)
            count[0] = before + 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(100)))
    assert count == [100] and not list(tmp_path.iterdir())


def test_the_lock_of_a_killed_process_is_free_at_once(no_flock, tmp_path):
    program = f"{NO_FLOCK}import pathlib\nfrom gbic_cli.runtime.file_lock import locked\n"
    program += f"with locked(pathlib.Path({str(tmp_path)!r})): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert not is_free(tmp_path)
        holder.kill()
    assert is_free(tmp_path) and not list(tmp_path.iterdir())


def test_a_lock_on_another_machine_holds_while_it_is_touched(no_flock, tmp_path, monkeypatch):
    monkeypatch.setattr(folder_lock, "TOUCH_SECONDS", 0.01)
    with locked(tmp_path):
        (holder,) = (tmp_path / ".gbic-lock-holder").iterdir()
        monkeypatch.setattr("socket.gethostname", lambda: "another")
        os.utime(holder, (0, 0))
        wait_for(lambda: holder.stat().st_mtime)
        monkeypatch.setattr(time, "time", lambda: 2.0**40)  # This machine's clock does not count.
        assert not is_free(tmp_path)


def test_a_lock_that_other_machines_would_not_see_is_not_trusted(tmp_path, monkeypatch):
    lustre = Mount(tmp_path.stat().st_dev, "/", tmp_path, "lustre", ["rw", "localflock"])
    monkeypatch.setattr(file_lock, "mounts", lambda: [lustre])
    monkeypatch.setattr(file_lock, "_locks_locally", file_lock._locks_locally.__wrapped__)
    monkeypatch.setattr(fcntl, "flock", lambda *_: None)
    with locked(tmp_path):
        assert not is_free(tmp_path)


@pytest.mark.parametrize("answer", [errno.ESTALE, errno.ENOENT])
def test_a_lock_that_its_holder_on_another_machine_deleted_is_taken_anew(tmp_path, monkeypatch, answer):
    def stale(*_, real=fcntl.flock):
        monkeypatch.setattr(fcntl, "flock", real)
        (tmp_path / ".gbic-lock").unlink()
        raise OSError(answer, os.strerror(answer))

    monkeypatch.setattr(fcntl, "flock", stale)
    with locked(tmp_path):
        assert not is_free(tmp_path)
    assert not list(tmp_path.iterdir())
