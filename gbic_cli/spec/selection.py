"""The part of a plan that `--only` and `--shard` ask for."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from gbic_cli.model.errors import InputError
from gbic_cli.spec.axes import Level
from gbic_cli.spec.errors import Faults, suggestion
from gbic_cli.spec.plan import Plan, Planned
from gbic_cli.spec.reading import from_python, parse_yaml

Item = TypeVar("Item")


def select(plans: Sequence[Plan], only: Sequence[str] = (), shard: str | None = None) -> list[list[Planned]]:
    """Return each plan's chosen datasets."""
    chosen = [matching(plan, only) for plan in plans]
    if not any(chosen):
        raise InputError(f"--only {' '.join(only)}: no dataset has all of these levels. `gbic plan` lists the datasets")
    return shards_of(chosen, shard)


def as_texts(only: Mapping[str, Any] | None) -> list[str]:
    """Write Python's `only`, which maps each axis to a level or a list of levels, as the texts of --only."""
    texts = []
    for name, given in from_python(dict(only.items()) if only is not None else {}).items():
        if given == []:
            raise InputError(f"only has no level of {name}. Give one at least")
        levels = given if isinstance(given, list) else [given]
        texts += [f"{name}={level if isinstance(level, str) else json.dumps(level, default=str)}" for level in levels]
    return texts


def shards_of(chosen: Sequence[Sequence[Item]], shard: str | None) -> list[list[Item]]:
    """Return this shard's part of each list. Shards deal out the items of all the lists in turn."""
    index, count = _shard(shard) if shard else (1, 1)
    dealt, parts = 0, []
    for datasets in chosen:
        parts.append(list(datasets[(index - 1 - dealt) % count :: count]))
        dealt += len(datasets)
    return parts


def matching(plan: Plan, only: Sequence[str]) -> list[Planned]:
    """Return the datasets that --only picks. Levels of one axis are alternatives, and `replicate` is an axis."""
    axes = {axis.name: axis for axis in plan.axes}
    wanted: dict[str, set[Level | int]] = {}
    for text in only:
        name, equals, given = text.partition("=")
        if not equals:
            raise InputError(f"--only {text}: write AXIS=LEVEL, such as size=small or replicate=0")
        if name == "replicate":
            if not given.isdecimal():
                raise InputError(f"--only {text}: replicates count from 0. Give one number, and repeat --only for more")
            wanted.setdefault(name, set()).add(int(given))
            continue
        if name not in axes:
            raise InputError(f"--only {text}: {plan.name} has no such axis. {suggestion(name, [*axes, 'replicate'])}")
        level = axes[name].find(given) or axes[name].find(parse_yaml(given, f"--only {text}", Faults(""), False))
        if not level:
            raise InputError(f"--only {text}: {axes[name].choices(given)}")
        wanted.setdefault(name, set()).add(level)
    return [
        dataset
        for dataset in plan.datasets
        if all(not allowed.isdisjoint([*dataset.cell.levels, dataset.replicate]) for allowed in wanted.values())
    ]


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise InputError(f"--shard {text}: write I/N with I from 1 to N, such as 2/8")
    return int(parts[1]), int(parts[2])
