"""The flows of BiCFlows: rows and columns as facing lists, joined by the cells that lie in biclusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from gbic_cli.model.errors import InputError
from gbic_cli.model.text import counted, quoted
from gbic_cli.plots.colours import INK, MUTED, colour_of
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts.flows import Group, lay_out
from gbic_cli.plots.names import short_label
from gbic_cli.plots.web.view_page import offer_page

# Across the chart, in lines of text: where the captions end, and where each side's bars start.
FRAME: dict[str, Any] = {"captions": 11.5, "bars": (21, 42), "bar": 0.8, "width": 52}
LINES_PER_INCH, NAME_LETTERS = 7.2, 16
HINT = "Click a group or one of its bars to open it. Point at a bar to follow its ribbons."


def draw_flows(plot: Plot) -> None:
    """Draw all the biclusters' rows and columns in groups, or the group that `--group` opens."""
    biclusters = plot.top_biclusters()
    pieces = [(number, piece) for number, each in enumerate(biclusters) for piece in each.rectangles()]
    owners, names = np.array([number for number, _ in pieces]), [bicluster.name for bicluster in biclusters]
    whole = Group.of([piece for _, piece in pieces], plot.view.shape)
    labels, path = (plot.view.row_labels, plot.view.column_labels), str(plot.options.group or "")

    def scene(group: Group, path: str) -> dict[str, Any]:
        """Describe an opened group, as both the figure and the page draw it."""
        level, groups = lay_out(group), []
        for number, (subgroup, extent) in enumerate(zip(group.subgroups, level.extents, strict=True), 1):
            own = f"{path}.{number}".lstrip(".") if group.opens else path
            cells = np.bincount(owners, subgroup.cells)
            held = [names[each] for each in np.argsort(-cells, kind="stable")[: np.count_nonzero(cells)]]
            size = "{:,} × {:,}".format(*map(len, subgroup.members))
            caption = [f"Group {own}: {size}" if own else f"All: {size}", _first_names(held)]
            colour = colour_of(number - 1 if group.opens or not path else int(path.split(".")[-1]) - 1)
            groups.append({"path": own, "caption": caption, "biclusters": held, "extent": extent, "colour": colour})
        bars = [
            [vars(bar) | {"name": _bar_name([labels[axis][each] for each in bar.members])} for bar in side]
            for axis, side in enumerate(level.bars)
        ]
        return {"groups": groups, "bars": bars, "ribbons": list(map(vars, level.ribbons))}

    def scenes(group: Group, path: str) -> dict[str, Any]:
        found = {path: scene(group, path)}
        for number, subgroup in enumerate(group.subgroups if group.opens else [], 1):
            found |= scenes(subgroup, f"{path}.{number}".lstrip("."))
        return found

    _draw(plot.figure, scene(_opened(whole, path), path))
    plot.figure.note("Bars and ribbons count cells, once for each bicluster that holds them.")
    offer_page(plot, "flows.js", HINT, lambda: {"scenes": scenes(whole, ""), "start": path, "labels": labels, **FRAME})
    if path:
        plot.figure.note(f"Only the cells within group {path} count.")


def _opened(group: Group, path: str) -> Group:
    """Return the group that a path such as 2.1 leads to."""
    for step in path.split(".") if path else []:
        numbers = [str(number + 1) for number in range(len(group.subgroups) * group.opens)]
        if step not in numbers:
            choices = f"The groups at that level are 1 to {numbers[-1]}" if numbers else "That level does not split"
            raise InputError(f"there is no group {quoted(path)}. {choices}")
        group = group.subgroups[int(step) - 1]
    return group


def _first_names(names: Sequence[str]) -> str:
    return ", ".join(short_label(name, 8) for name in names[:2]) + f" and {len(names) - 2} more" * (len(names) > 2)


def _bar_name(labels: Sequence[str]) -> str:
    return short_label(labels[0], NAME_LETTERS) if len(labels) == 1 else counted(len(labels), "other")


def _draw(figure: ChartFigure, scene: dict[str, Any]) -> None:
    groups, bars, height = scene["groups"], scene["bars"], scene["groups"][-1]["extent"][1]
    figure.prefer_size(FRAME["width"] / LINES_PER_INCH, (height + 2) / LINES_PER_INCH + 0.4)
    axes = figure.add_subplot(xlim=(0, FRAME["width"]), ylim=(height + 0.3, -1.7))
    axes.set_axis_off()
    along = np.linspace(0, 1, 30)
    xs, bend = np.interp(along, [0, 1], np.add(FRAME["bars"], [FRAME["bar"], 0])), along**2 * (3 - 2 * along)
    outlines, colours = [], []
    for ribbon in scene["ribbons"]:
        upper = np.column_stack([xs, np.interp(bend, [0, 1], ribbon["tops"])])
        outlines.append(np.vstack([upper, upper[::-1] + np.array([0, ribbon["height"]])]))
        left, right = (side[end]["subgroup"] for side, end in zip(bars, ribbon["ends"], strict=True))
        colours.append(to_rgba(groups[left]["colour"], 0.55 if left == right else 0.22))
    axes.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0))
    for side, left, title, align in zip(bars, FRAME["bars"], ("Rows", "Columns"), ("right", "left"), strict=True):
        x = left - 0.3 if align == "right" else left + FRAME["bar"] + 0.3
        axes.text(left + FRAME["bar"] / 2, -0.7, title, ha="center", weight="bold")
        tops, heights = ([bar[key] for bar in side] for key in ("top", "height"))
        fills = [groups[bar["subgroup"]]["colour"] for bar in side]
        axes.barh(tops, FRAME["bar"], heights, left, align="edge", color=fills)
        for bar in side:
            colour = INK if len(bar["members"]) == 1 else MUTED
            axes.text(x, bar["top"] + bar["height"] / 2, bar["name"], size=6.5, color=colour, ha=align, va="center")
    for group in groups:
        x, middle = FRAME["captions"], np.mean(group["extent"])
        axes.plot([x + 0.5] * 2, group["extent"], color=group["colour"], linewidth=3, solid_capstyle="butt")
        axes.text(x, middle - 0.1, group["caption"][0], size=7.5, weight="bold", ha="right", va="bottom")
        axes.text(x, middle + 0.1, group["caption"][1], size=6.5, color=MUTED, ha="right", va="top")
