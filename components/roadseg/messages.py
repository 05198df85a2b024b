"""Phrasing that error messages share."""

from collections.abc import Sequence


def some_of(faults: Sequence[str], limit: int = 5) -> str:
    rest = f"; and {len(faults) - limit:,} more" if len(faults) > limit else ""
    return "; ".join(faults[:limit]) + rest
