"""Build a dataset from local sources, checking every file on the way."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from roadseg.artifacts.dataset import DatasetManifest, Role, remove_sample
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.schema import ROADS, LabelSchema
from roadseg.data.dataset import grouping, summary
from roadseg.data.dataset.earlier import conflicts, copy_items
from roadseg.data.dataset.findings import Findings
from roadseg.data.dataset.pairing import Pair, find_pairs
from roadseg.data.dataset.survey import Survey, declared_imagery, measured_imagery, survey, usual_resolution_m
from roadseg.data.dataset.tiling import Cutting, Tile, Tiler
from roadseg.data.files.layouts import origin_of
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.schema import mask_schema
from roadseg.errors import InputError
from roadseg.geo.depth import ValueRanges
from roadseg.geo.imagery import Imagery
from roadseg.settings.data import DataSettings
from roadseg.threads import each, thread_pool

log = logging.getLogger(__name__)

MAX_TILES = 250_000


class Source(NamedTuple):
    root: str
    """A local folder, file or earlier dataset."""
    role: Role
    labels: Labels | None = None
    credits: tuple[str, ...] = ()
    dropped: tuple[tuple[str, int], ...] = ()
    """How many samples were dropped before they came here, by reason."""
    drawn: bool = False
    """roadseg drew the masks, so the settings that describe the user's masks do not apply."""


class Surveyed(NamedTuple):
    pair: Pair
    role: Role
    survey: Survey


def build_dataset(
    folder: Path,
    sources: Sequence[Source],
    settings: DataSettings,
    *,
    check_only: bool = False,
    value_ranges: ValueRanges | None = None,
) -> None:
    """`value_ranges` take the place of measured ones."""
    findings = Findings()
    earlier = {s: DatasetManifest.read(s.root) for s in sources if _is_dataset(s)}
    labels = _declared_schema(sources, earlier, settings)
    images = _survey([source for source in sources if source not in earlier], settings, labels, findings)
    imagery = _choose_imagery(images, earlier, settings, labels)
    if value_ranges and not settings.value_range and not any(source.role == "main" for source in earlier):
        imagery = imagery.model_copy(update={"value_ranges": value_ranges})
    tiles = _cut(folder, images, imagery, labels, settings, findings)
    for source, manifest in earlier.items():
        findings.problems += conflicts(source.root, manifest.imagery, source.role, imagery, settings)
        with findings.noting_problems():
            tiles += copy_items(source.root, manifest, source.role, folder)
    tiles.sort(key=lambda tile: tile.item.role != "main")
    _check_whole(tiles, images, sources, labels, settings, findings)
    findings.raise_problems()
    if check_only:
        return

    groups, duplicates = grouping.group_tiles(folder, tiles)
    items, content = [], hashlib.sha256(imagery.model_dump_json().encode())
    for tile, group in zip(tiles, groups, strict=True):
        if group is None:
            remove_sample(folder, tile.item.name)
            findings.left_out["overlaps ground on both sides of a split"].append(tile.item.name)
        else:
            items.append(tile.item.model_copy(update={"group": group}))
            content.update((items[-1].model_dump_json() + tile.label_digest).encode())
    credits = [
        settings.credit,
        *(origin.credit for image in images if (origin := origin_of(image.pair.image))),
        *(credit for source in sources for credit in earlier.get(source, source).credits),
    ]
    main = next((image.pair.labels for image in images if image.role == "main"), None)
    manifest = DatasetManifest(
        items=tuple(items),
        imagery=imagery,
        labels=main.schema() if main else labels,
        credits=tuple(dict.fromkeys(filter(None, credits))),
        digest=content.hexdigest(),
    )
    dropped = dict(count for source in sources for count in source.dropped)
    features = main.whole_set.features() if main else {}
    summary.write_summary(folder, manifest, findings.left_out, dropped, duplicates, features)
    summary.write_contact_sheet(folder, items, manifest.labels)
    manifest.write(folder)


def _is_dataset(source: Source) -> bool:
    found = Path(source.root).is_dir() and kind_of(source.root) == DatasetManifest.KIND
    if found and source.labels:
        raise InputError(f"{source.root} is a dataset, which has its labels already. Leave out --labels.")
    return found


def _declared_schema(
    sources: Sequence[Source], earlier: dict[Source, DatasetManifest], settings: DataSettings
) -> LabelSchema:
    """That of the main data, which comes first. The other sources must agree with it."""
    first = sources[0]
    labels = first.labels.declared if first.labels else mask_schema(settings)
    if first in earlier:
        labels = labels if settings.classes else earlier[first].labels
    for source, manifest in earlier.items():
        _check_meaning(source.root, manifest.labels, labels)
    return labels


def _check_meaning(root: str, own: LabelSchema, wanted: LabelSchema) -> None:
    if own.meaning != wanted.meaning:
        raise InputError(
            f"{root} has labels of {own.meaning}, and this run learns {wanted.meaning}. Leave it out."
        )


def _survey(
    sources: Sequence[Source], settings: DataSettings, labels: LabelSchema, findings: Findings
) -> list[Surveyed]:
    pairs: list[tuple[Pair, Role]] = []
    for source in sources:
        with findings.noting_problems():
            own_settings = DataSettings() if source.drawn else settings
            if source.role != "main":  # The labelled area is that of the main data.
                own_settings = own_settings.model_copy(update={"labelled_area": None})
            found = find_pairs(source.root, source.labels, own_settings, labels, findings)
            _check_meaning(source.root, found[0].labels.declared if found else labels, labels)
            pairs += [(pair, source.role) for pair in found]
    imagery = declared_imagery(settings)

    def look(pair: Pair, role: Role) -> Surveyed | None:
        with findings.noting_problems():
            return Surveyed(pair, role, survey(pair.image, imagery, len(pairs)))
        return None

    return [image for image in each(lambda entry: look(*entry), pairs) if image]


def _choose_imagery(
    images: Sequence[Surveyed],
    earlier: dict[Source, DatasetManifest],
    settings: DataSettings,
    labels: LabelSchema,
) -> Imagery:
    for source, manifest in earlier.items():
        if source.role == "main":
            return manifest.imagery.model_copy(
                update={"upright": manifest.imagery.upright or settings.upright}
            )
    main = [image.survey for image in images if image.role == "main"]
    if labels.kind == "boxes":  # They are found in whole images, at any resolution.
        main = []
    if settings.blank_fill is None and labels.kind != ROADS.kind:
        settings = settings.model_copy(update={"blank_fill": usual_resolution_m(main) is not None})
    return measured_imagery(declared_imagery(settings), [image.survey for image in images], main)


def _cut(
    folder: Path,
    images: Sequence[Surveyed],
    imagery: Imagery,
    labels: LabelSchema,
    settings: DataSettings,
    findings: Findings,
) -> list[Tile]:
    additional = [image.survey for image in images if image.role == "additional"]
    cutting = Cutting(labels, imagery.resolution_m or usual_resolution_m(additional), settings.tile_px)
    count = sum(math.prod(cutting.tile_counts(cutting.view(image.survey.grid))) for image in images)
    if count > MAX_TILES:
        findings.problems.append(
            f"The images would make {count:,} tiles, and the limit is {MAX_TILES:,}. "
            "Give fewer, or raise data.tile_px or data.resolution_m."
        )
        findings.raise_problems()
    tiles: list[Tile] = []
    # A scene's tiles have a pool of their own, as a task that waits for its own pool can block it.
    with thread_pool() as image_pool, thread_pool() as tile_pool:
        block_tiles = grouping.block_tiles(count)
        tiler = Tiler(folder, imagery, cutting, block_tiles, tile_pool, findings)
        for done, cut in enumerate(image_pool.map(lambda one: tiler.cut(one.pair, one.role), images), 1):
            tiles += cut
            level, progress = logging.DEBUG if done % 500 else logging.INFO, (done, len(images))
            log.log(level, "Checked %d of %d images", *progress, extra={"progress": progress})
    return tiles


def _check_whole(
    tiles: Sequence[Tile],
    images: Sequence[Surveyed],
    sources: Sequence[Source],
    labels: LabelSchema,
    settings: DataSettings,
    findings: Findings,
) -> None:
    for role in {image.role for image in images}:
        uris = [image.pair.image for image in images if image.role == role]
        missed = [uri for uri in uris if uri in findings.not_covered]
        if len(missed) == len(uris):
            findings.problems += [findings.not_covered[uri] for uri in missed]
        elif missed:
            findings.left_out["not covered by the labels"] += [Path(uri).name for uri in missed]
    for name, count in Counter(tile.item.name for tile in tiles).items():
        if count > 1 and not findings.problems:
            findings.problems.append(
                f"{count} images or tiles would be named {name}. Rename one of the files."
            )
    # Only masks can be inverted, and an earlier dataset has passed this check.
    with_masks = {image.role for image in images if not image.pair.labels.are_vectors}
    for role, source in {source.role: source for source in reversed(sources)}.items():
        items = [tile.item for tile in tiles if tile.item.role == role]
        share = sum(summary.pooled_shares(items)) if items else 0
        if not items and not findings.problems:
            reasons = "; ".join(findings.left_out)
            findings.problems.append(
                f"Nothing in {source.root} is left to train on ({reasons}). Check the files."
            )
        elif labels.kind != ROADS.kind:
            if items and not share and not findings.problems:
                findings.problems.append(f"The labels of {source.root} are all empty. Check the files.")
        elif items and not share and not findings.problems:
            findings.problems.append(
                f"The labels of {source.root} have no road at all. Roads must be 1, or above half of full "
                "brightness; name another value, or one that the files call nodata, in data.road_values."
            )
        elif role in with_masks and settings.max_road_share < share < 1:
            findings.problems.append(
                f"The labels of {source.root} are {share:.0%} road, so they look inverted. Set "
                "data.road_values=0 if roads are black, or data.max_road_share=1 if they are right."
            )
