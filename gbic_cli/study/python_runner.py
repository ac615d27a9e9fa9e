"""The process in which a built-in algorithm, a Python callable or an estimator runs."""

import inspect
import pickle
import random
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.random  # NumPy would load these two on first use, and so anew in every run.
import numpy.strings

from gbic_cli.formats.biclusters.found import found_pieces
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.mining.registry import find_algorithm
from gbic_cli.model.bicluster import TimedBiclusters
from gbic_cli.model.errors import GbicError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import no_progress
from gbic_cli.study.supervisor import children_cpu_seconds
from gbic_cli.study.timing import seconds_beside

if TYPE_CHECKING:
    from gbic_cli.study.pickling import Pickled

CALL = "call.pickle"
RESULT = "result.json"


@dataclass(frozen=True)
class Call:
    """What gbic hands to the process. `kind` is `use` or `python`, and `target` is that key's value."""

    kind: str
    target: str
    parameters: Mapping[str, Any]
    seed: int
    index_base: int | None
    matrix: Matrix
    function: "Pickled | None" = None


def main(scratch: str) -> int:
    """Make the call that the folder holds, and leave its result and its time there."""
    folder = Path(scratch)
    try:
        with (folder / CALL).open("rb") as pickled:
            call = pickle.load(pickled)
        random.seed(call.seed)
        np.random.seed(call.seed)
        work = _built_in(call) if call.kind == "use" else _from_python(call)
        of_children, cpu_start, start = children_cpu_seconds(), time.process_time(), time.perf_counter()
        found = work()
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        times: list[object] = [seconds, cpu_seconds + max(children_cpu_seconds() - of_children, 0)]
        if isinstance(found, Mapping) and found.get("seconds") is not None:
            times = [found["seconds"], found.get("cpu_seconds")]
        elif isinstance(found, TimedBiclusters):
            times = [found.seconds, found.cpu_seconds]
        seconds_beside(folder / RESULT).write_text(" ".join(str(each) for each in times if each is not None))
        # The result is written in the algorithm's own base, so that it is read just as a command's is.
        base = call.index_base or 0
        biclusters = as_biclusters(found, call.matrix, index_base=call.index_base)
        rebased = (
            [replace(each, rows=each.rows + base, columns=each.columns + base) for each in biclusters]
            if base
            else biclusters
        )
        with (folder / RESULT).open("w", encoding="utf-8") as stream:
            stream.writelines(found_pieces(rebased))
    except GbicError as error:
        print(f"error: {error}", file=sys.stderr)
    except SystemExit as stop:
        print(f"error: the algorithm called exit({stop.code!r}) before it returned", file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    else:
        return 0
    return 1


def _built_in(call: Call) -> Callable[[], object]:
    """Load a built-in algorithm, and return the call to be timed."""
    algorithm = find_algorithm(call.target)
    seeded = {"seed": call.seed} if "seed" in algorithm.parameters else {}
    function, parameters = algorithm.load(), algorithm.resolve(call.parameters, seeded)
    return lambda: function(call.matrix, no_progress, **parameters)


def _from_python(call: Call) -> Callable[[], object]:
    """Load the user's function or estimator, and return the call to be timed."""
    target, values = call.function.load() if call.function else _load(call.target), call.matrix.values
    if not hasattr(target, "fit"):
        return lambda: _listed(target(values, **call.parameters))
    estimator: Any
    if inspect.isclass(target):
        seeded = {"random_state": call.seed} if "random_state" in inspect.signature(target).parameters else {}
        estimator = target(**{**seeded, **call.parameters})
    else:
        estimator = target.set_params(**call.parameters) if call.parameters else target

    def fit() -> object:
        estimator.fit(values)
        return estimator if hasattr(estimator, "rows_") else estimator.biclusters_

    return fit


def _listed(found: Any) -> object:
    """Read a lazy result to its end, so that its work is timed too."""
    if found is None:
        raise GbicError("the function returned None. Return a list of (rows, columns), which may be empty")
    return list(found) if inspect.isgenerator(found) or isinstance(found, zip | map) else found


def _load(target: str) -> Any:
    """Import `module:name` or `file.py:name`, looking in the spec's folder first."""
    module, _, name = target.rpartition(":")
    sys.path.insert(0, str(Path.cwd()))
    if module.endswith(".py"):
        file = Path(module).absolute()
        sys.path.insert(0, str(file.parent))
        # A file such as random.py must not be mistaken for a module that is loaded already.
        spec = spec_from_file_location(f"{file.stem}_" if file.stem in sys.modules else file.stem, file)
        assert spec and spec.loader
        sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
        module = spec.name
    return attrgetter(name)(import_module(module))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
