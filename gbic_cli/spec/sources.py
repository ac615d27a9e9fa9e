"""Finding a spec by its path or its shipped name, and following `extends`."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from gbic_cli.model.errors import InputError
from gbic_cli.model.record import Record
from gbic_cli.model.resources import SPECS
from gbic_cli.spec.errors import Faults, place_of, suggestion
from gbic_cli.spec.merging import AXIS_SECTIONS, Document, merged, nested
from gbic_cli.spec.reading import from_python, read_yaml
from gbic_cli.spec.schema import typed

SUFFIXES = (".yaml", ".yml")
NOT_INHERITED = ("name", "description", "extends", "inherit_algorithms")
MAX_ANCESTORS = 50  # Keeps a chain of `extends` within Python's recursion limit.


class SpecSource(Record):
    """Where a spec comes from: a file, or a mapping that `shown` names in messages."""

    shown: str
    path: Path | None = None
    mapping: Mapping[str, Any] | None = None

    @property
    def shipped_name(self) -> str | None:
        if not self.path:
            return None
        path, shipped = self.path.resolve(), SPECS.resolve()
        return path.relative_to(shipped).with_suffix("").as_posix() if path.is_relative_to(shipped) else None

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def working_folder(self) -> Path:
        """Where the code and the files that the spec names are. For a shipped spec, that is the current folder."""
        return Path() if self.shipped_name else self.folder

    @property
    def stem(self) -> str:
        return self.shipped_name or (self.path.stem if self.path else "dataset")


@cache
def shipped_names() -> tuple[str, ...]:
    """Return the names of the shipped specs, such as baseline/real."""
    return tuple(path.relative_to(SPECS).with_suffix("").as_posix() for path in _specs_in(SPECS))


def find_sources(reference: str | os.PathLike[str], folder: Path = Path()) -> list[SpecSource]:
    """Find a spec's file, every spec in a folder, or the shipped specs of that name."""
    name = os.fspath(reference)
    path = folder / name
    if path.exists() and not path.is_dir():
        return [SpecSource(str(path), path)]
    if path.is_dir() and (inside := _specs_in(path)):
        return [SpecSource(str(each), each) for each in inside]
    wanted, names = name.replace(os.sep, "/").removesuffix(".yaml").rstrip("/"), shipped_names()
    if shipped := [each for each in names if wanted in (each, each.rpartition("/")[0])]:
        return [SpecSource(each, SPECS / f"{each}.yaml") for each in shipped]
    if path.is_dir():
        raise InputError(f"{path}: this folder holds no .yaml or .yml file")
    nearby = [str(Path(name).with_name(each.name)) for each in path.parent.glob("*.y*ml")] if Path(name).name else []
    advice = suggestion(name, [*nearby, *names]).partition(" The choices")[0]
    hint = f"{advice} " if advice.endswith("?") else ""
    raise InputError(f"{name}: there is no such file or shipped spec. {hint}`gbic specs` lists the shipped ones")


def read_document(source: SpecSource, faults: Faults, heirs: tuple[SpecSource, ...] = ()) -> tuple[Document, Document]:
    """Return the spec with all that it inherits, and the keys that were set after its axes were declared."""
    if source.mapping is not None:
        written = from_python(source.mapping)
    else:
        assert source.path
        written = read_yaml(source.path, source.shown, faults)
    if not isinstance(written, dict):
        raise InputError(f"{source.shown}:1: a spec is a mapping with dataset and biclusters. `gbic init` writes one")
    spec = nested(written.items(), faults)
    if spec.get("extends") is None:
        return merged({}, spec), {}
    lineage = (*heirs, source)
    parent, later_keys = read_document(_parent(spec, lineage), faults, lineage)
    dropped = [*NOT_INHERITED, *([*AXIS_SECTIONS, "exclude"] if _has_axes(spec) else [])]
    if not _inherits_algorithms(spec if spec.get("inherit_algorithms") is not None else parent):
        dropped.append("algorithms")
    inherited = {key: value for key, value in parent.items() if key not in dropped}
    return merged(inherited, spec | {"extends": None}), {} if _has_axes(spec) else merged(later_keys, spec)


def _inherits_algorithms(spec: Document) -> bool:
    return typed(spec.get("inherit_algorithms"), ["inherit_algorithms"]) is not False


def _has_axes(spec: Document) -> bool:
    """Return whether a spec declares an axis. Removing an inherited one with null does not count."""
    sections = [spec[name] for name in AXIS_SECTIONS if spec.get(name) is not None]
    return any(not isinstance(axes, dict) or any(axis is not None for axis in axes.values()) for axes in sections)


def _parent(spec: Document, lineage: tuple[SpecSource, ...]) -> SpecSource:
    source, name = lineage[-1], spec["extends"]
    place = f"{place_of(spec, ['extends']) or source.shown}: extends"
    if not isinstance(name, str):
        raise InputError(f"{place}: give one path, or one shipped spec's name")
    try:
        found = find_sources(name, source.folder)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    parent = found[0]
    assert parent.path
    if len(found) > 1:
        raise InputError(f"{place}: {name} holds several specs. Name one, such as {parent.shown}")
    files = (each.path for each in lineage if each.path and each.path.exists())  # A draft has no file yet.
    if len(lineage) > MAX_ANCESTORS or any(map(parent.path.samefile, files)):
        trail = " → ".join(each.shown for each in (*lineage, parent))
        raise InputError(f"{place}: this is a cycle, or over {MAX_ANCESTORS} specs long: {trail}. Remove one `extends`")
    return parent


def _specs_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))
