"""The sentences of a study's methods on its generated data, from the settings that the truth files record."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gbic_cli.formats.results import Results, as_text
from gbic_cli.formats.stored import StudyRecord
from gbic_cli.formats.triplet import TRUTH_JSON, read_header
from gbic_cli.measures.overview import varying_axes
from gbic_cli.measures.statistics import settings_of
from gbic_cli.model.patterns import BY_PAIR
from gbic_cli.model.text import counted

# A longer list, such as the quantiles of a distribution, is given by its length or its ends.
MAX_LISTED = 12
# These keys are put in words, or say nothing that a reader needs.
_IN_WORDS = {"version", "revision", "seed", "replicate", "dataset.rows", "dataset.columns"}
_OF_ENTRY_IN_WORDS = ("count", "rows", "columns", "patterns")
# How the sentence on the other keys of each section starts.
_SUBJECTS = {
    "dataset.numeric.": "The numbers had",
    "dataset.numeric.background.": "Their background had",
    "dataset.symbolic.": "The symbols had",
    "dataset.symbolic.background.": "Their background had",
    "dataset.observe.": "Counts were drawn from the cells with",
    "biclusters.": "The biclusters had",
    "overlap.": "They overlapped with",
    "quality.": "The cells were disturbed with",
    "": "Further settings were",
}
# The values at which a key does nothing worth saying. So do 0, false and null.
_PLAIN = {"values": "uniform", "disjoint": "cells", "time_profile": "random"}


def listed(values: Iterable[object], last: str = "and") -> str:
    """Write the distinct values as "a, b and c"."""
    texts = list(dict.fromkeys(as_text(value) or "null" for value in values))
    if len(texts) > MAX_LISTED and last == "or":
        return f"one of {len(texts):,} values from {texts[0]} to {texts[-1]}"
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def generated_data(folder: Path, results: Results, record: StudyRecord) -> Iterator[str]:
    """Yield the sentences. Whatever is not put in words is listed by its key, so that no setting goes unsaid."""
    table = results.table
    firsts = table.loc[~settings_of(table).duplicated(), "dataset"]
    truths = {id: folder / id / name for id in firsts for name in record.datasets[id] if name.endswith(TRUTH_JSON)}
    by_id = {id: header.settings for id, truth in truths.items() if (header := read_header(truth)) and header.settings}
    settings = list(by_id.values())
    axes, distinct = varying_axes(results), table[table["same_as"] == ""]
    yield (
        f"We generated {counted(distinct['dataset'].nunique(), 'dataset')}: "
        f"{counted(table['replicate'].nunique(), 'independent replicate')} of "
        f"{counted(settings_of(distinct).nunique(), 'setting')} (seed {listed(each['seed'] for each in settings)}, "
        f"generator revision {listed(each['revision'] for each in settings)})."
    )
    shapes = (f"{each['dataset']['rows']} × {each['dataset']['columns']}" for each in settings)
    yield f"Each was a matrix of {listed(shapes, 'or')} cells with {_planted(settings)}."
    if axes:
        levels = [_levels(table, axis, by_id) for axis in axes]
        crossed, swept = (
            [text for axis, text in zip(axes, levels, strict=True) if (table[axis] == "").any() == is_swept]
            for is_swept in (False, True)
        )
        ways = [
            listed(crossed) + (", in all combinations" if len(crossed) > 1 else ""),
            listed(swept) + (", one at a time" if len(swept) > 1 else ""),
        ]
        yield f"We varied {', and within each of these '.join(filter(None, ways))}."
    values: dict[str, list[Any]] = defaultdict(list)
    for each in settings:
        for key, value in _leaves(_without_words(each)):
            values[key].append(value)
    moved = any(any(each) for key, each in values.items() if key.startswith(("quality.noise", "quality.errors")))
    said: dict[str, list[str]] = {section: [] for section in _SUBJECTS}
    for key, given in values.items():
        is_idle = all(_is_plain(key, value) for value in given) or (key.startswith("quality.deviation") and not moved)
        if not (is_idle or key in _IN_WORDS or key in axes):
            section = max((section for section in _SUBJECTS if key.startswith(section)), key=len)
            partly = "" if len(given) == len(settings) else " where it applies"
            said[section].append(f"{key.removeprefix(section)} = {listed(given, 'or')}{partly}")
    yield from (f"{_SUBJECTS[section]} {listed(keys)}." for section, keys in said.items() if keys)


def _levels(table: pd.DataFrame, axis: str, settings: Mapping[str, Any]) -> str:
    """Name an axis with its levels and, in a sweep, with the value that its key has while another axis varies."""
    resting = (settings[id] for id in table.loc[table[axis] == "", "dataset"].unique() if id in settings)
    otherwise = listed((value for each in resting for key, value in _leaves(each) if key == axis), "or")
    return f"{axis} ({listed(filter(None, table[axis]), 'or')}{otherwise and f'; otherwise {otherwise}'})"


def _is_plain(key: str, value: object) -> bool:
    is_off = value is None or value is False or (value == 0 and key.startswith("quality."))
    return is_off or value == _PLAIN.get(key.rpartition(".")[2])


def _entries(settings: Mapping[str, Any]) -> list[Any]:
    planted = settings["biclusters"]
    return planted if isinstance(planted, list) else [planted]


def _planted(settings: list[Mapping[str, Any]]) -> str:
    """Describe the biclusters. A single mapping gives each key's values, and lists are described one by one."""
    groups = [_entries(each) for each in settings]
    if all(len(entries) == 1 for entries in groups):
        return _biclusters([entry for (entry,) in groups])
    return "; or with ".join(dict.fromkeys(listed(_biclusters([entry]) for entry in entries) for entries in groups))


def _biclusters(entries: list[Mapping[str, Any]]) -> str:
    count, rows, columns = (listed((_size(each.get(key)) for each in entries), "or") for key in _OF_ENTRY_IN_WORDS[:3])
    patterns = listed((_pattern(pattern) for each in entries for pattern in each["patterns"]), "or")
    size = "" if rows == "null" else f" of {rows} rows and {columns} columns"
    return f"{count} planted bicluster{'' if count == '1' else 's'}{size} ({patterns})"


def _size(size: Any) -> object:
    if not isinstance(size, Mapping):
        return size
    if size["distribution"] == "uniform":
        return f"{size['min']} to {size['max']}"
    return f"{size['distribution']} ({_keys(size, 'distribution')})"


def _pattern(pattern: Mapping[str, Any]) -> str:
    if "rows" not in pattern:
        return " with ".join(f"{kind} {_pattern(part)}" for kind, part in pattern.items())
    name = BY_PAIR[pattern["rows"], pattern["columns"]].shorthand or f"{pattern['rows']} / {pattern['columns']}"
    options = _keys(pattern, "rows", "columns")
    return name.replace("_", " ") + (options and f" with {options}")


def _keys(section: Mapping[str, Any], *without: str) -> str:
    leaves = _leaves({key: value for key, value in section.items() if key not in without})
    return ", ".join(f"{key} = {as_text(value)}" for key, value in leaves if not _is_plain(key, value))


def _without_words(settings: Mapping[str, Any]) -> dict[str, Any]:
    entries = [{key: each[key] for key in each if key not in _OF_ENTRY_IN_WORDS} for each in _entries(settings)]
    return {**settings, "biclusters": entries if len(entries) > 1 else entries[0]}


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value of nested mappings with its dotted key. A list of mappings is numbered from 0."""
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for name, each in value.items():
            yield from _leaves(each, f"{key}.{name}" if key else str(name))
    else:
        yield key, f"a list of {len(value):,} values" if isinstance(value, list) and len(value) > MAX_LISTED else value
