"""Find each feature's nearest neighbour by locality-sensitive hashing, in the time of a few sorts."""

import numpy as np

from roadseg.data.dataset.copies.features import BITS, distances

SORTS = 24
WINDOW = 3
CHUNK = 2**16


def nearest(
    codes: np.ndarray, owners: np.ndarray, sets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each code, the index of the nearest one found whose owner is in another set, and its distance.

    Codes are sorted by a random choice of their bits, which often brings similar ones side by side.
    """
    neighbours = np.zeros(len(codes), np.int32)
    least = np.full(len(codes), BITS, np.uint8)
    keys = np.empty(len(codes), np.uint64)
    for _ in range(SORTS):
        order = _sorted_by_random_bits(codes, keys, rng)
        for start in range(0, len(codes), CHUNK):
            run = order[start : start + CHUNK + WINDOW]
            run_codes, run_sets, run_least = codes[run], sets[owners[run]], least[run]
            for step in range(1, WINDOW + 1):
                apart = distances(run_codes[:-step], run_codes[step:])
                apart[run_sets[:-step] == run_sets[step:]] = BITS
                for own, other in ((np.s_[:-step], np.s_[step:]), (np.s_[step:], np.s_[:-step])):
                    better = np.flatnonzero(apart < run_least[own])
                    run_least[own][better] = apart[better]
                    neighbours[run[own][better]] = run[other][better]
            least[run] = run_least
    return neighbours, least


def _sorted_by_random_bits(codes: np.ndarray, keys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The codes' indices, written over `keys`."""
    choice, turn = rng.integers(2**64, dtype=np.uint64), int(rng.integers(1, 64))
    index_bits = len(codes).bit_length()
    for start in range(0, len(codes), CHUNK):
        part = codes[start : start + CHUNK]
        bits = part[:, 0] & choice | part[:, 1] & ~choice
        high = (bits << turn | bits >> 64 - turn) >> index_bits << index_bits
        keys[start : start + CHUNK] = high | np.arange(start, start + len(part), dtype=np.uint64)
    # The index rides in the low bits, as sorting in place is quicker and smaller than an argsort.
    keys.sort()
    keys &= np.uint64(2**index_bits - 1)
    return keys.view(np.int64)
