"""Labels on or beside shapes. They are placed when the chart is drawn, so that none covers another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

from gbic_cli.model.types import Floats
from gbic_cli.plots.colours import INK
from gbic_cli.plots.names import short_label

# A name may lie in the corner of a block that is this many times its own size.
MIN_BLOCK_TO_LABEL = 2.5


@dataclass(frozen=True)
class Label:
    """A name for the shape that has this bounding box, in data coordinates.

    If the box is a point, the name goes on it. With `colour_inside`, the shape is a disc, and the name goes inside it
    if it fits. A `pinned` label would mislead anywhere else, so it is left out if its first place is not free.
    """

    name: str
    shape: Bbox
    colour: str = INK
    background: str = "white"
    size: float = 6.5
    colour_inside: str | None = None
    pinned: bool = False


class LabelPlacer(Artist):
    """Draws labels in turn, each in the free place that covers least. A label with no free place is left out."""

    def __init__(self, axes: Axes, labels: list[Label]) -> None:
        super().__init__()
        self._target, self._labels = axes, labels
        self.set(zorder=10, in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        shapes = [label.shape.transformed(self._target.transData) for label in self._labels]
        covered = np.array([[shape.min, shape.max] for shape in shapes])
        (left, bottom), (right, top) = self._target.bbox.padded(1).get_points()
        taken = np.empty((0, 2, 2))
        for label, shape in zip(self._labels, shapes, strict=True):
            text = Text(text=short_label(label.name, 18), color=label.colour, size=label.size, ha="center", va="center")
            text.set(figure=self._target.figure, transform=IdentityTransform(), parse_math=False)
            half = np.array(text.get_window_extent(renderer).size) / 2
            if label.colour_inside and np.hypot(*half) <= shape.width / 2:
                text.set(color=label.colour_inside, position=tuple(shape.get_points().mean(axis=0)))
                text.draw(renderer)
                continue
            half += np.asarray(renderer.points_to_pixels(1.8))
            boxes = np.array(list(_candidate_centres(label, shape, *half)))[:, None] + [-half, half]
            free = ((boxes[:, 0] >= [left, bottom]) & (boxes[:, 1] <= [right, top])).all(axis=1)
            free &= _overlap(boxes, taken) == 0
            boxes = boxes[:1][free[:1] & (_overlap(boxes[:1], covered) == 0)] if label.pinned else boxes[free]
            if len(boxes):
                others = covered[(covered != [shape.min, shape.max]).any(axis=(1, 2))]
                box = boxes[np.argmin((_overlap(boxes, others) / half.prod()).round())]
                text.set_position(tuple(box.mean(axis=0)))
                text.set_bbox(
                    {"boxstyle": "round,pad=0.18", "facecolor": label.background, "linewidth": 0, "alpha": 0.9}
                )
                text.draw(renderer)
                taken = np.concatenate([taken, [box]])


def _overlap(boxes: Floats, others: Floats) -> Floats:
    """Return the area that each box has in common with the others."""
    sides = np.minimum(boxes[:, None, 1], others[:, 1]) - np.maximum(boxes[:, None, 0], others[:, 0])
    return np.asarray(sides.clip(0).prod(axis=2).sum(axis=1))


def _candidate_centres(
    label: Label, shape: Bbox, half_width: float, half_height: float
) -> Iterator[tuple[float, float]]:
    """Yield the places for a label's centre, from the most to the least preferred."""
    left, right, bottom, top = shape.xmin, shape.xmax, shape.ymin, shape.ymax
    x, y, half_width, half_height = (left + right) / 2, (bottom + top) / 2, 1.1 * half_width, 1.1 * half_height
    if left == right:
        yield from [
            (x, y),
            (x, y + 2 * half_height),
            (x, y - 2 * half_height),
            (x + 2 * half_width, y),
            (x - 2 * half_width, y),
        ]
        return
    if (
        not label.colour_inside
        and min((right - left) / half_width, (top - bottom) / half_height) >= 2 * MIN_BLOCK_TO_LABEL
    ):
        yield from [
            (left + half_width, top - half_height),
            (right - half_width, bottom + half_height),
            (left + half_width, bottom + half_height),
        ]
    yield from [(right + half_width, y), (left - half_width, y), (x, top + half_height), (x, bottom - half_height)]
    yield from [
        (right + half_width, top - half_height),
        (left - half_width, bottom + half_height),
        (right + half_width, bottom + half_height),
    ]
