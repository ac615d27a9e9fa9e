"""What the public functions accept as a matrix and as biclusters."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol, TypeGuard

from numpy.typing import ArrayLike

from gbic_cli.formats.matrices.read import Labels, SizeCheck, as_matrix, read_labels, read_matrix
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.types import FilePath


class _Dataset(Protocol):
    @property
    def matrix(self) -> Matrix: ...


class _SparseArray(Protocol):
    def toarray(self) -> Any: ...


class _AnnData(Protocol):
    def to_df(self) -> Any: ...


class _Estimator(Protocol):
    """A fitted estimator of scikit-learn, or a generated dataset."""

    @property
    def rows_(self) -> Any: ...
    @property
    def columns_(self) -> Any: ...


# A DataFrame is array-like.
MatrixLike = FilePath | Matrix | _Dataset | _AnnData | _SparseArray | ArrayLike
BiclusterLike = Bicluster | Mapping[str, Any] | Iterable[Iterable[Any]]
BiclustersLike = FilePath | _Estimator | Bicluster | Mapping[str, Any] | Iterable[BiclusterLike]
SetsLike = FilePath | Mapping[Any, Iterable[Any]]
ClassesLike = FilePath | Mapping[Any, Any]
IdMapLike = FilePath | Mapping[Any, Any]
NetworkLike = FilePath | Iterable[Any]


def is_path(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike)


def matrix_of(data: Any, reading: MatrixOptions, check_size: SizeCheck | None = None) -> Matrix:
    """Read a matrix from its file, or convert one that is in memory."""
    require_file(data, reading)
    return read_matrix(data, check_size, **reading) if is_path(data) else as_matrix(data)


def labels_of(data: Any, reading: MatrixOptions) -> Labels | Matrix:
    """Give a matrix's labels and shape, without reading a file's values."""
    if isinstance(data, Labels):
        return data
    return read_labels(data, **reading) if is_path(data) else matrix_of(data, reading)


def require_file(data: object, reading: MatrixOptions) -> None:
    """Refuse options for reading a matrix's file where no such file is given, since they would have no effect."""
    if not is_path(data):
        refuse_unused("says how a matrix's file is read, and no such file is given", **reading)


def require_biclusters(given: bool, format: str | None, index_base: int | None) -> None:
    """Refuse options for reading biclusters where none are given."""
    if not given:
        refuse_unused("says how biclusters are read, and none are given", format=format, index_base=index_base)


def refuse_unused(reason: str, **options: object) -> None:
    """Refuse the first of these options that is not None. `reason` follows its name."""
    for name, value in options.items():
        if value is not None:
            error = InputError(f"{name} {reason}. Leave it out")
            error.with_flags = f"--{name.replace('_', '-')} {reason}. Leave it out"
            raise error


def names_in(given: Iterable[object] | str | None) -> list[str]:
    """Take one name, or several, as a list."""
    return [] if given is None else [given] if isinstance(given, str) else list(map(str, given))


@contextmanager
def naming(data: object) -> Iterator[None]:
    """Start the message of any InputError with the matrix's file, if it has one."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{data!s}: {error}" if is_path(data) else str(error)) from None
