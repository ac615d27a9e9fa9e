"""The matrices that a spec lists under `datasets`: finding their files, naming them and checking them."""

import glob
import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from gbic_cli.formats.matrices.read import read_matrix
from gbic_cli.formats.safe_write import sha256_of
from gbic_cli.model.errors import Infeasible, InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import natural_key, quoted, without_flags
from gbic_cli.spec.errors import Faults
from gbic_cli.spec.plan import Plan
from gbic_cli.study.datasets import Dataset, RunInput, stamp_of
from gbic_cli.study.placeholders import OF_CELLS, seed_of
from gbic_cli.study.scoring import enriched_share, truth_of

FILE_KEYS = ("data", "truth", "sets", "ontology")

_WILDCARD = re.compile(r"(\*\*/|\*+|\?|\[[^\]/]+\])")
_ENDING = re.compile(r"(_data)?\.\w+(\.gz)?$", re.IGNORECASE)


def given_datasets(plan: Plan) -> list[Dataset]:
    """Return the listed datasets, or raise an error with all their faults. Each matrix is a replicate of its own."""
    faults, datasets = Faults(plan.source.shown), dict[str, Dataset]()
    replicates, first_alike = dict[str, int](), dict[tuple[str, ...], str]()
    for index, entry in enumerate(plan.given):
        try:
            for id, files in _matches(entry, plan.source.working_folder):
                if other := datasets.get(id.lower()):
                    both = f"{other.input.data} and {files['data']}"
                    raise Infeasible("data", f"{both} are both called {quoted(id)}. Give one entry a `name`")
                given, cells = _opened({**entry, **files}, id, plan.given_seed)
                replicate = replicates.setdefault(cells, len(replicates))
                against = (given.hashes.get(key, "") for key in FILE_KEYS[1:])
                first = first_alike.setdefault((cells, *against), id)
                given = replace(given, placeholders={**given.placeholders, "replicate": replicate})
                datasets[id.lower()] = Dataset(id, {}, replicate, "" if first == id else first, given)
        except Infeasible as refusal:
            faults.at(plan.document, ["datasets", index, refusal.key], refusal.reason)
        except InputError as error:
            reason = without_flags(str(error), MatrixOptions.__annotations__, in_spec=True)
            faults.at(plan.document, ["datasets", index], reason)
    faults.raise_any()
    return list(datasets.values())


def _matches(entry: Mapping[str, Any], folder: Path) -> Iterator[tuple[str, dict[str, Path]]]:
    """Yield the id and the files of each matrix. A wildcard in another key stands for what it matched in `data`."""
    patterns = {key: Path(entry[key]).expanduser().as_posix() for key in FILE_KEYS if key in entry}
    wanted = patterns["data"]
    parts = [wanted] if (folder / wanted).is_file() else _WILDCARD.split(wanted)
    names = glob.glob(wanted, root_dir=folder, recursive=True) if parts[1:] else parts  # noqa: PTH207 (it may be absolute)
    expression = "".join(_as_group(part) if at % 2 else re.escape(part) for at, part in enumerate(parts))
    found = {
        name: {key: folder / _filled(key, pattern, match.groups(), folder) for key, pattern in patterns.items()}
        for name in sorted((Path(name).as_posix() for name in names), key=natural_key)
        if (folder / name).is_file() and (match := re.fullmatch(expression, name))
    }
    others = {path for files in found.values() for key, path in files.items() if key != "data"}
    found = {name: files for name, files in found.items() if files["data"] not in others}
    if not found:
        raise Infeasible("data", f"no file in {folder.absolute()} matches {quoted(wanted, 200)}")
    for name, files in found.items():
        for key, path in files.items():
            if not path.is_file():
                raise Infeasible(key, f"there is no file {path}, for {name}")
        # The folders and the file name that all matches share are left out, as they tell none apart.
        shared_end = parts[-1][parts[-1].find("/") :] if parts[1:] and "/" in parts[-1] else ""
        shared_end = f"/{parts[-1]}" if parts[-2:-1] == ["**/"] else shared_end
        own = name[parts[0].rfind("/") + 1 :]
        own = own.removesuffix(shared_end) if shared_end and own.endswith(shared_end) else _ENDING.sub("", own)
        id = "-".join([entry["name"], *([own] if parts[1:] else [])]) if "name" in entry else own
        yield re.sub(r'[/\\:*?"<>|\x00-\x1f]+', "-", id).strip(". ") or "data", files


def _as_group(wildcard: str) -> str:
    return "((?:.*/)?)" if wildcard == "**/" else "([^/]*)" if wildcard.startswith("*") else "(.)"


def _filled(key: str, pattern: str, matched: tuple[str, ...], folder: Path) -> str:
    parts = _WILDCARD.split(pattern)
    if len(parts) == 1 or (folder / pattern).is_file():
        return pattern
    if len(parts[1::2]) != len(matched):
        raise Infeasible(key, "each wildcard stands for what it matched in data, so give both as many")
    parts[1::2] = matched
    return "".join(parts)


def _opened(entry: Mapping[str, Any], id: str, seed: int) -> tuple[RunInput, str]:
    """Read all of a dataset's files once, so that a fault in one is not taken for an algorithm's failure.

    The hash of its cells is returned too, since one file may hold several matrices, and several files the same one.
    """
    if "ontology" in entry and "sets" not in entry:
        raise Infeasible("ontology", "an ontology holds no genes. Give the terms' genes as `sets`")
    data, stamp = entry["data"].absolute(), stamp_of(entry["data"])
    reading = cast(MatrixOptions, {key: entry[key] for key in MatrixOptions.__annotations__ if key in entry})
    matrix, files = read_matrix(entry["data"], **reading), {key: entry[key] for key in FILE_KEYS if key in entry}
    if "sets" in entry:
        enriched_share(matrix, [], entry)
    placeholders = {
        "seed": seed_of(seed, id),
        "rows": matrix.shape[0],
        "columns": matrix.shape[1],
        "alphabet": matrix.alphabet,
        "dataset": id,
        **dict.fromkeys(OF_CELLS),
    }
    given = {**entry, **{key: path.absolute() for key, path in files.items()}}
    hashes = {key: sha256_of(path) for key, path in files.items()}
    cells = f"{matrix.shape} {hashlib.sha256(matrix.values.ravel().data).hexdigest()}"
    dataset = RunInput(data, given.get("truth"), placeholders, hashes, stamp, given, reading)
    placeholders["count"] = entry.get("count", len(truth_of(dataset)) if dataset.truth else None)
    return dataset, cells
