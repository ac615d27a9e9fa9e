"""From a spec to its plan: every dataset that it describes, checked."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import product
from math import prod
from operator import getitem
from typing import Any

from gbic_cli.engine.chance import chance_warnings
from gbic_cli.engine.feasibility import check_replicate
from gbic_cli.model.errors import Infeasible, InputError
from gbic_cli.model.settings import Settings
from gbic_cli.model.text import counted
from gbic_cli.spec.axes import Axis, Level, check_crossing, check_not_undone, read_axes, safe_name
from gbic_cli.spec.data_file import ReadFile, reading_once
from gbic_cli.spec.describe import fingerprint
from gbic_cli.spec.errors import Faults, YamlScalar, place_of, suggestion
from gbic_cli.spec.merging import Document, joined, merged, nested
from gbic_cli.spec.reading import parse_yaml
from gbic_cli.spec.schema import default
from gbic_cli.spec.sources import SpecSource, read_document
from gbic_cli.spec.validation import check_keys, fixed_sections, settings_of, sound_sections

MAX_DATASETS = 100_000  # Far above any published study. A larger grid is a slip, and would take long even to check.
FOR_GENERATING = ("dataset", "biclusters", "overlap", "quality", "grid", "sweep", "exclude", "replicates", "output")


@dataclass(frozen=True, eq=False)
class GridPoint:
    """One combination of levels, with its resolved settings. Each of its replicates is a dataset."""

    levels: Sequence[Level]
    parameters: Mapping[str, Any]
    settings: Settings
    document: Document = field(repr=False)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.settings)


@dataclass(frozen=True, eq=False)
class Planned:
    """One dataset of a plan. Its `id` is its folder below the suite's, and `cell` is its cell of the grid."""

    id: str
    cell: GridPoint
    replicate: int


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a spec describes, with the `overrides` of --set applied.

    If the spec lists `datasets`, those entries are `given`, its seed is `given_seed`, and it generates nothing.
    """

    name: str
    formats: tuple[str, ...]
    algorithms: Mapping[str, Any]
    axes: Sequence[Axis]
    datasets: Sequence[Planned]
    source: SpecSource
    overrides: tuple[str, ...]
    document: Document = field(repr=False)
    given: Sequence[Mapping[str, Any]] = ()
    given_seed: int = 0
    excluded: Mapping[str, Collection[str]] = field(default_factory=dict)

    def applies(self, algorithm: str, id: str) -> bool:
        """Whether an algorithm runs on the dataset with this id. `excluded` has the settings that each leaves out."""
        return id.rpartition("/")[0] not in self.excluded.get(algorithm, ())

    def place(self, *key: str) -> str:
        """Return the file and line of a key, for messages."""
        return place_of(self.document, key) or self.source.shown

    def warnings(self) -> list[str]:
        """Return a warning for each entry of `biclusters` that cannot be told from chance at some grid point."""
        found: dict[str, list[tuple[GridPoint, str]]] = {}
        points = dict.fromkeys(dataset.cell for dataset in self.datasets)
        for point in points:
            for key, warning in chance_warnings(point.settings):
                found.setdefault(key, []).append((point, warning))
        lines = []
        for key, ((point, warning), *others) in found.items():
            where = "/".join(level.folder for level in point.levels)
            where += f" and {counted(len(others), 'other setting')}" if others else ""
            place = place_of(point.document, key.split(".")) or self.source.shown
            lines.append(f"{place}: {key}: {warning}" + (f" (in {where})" if where else ""))
        return lines

    def check_sizes(self) -> None:
        """Raise InputError if some replicate's biclusters do not fit.

        This is the last check, and the only one whose time grows with the replicates.
        """
        faults, refused = Faults(self.source.shown), set()
        for dataset in self.datasets:
            try:
                if dataset.cell not in refused:
                    check_replicate(dataset.cell.settings, dataset.replicate)
            except Infeasible as refusal:
                refused.add(dataset.cell)
                context = dataset.id if len(self.datasets) > 1 else ""
                faults.at(dataset.cell.document, refusal.key.split("."), refusal.reason, context)
                if faults.overflowing:
                    break
        faults.raise_any()


def make_plan(
    source: SpecSource,
    read_file: ReadFile,
    overrides: Sequence[str] = (),
    replicate: int | None = None,
    watch: Callable[[GridPoint | None, Faults], None] = lambda *_: None,
) -> Plan:
    """Read a spec, check it and expand its axes. Call `check_sizes` on the plan before generating it.

    `read_file` reads a `dataset.file`. `overrides` are KEY=VALUE texts. With `replicate`, that one alone is planned.
    `watch` is given each grid point in turn, or None for one at fault, and the faults so far. It may raise to stop.
    """
    faults = Faults(source.shown)
    patch = nested((_override(text, faults) for text in overrides), faults)
    if key := next((key for key in ("extends", "inherit_algorithms") if key in patch), None):
        raise InputError(f"--set {key}: only a spec's file can name what it extends")
    written, later_keys = read_document(source, faults)
    document = merged(written, patch)
    check_keys(dict.fromkeys(("dataset", "biclusters")) | document, faults)
    fixed = fixed_sections(document, faults)
    name = fixed.get("name") or safe_name(source.stem.replace("/", "-")).lstrip("._-")[:100] or "dataset"
    algorithms = fixed.get("algorithms", {})
    if "datasets" in document:
        seed = sound_sections(document, ["seed"], faults).get("seed", default("seed"))
        for algorithm in (name for name, entry in algorithms.items() if entry.get("exclude")):
            faults.at(document, ["algorithms", algorithm, "exclude"], "listed datasets have no axes. Remove it")
        faults.raise_any()
        return Plan(name, (), algorithms, [], [], source, tuple(overrides), document, fixed["datasets"], seed)
    listed = fixed.get("output", {}).get("formats", default("output", "formats"))
    formats = (listed,) if isinstance(listed, str) else tuple(listed)
    grid, sweep = (read_axes(document, name, faults) if name in fixed else [] for name in ("grid", "sweep"))
    check_crossing(grid, sweep, faults)
    check_not_undone(grid, patch, "Use --only, or change the axis with --set grid.{}=…", faults)
    check_not_undone(grid, later_keys, "The axis is inherited. Remove it with `grid.{}: null`, or remove this", faults)
    rules = _exclusions(document, ["exclude"], [*grid, *sweep], faults) if "exclude" in fixed else []
    replicates = range(fixed.get("replicates", default("replicates"))) if replicate is None else [replicate]

    count = prod(len(axis.levels) for axis in grid) * max(1, sum(len(axis.levels) for axis in sweep)) * len(replicates)
    if count > MAX_DATASETS:
        reason = f"this makes {count:,} datasets, and the limit is {MAX_DATASETS:,}. Use fewer levels or replicates"
        faults.at(document, ["grid" if grid else "sweep"], reason)
        faults.raise_any()
    combinations = [levels for levels in _combinations(grid, sweep) if not _excluded(levels, rules)]
    if not combinations:
        faults.at(document, ["exclude"], "it leaves no dataset. Remove an entry")
    points = []
    for point in _grid_points(document, combinations, [*grid, *sweep], formats, faults, read_file):
        watch(point, faults)
        points += [point] if point else []
    datasets = [
        Planned("/".join([*(level.folder for level in point.levels), f"rep-{number}"]), point, number)
        for point in points
        for number in replicates
    ]
    axes, excluded = [*grid, *sweep], {}
    for algorithm in (name for name, entry in algorithms.items() if entry.get("exclude")):
        rules = _exclusions(document, ["algorithms", algorithm, "exclude"], axes, faults)
        left_out = (levels for levels in combinations if _excluded(levels, rules))
        excluded[algorithm] = {"/".join(level.folder for level in levels) for levels in left_out}
    faults.raise_any()
    return Plan(name, formats, algorithms, axes, datasets, source, tuple(overrides), document, excluded=excluded)


def _override(text: str, faults: Faults) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"--set {text}: write KEY=VALUE, such as quality.noise=10%")
    return YamlScalar(key, f"--set {text}"), parse_yaml(value, f"--set {text}", faults, numbered=False)


def _combinations(grid: list[Axis], sweep: list[Axis]) -> Iterator[tuple[Level, ...]]:
    swept = [[level for axis in sweep for level in axis.levels]] if sweep else []
    return product(*(axis.levels for axis in grid), *swept)


def _exclusions(document: Document, key: list[str], axes: list[Axis], faults: Faults) -> list[list[set[Level]]]:
    """Read the `exclude` at this key. Each rule lists, for the axes that it names, the levels that it leaves out."""
    named = {axis.name: axis for axis in axes}
    declared = [
        name for section in ("grid", "sweep") if isinstance(document.get(section), dict) for name in document[section]
    ]
    entries: Any = reduce(getitem, key, document)
    rules = []
    for index, entry in enumerate(entries):
        rule = []
        for name, given in entry.items():
            levels: set[Level] = set()
            if axis := named.get(name):
                several = given if isinstance(given, list) and not axis.find(given) else [given]
                levels = set(filter(None, map(axis.find, several)))
                for unknown in (each for each in several if not axis.find(each)):
                    faults.at(document, [*key, index, name], axis.choices(unknown))
            elif name not in declared:
                advice = suggestion(name, declared) if declared else "Add a grid or a sweep"
                faults.at(document, [*key, index, name], f"there is no such axis. {advice}")
            rule.append(levels)
        rules.append(rule)
    return rules


def _excluded(levels: Sequence[Level], rules: list[list[set[Level]]]) -> bool:
    return any(all(not named.isdisjoint(levels) for named in rule) for rule in rules)


def _grid_points(
    document: Document,
    combinations: list[tuple[Level, ...]],
    axes: list[Axis],
    formats: Sequence[str],
    faults: Faults,
    read_file: ReadFile,
) -> Iterator[GridPoint | None]:
    at_rest, read_file = dict.fromkeys(axis.name for axis in axes), reading_once(read_file)
    for levels in combinations:
        patched = merged(document, joined(level.patch for level in levels))
        if settings := settings_of(patched, formats, faults, "/".join(level.folder for level in levels), read_file):
            parameters = at_rest | {level.axis: level.value for level in levels}
            yield GridPoint(levels, parameters, settings, patched)
        elif faults.overflowing:
            return
        else:
            yield None
