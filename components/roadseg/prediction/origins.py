"""Work out the origin of predictions. Paths do not count, as shards may come from different machines."""

from roadseg import storage
from roadseg.artifacts.manifest import kind_of, manifest_digest
from roadseg.artifacts.origin import Origin
from roadseg.data.files.content_digest import content_digest
from roadseg.settings.prediction import PredictSettings


def imagery_digest(images: storage.Uri) -> str:
    is_artifact = storage.file_size(images) is None and kind_of(images) is not None
    return manifest_digest(images) if is_artifact else content_digest(str(images))


def origin_of(model: storage.Uri, imagery: str, settings: PredictSettings) -> Origin:
    """`imagery` is a shard's `imagery_digest`, or else empty."""
    return Origin(model=manifest_digest(model), imagery=imagery, settings=settings.model_dump(mode="json"))
