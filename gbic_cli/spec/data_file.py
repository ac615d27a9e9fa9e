"""Resolving `dataset.file`: the real matrix gives the shape, the decimals and a range, which is then widened."""

import os
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from gbic_cli.model.decimals import exact, plain
from gbic_cli.model.errors import Infeasible, InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.settings import Background, Data, DataFile, Distribution, Numeric
from gbic_cli.model.text import without_flags
from gbic_cli.spec.merging import Document
from gbic_cli.spec.widening import outward

# Reads a matrix with these options, and with its labels or without. It is passed in from a higher layer.
ReadFile = Callable[[Path, tuple[tuple[str, Any], ...], bool], DataFile]

KEY = "dataset.file"
MAX_DECIMALS = 6  # The most that a spec allows. Values with more are rounded.
MIN_STEPS = 100  # Values that six decimals round to fewer steps than this have lost most of what told them apart.


def reading_once(read_file: ReadFile) -> ReadFile:
    """Return a reader that hashes and reads a file once for all the points of a grid, even if it is refused."""

    @cache
    def outcome(*arguments: Any) -> DataFile | InputError:
        try:
            return read_file(*arguments)
        except InputError as refusal:
            return refusal

    def read(*arguments: Any) -> DataFile:
        if isinstance(file := outcome(*arguments), InputError):
            raise file
        return file

    return read


def read_named(given: str | Document, place: str, read_file: ReadFile) -> DataFile:
    """Read the file that a spec names at `place`. Its path starts from that spec's folder."""
    keys: Document = dict(given) if isinstance(given, dict) else {"path": given}
    spec = Path(place.rpartition(":")[0])
    named = os.path.expanduser(keys.pop("path"))  # noqa: PTH111  Path's own raises on a name such as ~$x.xlsx.
    path = (spec.parent if spec.is_file() else Path()) / named
    wanted, labels = keys.pop("sha256", None), keys.pop("keep_labels", True)
    options = tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in sorted(keys.items()))
    try:
        file = read_file(path, options, labels)
    except OSError as error:
        raise Infeasible(KEY, f"{path} cannot be read: {error.strerror}. Give its place as {KEY}.path") from None
    except InputError as error:
        raise Infeasible(KEY, without_flags(str(error), MatrixOptions.__annotations__, in_spec=True)) from None
    if wanted and wanted.lower() != file.sha256:
        raise Infeasible(f"{KEY}.sha256", f"{path} has changed, and is now {file.sha256}. Restore it, or remove this")
    return file


def data_of_file(given: Document, refusals: list[Infeasible]) -> Data:
    """Resolve a `dataset` whose `file` has been read."""
    file, section = given["file"], given.get("numeric", {})
    rows, columns = file.matrix.shape
    for key, length in (("rows", rows), ("columns", columns)):
        if given.get(key, length) != length:
            refusals.append(Infeasible(f"dataset.{key}", f"{file.path} has {length}. Remove this (null removes a key)"))
    for key in [*({"symbolic", "numeric_share"} & set(given)), *["numeric.background"] * ("background" in section)]:
        refusals.append(Infeasible(f"dataset.{key}", f"{KEY} gives the cells. Remove this (null removes a key)"))
    decimals = section.get("decimals", file.matrix.decimals)
    low, high = (Fraction(round(end * 10**decimals), 10**decimals) for end in file.matrix.range)
    if "decimals" not in section and decimals == MAX_DECIMALS and (high - low) * 10**decimals < MIN_STEPS:
        reason = (
            f"{file.path} reaches only from {file.matrix.range[0]:.3g} to {file.matrix.range[1]:.3g}, and six decimals "
            "are kept. Multiply its values by a power of ten, or accept the rounding with `numeric: {decimals: 6}`"
        )
        refusals.append(Infeasible(KEY, reason))
    ends = tuple(section.get("range", outward((low, high + (low == high)), decimals)))
    if exact(ends[0]) > low or exact(ends[1]) < high:
        reason = f"{file.path} reaches from {plain(float(low))} to {plain(float(high))}. Widen this, or remove it"
        refusals.append(Infeasible("dataset.numeric.range", reason))
        ends = outward((low, high + 1), decimals)
    shuffle = "cells" if given.get("shuffle") is True else given.get("shuffle") or None
    background = Background(Distribution("empirical"), file=file, shuffle=shuffle)
    return Data(rows, columns, Numeric(ends, decimals, (background,)), None, 1)
