"""The page of a plot that is also interactive."""

from collections.abc import Callable
from html import escape
from typing import Any

from matplotlib.cm import ScalarMappable

from gbic_cli.plots.colours import colour_stops
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.web.page import HERE, page

BODY = """<h1>{title}</h1>
<p class="hint">{hint}</p>
<div id="controls"></div>
<div id="panes"><div id="chart"></div><div id="detail" aria-live="polite"></div></div>
<p id="notes" class="hint">{notes}</p>"""


def offer_page(plot: Plot, script: str, hint: str, data: Callable[[], Any]) -> None:
    """Let the figure also be written as a page, on which a script draws `data()`. `hint` says how to use it.

    The page repeats the notes that the figure has so far, so add afterwards those that a click would make untrue.
    """
    title = plot.options.title or plot.options.kind.capitalize()
    body = BODY.format(title=escape(title), hint=escape(hint), notes=escape(" ".join(plot.figure.notes)))
    plot.figure.page = lambda: page(title, body, data(), [HERE / "views.css", HERE / "views.js", HERE / script])


def colour_bar(scale: ScalarMappable, title: str) -> dict[str, Any]:
    """Describe a colour bar for a page."""
    return {"title": title, "low": scale.norm.vmin, "high": scale.norm.vmax, "stops": colour_stops(scale.cmap)}
