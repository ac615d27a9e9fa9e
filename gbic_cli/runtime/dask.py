"""Running tasks on a Dask cluster whose workers share the output folder."""

import socket
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gbic_cli import __version__
from gbic_cli.model.errors import GbicError, InputError, require_extra
from gbic_cli.runtime.file_lock import locked
from gbic_cli.runtime.workers import Result, Task

PROBE = ".gbic-probe-"
CONNECT_SECONDS = 10  # A scheduler that is up answers at once, so a wrong address is told soon.
WORKER_SECONDS = 600  # A batch system can take a while to start the first worker.
ENCRYPTED = ("tls://", "wss://")
VERSIONS_HINT = "Use the same versions for this command, the scheduler and the workers"
TLS_HINT = "Under distributed.comm.tls in that configuration, set the cluster's ca-file, client.cert and client.key"


def map_on_cluster(
    function: Callable[[Task], Result], tasks: Sequence[Task], address: str, shared: Path | None
) -> Generator[Result, None, None]:
    """Do what `Workers.map` does, on the cluster whose scheduler is at `address`."""
    require_extra("distributed", "cluster", "--scheduler")
    import distributed

    dask: Any = distributed
    with _connect(dask, address) as client, _probe_in(shared) as probe:
        try:
            _check_versions(client)  # A scheduler that is unfit is told without a wait for workers.
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
            _check_versions(client)
            _check_workers(client, probe)
            futures = [
                client.submit(_on_worker, _Call(function, task), probe, __version__, pure=False) for task in tasks
            ]
            for future in dask.as_completed(futures, loop=client.loop):
                yield future.result()
        except TimeoutError:
            raise GbicError(f"{address} has no worker. Start one with `dask worker {address}`") from None
        except dask.KilledWorker:
            raise GbicError(
                "one task kept killing its Dask worker, most often for want of memory. Give workers more"
            ) from None
        except (dask.client.FutureCancelledError, dask.comm.CommClosedError):
            raise GbicError(f"the Dask scheduler at {address} went away. Run again: finished work is kept") from None


def remove_dead_probes(folder: Path) -> None:
    """Delete the probe files of killed runs. A living run holds the lock of its own."""
    for path in folder.glob(PROBE + "[0-9a-f]" * 32):
        with suppress(OSError), locked(folder, path.name, wait=False):
            pass


class _Call:
    """A function and its task, in a plain class because Dask searches lists and dataclasses for tasks of its own."""

    def __init__(self, function: Callable[[Any], Any], task: Any) -> None:
        self.function, self.task = function, task


def _connect(dask: Any, address: str) -> Any:
    """Return a client of the scheduler, or say why there can be none."""
    import ssl

    try:
        if address.startswith(ENCRYPTED) and not dask.Security().get_connection_args("client")["ssl_context"]:
            raise InputError(f"--scheduler {address} needs certificates, and Dask's configuration has none. {TLS_HINT}")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", dask.versions.VersionMismatchWarning)  # `_check_versions` judges these.
            return dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"--scheduler {address}: {error}. Write it like tcp://host:8786") from None
    except TypeError as error:  # An older scheduler refuses a newer client's first question, before versions are told.
        raise GbicError(
            f"the Dask scheduler at {address} does not understand dask {dask.__version__} ({error}). {VERSIONS_HINT}"
        ) from None
    except (RuntimeError, FileNotFoundError, ssl.SSLError, dask.comm.core.FatalCommClosedError) as error:
        raise GbicError(f"TLS to {address} failed: {error}. {TLS_HINT}") from None
    except OSError:
        raise GbicError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`, or write tls:// if it uses TLS"
        ) from None


def _check_versions(client: Any) -> None:
    """Raise if the scheduler or a worker has another Python or Dask. Asking for versions sends them no code."""
    found = client.get_versions()
    ours = _versions_in(found["client"])
    workers = {f"worker {address}": each for address, each in found["workers"].items()}
    for name, versions in ({"scheduler": found["scheduler"]} | workers).items():
        for package, version in _versions_in(versions).items():
            if version != ours[package]:
                raise GbicError(
                    f"the Dask {name} has {package} {version}, and this is {ours[package]}. {VERSIONS_HINT}"
                )


def _versions_in(report: dict[str, Any]) -> dict[str, str]:
    """Pick the versions that must agree. Python's bytecode is the same throughout 3.12, for example."""
    python = ".".join(report["host"]["python"].split(".")[:2])
    return {"Python": python, **{name: report["packages"][name] for name in ("dask", "distributed")}}


@contextmanager
def _probe_in(folder: Path | None) -> Iterator[Path | None]:
    """Yield a new file in the folder, which only a worker that shares the folder can see."""
    if folder is None:
        yield None
        return
    name = f"{PROBE}{uuid.uuid4().hex}"
    with locked(folder, name):
        yield folder.resolve() / name


def _check_workers(client: Any, probe: Path | None) -> None:
    """Raise if the cluster lacks this gbic or the folder. Each task checks again, for workers that join later."""
    # Another gbic may lack any function of ours, so these from Python's own library go first.
    from importlib.util import find_spec
    from pkgutil import resolve_name

    if not client.run_on_scheduler(find_spec, "gbic_cli"):
        raise GbicError("the Dask scheduler has no gbic, which it needs to pass tasks on. Install it there too")
    if lacking := [worker for worker, found in client.run(find_spec, "gbic_cli").items() if not found]:
        raise GbicError(f"the Dask worker {lacking[0]} has no gbic. Install it in every worker's environment")
    name = "gbic_cli:__version__"
    versions = {f"worker {address}": each for address, each in client.run(resolve_name, name).items()}
    for member, version in ({"scheduler": client.run_on_scheduler(resolve_name, name)} | versions).items():
        if version != __version__:
            raise GbicError(f"the Dask {member} has gbic {version}, and this is {__version__}. {VERSIONS_HINT}")
    for fault in filter(None, client.run(_fault_here, probe, __version__).values()):
        raise GbicError(fault)


def _fault_here(probe: Path | None, version: str) -> str:
    """What makes this worker unfit, or an empty text."""
    worker = f"a Dask worker on {socket.gethostname()}"
    if version != __version__:
        return f"{worker} has gbic {__version__}, and this is {version}. {VERSIONS_HINT}"
    if probe and not probe.exists():
        return f"{worker} does not share the output folder {probe.parent}. Use -o with a path that every worker mounts"
    return ""


def _on_worker(call: _Call, probe: Path | None, version: str) -> Any:
    if fault := _fault_here(probe, version):
        raise GbicError(fault)
    return call.function(call.task)
