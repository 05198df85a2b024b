"""Decode, judge and resample the pictures that services send.

A picture is HxWx4 RGBA. Alpha 0 marks ground that the service has no imagery for.
"""

import io

import cv2
import numpy as np
from affine import Affine
from PIL import Image

from roadseg.arrays import Bytes, Flags
from roadseg.data.area.mercator import Cell
from roadseg.data.area.service import BadReplyError, excerpt

MAX_TILE_PX = 1024
# Placeholders are black or pale, with at most a few words on them.
_BLACK, _PALE = 3, 190
_BLANK_SHARE = 0.85
_PARTLY_BLANK_SHARE = 0.1
_OPAQUE = 250


def decode(body: bytes, side_px: int | None = None) -> Bytes:
    """A square picture of the given side, or of any side that a map tile can have."""
    try:
        # Pillow, unlike OpenCV, refuses a JPEG that is cut short.
        with Image.open(io.BytesIO(body), formats=("JPEG", "PNG", "WEBP", "GIF")) as picture:
            expected = side_px or min(picture.width, MAX_TILE_PX)
            if picture.size != (expected, expected):
                size = f"{picture.width}x{picture.height}"
                raise BadReplyError(f"a picture of {size} pixels in place of {expected}x{expected}")
            if picture.mode.startswith("I"):
                raise BadReplyError("a 16-bit picture, where 8 bits are needed")
            return np.asarray(picture.convert("RGBA"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise BadReplyError(f"no whole picture ({excerpt(body) or 'damaged or empty'})") from None


def transparent(side_px: int) -> Bytes:
    return np.zeros((side_px, side_px, 4), np.uint8)


def valid_pixels(picture: Bytes) -> Flags:
    return picture[..., 3] >= _OPAQUE


def without_placeholder(picture: Bytes) -> Bytes:
    """The picture, or a transparent one if it only stands for "no imagery"."""
    shares = _grey_shares(picture)
    blank = _filler_share(shares) >= _BLANK_SHARE or shares.max() == 1
    return transparent(len(picture)) if blank else picture


def is_partly_blank(picture: Bytes) -> bool:
    """Whether filler shows where imagery ends. A large overexposed roof looks the same."""
    return _filler_share(_grey_shares(picture)) >= _PARTLY_BLANK_SHARE


def _grey_shares(picture: Bytes) -> np.ndarray:
    """For each grey level, the share of the valid pixels that lie in a flat patch of that level."""
    patch = np.ones((3, 3), np.uint8)
    grey, valid = cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY), valid_pixels(picture)
    flat = valid & (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, patch) == 0)
    counts = cv2.calcHist([grey], [0], flat.view(np.uint8), [256], [0, 256])
    return np.asarray(counts.ravel() / max(int(np.count_nonzero(valid)), 1))


def _filler_share(shares: np.ndarray) -> float:
    return float(max(shares[: _BLACK + 1].sum(), shares[_PALE:].max()))


def resample(picture: Bytes, cell_to_picture: Affine, cell: Cell) -> Bytes:
    """The cell's pixels, from a picture that covers it. The transform counts from pixel corners."""
    if (shrink := abs(cell_to_picture.determinant) ** 0.5) > 1.5:
        height, width = picture.shape[:2]
        size = max(round(width / shrink), 1), max(round(height / shrink), 1)
        picture = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
        cell_to_picture = Affine.scale(size[0] / width, size[1] / height) @ cell_to_picture
    # OpenCV counts from pixel centres.
    centres = Affine.translation(-0.5, -0.5) @ cell_to_picture @ Affine.translation(0.5, 0.5)
    matrix, flags = np.reshape(centres[:6], (2, 3)), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    size = cell.side_px, cell.side_px
    return np.asarray(cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
