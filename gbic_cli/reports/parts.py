"""What every report is made of: tables, and the page that holds its data and its scripts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gbic_cli.formats import safe_write
from gbic_cli.plots.colours import MISSING, PALETTE
from gbic_cli.plots.web.page import page
from gbic_cli.reports.meanings import INTERNAL_TITLES, MEANINGS

WEB = Path(__file__).with_name("web")
# The scripts run in this order, and each may use those before it at once.
SCRIPTS = (
    *("text", "address", "table", "overlay", "chart"),
    *("dataset", "heatmap", "profiles", "overlap", "search", "explorer", "dataset_page"),
    *("study_charts", "study", "suite", "fit", "main"),
)
MAX_DRAWN_CELLS = 160_000  # A heatmap of more takes a browser too long to draw, and its cells are under a pixel wide.


@dataclass(frozen=True)
class Number:
    """A table's cell that sorts by `key`, which is NaN where there is no value."""

    text: str
    key: float = math.nan

    @classmethod
    def of(cls, value: float | None, style: str = ".3g") -> "Number":
        return cls("–") if value is None or math.isnan(value) else cls(format(value, style), value)


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str | float | Number]]


def compact(counts: Any) -> Any:
    """Return whole numbers from 0 up in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def check_page(output: Path, force: bool = False) -> None:
    """Raise InputError if a page cannot be written under this name. Call it before the work on its content."""
    safe_write.checked_format(output, ("html", "htm"))
    safe_write.check(output, force)


def write_page(output: Path, data: Mapping[str, Any], datasets: Sequence[str], force: bool, head: str = "") -> None:
    """Write a report. `data` is what main.js shows, and `datasets` are the elements that hold each dataset's data."""
    shared = {
        "meanings": MEANINGS,
        "internalMeasures": list(INTERNAL_TITLES.values()),
        "missingColour": MISSING,
        "palette": PALETTE,
        "mostDrawnCells": MAX_DRAWN_CELLS,
    }
    body = "\n".join(['<main id="front"></main>', '<main id="dataset" hidden></main>', *datasets])
    files = [WEB / "report.css", *(WEB / f"{name}.js" for name in SCRIPTS)]
    safe_write.write(output, page(data["title"], body, {**shared, **data}, files, head), force)
