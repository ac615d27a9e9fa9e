"""The colours of charts and of cells. A report uses them too, so this module loads none of matplotlib's drawing."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, to_hex, to_rgb

from gbic_cli.model.types import Floats, Mask
from gbic_cli.plots.downsampling import Downsampled

# Okabe and Ito's colours, which stay apart under every common colour blindness; then some of Paul Tol's.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#117733"),
)
INK, MUTED, FAINT = "#1A1A1A", "#5F6368", "#C4C7CC"
# No scale below comes near this grey.
MISSING = "#8A8A8A"
SIGNED, UNSIGNED, SYMBOLS = "RdBu_r", "YlOrBr", "viridis"
LEAGUE = "YlGnBu"  # Its lightness changes steadily, so a map of means reads the same in grey.
TWO_SYMBOLS = ("#EEF1F6", "#27408B")
SHADES = 65  # An odd number, so that zero has the middle shade of a signed scale.
OUTLYING_SHARE = 0.005  # This share of the values saturates at each end, so that outliers do not wash out the rest.
LUMA_WEIGHTS = 0.3, 0.59, 0.11  # How bright red, green and blue look.
MAX_DARK_LUMA = 0.52  # Below this brightness, white text is easier to read than black.


@dataclass(frozen=True)
class ColourScale:
    """The values at the ends of the colour bar. `extend` names the ends beyond which some values lie."""

    low: float
    high: float
    extend: str = "neither"

    @classmethod
    def of(cls, image: Downsampled, limits: tuple[float, float] | None = None) -> "ColourScale | None":
        """Choose the scale for an image, or return None if it has no numbers."""
        values, numeric = image.pixels.values, ~image.pixels.symbolic
        return cls.of_numbers(values[:, numeric], values[numeric & image.in_bicluster], limits)

    @classmethod
    def of_numbers(
        cls, numbers: Floats, members: Floats, limits: tuple[float, float] | None = None
    ) -> "ColourScale | None":
        """Choose the scale for some numbers, of which `members` lie in biclusters, or return None if all are missing.

        Without `limits`, the scale covers all but the outliers of both. It is symmetric if it includes zero.
        """
        numbers, members = numbers[np.isfinite(numbers)], members[np.isfinite(members)]
        if not len(numbers):
            return None
        if limits is None:
            ends = [np.quantile(part, OUTLYING_SHARE, method="lower") for part in (numbers, members) if len(part)]
            ends += [np.quantile(part, 1 - OUTLYING_SHARE, method="higher") for part in (numbers, members) if len(part)]
            low, high = (min(ends), max(ends)) if min(ends) < max(ends) else (numbers.min(), numbers.max())
            if low == high:
                low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
            limits = (-max(-low, high), max(-low, high)) if low < 0 < high else (low, high)
        beyond = int(numbers.min() < limits[0]) + 2 * int(numbers.max() > limits[1])
        return cls(*limits, ["neither", "min", "max", "both"][beyond])

    @property
    def colours(self) -> ScalarMappable:
        ramp = SIGNED if self.low == -self.high else UNSIGNED if self.high > 0 else "Blues_r"
        return ScalarMappable(Normalize(self.low, self.high), colormaps[ramp].resampled(SHADES))


def colour_stops(colours: Colormap, count: int = 33) -> list[tuple[float, str]]:
    """Sample a colour map evenly, for a page to blend between."""
    return [(share, to_hex(colours(share))) for share in np.linspace(0, 1, count).tolist()]


def symbol_colours(count: int) -> Floats:
    """Return a colour for each symbol, from light to dark because symbols are ordered."""
    if count <= len(TWO_SYMBOLS):
        return np.array([to_rgb(colour) for colour in TWO_SYMBOLS])
    return np.asarray(colormaps[SYMBOLS](np.linspace(1, 0.1, count))[:, :3])


def cell_colours(image: Downsampled, scale: ColourScale | None) -> Floats:
    """Return the red, green and blue of each pixel, mixed with grey by its share of missing cells."""
    pixels = image.pixels
    values = np.nan_to_num(pixels.values)
    rgb = np.zeros((*pixels.shape, 3), np.float32)
    if scale:
        clipped = values[:, ~pixels.symbolic].clip(scale.low, scale.high)
        rgb[:, ~pixels.symbolic] = scale.colours.to_rgba(clipped, bytes=True)[..., :3] / np.float32(255)
    rgb[:, pixels.symbolic] = symbol_colours(len(pixels.alphabet))[values[:, pixels.symbolic].astype(int)]
    missing = np.array(to_rgb(MISSING), np.float32)
    return np.asarray(missing + (rgb - missing) * image.present[..., None].astype(np.float32)).clip(0, 1)


def is_dark(colours: Floats) -> Mask:
    return np.asarray(colours @ LUMA_WEIGHTS < MAX_DARK_LUMA)


def text_colour_on(colour: str) -> str:
    return "white" if is_dark(np.array(to_rgb(colour))) else INK


def colour_of(number: int) -> str:
    return PALETTE[number % len(PALETTE)]
