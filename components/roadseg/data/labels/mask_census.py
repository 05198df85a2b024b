"""What one mask file holds. It decides nothing: `masks` settles a reading from all the files' censuses."""

from collections import Counter
from dataclasses import dataclass, field

import cv2
import numpy as np

from roadseg.arrays import Flags
from roadseg.data.labels.mask_pixels import NOISE, MaskPixels, Value, as_colour, as_hex
from roadseg.geo.grid import all_valid
from roadseg.geo.raster import Raster

BLOCK_PX = 1024
FEW_LEVELS = 12  # Anti-aliasing and compression leave more than this.
MIN_CLASS_PIXELS = 8
HUE_STEPS = 5
SOFT_EDGE_PX = 4  # An anti-aliased mask may have been enlarged.


@dataclass
class Census:
    """The counts leave out pixels that are nodata, ignored or transparent."""

    uri: str
    lossy: bool
    has_nodata: bool
    dtype: str = ""
    levels: Counter[float] = field(default_factory=Counter)
    plateaus: Counter[float] = field(default_factory=Counter)
    """Of `levels`, the pixels that lie in an even area with nothing brighter near."""
    hues: Counter[float] = field(default_factory=Counter)
    colours: Counter[str] = field(default_factory=Counter)
    """Of 8-bit pixels, in blocks that have few levels."""
    indices: dict[int, str] = field(default_factory=dict)
    """The colour of each palette index in use."""
    coloured: bool = False
    lowest_alpha: float = np.inf
    highest_alpha: float = 0
    transparent: int = 0

    @property
    def soft(self) -> bool:
        return self.lossy or len(self.levels) > FEW_LEVELS

    @property
    def values(self) -> list[Value]:
        """As the user would name them in a setting. Only a file that is not soft has them all."""
        if self.indices:
            return [*sorted(self.indices)]
        if self.coloured and self.colours:
            return [colour for colour, _ in self.colours.most_common(FEW_LEVELS)]
        return [int(level) for level in (self.classes(255) if self.soft else sorted(self.levels))]

    def classes(self, full_level: float) -> list[float]:
        """The levels that are labels of their own, and not the slope of an anti-aliased edge."""
        common = [level for level, count in self.levels.items() if level and count >= MIN_CLASS_PIXELS]
        solid = sorted(v for v in common if self.plateaus[v] >= max(MIN_CLASS_PIXELS, self.levels[v] / 4))
        noise = NOISE / 255 * full_level
        if self.soft:
            solid = [v for v in solid if v > noise and self.plateaus[v] >= self.plateaus.total() / 100]
            return [level for level in solid if level == solid[-1] or level < solid[-1] - noise]
        # A class may be too thin to have a plateau. Few levels of anti-aliasing include no faint one.
        faint = [level for level in common if level <= noise]
        if len(faint) > 1 and faint == common:
            return solid
        return sorted({*solid, *faint, *([max(common)] if solid or faint else [])})

    def has_several_colours(self) -> bool:
        if differ(self.main_hues()):
            return True
        # With no compression or anti-aliasing to blur them, close colours can be told apart too.
        common = [as_colour(colour) for colour, count in self.colours.items() if count >= MIN_CLASS_PIXELS]
        tints = [np.divide(colour, max(colour)) for colour in common if max(colour) > 2 * NOISE]
        return not self.soft and len(tints) > 1 and bool(np.ptp(tints, axis=0).max() > NOISE / 255)

    def main_hues(self) -> list[float]:
        """Compression bleeds colour at edges, so rare hues do not count."""
        least = max(MIN_CLASS_PIXELS, self.hues.total() / (20 if self.lossy else 1000))
        return [code for code, count in self.hues.items() if code and count >= least]


def differ(hues: list[float]) -> bool:
    """One colour may fall on either side of a step, so neighbouring hues count as the same."""
    steps = np.unravel_index(np.array(hues, int), (HUE_STEPS,) * 3)
    return bool(hues and np.ptp(steps, axis=1).max() > 1)


def take_census(raster: Raster, road_values: tuple[Value, ...], ignored: tuple[Value, ...]) -> Census:
    census = Census(raster.uri, raster.lossy, has_nodata=raster.nodata is not None)
    for window in raster.grid.blocks(BLOCK_PX):
        pixels = MaskPixels(raster, window)
        missing = pixels.nodata(road_values)
        census.has_nodata |= missing is not None
        tests = [pixels.in_mask_band, None if missing is None else ~missing]
        if ignored:
            tests.append(~pixels.among(ignored))
        if (alpha := pixels.alpha) is not None:
            census.lowest_alpha = min(census.lowest_alpha, float(alpha.min()))
            census.highest_alpha = max(census.highest_alpha, float(alpha.max()))
            census.transparent += int(np.count_nonzero(alpha == 0))
            tests.append(alpha > 0 if alpha.any() else None)  # Some tools leave an unused alpha band at 0.
        _add(census, pixels, all_valid(*tests))
    return census


def _add(census: Census, pixels: MaskPixels, counted: Flags | None) -> None:
    def of(values: np.ndarray) -> np.ndarray:
        return values if counted is None else values[counted]

    levels = pixels.levels if counted is None else np.where(counted, pixels.levels, 0)
    counts = _count(of(levels))
    few = len(counts) <= FEW_LEVELS and not census.lossy
    census.dtype = levels.dtype.name
    census.levels.update(counts)
    census.plateaus.update(_count(levels[_is_plateau(levels, 1 if few else SOFT_EDGE_PX)]))
    census.coloured |= not pixels.is_grey
    if pixels.indices is not None and (palette := pixels.raster.palette) is not None:
        used = map(int, _count(of(pixels.indices)))
        census.indices |= {index: as_hex(tuple(palette[index, :3].tolist())) for index in used}
    if pixels.is_grey:
        bright = sum(count for level, count in counts.items() if level > 2 * NOISE)
        census.hues[HUE_STEPS**3 - 1] += bright
    else:
        hues = _hues(pixels.channels, levels, 0 if few else 2 * NOISE)
        census.hues.update(_count(hues if few else hues[_is_flat(hues)]))
    if few and levels.dtype == np.uint8:
        if pixels.is_grey:
            census.colours.update({as_hex((int(level),) * 3): count for level, count in counts.items()})
        else:
            red, green, blue = (of(channel).astype(np.uint32) for channel in pixels.channels)
            packed = _count(red << 16 | green << 8 | blue)
            census.colours.update({f"#{int(code):06x}": count for code, count in packed.items()})


def _count(values: np.ndarray) -> dict[float, int]:
    if values.dtype == np.uint8 and values.size:
        counts = cv2.calcHist([values.reshape(-1, 1)], [0], None, [256], [0, 256]).ravel().astype(int)
        return dict(zip(np.flatnonzero(counts).tolist(), counts[counts > 0].tolist(), strict=True))
    # Rounding keeps the count of a map of probabilities small.
    if values.dtype.kind == "f":
        values = values.astype(np.float64).round(3 if np.abs(values).max(initial=0) < 2 else 0)
    levels, counts = np.unique(values, return_counts=True)
    return dict(zip(levels.tolist(), counts.tolist(), strict=True))


def _is_flat(values: np.ndarray) -> Flags:
    """Whether each pixel is the corner of four equal ones."""
    flat = np.zeros(values.shape, bool)
    corner = values[:-1, :-1]
    flat[:-1, :-1] = (corner == values[1:, :-1]) & (corner == values[:-1, 1:]) & (corner == values[1:, 1:])
    return flat


def _is_plateau(levels: np.ndarray, reach_px: int) -> Flags:
    levels = levels if levels.dtype == np.uint8 else levels.astype(np.float32)
    highest = cv2.dilate(levels, np.ones((2 * reach_px + 1,) * 2, np.uint8))
    return np.asarray(_is_flat(levels) & (levels == highest) & (levels > 0))


def _hues(channels: list[np.ndarray], levels: np.ndarray, darkest: int) -> np.ndarray:
    """A code for each pixel's mix of red, green and blue, whatever its brightness; 0 for a dark one."""
    scale = np.float32(HUE_STEPS - 1) / np.maximum(levels, 1)
    red, green, blue = (np.rint(channel * scale) for channel in channels)
    return np.where(levels > darkest, (red * HUE_STEPS + green) * HUE_STEPS + blue, 0).astype(np.uint8)
