"""From what users name (specs, folders, shipped names, truth files, mappings) to plans."""

import os
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gbic_cli.engine.revision import is_current
from gbic_cli.formats.triplet import TRUTH_JSON, planted_into, read_header
from gbic_cli.model.errors import InputError
from gbic_cli.model.settings import REVISION
from gbic_cli.spec.axes import safe_name
from gbic_cli.spec.errors import Faults, YamlScalar
from gbic_cli.spec.plan import Plan, Planned, make_plan
from gbic_cli.spec.reading import from_python
from gbic_cli.spec.sources import SpecSource, find_sources, read_document
from gbic_cli.suite.data_file import read_data_file

SpecLike = str | os.PathLike[str] | Mapping[str, Any]

_last_plan: deque[tuple[object, Plan]] = deque(maxlen=1)  # With the spec that it was made from, as written.


def load_plans(
    specs: Sequence[SpecLike],
    overrides: Sequence[str] = (),
    force: bool = False,
    check_sizes: bool = True,
    may_list_datasets: bool = False,
) -> list[Plan]:
    """Plan every spec that these name, and raise one error with the faults of them all.

    `force` accepts a truth file of another revision of the generator. Only a study `may_list_datasets`.
    """
    plans, errors = [], []
    for source in _distinct_sources(specs):
        try:
            plans.append(_checked_kind(_plan_of(source, overrides, force), may_list_datasets))
            if check_sizes:
                plans[-1].check_sizes()
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\nerror: ".join(errors))
    return plans


def load_plan(
    spec: SpecLike,
    overrides: Sequence[str] = (),
    replicate: int | None = None,
    may_list_datasets: bool = False,
) -> Plan:
    """Plan one spec, with all its replicates or the given one. Its sizes are not yet checked."""
    return _checked_kind(_plan_of(_only_source(spec), overrides, False, replicate), may_list_datasets)


def load_replicate(spec: SpecLike, replicate: int | None = None) -> Plan:
    """Plan one replicate of a spec: by default the first, or a truth file's own. Its sizes are not yet checked.

    A loop over replicates reads the spec and its parents each time, but checks them again only if they have changed.
    """
    source = _only_source(spec)
    if is_remake(source):
        return load_plan(spec, replicate=replicate)
    replicate, faults = replicate or 0, Faults(source.shown)
    written = source.shown, source.stem, _content(source, faults)
    for made_from, last in _last_plan.copy():
        if made_from == written and not faults:
            return replace(
                last, source=source, datasets=[Planned(f"rep-{replicate}", last.datasets[0].cell, replicate)]
            )
    plan = load_plan(spec, replicate=replicate)
    # A matrix's file can change by itself, and a spec's file may have changed while it was planned.
    if not (plan.axes or plan.datasets[0].cell.settings.dataset.file) and written[-1] == _content(source, faults):
        _last_plan.append((written, plan))
    return plan


def in_place(plan: Plan, out: Path) -> Plan:
    """If the plan remakes a truth file that already lies in its suite, point it at the folder of that file."""
    folder, suite = plan.source.folder.resolve(), (out / plan.name).resolve()
    if not (is_remake(plan.source) and folder.is_relative_to(suite) and folder.name == plan.datasets[0].id):
        return plan
    return replace(plan, datasets=[replace(plan.datasets[0], id=folder.relative_to(suite).as_posix())])


def is_remake(source: SpecSource) -> bool:
    """Whether the source is a truth file, whose one dataset is to be made again."""
    return bool(source.path and source.path.name.endswith(TRUTH_JSON))


def _checked_kind(plan: Plan, may_list_datasets: bool) -> Plan:
    if plan.given and not may_list_datasets:
        raise InputError(f"{plan.place('datasets')}: the spec lists its datasets, so it generates none. Use `gbic run`")
    return plan


def _content(source: SpecSource, faults: Faults) -> object:
    """Return what a spec and its parents say, in a form that is equal only while that is unchanged."""
    if source.mapping is not None and "extends" not in (text := repr(from_python(source.mapping))).lower():
        return text
    return _as_written(read_document(source, faults)[0])


def _as_written(value: Any) -> object:
    """Return a form of a spec that compares strictly: 1, 1.0, True and "1" differ, as do the lines that they are on."""
    if isinstance(value, dict):
        return tuple((_as_written(key), _as_written(each)) for key, each in value.items())
    if isinstance(value, list):
        return [_as_written(each) for each in value]
    return type(value), repr(value), isinstance(value, YamlScalar) and (value.place, value.quoted)


def _only_source(spec: SpecLike) -> SpecSource:
    sources = _distinct_sources([spec])
    if len(sources) > 1:
        raise InputError(f"{spec} holds {len(sources)} specs. Name one, such as {sources[0].shown}")
    return sources[0]


def _distinct_sources(specs: Sequence[SpecLike]) -> list[SpecSource]:
    sources: dict[object, SpecSource] = {}
    for spec in specs:
        for source in [SpecSource("the spec", mapping=spec)] if isinstance(spec, Mapping) else find_sources(spec):
            sources.setdefault(source.path.resolve() if source.path else len(sources), source)
    return list(sources.values())


def _plan_of(source: SpecSource, overrides: Sequence[str], force: bool, replicate: int | None = None) -> Plan:
    if not (source.path and is_remake(source)):
        return make_plan(source, read_data_file, overrides, replicate)
    header = read_header(source.path)
    stored = dict(header.settings or {}) if header else {}
    if type(stored.get("replicate")) is not int or stored["replicate"] < 0:
        raise InputError(f"{source.shown}: it has no Settings, so gbic did not write it and cannot make it again")
    revision, stored_replicate = stored.pop("revision", None), stored.pop("replicate")
    name = safe_name(source.path.name.removesuffix(TRUTH_JSON)).lstrip("._-") or "dataset"
    file = stored["dataset"].get("file") if isinstance(stored.get("dataset"), dict) else None
    if isinstance(file, dict) and (found := planted_into(source.path, file)):
        file["path"] = str(found)
    moved = [text for text in overrides if text.startswith("dataset.file")]
    remade = SpecSource(source.shown, source.path, stored | {"name": name})
    if not (force or _gives_same_bytes(remade, moved, stored_replicate, revision)):
        raise InputError(
            f"{source.shown}: it was made by revision {revision} of the generator, and this is revision {REVISION}, "
            "which gives other bytes. Install the gbic that made it, or accept other bytes with --force"
        )
    return make_plan(remade, read_data_file, overrides, stored_replicate if replicate is None else replicate)


def _gives_same_bytes(truth: SpecSource, moved: Sequence[str], replicate: int, revision: object) -> bool:
    try:
        plan = make_plan(truth, read_data_file, moved, replicate)
        plan.check_sizes()
    except InputError as error:
        if revision == REVISION:
            raise
        raise InputError(
            f"{error}\nRevision {revision} of the generator may have allowed this. Install the gbic that made the "
            "file, or change the key with --set and accept other bytes with --force"
        ) from None
    return is_current(revision, plan.datasets[0].cell.settings, replicate)
