"""Starting an algorithm on one dataset: what a command or a Python call is given, and where it leaves its result."""

import json
import os
import pickle
import shutil
from pathlib import Path

from gbic_cli.formats import safe_write
from gbic_cli.formats.triplet import HEADER_SUFFIX, TruthHeader, read_header
from gbic_cli.formats.writers.matrix import corner_of, matrix_content
from gbic_cli.mining.registry import find_algorithm
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.study import python_runner
from gbic_cli.study.datasets import RunInput
from gbic_cli.study.launcher import PYTHON_MODULE, ProcessResult, launch
from gbic_cli.study.placeholders import fill, fill_text
from gbic_cli.study.variants import Variant

# Other modules may start threads or devices as they load, and so must not be loaded before a fork.
SAFE_TO_PRELOAD = ("gbic_cli.", "sklearn.")


def invoke(variant: Variant, dataset: RunInput, scratch: Path, log: Path) -> tuple[ProcessResult, Path]:
    """Run the algorithm to its end, with its output going to `log`. Return how it ended, and its result's path."""
    if variant.method.kind == "results":
        result = result_from_elsewhere(variant, dataset)
        log.write_text(f"gbic: read from {result}\n", "utf-8", "replace")
        return ProcessResult(""), result
    return (_command if variant.method.kind == "command" else _python)(variant, dataset, scratch, log)


def result_from_elsewhere(variant: Variant, dataset: RunInput) -> Path:
    """Return the file that an entry's `results` names for a dataset."""
    return variant.folder / os.path.expanduser(variant.words_for(dataset.placeholders)[0])  # noqa: PTH111 (it never raises)


def _command(variant: Variant, dataset: RunInput, scratch: Path, log: Path) -> tuple[ProcessResult, Path]:
    """Run a command. One that is not told where to write gives its result on standard output."""
    method, output = variant.method, scratch / "result"
    paths = {"data": str(_without_truth(dataset, scratch)), "output": str(output)}
    values = {**dataset.placeholders, **fill(variant.parameters, dataset.placeholders), **paths}
    words = [fill_text(word, values) for word in method.words]
    stdout = None if method.output or "output" in method.placeholders else output
    outcome = launch(words, variant.folder, scratch, log, variant.limits, stdout=stdout)
    if stdout and stdout.is_file() and not stdout.stat().st_size:
        stdout.unlink()  # Silence is more likely a result written elsewhere than an empty one.
    return outcome, Path(fill_text(method.output, values)) if method.output else output


def _without_truth(dataset: RunInput, scratch: Path) -> Path:
    """Put the matrix into the scratch folder. Beside it goes only what is needed to read its symbols in order."""
    header = None
    if dataset.given:  # A command gets a copy, as gbic read it, since the user's own file cannot be made again.
        path, matrix = scratch / "data.tsv", dataset.matrix()
        safe_write.write(path, _with_symbols(matrix) if matrix.alphabet else matrix_content(matrix, "tsv"), recorded=())
        numeric = int((~matrix.symbolic).sum())
        if matrix.alphabet and matrix.symbolic[numeric:].all():
            header = TruthHeader(*matrix.shape, numeric, numeric > 0, None, matrix.alphabet, None)
    else:
        path = scratch / f"data{dataset.data.suffix}"
        _link_or_copy(dataset.data, path)
        if dataset.truth and dataset.placeholders["alphabet"]:
            header = read_header(dataset.truth)
    if header:
        path.with_name(path.name + HEADER_SUFFIX).write_text(json.dumps(header.column_keys()))
    return path


def _link_or_copy(source: Path, path: Path) -> None:
    try:
        path.hardlink_to(source)  # Unlike a symbolic link, it does not lead to the truth.
    except OSError:
        try:
            path.symlink_to(source)
        except OSError:  # On Windows, that needs a privilege.
            shutil.copyfile(source, path)


def _with_symbols(matrix: Matrix) -> str:
    """Write a matrix that has symbolic columns as TSV."""
    import pandas as pd

    frame = pd.DataFrame(matrix.values, list(matrix.row_labels))
    for column in matrix.symbolic.nonzero()[0].tolist():
        frame[column] = frame[column].map(dict(enumerate(matrix.alphabet)))
    return frame.to_csv(sep="\t", header=list(matrix.column_labels), index_label=corner_of(matrix), lineterminator="\n")


def _python(variant: Variant, dataset: RunInput, scratch: Path, log: Path) -> tuple[ProcessResult, Path]:
    """Call a built-in algorithm, a function or an estimator in a process of its own."""
    kind, (target,) = variant.method.kind, variant.method.words
    parameters, seed = fill(variant.parameters, dataset.placeholders), dataset.placeholders["seed"]
    if kind == "use" and (check_size := find_algorithm(target).check_size):
        try:
            check_size(dataset.placeholders["rows"] * dataset.placeholders["columns"])
        except InputError as error:
            return ProcessResult(str(error)), scratch / python_runner.RESULT
    with (scratch / python_runner.CALL).open("wb") as stream:
        base, function = variant.method.index_base, variant.function
        call = python_runner.Call(kind, target, parameters, seed, base, dataset.matrix(), function)
        pickle.dump(call, stream, protocol=5)
        del call  # The matrix is freed before the algorithm needs the memory.
    module = (find_algorithm(target).entry if kind == "use" else target).rpartition(":")[0]
    preloaded = (python_runner.__name__, *([module] if module.startswith(SAFE_TO_PRELOAD) else []))
    words = [*PYTHON_MODULE, python_runner.__name__, str(scratch)]
    outcome = launch(words, variant.folder, scratch, log, variant.limits, preloaded=preloaded)
    return outcome, scratch / python_runner.RESULT
