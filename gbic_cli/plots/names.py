"""Users' names, shortened or folded so that a chart can show them."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence

from gbic_cli.model.text import printable

# A variant's name is folded into lines of this many letters, and shortened only if it is longer than four of them.
FOLD_LETTERS = 24


def short_label(label: str, max_length: int = 24) -> str:
    """Shorten a user's label enough to draw it, and remove the control characters that would break an SVG."""
    label = printable(label)
    return label if len(label) <= max_length else f"{label[: max_length * 2 // 3 - 1]}…{label[-(max_length // 3) :]}"


def distinct_labels(names: Iterable[str], max_length: int = 24) -> list[str]:
    """Shorten names as `short_label` does, and number those that would then read the same."""
    labels = [" ".join(short_label(name, max_length).split()) for name in names]
    while max((counts := Counter(labels)).values(), default=0) > 1:
        labels = [f"{label} #{place}" if counts[label] > 1 else label for place, label in enumerate(labels, 1)]
    return labels


def folded(names: Sequence[str], letters: int = FOLD_LETTERS) -> list[str]:
    """Return distinct labels in which a long name is folded into lines, because its end often tells it apart."""
    return [textwrap.fill(label, letters, break_on_hyphens=False) for label in distinct_labels(names, 4 * letters)]
