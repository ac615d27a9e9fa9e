"""Real processes, killed, starved and crowded. Whatever happens, the next run ends as an undisturbed one would."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from suites import KILLED_AT, contents, finish, heed_interrupts, is_gone, run, save, start, wait_for
from triplets import spec_of

SPECS = {"many": spec_of(1000, 200, replicates=24), "large": spec_of(7000, 1000)}


class Scene:
    def __init__(self, folder, spec):
        self.spec, self.out = save(folder, spec), folder / "out"
        assert run("generate", self.spec, "-o", folder / "calm").returncode == 0
        self.calm = contents(folder / "calm")

    def start(self, *words, **options):
        return start("generate", self.spec, "-o", self.out, "-j", 2, *words, start_new_session=True, **options)

    def unfinished(self):
        with suppress(OSError):
            return list(self.out.glob("s/*/.s_data*-part"))

    def caught_writing(self, **options):
        """The run and its workers, all stopped early in the matrix. A run that gets away is started again."""
        for _ in range(20):
            shutil.rmtree(self.out / "s", ignore_errors=True)
            process = self.start(preexec_fn=heed_interrupts, **options)
            wait_for(lambda process=process: self.unfinished() or process.poll() is not None)
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGSTOP)
                time.sleep(0.05)
                if self.unfinished() and len(list(self.out.glob("s/*/*s_bics.json*"))) < len(self.calm) // 8 + 1:
                    return process, psutil.Process(process.pid).children(recursive=True)
                os.killpg(process.pid, signal.SIGCONT)
            finish(process)
        pytest.fail("the run was never caught writing")

    def check_recovery(self, workers=(), tidy=False):
        wait_for(lambda: all(map(is_gone, workers)))
        left = contents(self.out)
        assert all(self.calm[name] == sha for name, sha in left.items() if Path(name).name.startswith("s_"))
        assert not tidy or set(left) <= set(self.calm)
        assert finish(self.start()).returncode == 0 and contents(self.out) == self.calm


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    yield {name: Scene(folder / name, spec) for name, spec in SPECS.items()}
    shutil.rmtree(folder)


@pytest.fixture(params=SPECS)
def scene(request, scenes):
    shutil.rmtree(scenes[request.param].out, ignore_errors=True)
    return scenes[request.param]


def signal_and_resume(process, target, number):
    os.kill(target, number)
    os.killpg(process.pid, signal.SIGCONT)
    return finish(process)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_sigkill_of_the_parent_takes_the_workers_too(scene, method):
    process, workers = scene.caught_writing(env={"GBIC_START_METHOD": method})
    assert signal_and_resume(process, process.pid, signal.SIGKILL).returncode == -signal.SIGKILL
    scene.check_recovery(workers)


def test_ctrl_c(scene):
    process, workers = scene.caught_writing()
    done = signal_and_resume(process, -process.pid, signal.SIGINT)
    assert done.returncode == 130 and "Interrupted" in done.stderr and "Traceback" not in done.stderr
    scene.check_recovery(workers, tidy=True)


def test_a_killed_worker(scenes):
    scene = scenes["many"]
    process, workers = scene.caught_writing(env={"GBIC_START_METHOD": "fork"})
    done = signal_and_resume(process, workers[0].pid, signal.SIGKILL)
    assert done.returncode == 1 and "worker process was killed" in done.stderr and "Traceback" not in done.stderr
    scene.check_recovery(workers, tidy=True)


# One process loads gbic, and forks a run for each step, so that the libraries are imported only once.
KILLED_AT_EACH_STEP = f"""
import itertools, os, shutil, sys
import gbic_cli.suite.generation
from gbic_cli.cli.main import main
for steps in itertools.count():
    sys.argv[1:] = [str(steps), "generate", "s.yaml", "-qo", shutil.copytree("old", f"killed-{{steps}}")]
    if not os.fork():
        exec({KILLED_AT!r})
        main()
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


def test_sigkill_before_each_step_of_a_replacement_never_mixes_two_datasets(gbic, tmp_path):
    gbic("generate", save(tmp_path, spec_of()), "-o", tmp_path / "old")
    gbic("generate", save(tmp_path, spec_of(seed=1)), "-o", tmp_path / "new")
    old, new = contents(tmp_path / "old"), contents(tmp_path / "new")
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP], cwd=tmp_path, check=True, timeout=120)
    folders = list(tmp_path.glob("killed-*"))
    for out in folders:
        left = {name: sha for name, sha in contents(out).items() if "/s_" in name}.items()
        assert left <= old.items() or left <= new.items()
        assert gbic("generate", tmp_path / "s.yaml", "-o", out).status == 0 and contents(out) == new
    assert len(folders) > 9


def test_writes_that_fail_midway(scene):
    done = finish(scene.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))))
    assert done.returncode == 1 and "File too large" in done.stderr and "Traceback" not in done.stderr
    scene.check_recovery(tidy=True)


def test_a_disk_that_fills_up(scene):
    scene.out.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", scene.out], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        process, _ = scene.caught_writing()
        with (scene.out / "ballast").open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(scene.out).free)
        done = signal_and_resume(process, process.pid, 0)
        assert done.returncode == 1 and "No space left" in done.stderr and "Traceback" not in done.stderr
        (scene.out / "ballast").unlink()
        scene.check_recovery(tidy=True)
    finally:
        subprocess.run(["umount", scene.out], check=True)


def test_an_unwritable_folder(scene):
    scene.out.mkdir(0o555)
    without_privilege = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*without_privilege, sys.executable, "-m", "gbic_cli", "generate", scene.spec, "-o", scene.out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "Permission denied" in done.stderr and str(scene.out) in done.stderr
    scene.out.chmod(0o755)
    scene.check_recovery(tidy=True)


@pytest.mark.parametrize("words", [[[], []], [["--shard=1/2"], ["--shard=2/2"]]], ids=["twice", "shards"])
def test_two_runs_on_one_folder(scene, words):
    runs = [scene.start(*own) for own in words]
    assert [finish(process).returncode for process in runs] == [0, 0] and contents(scene.out) == scene.calm


def test_a_terminal_gets_a_bar_and_a_pipe_none(scene):
    master, terminal = pty.openpty()
    command = [sys.executable, "-m", "gbic_cli", "generate", scene.spec, "-o", scene.out]
    process = subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(master, "rb", buffering=0) as screen:
        while chunk := screen.read(4096):
            shown += chunk
    assert process.wait() == 0 and b"Generating" in shown and b"%" in shown
    assert "\x1b" not in finish(scene.start()).stderr
