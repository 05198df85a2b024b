"""Pictures of images and maps, reduced block by block so that no scene is ever held whole."""

from collections.abc import Callable

import cv2
import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.maps import blocks
from roadseg.geo.grid import Grid, Window

SIDE_PX = 800
_JPEG_QUALITY = 82
_OPACITY = 0.6


def reduction(grid: Grid) -> float:
    """The size of the grid's pictures, as a share of its own."""
    return min(1, SIDE_PX / max(grid.height, grid.width))


def reduced(grid: Grid, draw: Callable[[Window], Bytes]) -> Bytes:
    """A three-channel picture of the whole grid, from pictures of its blocks."""
    scale = reduction(grid)
    picture = np.zeros((max(1, round(grid.height * scale)), max(1, round(grid.width * scale)), 3), np.uint8)
    for top, left, height, width in blocks(grid):
        rows, columns = (
            slice(round(start * scale), max(1, round((start + size) * scale)))
            for start, size in ((top, height), (left, width))
        )
        if (target := picture[rows, columns]).size:
            block = draw((top, left, height, width))
            target[:] = cv2.resize(block, target.shape[1::-1], interpolation=cv2.INTER_AREA)
    return picture


def stack(*layers: Bytes | Flags) -> Bytes:
    """Layers as channels, with flags as 0 and 255."""
    channels = [layer.view(np.uint8) * np.uint8(255 if layer.dtype == bool else 1) for layer in layers]
    return np.asarray(cv2.merge(channels), np.uint8)


def cut(pixels: Bytes, window: Window) -> Bytes:
    top, left, height, width = window
    return pixels[top : top + height, left : left + width]


def jpeg(rgb: Bytes) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def tint(strength: Bytes, hex_colour: str) -> bytes:
    """A PNG of one colour to lay over an image, clear where the strength is 0."""
    bgra = np.empty((*strength.shape, 4), np.uint8)
    bgra[..., :3] = tuple(bytes.fromhex(hex_colour[1:]))[::-1]
    bgra[..., 3] = strength * np.float32(_OPACITY)
    return _png(bgra)


def png(rgba: Bytes) -> bytes:
    return _png(cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGRA))


def _png(bgra: np.ndarray) -> bytes:
    return cv2.imencode(".png", bgra, [cv2.IMWRITE_PNG_COMPRESSION, 4])[1].tobytes()
