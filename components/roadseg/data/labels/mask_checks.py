"""Check that a label mask shows one class, roads, and shows it clearly."""

from collections import Counter

import cv2
import numpy as np

from roadseg.data.labels.masks import BLOCK_PX, NOISE, Mask
from roadseg.errors import InputError
from roadseg.geo.grid import Window

# Anti-aliasing and compression leave many levels. Among those, the faint ones and those near the
# brightest are not classes of their own.
FEW_LEVELS = 12
MIN_CLASS_PIXELS = 8
HUE_STEPS = 5
SOFT_EDGE_PX = 4  # An anti-aliased mask may have been enlarged.


def check_classes(mask: Mask) -> None:
    if mask.road_values:
        return
    everywhere, solid = Counter[float](), Counter[float]()
    palette = mask.raster.palette
    for window in mask.grid.blocks(BLOCK_PX):
        levels = _ordered_levels(mask, window)
        counts = _count(levels)
        everywhere.update(counts)
        solid.update(_count(levels[_is_plateau(levels, SOFT_EDGE_PX if len(counts) > FEW_LEVELS else 1)]))
    classes = _classes(everywhere, solid, 255 if palette is not None else mask.full_level, mask.raster.lossy)
    colourful = has_several_colours(mask)
    if len(classes) > 1 or colourful:
        listed = ", ".join(f"{level:g}" for level in classes[:8])
        found = "in different colours" if colourful else f"values {listed}"
        if palette is not None:
            found = f"palette indices {', '.join(map(str, np.flatnonzero(mask.index_counts)[:8]))}"
        fix = "Name the roads in data.road_values, or a value to leave out in data.ignore_value"
        if colourful and palette is None:
            fix = "Save the roads alone, on black"
        raise InputError(f"{mask.raster.uri} has several classes ({found}). {fix}.")
    if classes and palette is None and max(everywhere) <= mask.full_level / 2 and len(everywhere) <= 2:
        raise InputError(
            f"{mask.raster.uri} marks roads with {classes[0]:g}, which is under half of "
            f"{mask.full_level:g} and so counts as background. Set data.road_values={classes[0]:g}, "
            "or save roads as 1 or 255."
        )


def has_several_colours(mask: Mask) -> bool:
    """As a map of several classes, a heat map and a photograph do. Brightness is then no measure of road."""
    palette, hues = mask.raster.palette, Counter[float]()
    if palette is None and mask.raster.band_count < 3:
        return False
    for window in mask.grid.blocks(BLOCK_PX):
        stored = mask.raster.read(*window)
        hue = _hues(stored if palette is None else palette[stored[..., 0]], _ordered_levels(mask, window))
        hues.update(_count(hue[_is_flat(hue)]))
    # Compression bleeds colour at edges, and one colour may fall on either side of a step.
    least = max(MIN_CLASS_PIXELS, hues.total() / (20 if mask.raster.lossy else 1000))
    codes = np.array([code for code, count in hues.items() if count >= least], int)
    return bool(codes.size and np.ptp(np.unravel_index(codes, (HUE_STEPS,) * 3), axis=1).max() > 1)


def _ordered_levels(mask: Mask, window: Window) -> np.ndarray:
    """Palette indices have no order, so they are judged by the coverage that they give."""
    return mask.read_levels(window)[0] if mask.raster.palette is None else mask.read(*window)[0]


def _classes(
    everywhere: Counter[float], solid: Counter[float], full_level: float, lossy: bool
) -> list[float]:
    """A class fills areas. A level that comes from anti-aliasing lies on the slope to a brighter one."""
    levels = sorted(v for v, count in solid.items() if count >= max(MIN_CLASS_PIXELS, everywhere[v] / 4))
    if not levels or (len(everywhere) <= FEW_LEVELS and not lossy):
        return levels
    noise = NOISE / 255 * full_level
    levels = [level for level in levels if level > noise and solid[level] >= solid.total() / 100]
    return [level for level in levels if level == levels[-1] or level < levels[-1] - noise]


def _count(values: np.ndarray) -> dict[float, int]:
    """How often each value other than 0 occurs."""
    if values.dtype == np.uint8:
        counts = np.bincount(values[values > 0])
        return dict(zip(np.flatnonzero(counts).tolist(), counts[counts > 0].tolist(), strict=True))
    levels, counts = np.unique(values[values > 0].round(3), return_counts=True)
    return dict(zip(levels.tolist(), counts.tolist(), strict=True))


def _is_flat(values: np.ndarray) -> np.ndarray:
    """Whether each pixel is the corner of four equal ones."""
    flat = np.zeros(values.shape, bool)
    corner = values[:-1, :-1]
    flat[:-1, :-1] = (corner == values[1:, :-1]) & (corner == values[:-1, 1:]) & (corner == values[1:, 1:])
    return flat


def _is_plateau(levels: np.ndarray, reach_px: int) -> np.ndarray:
    """Whether each pixel is flat, with nothing brighter within reach."""
    levels = levels if levels.dtype == np.uint8 else levels.astype(np.float32)
    return np.asarray(
        _is_flat(levels) & (levels == cv2.dilate(levels, np.ones((2 * reach_px + 1,) * 2, np.uint8)))
    )


def _hues(colours: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A code for each pixel's mix of red, green and blue, whatever its brightness; 0 for a dark one."""
    bands = [colours[..., band].astype(np.float32) for band in range(3)]
    brightest = np.maximum(np.maximum(bands[0], bands[1]), bands[2])
    mix = [np.rint(band * (HUE_STEPS - 1) / np.maximum(brightest, 1)) for band in bands]
    code = (mix[0] * HUE_STEPS + mix[1]) * HUE_STEPS + mix[2]
    return np.asarray(code * ((levels > 0) & (brightest > 2 * NOISE)), np.uint8)
