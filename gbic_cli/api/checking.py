"""The decorators that check the arguments of the public functions, so that bad input always raises `InputError`."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sized
from numbers import Integral, Real
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from gbic_cli.model.errors import InputError, bad_paths_refused
from gbic_cli.model.matrix_options import matrix_options
from gbic_cli.model.text import quoted, without_flags

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's scalars stand in for Python's, and 0 and 1 for False and True.
_STAND_INS: dict[type, Any] = {bool: (Integral, np.bool_), int: Integral, float: Real}


def public(function: Function) -> Function:
    """Raise `InputError` for an argument whose type is not the annotated one, and for a path that leads to no file."""
    signature, hints = inspect.signature(function), get_type_hints(function)

    @functools.wraps(function)
    def checked(*args: Any, **keywords: Any) -> Any:
        try:
            arguments = signature.bind(*args, **keywords).arguments
        except TypeError as error:  # Python's own message names the function, and that of `bind` does not.
            raise TypeError(f"{function.__name__}() {error}") from None
        for name, given in arguments.items():
            parameter = signature.parameters[name]
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                if not _has_type(value, hints[name]):
                    raise InputError(f"{name} is {quoted(value)}, and its type must be {parameter.annotation}")
        try:
            with bad_paths_refused():
                return function(*args, **keywords)
        except InputError as error:
            error.with_flags = error.with_flags or str(error)
            error.args = (without_flags(str(error), inspect.signature(checked).parameters),)
            raise

    checked.__annotations__ = dict(function.__annotations__)  # From Python 3.14 on, `wraps` does not copy them.
    return cast(Function, checked)


def reads_matrix(function: Function) -> Function:
    """Spell out the keys of `MatrixOptions` as keywords, in the signature and in the docstring's `**reading` entry."""
    signature, options = inspect.signature(function), matrix_options()
    *named, rest = signature.parameters.values()
    types = {option.name: str(option.hint).replace("collections.abc.", "") for option in options}
    named += [inspect.Parameter(name, rest.KEYWORD_ONLY, default=None, annotation=t) for name, t in types.items()]
    vars(function)["__signature__"] = signature.replace(parameters=named if rest.name == "reading" else [*named, rest])
    function.__annotations__ |= {option.name: option.hint for option in options}
    entries = "".join(f"{o.name} : {types[o.name].replace(' | None', ', optional')}\n    {o.help}\n" for o in options)
    function.__doc__ = re.sub(r"\*\*reading\n.*\n", entries, inspect.getdoc(function) or "")
    return function


def require_within(name: str, value: float, least: float, most: float | None = None) -> None:
    """Refuse a number that lies outside its range."""
    if not (least <= value and (most is None or value <= most)):
        raise InputError(f"{name} is {value}. Give a number from {least} {'up' if most is None else f'to {most}'}")


def _has_type(value: Any, hint: Any) -> bool:
    """Check a value against an annotation. A pair is checked item by item, and other containers only by their kind."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return any(_has_type(value, part) for part in parts)
    if kind is tuple:
        sized = isinstance(value, Sized) and isinstance(value, Iterable) and len(value) == len(parts)
        return sized and all(map(_has_type, value, parts))
    if kind is Mapping:
        return hasattr(value, "items")  # So that a pandas Series will do.
    try:
        return isinstance(value, _STAND_INS.get(kind, kind))
    except TypeError:  # A protocol that cannot be checked here. The readers of matrices and biclusters check those.
        return True
