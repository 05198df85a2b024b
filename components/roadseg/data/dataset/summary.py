"""A dataset at a glance: its contact sheet and its summary."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import CONTACT_SHEET, SUMMARY, DatasetManifest, Item, read_sample
from roadseg.artifacts.schema import ROADS, LabelSchema
from roadseg.data.files.naming import natural_key
from roadseg.data.labels.painting import painted
from roadseg.geo.scene import as_rgb

log = logging.getLogger(__name__)

SHEET_COLUMNS, SHEET_ROWS = 6, 5
CELL_PX, CAPTION_PX, GAP_PX = 240, 18, 4
CAPTION_LETTERS = 32
INVALID_COLOUR = (40, 60, 160)


def pooled_shares(items: Sequence[Item]) -> list[float]:
    shares, sizes = [item.class_shares for item in items], [item.height * item.width for item in items]
    return list(np.average(shares, axis=0, weights=sizes).tolist())


def write_summary(
    folder: Path,
    manifest: DatasetManifest,
    left_out: Mapping[str, Sequence[str]],
    dropped_samples: Mapping[str, int],
    duplicates: Sequence[tuple[str, str]],
    features: Mapping[str, Mapping[str, int]],
) -> None:
    """`dropped_samples` counts an area's samples, which have no names, by reason."""
    roles = {}
    for role in ("main", "additional"):
        if items := [item for item in manifest.items if item.role == role]:
            groups = len({item.group for item in items})
            shares = dict(zip(manifest.labels.names, pooled_shares(items), strict=True))
            roles[role] = {"items": len(items), "groups": groups} | _label_counts(
                items, shares, manifest.labels
            )
            listed = ", ".join(f"{share:.1%} {name}" for name, share in shares.items())
            log.info("%s data: %d items in %d groups, %s", role.title(), len(items), groups, listed)
            if absent := [name for name, share in shares.items() if not share and role == "main"]:
                log.warning("No pixel is labelled %s, so that cannot be learnt", " or ".join(absent))
    named = {reason: sorted(names, key=natural_key) for reason, names in sorted(left_out.items()) if names}
    for reason, names in named.items():
        log.warning("Left out %d, such as %s: %s", len(names), names[0], reason)
    if duplicates:
        log.warning(
            "%d pair(s) of items are copies or overlap, such as %s and %s. The split keeps each together",
            len(duplicates),
            *duplicates[0],
        )
    summary = roles | {
        "resolution_m": manifest.imagery.resolution_m,
        "credits": manifest.credits,
        "dropped": {reason: len(names) for reason, names in named.items()} | dict(dropped_samples),
        "dropped_names": named,
        "duplicates": duplicates,
        "reading": manifest.labels.reading,
        "features": features,
    }
    (folder / SUMMARY).write_text(json.dumps(summary, indent=1))


def _label_counts(items: Sequence[Item], shares: dict[str, float], labels: LabelSchema) -> dict[str, object]:
    if labels.kind == ROADS.kind:
        without = sum(not any(item.class_shares) for item in items)
        return {"road_share": round(shares["road"], 4), "items_without_road": without}
    return {"class_shares": {name: round(share, 4) for name, share in shares.items()}}


def write_contact_sheet(folder: Path, items: Sequence[Item], labels: LabelSchema) -> None:
    count = min(len(items), SHEET_COLUMNS * SHEET_ROWS)
    cells = [_cell(folder, items[index * len(items) // count], labels) for index in range(count)]
    columns = min(count, SHEET_COLUMNS)
    cells += [np.full_like(cells[0], 255)] * (-count % columns)
    sheet = np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, count, columns)])
    (folder / CONTACT_SHEET).write_bytes(cv2.imencode(".jpg", sheet[..., ::-1])[1].tobytes())


def _cell(folder: Path, item: Item, labels: LabelSchema) -> Bytes:
    image, mask, valid = read_sample(folder, item)
    scale = CELL_PX / max(item.height, item.width)
    width, height = (max(round(side * scale), 1) for side in (item.width, item.height))

    def shrunk(pixels: np.ndarray) -> np.ndarray:
        return np.atleast_3d(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))

    picture = shrunk(as_rgb(image)).astype(np.float32)
    paint = shrunk(painted(mask, None, labels)).astype(np.float32)
    picture += (paint[..., :3] - picture * paint[..., 3:] / 255) * 0.4
    if valid is not None:
        picture += (np.array(INVALID_COLOUR) - picture) * shrunk((~valid).astype(np.float32)) * 0.7
    cell = np.full((CELL_PX + CAPTION_PX, CELL_PX + GAP_PX, 3), 255, np.uint8)
    cell[:height, :width] = picture
    caption = item.name[-CAPTION_LETTERS:]
    cv2.putText(cell, caption, (2, CELL_PX + 13), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0), 1, cv2.LINE_AA)
    return cell
