"""Check that a label mask shows one class, roads, and shows it clearly."""

from collections import Counter

import cv2
import numpy as np

from roadseg.errors import InputError
from roadseg.rasters.masks import BLOCK_PX, NOISE, Mask

# Anti-aliasing and compression leave many levels. Among those, the faint ones and those near the
# brightest are not classes of their own.
FEW_LEVELS = 12
MIN_CLASS_PIXELS = 8
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def check_classes(mask: Mask) -> None:
    if mask.road_values:
        return
    everywhere, solid, hues = Counter[float](), Counter[float](), Counter[float]()
    palette = mask.raster.palette
    for window in mask.grid.blocks(BLOCK_PX):
        levels, valid = mask.read_levels(window)
        if palette is not None or mask.raster.band_count >= 3:
            colours = mask.raster.read(*window) if palette is None else palette[levels]
            # Palette indices have no order, so they are judged by the coverage that they give.
            levels = levels if palette is None else mask.read(*window)[0]
            hue = _hues(colours[..., :3], levels)
            hues.update(_count(hue[_is_flat(hue)]))
        everywhere.update(_count(levels if valid is None else levels[valid]))
        solid.update(_count(levels[_is_plateau(levels)]))
    classes = _classes(everywhere, solid, 255 if palette is not None else mask.full_level, mask.raster.lossy)
    colour_count = sum(count >= max(MIN_CLASS_PIXELS, hues.total() / 1000) for count in hues.values())
    if len(classes) > 1 or colour_count > 1:
        listed = ", ".join(f"{level:g}" for level in classes[:8])
        found = f"{colour_count} colours" if colour_count > 1 else f"values {listed}"
        if palette is not None:
            found = f"palette indices {', '.join(map(str, np.flatnonzero(mask.index_counts)[:8]))}"
        fix = "Name the roads in data.road_values, or a value to leave out in data.ignore_value"
        if colour_count > 1 and palette is None:
            fix = "Save the roads alone, on black"
        raise InputError(f"{mask.raster.uri} has several classes ({found}). {fix}.")
    if classes and palette is None and max(everywhere) <= mask.full_level / 2 and len(everywhere) <= 2:
        raise InputError(
            f"{mask.raster.uri} marks roads with {classes[0]:g}, which is under half of "
            f"{mask.full_level:g} and so counts as background. Set data.road_values={classes[0]:g}, "
            "or save roads as 1 or 255."
        )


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
    """Of every value but 0."""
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


def _is_plateau(levels: np.ndarray) -> np.ndarray:
    levels = levels if levels.dtype == np.uint8 else levels.astype(np.float32)
    return np.asarray(_is_flat(levels) & (levels == cv2.dilate(levels, _NEIGHBOURS)))


def _hues(colours: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A code for the channels that are strong in each pixel, or 0 for a dark one."""
    red, green, blue = (colours[..., band] for band in range(3))
    half = np.maximum(np.maximum(red, green), blue) // 2
    code = (red > half) * np.uint8(1) + (green > half) * np.uint8(2) + (blue > half) * np.uint8(4)
    return np.asarray(code * ((levels > 0) & (half > NOISE)))
