"""Settle one reading for a set of masks or probability maps, or refuse the set as ambiguous."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from roadseg.data.labels.mask_census import Census, differ
from roadseg.data.labels.mask_pixels import Value, as_hex
from roadseg.data.labels.mask_reading import AlphaUse, MaskReading
from roadseg.errors import InputError

ROUNDING = 1e-3  # Resampling leaves float masks a little outside 0..1.
BLACK = "#000000"
# Of a palette's two colours, black is the background from the upper share, and road up to the lower.
BLACK_SHARES = 0.3, 0.4
_FIX = "Name the roads in data.road_values, or a value to leave out in data.ignore_value."


def settle_labels(
    files: Sequence[Census], road_values: tuple[Value, ...], ignored: tuple[Value, ...]
) -> MaskReading:
    if road_values:
        return _named(files, road_values, ignored)
    reading = replace(_measured(files), ignored=ignored)
    if reading.road_values or reading.alpha == "road":
        return reading
    for file in files:
        full_level = reading.full_levels[file.dtype]
        classes = file.classes(full_level)
        if len(classes) > 1 or file.has_several_colours():
            raise InputError(f"{file.uri} has several classes ({_listed(file)}). {_FIX}")
        if classes and classes[0] <= full_level / 2 and not file.soft:
            raise _too_faint(file, classes[0], files, full_level)
    if odd := _other_colour(files):
        raise InputError(
            f"{odd[0].uri} ({_listed(odd[0])}) and {odd[1].uri} ({_listed(odd[1])}) are drawn in different "
            f"colours, which may be different classes. {_FIX}"
        )
    return reading


def settle_probabilities(files: Sequence[Census]) -> MaskReading:
    reading = _measured(files)
    if not reading.road_values and (odd := _other_colour(files)):
        raise InputError(
            f"{odd[1].uri} has several colours, or another than the rest, as a heat map or a photograph "
            "does. Save the probabilities in grey (in matplotlib: cmap='gray', vmin=0, vmax=1)."
        )
    return reading


def _common(files: Sequence[Census]) -> MaskReading:
    """What alpha and nodata mean."""
    levels = {level for file in files if file.has_nodata for level in file.levels}
    return MaskReading(
        alpha=_alpha_use(files),
        full_alpha=max(file.highest_alpha for file in files),
        # GIS tools burn roads into a raster that starts as nodata.
        nodata_is_background=len(levels) == 1 and 0 not in levels,
    )


def _measured(files: Sequence[Census]) -> MaskReading:
    types = {file.dtype for file in files}
    full_levels = {dtype: _full_level([file for file in files if file.dtype == dtype]) for dtype in types}
    reading = replace(_common(files), full_levels=full_levels)
    return reading if reading.alpha == "road" else replace(reading, road_values=_palette_road(files))


def _named(
    files: Sequence[Census], road_values: tuple[Value, ...], ignored: tuple[Value, ...]
) -> MaskReading:
    numbers = tuple(value for value in road_values if isinstance(value, int) and 0 <= value <= 255)
    colours = {colour for file in files if file.coloured for colour in file.colours}
    if len(numbers) == len(road_values) == 3 and len(set(numbers)) > 1 and as_hex(numbers) in colours:
        road_values = (as_hex(numbers),)  # As in data.road_values=255,0,0.
    road_values = tuple(alike for value in road_values for alike in _with_palettes(value, files))
    by_level = not _other_colour(files)
    if not any(file.soft for file in files):
        present: set[object] = {value for file in files for value in (*file.indices, *file.colours)}
        present |= {level for file in files if by_level or not file.coloured for level in file.levels}
        present |= {int(colour[1:3], 16) for colour in colours if colour[1:3] * 3 == colour[1:]}
        fullest = max(files, key=lambda file: len(file.values))
        if len(fullest.values) > 1 and present.isdisjoint(road_values):
            raise InputError(
                f"No mask has data.road_values={','.join(map(str, road_values))}. {fullest.uri} has "
                f"{_listed(fullest)}. Name the roads' value among those."
            )
    return replace(_common(files), road_values=road_values, by_level=by_level, ignored=ignored)


def _full_level(files: Sequence[Census]) -> float:
    for file in files:
        low, high = min(file.levels, default=0), max(file.levels, default=0)
        if low < -ROUNDING or high >= 2**16:
            raise InputError(
                f"{file.uri} has values from {low:g} to {high:g}. Save road as 1 or 255 on a background "
                "of 0, or name the value of unlabelled pixels in data.ignore_value."
            )
    top = max(max(file.levels, default=0) for file in files)
    lossy = any(file.lossy and any(file.levels) for file in files)  # Faint values are then noise.
    if any(file.coloured for file in files) and top > 64 * lossy:
        return top
    return 1 if top <= 1 + ROUNDING and not lossy else 255 if top < 256 else 2**16 - 1


def _alpha_use(files: Sequence[Census]) -> AlphaUse:
    varying = [file for file in files if file.lowest_alpha < file.highest_alpha]
    if not varying:
        return "unused"
    dark = sum(file.levels[0] for file in varying)
    is_lit = any(any(file.levels) for file in files if file.highest_alpha)
    if not is_lit and dark < sum(file.transparent for file in files):
        return "road"  # Black lines on transparency.
    # With an opaque background of their own, the masks are transparent only where nobody labelled.
    return "nodata" if dark > sum(file.levels.total() for file in varying) / 2 else "opacity"


def _palette_road(files: Sequence[Census]) -> tuple[Value, ...]:
    """The road's colour, if the set has palettes and only two colours. Either may be the brighter."""
    paletted = [file for file in files if file.indices]
    colours, in_palettes = (sum((f.colours for f in own), Counter[str]()) for own in (files, paletted))
    first_entries = {file.indices[min(file.indices)] for file in paletted if len(file.colours) == 2}
    if len(colours) != 2 or not first_entries or any(file.soft for file in files):
        return ()
    first = first_entries.pop() if len(first_entries) == 1 else colours.most_common(1)[0][0]
    shares = [counts[BLACK] / counts.total() for counts in (in_palettes, colours)]
    if first != BLACK and min(shares) < BLACK_SHARES[1] and max(shares) > BLACK_SHARES[0]:
        raise InputError(
            f"The palette masks, such as {paletted[0].uri}, are {shares[0]:.0%} black, which could be the "
            f"roads or the background. Set data.road_values to {BLACK} or {first}."
        )
    background = BLACK if min(shares) >= BLACK_SHARES[1] else first
    return tuple(colour for colour in colours if colour != background)


def _with_palettes(value: Value, files: Sequence[Census]) -> tuple[Value, ...]:
    """A number is a palette's index, or else its grey."""
    if isinstance(value, str) or not any(file.indices for file in files):
        return (value,)
    examples = {file.indices[value]: file.uri for file in files if value in file.indices}
    if len(examples) > 1:
        found = " and ".join(f"{colour} in {uri}" for colour, uri in list(examples.items())[:2])
        raise InputError(f"Palette index {value} is {found}. Give a colour in data.road_values.")
    return (value,) if examples or value not in range(256) else (value, as_hex((value,) * 3))


def _other_colour(files: Sequence[Census]) -> tuple[Census, Census] | None:
    """Two files whose colours differ. They are the same file if it has several."""
    hues: list[float] = []
    lit = [file for file in files if file.main_hues()]
    for file in lit:
        if file.has_several_colours() or differ(hues := list({*hues, *file.main_hues()})):
            return lit[0], file
    return None


def _too_faint(file: Census, level: float, files: Sequence[Census], full_level: float) -> InputError:
    brightest = max(files, key=lambda other: max(other.levels, default=0))
    if max(brightest.levels) > full_level / 2:
        return InputError(
            f"{file.uri} has {_listed(file)}, but {brightest.uri} has {_listed(brightest)}. {_FIX}"
        )
    return InputError(
        f"{file.uri} marks roads with {level:g}, which is under half of {full_level:g} and so counts as "
        f"background. Set data.road_values={level:g}, or save roads as 1 or 255."
    )


def _listed(file: Census) -> str:
    kind = "palette indices" if file.indices else "colours" if file.coloured else "values"
    return (
        "several colours" if file.coloured and file.soft else f"{kind} {', '.join(map(str, file.values[:8]))}"
    )
