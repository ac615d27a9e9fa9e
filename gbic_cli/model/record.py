"""A base for the plain values that every command loads."""

from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from operator import attrgetter
from typing import Any, ClassVar, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record:
    """Makes its subclasses dataclasses that are compared and hashed by value, and that mypy treats as frozen.

    `dataclass(frozen=True)` would compile six methods for each class, which took a tenth of a small run.
    """

    __slots__ = ("_hash",)
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _compared: ClassVar[Callable[[Any], object]]

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)
        cls._compared = attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and type(self)._compared(self) == type(other)._compared(other)

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):  # Settings are the keys of many caches.
            self._hash = hash(type(self)._compared(self))
        return self._hash

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)  # Without the hash, which differs in another process.

    def __repr__(self) -> str:
        shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
        return f"{type(self).__name__}({', '.join(shown)})"
