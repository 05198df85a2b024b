"""What a run takes over from the earlier run that it fine-tunes: its imagery, and what it trained on."""

from collections.abc import Iterable, Sequence

from roadseg import storage
from roadseg.artifacts.dataset import Item
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.trained import open_trained
from roadseg.errors import InputError
from roadseg.settings.data import DataSettings
from roadseg.settings.networks import NETWORKS

# Neighbouring tiles share an edge, and rounding gives them a sliver in common.
_SLIVER_SHARE = 0.01


def earlier_models(uri: storage.Uri | None) -> dict[str, ModelManifest]:
    """By URI, the networks that have a share in a RUN's mean, or one model. None for no URI."""
    shares = open_trained(uri).weights if uri else {}
    models = {model: ModelManifest.read(model) for model, share in shares.items() if share}
    networks = {
        own: model
        for own, model in models.items()
        if (row := NETWORKS.get(model.architecture.net)) and row.kind == "encoder"
    }
    if uri and not networks:
        raise InputError(f"{uri} has only baselines, which cannot be fine-tuned. Leave --from out.")
    return networks


def inherited_settings(settings: DataSettings, uri: storage.Uri | None) -> DataSettings:
    """The earlier run's description of imagery, wherever the settings leave one open."""
    if not uri:
        return settings
    imagery = next(iter(earlier_models(uri).values())).imagery
    bands = imagery.bands if settings.bands == DataSettings().bands else settings.bands
    if len(bands) != len(imagery.bands):
        raise InputError(
            f"{uri} takes {len(imagery.bands)} bands, and data.bands has {len(bands)}. Unset it."
        )
    inherited = {
        "bands": bands,
        "infrared": settings.infrared or imagery.infrared,
        "upright": settings.upright or imagery.upright,
        "resolution_m": settings.resolution_m or imagery.resolution_m,
    }
    return settings.model_copy(update=inherited)


def seen_groups(items: Sequence[Item], models: Iterable[ModelManifest]) -> set[str]:
    """The groups that hold a picture, or ground, that one of the models has trained on."""
    groups = set[str]()
    for model in models:
        digests = {*model.trained_on, *model.inherited}
        groups.update(item.group for item in items if item.digest in digests)
        if model.ground and (placed := [item for item in items if item.corners]):
            import shapely

            outlines = shapely.polygons([item.corners for item in placed])
            shared = shapely.area(shapely.intersection(outlines, shapely.from_wkt(model.ground)))
            seen = shared > _SLIVER_SHARE * shapely.area(outlines)
            groups.update(item.group for item, is_seen in zip(placed, seen, strict=True) if is_seen)
    return groups


def ground_of(items: Iterable[Item], earlier: str = "") -> str:
    """The ground of these items and an earlier model's, as a model's manifest holds it."""
    if not (corners := [item.corners for item in items if item.corners]):
        return earlier
    import shapely

    shapes = [
        *shapely.make_valid(shapely.polygons(corners)),
        *([shapely.from_wkt(earlier)] if earlier else []),
    ]
    return str(shapely.to_wkt(shapely.union_all(shapes, grid_size=1e-7).simplify(1e-6), rounding_precision=7))
