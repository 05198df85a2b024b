"""Guo and Hall's parallel thinning (1989, algorithm A1), on 64 cells to a machine word.

scikit-image's runs until nothing changes, so a cell's fate may depend on cells any distance away,
and blocks could disagree at their seams. Here the rounds are counted, which bounds that distance.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from roadseg.arrays import Bytes

Words = NDArray[Any]  # Of uint64. NumPy's stubs lose that type in bitwise operations.
_RIM_ROUNDS = 2


def reach(rounds: int) -> int:
    """How many cells away the mask can still affect the result of `thin`."""
    return 2 * (rounds + _RIM_ROUNDS) + 1


def thin(mask: Bytes, rounds: int) -> Bytes:
    """Lines one cell wide with the topology of a 0/1 mask. What stays thick is reduced to its rim."""
    peeled, finished = _peel(mask, rounds)
    if finished:
        return peeled
    inside = cv2.erode(peeled, np.ones((3, 3), np.uint8))
    return _peel(peeled - inside.astype(np.uint8), _RIM_ROUNDS)[0]


def _peel(mask: Bytes, rounds: int) -> tuple[Bytes, bool]:
    height, width = mask.shape
    row = width // 64 + 1  # Leaves an empty bit between rows, so that they can be shifted as one array.
    packed = np.zeros((height + 2, row * 8), np.uint8)
    packed[1:-1, : (width + 7) // 8] = np.packbits(mask, axis=1, bitorder="little")
    words = packed.reshape(-1).view("<u8")
    finished = any(not (_shave(words, row, False) | _shave(words, row, True)) for _ in range(rounds))
    return np.unpackbits(packed[1:-1], axis=1, count=width, bitorder="little"), finished


def _shave(words: Words, row: int, opposite: bool) -> bool:
    """Remove one layer from two sides, in place. Returns whether any cell was removed."""
    east, west = words >> 1, words << 1
    east[:-1] |= words[1:] << 63
    west[1:] |= words[:-1] >> 63
    above, level, below = slice(None, -2 * row), slice(row, -row), slice(2 * row, None)
    ring = [east[level], east[above], words[above], west[above]]
    ring += [west[level], west[below], words[below], east[below]]
    if opposite:
        ring = ring[4:] + ring[:4]
    early = [ring[i] | ring[i + 1] for i in (0, 2, 4, 6)]
    late = [ring[i + 1] | ring[(i + 2) % 8] for i in (0, 2, 4, 6)]
    a, b, c, d = (late[i] & ~ring[2 * i] for i in range(4))
    one_neighbouring_piece = (a ^ b ^ c ^ d) & ~((a & b) | (c & d))
    (early_two, early_four), (late_two, late_four) = _two_and_four(early), _two_and_four(late)
    on_the_rim = early_two & late_two & ~(early_four & late_four)
    sheltered = (ring[1] | ring[2] | ~ring[7]) & ring[0]
    gone = words[level] & one_neighbouring_piece & on_the_rim & ~sheltered
    words[level] ^= gone
    return bool(gone.any())


def _two_and_four(bits: list[Words]) -> tuple[Words, Words]:
    """Where at least two of four are set, and where all are."""
    a, b, c, d = bits
    first, second = a & b, c & d
    return first | second | ((a | b) & (c | d)), first & second
