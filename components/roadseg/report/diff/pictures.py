"""Draw a comparison's lines over its imagery, or over a plain ground if there is none."""

import cv2
import numpy as np
import shapely

from roadseg.arrays import Bytes
from roadseg.geo.grid import Grid, Window
from roadseg.geo.imagery import Imagery
from roadseg.geo.scene import as_rgb, open_scene
from roadseg.report.pictures import jpeg, reduced
from roadseg.roads.diff.comparing import Comparison
from roadseg.roads.diff.ranking import Finding
from roadseg.roads.graph.network import Shapes

# These stay apart for people who cannot tell red from green.
COLOURS = {"mapped": "#ffffff", "seen": "#22e0ff", "missing": "#ff3d9a", "unseen": "#ffd21f"}
_GROUND = "#101828"
_OVERVIEW_PX = 800
_CLOSE_UP_PX = 400
_SURROUNDINGS_M = 40
_FRACTION_BITS = 4


def overview(comparison: Comparison) -> bytes:
    grid = comparison.scene.grid
    return _picture(comparison, (0, 0, grid.height, grid.width), _OVERVIEW_PX, None)


def close_up(finding: Finding) -> bytes:
    grid = finding.comparison.scene.grid
    left, top, right, bottom = finding.pixels.bounds
    pixel_m = finding.comparison.ground.pixel_m
    side_m = (pixel_m * (bottom - top, right - left)).max() + 2 * _SURROUNDINGS_M
    height, width = np.minimum(np.ceil(side_m / pixel_m), (grid.height, grid.width)).astype(int).tolist()
    y = int(np.clip((top + bottom - height) / 2, 0, grid.height - height))
    x = int(np.clip((left + right - width) / 2, 0, grid.width - width))
    return _picture(finding.comparison, (y, x, height, width), _CLOSE_UP_PX, finding.pixels)


def _picture(comparison: Comparison, window: Window, side_px: int, subject: shapely.Geometry | None) -> bytes:
    top, left, height, width = window
    # Pixels need not be square on the ground, but the picture's are.
    extent_m = comparison.ground.pixel_m[::-1] * (width, height)
    size = np.maximum(np.rint(side_px * extent_m / extent_m.max()), 1).astype(int)
    picture = _backdrop(comparison.scene.image, window, (int(size[0]), int(size[1])))
    scale = size / (width, height) * 2**_FRACTION_BITS

    def draw(lines: Shapes, colour: str, thickness: int) -> None:
        parts = shapely.get_parts(shapely.clip_by_rect(lines, left, top, left + width, top + height))
        paths = [((shapely.get_coordinates(part) - (left, top)) * scale).astype(np.int32) for part in parts]
        cv2.polylines(picture, paths, False, _rgb(colour), thickness, cv2.LINE_AA, _FRACTION_BITS)

    draw(comparison.seen, COLOURS["seen"], 1)
    draw(comparison.mapped, COLOURS["mapped"], 1)
    for kind, lines in (("unseen", comparison.unseen.lines), ("missing", comparison.missing.lines)):
        draw(lines, COLOURS[kind], 2)
        draw(lines[shapely.equals_exact(lines, subject)], COLOURS[kind], 4)
    return jpeg(picture)


def _backdrop(image: str | None, window: Window, size: tuple[int, int]) -> Bytes:
    if image is None:
        return np.full((size[1], size[0], 3), _rgb(_GROUND), np.uint8)
    top, left, height, width = window
    with open_scene(image, Imagery()) as scene:

        def block(part: Window) -> Bytes:
            return as_rgb(scene.read(top + part[0], left + part[1], *part[2:])[0])

        return np.asarray(cv2.resize(reduced(Grid(height, width), block), size), np.uint8)


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))
