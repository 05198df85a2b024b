"""Upgrade the manifests that earlier releases wrote, as they are read. Stored files are never rewritten.

Each function takes a manifest of one version, as plain JSON, to the next version. None may use today's
classes or defaults, which will change.
"""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _add_road_schema(content: Content) -> Content:
    return content | {"labels": {"kind": "roads", "classes": [{"name": "road"}]}}


def _gather_thresholds(content: Content) -> Content:
    stored = {unit: content.get(f"{unit}_threshold") for unit in ("patch", "pixel")}
    return content | {"thresholds": {unit: value for unit, value in stored.items() if value is not None}}


def _add_architecture(content: Content) -> Content:
    settings = {key: content["member"][key] for key in ("net", "decoder", "attention", "scale", "precision")}
    return content | {"architecture": settings | {"bands": len(content["imagery"]["bands"]), "outputs": 1}}


def _add_class_shares(content: Content) -> Content:
    for item in content.get("items") or [shard["item"] for shard in content.get("shards", ())]:
        item["class_shares"] = [item.pop("road_share")]
    return content


MIGRATIONS: dict[tuple[str, int], tuple[Callable[[Content], Content], ...]] = {
    ("dataset", 1): (_add_road_schema, _add_class_shares),
    ("shards", 1): (_add_road_schema, _add_class_shares),
    ("model", 1): (),  # Version 2 only added an optional 8-bit graph.
    ("model", 2): (_add_road_schema, _gather_thresholds, _add_architecture),
    ("predictions", 1): (_add_road_schema, _gather_thresholds),
    ("masks", 1): (_add_road_schema,),
    ("run", 1): (_gather_thresholds,),
}
"""By kind and version: the changes that lead to the next version."""


def can_upgrade(kind: str, version: int, target: int) -> bool:
    return version <= target and all((kind, older) in MIGRATIONS for older in range(version, target))


def upgraded(content: Content, target: int) -> Content:
    for version in range(content["version"], target):
        for change in MIGRATIONS[content["kind"], version]:
            content = change(content)
    return content
