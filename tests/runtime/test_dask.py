"""A real Dask scheduler and worker processes, on loopback."""

import os
import shutil
import socket
import subprocess
import sys

import pytest
from distributed import LocalCluster
from suites import contents, finish, save, start, wait_for
from triplets import spec_of

from gbic_cli.runtime import dask

LOOPBACK = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture
def scheduler():
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        yield cluster.scheduler


@pytest.fixture
def workers(scheduler, tmp_path):
    command = [sys.executable, "-m", "dask", "worker", scheduler.address, "--no-nanny", "--nthreads=1"]
    command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    processes = []

    def add(count, prefix=()):
        for _ in range(count):
            processes.append(subprocess.Popen([*prefix, *command], stderr=subprocess.DEVNULL, cwd=tmp_path))
        wait_for(lambda: len(scheduler.running) == count)
        return processes

    yield add
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_that_loses_a_worker_writes_what_a_local_run_does(gbic, scheduler, workers, tmp_path):
    victim, _ = workers(2)
    spec = save(tmp_path, spec_of(1000, 200, replicates=40))
    process = start("generate", spec, "-o", tmp_path / "far", "--scheduler", scheduler.address)
    wait_for(lambda: any(f".{victim.pid}." in name for _, _, names in os.walk(tmp_path / "far") for name in names))
    victim.kill()
    done = finish(process)
    assert done.returncode == gbic("generate", spec, "-o", tmp_path / "near", "-j1").status == 0, done.stderr
    assert contents(tmp_path / "far") == contents(tmp_path / "near")


def test_a_worker_that_does_not_share_the_folder_is_named(gbic, scheduler, workers, tmp_path):
    (tmp_path / "out").mkdir()
    hiding = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', tmp_path / "out"]
    if not shutil.which("unshare") or subprocess.run([*hiding, "true"], capture_output=True).returncode:
        pytest.skip("hiding a folder from a worker needs root")
    workers(1, hiding)
    done = gbic("generate", "baseline/real", "-o", tmp_path / "out", "--scheduler", scheduler.address)
    assert done.status == 1 and "does not share the output folder" in done.err and not contents(tmp_path / "out")


def test_no_scheduler(gbic, tmp_path, monkeypatch):
    monkeypatch.setattr(dask, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        done = gbic("generate", "baseline/real", "-o", tmp_path, "--scheduler", f"127.0.0.1:{unheard.getsockname()[1]}")
    assert done.status == 1 and "no Dask scheduler answers" in done.err


@pytest.mark.parametrize(
    ("part", "key", "version", "named"),
    [("host", "python", "3.9.1.final.0", "has Python 3.9,"), ("packages", "dask", "2021.1.0", "has dask 2021.1.0,")],
)
def test_another_version_is_named_before_any_code_is_sent(gbic, scheduler, tmp_path, part, key, version, named):
    versions = scheduler.versions()
    scheduler.handlers["versions"] = lambda packages: versions | {part: versions[part] | {key: version}}
    done = gbic("generate", "baseline/real", "-o", tmp_path, "--scheduler", scheduler.address)
    assert done.status == 1 and f"the Dask scheduler {named}" in done.err


def test_another_gbic_is_named_without_a_function_of_ours(gbic, tmp_path, monkeypatch):
    monkeypatch.setattr("gbic_cli.__version__", "1.0.0")
    monkeypatch.delattr(dask, "_fault_here")
    with LocalCluster(n_workers=1, processes=False, **LOOPBACK) as cluster:
        done = gbic("generate", "baseline/real", "-o", tmp_path, "--scheduler", cluster.scheduler_address)
    assert done.status == 1 and "the Dask scheduler has gbic 1.0.0" in done.err


def test_a_scheduler_too_old_to_tell_its_version(gbic, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise TypeError("Scheduler.identity() got an unexpected keyword argument 'n_workers'")

    monkeypatch.setattr("distributed.Client", refuse)
    done = gbic("generate", "baseline/real", "-o", tmp_path, "--scheduler", "127.0.0.1:0")
    assert done.status == 1 and "does not understand dask" in done.err


def test_tls_without_certificates(gbic, scheduler, tmp_path):
    done = gbic("generate", "baseline/real", "-o", tmp_path, "--scheduler", scheduler.address.replace("tcp", "tls"))
    assert done.status == 2 and "needs certificates" in done.err and "distributed.comm.tls" in done.err
