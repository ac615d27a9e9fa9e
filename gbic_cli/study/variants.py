"""A spec's `algorithms` section, checked and spread into variants: an algorithm with one set of parameters each."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gbic_cli import __version__
from gbic_cli.formats.biclusters.registry import find_format
from gbic_cli.formats.results import as_text
from gbic_cli.mining.filtering import parse_criteria
from gbic_cli.mining.prepare import parse_steps
from gbic_cli.mining.registry import ALGORITHMS, find_algorithm
from gbic_cli.model.columns import EXTERNAL_MEASURES
from gbic_cli.model.errors import Infeasible, InputError
from gbic_cli.model.text import quoted
from gbic_cli.spec.errors import Faults, suggestion
from gbic_cli.spec.plan import FOR_GENERATING, MAX_DATASETS, Plan
from gbic_cli.spec.schema import default
from gbic_cli.study.code_hashes import Code, CodeFinder, hash_of
from gbic_cli.study.datasets import Dataset
from gbic_cli.study.placeholders import (
    OF_CELLS,
    OF_DATASET,
    OF_SCRATCH,
    fill,
    fill_text,
    names_in,
    of_axes,
    quote_placeholders,
)

if TYPE_CHECKING:
    from gbic_cli.study.pickling import Pickled

MAX_VARIANTS = 10_000  # Far above any grid that is searched in earnest, and still checked in seconds.
MAX_FOLDER_LABEL = 80  # In characters, which leaves a deep grid's paths within what Windows allows.
GBIC_CODE = "gbic revision"
FUNCTION_CODE = "function"
KINDS = ("use", "python", "command", "results")
SHELL_WORDS = frozenset(("|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"))

_CALLS_GBIC = re.compile(r"(?:^|[\s/\\])gbic(?:_cli|\.exe)?\s+(?:mine|extend)\b")
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *([KMGT])(i?)B?", re.IGNORECASE)
_PYTHON_TARGET = re.compile(r"(.+\.py|\w+(\.\w+)*):\w+(\.\w+)*")


@dataclass(frozen=True)
class Method:
    """What is started, and how its result is read. `words` is a command, or else one name or path."""

    kind: str
    words: tuple[str, ...]
    output: str | None = None
    format: str | None = None
    index_base: int | None = None
    prepare: tuple[str, ...] = ()
    filter: Mapping[str, Any] | None = None

    @property
    def placeholders(self) -> set[str]:
        return names_in([*self.words, self.output]) if self.kind in ("command", "results") else set()

    @property
    def reading(self) -> str:
        """How the result is read, as a run's record holds it."""
        return f"format={self.format} index_base={self.index_base}"


@dataclass(frozen=True)
class Tuning:
    """How an algorithm's parameters are chosen from its grid: apart for each level of the axes `per`."""

    grid: Mapping[str, Sequence[Any]]
    replicates: int
    per: tuple[str, ...]
    measure: str


@dataclass(frozen=True)
class Variant:
    """An algorithm with one set of parameters. `label` is its name with its grid's values, and it starts in `folder`.

    `function` is its code, if Python handed that over. `placeholders` are those of the dataset that it uses.
    `named_files` is what `files_named_by` gives, or None if that differs from one dataset to the next.
    """

    algorithm: str
    label: str
    method: Method
    parameters: Mapping[str, Any]
    timeout: float | None
    folder: Path
    memory: float | None = None
    tuning: Tuning | None = None
    function: "Pickled | None" = None
    code: Code = field(default_factory=lambda: Code({}))
    placeholders: frozenset[str] = frozenset()
    named_files: Mapping[str, str] | None = None

    def words_for(self, placeholders: Mapping[str, Any]) -> list[str]:
        """Fill in its command, or the path of its result. The paths in a run's scratch folder are left empty."""
        values = {**placeholders, **dict.fromkeys(OF_SCRATCH, ""), **fill(self.parameters, placeholders)}
        return [fill_text(word, values) for word in self.method.words]

    def files_named_by(self, placeholders: Mapping[str, Any]) -> dict[str, str]:
        """Hash each file besides its code that a word or a parameter names, alone or as in --config=FILE."""
        words = self.words_for(placeholders)[1:] if self.method.kind == "command" else []
        texts = [value for value in (*words, *fill(self.parameters, placeholders).values()) if isinstance(value, str)]
        names = {name for text in texts for name in (text, text.partition("=")[2])} - self.code.hashes.keys()
        # Path.is_file raises on a name that is too long, such as a program given as one word.
        files = (name for name in sorted(names) if os.path.isfile(self.folder / name))  # noqa: PTH113
        return {name: hash_of([self.folder / name]) for name in files}

    @property
    def limits(self) -> dict[str, float | None]:
        """The seconds and the megabytes at which a run is ended, by the status that it then has."""
        return {"timeout": self.timeout, "memory": self.memory}

    @property
    def folder_name(self) -> str:
        """The name of its runs' folders. A hash keeps apart labels that differ only in case or in odd characters."""
        plain = re.sub(r"[^A-Za-z0-9._]+", "-", self.label)[:MAX_FOLDER_LABEL].strip("-.")
        return f"{plain or 'run'}.{hashlib.sha256(self.label.encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class _Context:
    """What a spec's algorithms are checked against. `levels` holds the axes' placeholders at each setting."""

    plan: Plan
    given: Sequence[Dataset]
    functions: "Mapping[str, Pickled]"
    finder: CodeFinder
    levels: Sequence[Mapping[str, Any]]

    @property
    def axes(self) -> list[str]:
        return [axis.name for axis in self.plan.axes]

    @cached_property
    def stand_ins(self) -> dict[str, Any]:
        """A value for each placeholder that a dataset fills in."""
        return {**self.levels[0], **OF_DATASET}

    def examples(self, used: Collection[str]) -> list[dict[str, Any]]:
        """Return stand-ins for each combination of the axes' levels that these placeholders can tell apart."""
        distinct = {repr([each[axis] for axis in each if axis in used]): each for each in self.levels}
        return [{**each, **OF_DATASET} for each in distinct.values()]


def check_algorithms(
    plan: Plan, given: Sequence[Dataset] = (), functions: "Mapping[str, Pickled] | None" = None
) -> list[Variant]:
    """Return the plan's variants, or raise an error with all their faults. No algorithm's code is imported or run.

    `given` are the datasets that the spec lists, and `functions` the code of the algorithms that Python handed over.
    """
    faults, variants = Faults(plan.source.shown), dict[str, Variant]()
    levels = [of_axes(plan, point) for point in dict.fromkeys(each.cell for each in plan.datasets)]
    context = _Context(plan, given, functions or {}, CodeFinder(plan.source.working_folder.absolute()), levels or [{}])
    for name, entry in plan.algorithms.items():
        try:
            for variant in _spread(name, entry, context):
                if variants.setdefault(variant.label, variant) is not variant:
                    raise Infeasible("grid", f"{quoted(variant.label)} comes twice. List each value once")
        except Infeasible as refusal:
            faults.at(plan.document, ["algorithms", name, *filter(None, refusal.key.split(".", 1))], refusal.reason)
    faults.raise_any()
    return list(variants.values())


def warnings_for(plan: Plan, variants: Sequence[Variant]) -> Iterator[str]:
    """Yield a warning for each thing that is allowed, but seldom meant."""
    if plan.given and (unused := [key for key in FOR_GENERATING if key in plan.document]):
        yield f"datasets takes the place of generated ones, so nothing comes of {', '.join(unused)}"
    for name, variant in {variant.algorithm: variant for variant in variants}.items():
        if variant.method.kind == "command":
            for key in sorted(variant.parameters.keys() - variant.method.placeholders):
                yield f"algorithms.{name}: the command has no {{{key}}}, so that parameter changes nothing"
            for word in sorted(SHELL_WORDS.intersection(variant.method.words)):
                yield f"algorithms.{name}: no shell runs, so the program gets {word} as an argument"


def _spread(name: str, entry: Mapping[str, Any], context: _Context) -> Iterator[Variant]:
    method, finder = _with_steps(_method(entry), entry), context.finder
    fixed = entry.get("params") or {}
    grid = entry.get("grid") or (_default_grid(method, fixed) if entry.get("tune") not in (None, False) else {})
    if both := sorted(fixed.keys() & grid.keys()):
        raise Infeasible(f"grid.{both[0]}", "it is in params too. Keep one of them")
    if not 0 < (count := prod(map(len, grid.values()))) <= MAX_VARIANTS:
        raise Infeasible("grid", f"it has {count:,} combinations, and may have from 1 to {MAX_VARIANTS:,}")
    tuning, memory = _tuning(entry.get("tune"), grid, context), _megabytes(entry.get("memory"))
    used = _placeholders(method, fixed, grid, context)
    if method.kind == "results":
        _check_result_paths(method, grid, used, bool(tuning), context)
    depends = [_required("depends", path, finder) for path in entry.get("depends") or ()]
    if function := context.functions.get(name):
        depends += [Code({FUNCTION_CODE: function.hash}), finder.of_modules(function.modules)]
    examples, timeout = context.examples(used), entry.get("timeout")
    for values in product(*grid.values()):
        varied = dict(zip(grid, values, strict=True))
        label = " ".join([name, *(f"{axis}={as_text(value) or 'null'}" for axis, value in varied.items())])
        variant = Variant(name, label, method, {**fixed, **varied}, timeout, finder.folder, memory, tuning, function)
        parts = [*depends, *([] if function else _code(variant, examples, finder))]
        hashes = {key: hash for part in parts for key, hash in part.hashes.items()}
        code = Code(hashes, tuple(file for part in parts for file in part.local_files))
        variant = replace(variant, code=code, placeholders=used)
        names_differ = not used.isdisjoint(["dataset", "replicate", *context.axes])
        yield replace(variant, named_files=None if names_differ else variant.files_named_by(context.stand_ins))


def _default_grid(method: Method, fixed: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return a built-in algorithm's own grid, without the parameters that the spec has fixed."""
    try:
        grid = find_algorithm(method.words[0]).grid if method.kind == "use" else {}
    except InputError as error:
        raise Infeasible("", str(error)) from None
    taken = {key.lower().replace("-", "_") for key in fixed}
    return {key: list(values) for key, values in grid.items() if key not in taken}


def _tuning(asked: bool | Mapping[str, Any] | None, grid: Mapping[str, Any], context: _Context) -> Tuning | None:
    if asked is None or asked is False:
        return None
    if context.plan.given:
        raise Infeasible("tune", "it needs extra replicates, which only generated datasets have. Give params instead")
    if not grid:
        raise Infeasible("tune", "there is nothing to choose among. Give a grid, such as grid: {alpha: [1, 2]}")
    details = {key: default("algorithms", "", "tune", key) for key in ("replicates", "measure")}
    details |= {"per": (), **({} if asked is True else asked)}
    per = (details["per"],) if isinstance(details["per"], str) else tuple(details["per"])
    if unknown := [axis for axis in per if axis not in context.axes]:
        advice = suggestion(unknown[0], context.axes) if context.axes else "Add a grid or a sweep"
        raise Infeasible("tune.per", f"there is no axis {quoted(unknown[0])}. {advice}")
    if details["measure"] not in EXTERNAL_MEASURES:
        raise Infeasible(
            "tune.measure", f"there is no such measure. {suggestion(details['measure'], EXTERNAL_MEASURES)}"
        )
    if (count := details["replicates"] * len(context.levels)) > MAX_DATASETS:
        raise Infeasible("tune.replicates", f"this makes {count:,} datasets, and the limit is {MAX_DATASETS:,}")
    return Tuning(quote_placeholders(grid, context.stand_ins), details["replicates"], per, details["measure"])


def _method(entry: Mapping[str, Any]) -> Method:
    kinds = [kind for kind in KINDS if entry.get(kind)]
    if len(kinds) != 1:
        raise Infeasible("", "give exactly one of use, python, command and results")
    kind, target = kinds[0], entry[kinds[0]]
    if kind == "command":
        _check_format(entry.get("format"))
        return Method(kind, _words(target), entry.get("output"), entry.get("format"), entry.get("index_base"))
    if kind == "results":
        if started := [key for key in ("timeout", "memory", "output", "prepare") if entry.get(key)]:
            raise Infeasible(started[0], "gbic starts nothing for results that were computed elsewhere. Remove it")
        _check_format(entry.get("format"))
        return Method(kind, (target,), None, entry.get("format"), entry.get("index_base"))
    for option in ("output", "format"):
        if entry.get(option) is not None:
            raise Infeasible(option, "only a command takes it. Python returns its rows and columns")
    if kind == "use" and entry.get("index_base") is not None:
        raise Infeasible("index_base", "only a command or your own Python takes it. Built-in algorithms count from 0")
    if kind == "python" and not _PYTHON_TARGET.fullmatch(target):
        raise Infeasible("python", f"write module:name or file.py:name, not {quoted(target)}")
    return Method(kind, (target,), index_base=entry.get("index_base"))


def _megabytes(size: float | str | None) -> float | None:
    if not isinstance(size, str):
        return size
    parts = _SIZE.fullmatch(size)
    if not parts or not float(parts[1]):
        raise Infeasible("memory", f"write a size such as 500 MB or 4 GB, not {quoted(size)}")
    return float(parts[1]) * float((1024 if parts[3] else 1000) ** ("KMGT".index(parts[2].upper()) + 1)) / 1e6


def _with_steps(method: Method, entry: Mapping[str, Any]) -> Method:
    """Add the entry's `prepare` and `filter` to its method, once they are checked."""
    steps, criteria = tuple(entry.get("prepare") or ()), entry.get("filter") or {}
    if unknown := sorted(names_in(criteria) - (OF_DATASET.keys() - set(OF_CELLS))):
        raise Infeasible("filter", f"nothing fills in {{{unknown[0]}}}. Use a number, or {{count}}")
    for key, check in (
        ("prepare", lambda: parse_steps(steps)),
        ("filter", lambda: parse_criteria(fill(criteria, OF_DATASET))),
    ):
        try:
            check()
        except InputError as error:
            raise Infeasible(key, str(error)) from None
    return replace(method, prepare=steps, filter=criteria or None)


def _check_format(name: str | None) -> None:
    try:
        if name is not None:
            find_format(name)
    except InputError as error:
        raise Infeasible("format", str(error)) from None


def _words(command: str | list[Any]) -> tuple[str, ...]:
    try:
        if isinstance(command, str):
            command = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise Infeasible("command", f"{str(error).lower()}. Mend its quotes, or give a list of words") from None
    if not command or not command[0]:
        raise Infeasible("command", "it names no program")
    return tuple(map(as_text, command))


def _placeholders(
    method: Method, fixed: Mapping[str, Any], grid: Mapping[str, Any], context: _Context
) -> frozenset[str]:
    """Check an entry's placeholders, and return those that a dataset fills in."""
    parameters, of_dataset = [*fixed, *grid], [*OF_DATASET, *context.axes]
    if method.kind == "command" and (taken := sorted(set(OF_SCRATCH).intersection(parameters))):
        raise Infeasible("", f"{{{taken[0]}}} is a path that gbic fills in. Give the parameter another name")
    for place, values in (("params", fixed), ("grid", grid)):
        try:
            json.dumps(values)
        except TypeError as error:
            advice = "Give numbers, texts, lists and mappings, and bind anything else with functools.partial"
            raise Infeasible(place, f"{error}. {advice}") from None
    for place, names, known in (
        ("params", names_in(fixed), of_dataset),
        ("grid", names_in(grid), of_dataset),
        (
            method.kind,
            method.placeholders,
            [*(OF_SCRATCH if method.kind == "command" else ()), *of_dataset, *parameters],
        ),
    ):
        if unknown := sorted(names - set(known)):
            choices = ", ".join(f"{{{name}}}" for name in dict.fromkeys(known))
            hint = f"Use {choices}, or write {{{{{unknown[0]}}}}} for the text itself"
            raise Infeasible(place, f"nothing fills in {{{unknown[0]}}}. {hint}")
    if method.output is not None and not method.output.startswith(("{data}", "{output}")):
        raise Infeasible("output", "start it with {data} or {output}, so that no two runs share the file")
    in_values = quote_placeholders([*fixed.values(), *grid.values(), method.filter], context.stand_ins)
    used = frozenset(names_in(in_values) | method.placeholders - {*parameters, *OF_SCRATCH})
    if "count" in used and (lacking := [each for each in context.given if each.input.placeholders["count"] is None]):
        raise Infeasible("", f"nothing fills in {{count}} for {lacking[0].id}, which has no truth. Give it a `count`")
    return used


def _check_result_paths(
    method: Method, grid: Mapping[str, Any], used: Collection[str], tuned: bool, context: _Context
) -> None:
    """Refuse a path of results that needs the matrix's cells, or that would be the same file for two runs."""
    if of_cells := [name for name in OF_CELLS if name in used]:
        raise Infeasible("results", f"{{{of_cells[0]}}} is worked out only for a run that gbic starts. Remove it")
    needed = [axis.name for axis in context.plan.axes if len(axis.levels) > 1]
    if tuned or len(context.plan.datasets) > len(context.levels):
        needed.append("replicate")
    if "dataset" not in used and (len(context.given) > 1 or not set(needed).issubset(used)):
        raise Infeasible("results", "each dataset needs a file of its own. Put {dataset} into the path")
    if unnamed := [key for key, values in grid.items() if len(values) > 1 and key not in method.placeholders]:
        raise Infeasible("results", f"each variant needs a file of its own. Put {{{unnamed[0]}}} into the path")


def _code(variant: Variant, examples: Sequence[Mapping[str, Any]], finder: CodeFinder) -> Iterator[Code]:
    """Yield the code that decides a variant's results. A built-in algorithm's parameters are checked on the way."""
    method = variant.method
    if method.kind == "command":
        words = [word for example in examples for word in variant.words_for(example)]
        yield finder.of_command(words)
        if _CALLS_GBIC.search(" ".join(words)):
            yield Code({GBIC_CODE: " ".join([__version__, *(str(each.revision) for each in ALGORITHMS.values())])})
    elif method.kind == "python":
        yield finder.of_python(method.words[0].rpartition(":")[0])
    elif method.kind == "use":
        try:
            algorithm = find_algorithm(method.words[0])
            patterns, *_ = (algorithm.resolve(fill(variant.parameters, each)).get("patterns") for each in examples)
            versions = algorithm.versions()
        except InputError as error:
            raise Infeasible("", str(error)) from None
        yield Code({GBIC_CODE: str(algorithm.revision), **versions})
        if isinstance(patterns, str) and not names_in(variant.parameters.get("patterns")):
            yield _required("params.patterns", patterns, finder)


def _required(key: str, name: str, finder: CodeFinder) -> Code:
    if code := finder.of_path(name):
        return code
    raise Infeasible(key, f"there is no file {quoted(name)} in {finder.folder}")
