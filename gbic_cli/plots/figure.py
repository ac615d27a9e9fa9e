"""The style that all charts share, and the figure that they are drawn on. It avoids pyplot, so it needs no display."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from gbic_cli.plots.colours import INK, MUTED
from gbic_cli.plots.names import FOLD_LETTERS, distinct_labels, folded, short_label

STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "figure.titlesize": 10,
    "font.size": 8,
    "grid.color": "#E8EAED",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "gbic",
    "text.color": INK,
    "text.parse_math": False,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in [("labelsize", 7), ("major.size", 2.5)]},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}
KEY_LETTERS_PER_INCH, TITLE_LETTERS_PER_INCH = 17, 12
KEY_HANDLE_LETTERS = 14  # The room that an entry of the key takes besides its name.
# The widths of one column and of two in most journals: 86 and 178 mm.
COLUMN_INCHES, PAGE_INCHES = 3.39, 7.0
MAKER = "Made by gbic"
# No date is written, so that the same chart gives the same bytes.
METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": MAKER},
    "svg": {"Creator": MAKER, "Date": None},
    "pdf": {"Creator": MAKER, "CreationDate": None},
}


class ChartFigure(Figure):
    """A matplotlib figure that collects a key and notes from the charts that are drawn on it.

    `key` maps each entry's name to its symbol. `notes` say what the figure leaves out.
    """

    def __init__(self, size: tuple[float, float] | None = None, dpi: float = 300) -> None:
        super().__init__(figsize=size, dpi=dpi, layout="constrained")
        FigureCanvasAgg(self)
        self.key: dict[str, Artist] = {}
        self.notes: list[str] = []
        self._sized = size is not None
        self.page: Callable[[], str] | None = None  # Makes the HTML of a chart that is also interactive.

    def prefer_size(self, width: float, height: float, final: bool = False) -> None:
        """Set the size in inches, unless the user has chosen one or an earlier size was `final`."""
        if not self._sized:
            self.set_size_inches(width, height)
            self._sized = final

    def note(self, sentence: str) -> None:
        """Add a sentence under the chart, unless it is there already."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def panels(self, count: int, across: int, size: tuple[float, float], **options: Any) -> list[Axes]:
        """Make a grid of `count` axes with `across` in each row, and `size` inches for each."""
        across = min(across, count)
        down = -(-count // across)
        self.prefer_size(max(across * size[0], 4.8), down * size[1] + 0.5)
        grid = list(self.subplots(down, across, squeeze=False, **options).flat)
        for unused in grid[count:]:
            unused.remove()
        return grid[:count]

    def finish(self, title: str | None = None, whole_names: bool = False) -> float:
        """Put the title above the chart, and the notes and the key under it. Return the key's height in inches."""
        if title is not None:
            letters = int(TITLE_LETTERS_PER_INCH * self.get_figwidth())
            self.suptitle(textwrap.fill(short_label(title, 200), letters))
        if not self.key and not self.notes:
            return 0
        letters, notes = int(self.get_figwidth() * KEY_LETTERS_PER_INCH), " ".join(self.notes)
        if whole_names:
            names = folded(list(self.key), max(FOLD_LETTERS, letters // 2 - KEY_HANDLE_LETTERS // 2))
            look: dict[str, Any] = {"handlelength": 2.6, "columnspacing": 0.9, "fontsize": 7, "labelspacing": 0.35}
        else:
            names, look = distinct_labels(self.key, 44), {"handlelength": 1.5, "columnspacing": 1.4}
        across = letters // (sum(map(len, names)) // max(len(names), 1) + KEY_HANDLE_LETTERS) + whole_names
        for columns in range(max(1, across), 0, -1):  # Until the key is no wider than the figure.
            lines = max(1, -(-len(names) // columns))
            legend = self.legend(
                self.key.values(),
                names,
                loc="outside lower center",
                ncols=max(1, -(-len(names) // lines)),
                title=notes if len(notes) <= letters else "\n".join(textwrap.fill(n, letters) for n in self.notes),
                title_fontsize=7,
                handletextpad=0.5,
                **look,
            )
            if (extent := legend.get_window_extent()).width <= self.bbox.width or columns == 1:
                break
            legend.remove()
        legend.get_title().set(color=MUTED, multialignment="center")
        return extent.height / self.dpi

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save the figure as matplotlib does. Its text stays text, as in the files of `gbic plot`."""
        with matplotlib.style.context(STYLE):
            super().savefig(*arguments, **options)

    def rendered(self, format: str) -> bytes:
        """Return the content of a PNG, SVG or PDF file. The same chart always gives the same bytes."""
        file = io.BytesIO()
        # Left to lay the figure out, savefig would draw everything twice.
        ConstrainedLayoutEngine().execute(self)
        self.set_layout_engine(None)
        self.savefig(file, format=format, metadata=METADATA[format])
        self.set_layout_engine("constrained")
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        """Let a notebook show the figure without any backend being set up."""
        with styled():
            return self.rendered("png")


@contextmanager
def styled() -> Iterator[None]:
    """Apply gbic's style. Draw and render inside this context, so that a user's matplotlibrc changes nothing."""
    with matplotlib.style.context(STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
