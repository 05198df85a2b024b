"""Phrasing that error messages share."""

from collections.abc import Sequence

from roadseg.errors import InputError


def some_of(faults: Sequence[str], limit: int = 5) -> str:
    rest = f"; and {len(faults) - limit:,} more" if len(faults) > limit else ""
    return "; ".join(faults[:limit]) + rest


def require_same(what: str, first: tuple[str, Sequence[str]], second: tuple[str, Sequence[str]]) -> None:
    """Given two sources, each with its names, refuse by naming what each one lacks."""
    gaps = []
    for (source, names), (_, others) in ((first, second), (second, first)):
        present = set(names)
        if lacking := [name for name in others if name not in present]:
            gaps.append(f"Missing from {source}: {some_of(lacking, 10)}.")
    if gaps:
        raise InputError(f"The {what} do not match. {' '.join(gaps)} Both must cover the same images.")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
