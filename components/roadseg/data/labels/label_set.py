"""All the label files of one source, which are read by one rule, and the schema that records it."""

import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from roadseg.artifacts.schema import LabelSchema
from roadseg.data.files import naming
from roadseg.data.labels.class_masks import ClassMaskSet
from roadseg.data.labels.mask_reading import MaskReading
from roadseg.data.labels.masks import MaskSet
from roadseg.data.labels.schema import mask_schema
from roadseg.paths import suffix_of
from roadseg.settings.data import DataSettings

if TYPE_CHECKING:
    from roadseg.data.labels.class_vectors import ClassVectorSet
    from roadseg.data.labels.labelled_ground import LabelledGround
    from roadseg.data.labels.road_shapes import Roads
    from roadseg.data.labels.vector_set import VectorSet

Made = TypeVar("Made")


def is_vector(uri: str) -> bool:
    return suffix_of(uri) in (*naming.VECTOR_SUFFIXES, ".json")


class LabelSet:
    """Safe to share between threads. The libraries for vectors are slow to import, so they load on demand."""

    def __init__(self, uris: Iterable[str], settings: DataSettings, known: LabelSchema | None = None) -> None:
        """`known` is the schema of the predictions or the data that these labels go with."""
        self.settings = settings
        self.declared = mask_schema(settings, known)
        uris = list(dict.fromkeys(uris))
        self._vector_uris = [uri for uri in uris if is_vector(uri)]
        self._has_masks = len(self._vector_uris) < len(uris)
        masks = [uri for uri in uris if not is_vector(uri)]
        self.masks = (
            ClassMaskSet(masks, self.declared) if self.declared.is_exclusive else MaskSet(masks, settings)
        )
        self._made: dict[str, Any] = {}
        self._lock = threading.RLock()

    @property
    def vectors(self) -> "VectorSet | ClassVectorSet":
        from roadseg.data.labels.class_vectors import ClassVectorSet
        from roadseg.data.labels.vector_set import VectorSet

        if self.declared.is_exclusive:
            return self._once(
                "vectors", lambda: ClassVectorSet(self._vector_uris, self.declared, self.settings)
            )
        return self._once("vectors", lambda: VectorSet(self._vector_uris, self.settings))

    @property
    def given_area(self) -> "Roads":
        from roadseg.data.labels.drawing import read_area

        return self._once("area", lambda: read_area(str(self.settings.labelled_area)))

    def ground(self, uri: str) -> "LabelledGround":
        from roadseg.data.labels.labelled_ground import LabelledGround

        return self._once(f"ground of {uri}", lambda: LabelledGround(self.vectors.roads(uri)))

    def schema(self) -> LabelSchema:
        """With what the files showed."""
        readings = [self.masks.reading()] if self._has_masks else []
        text = "; ".join(map(str, [*readings, *([self.vectors] if self._vector_uris else [])]))
        classes = self.declared.classes
        if readings and isinstance(readings[0], MaskReading):
            classes = (classes[0].model_copy(update={"values": readings[0].road_values}),)
        return self.declared.model_copy(update={"classes": classes, "reading": text})

    def features(self) -> dict[str, dict[str, int]]:
        """How many were drawn and left out, by kind."""
        sides = {"drawn": True, "left_out": False} if self._vector_uris else {}
        return {side: self.vectors.by_kind(drawn) for side, drawn in sides.items()}

    def _once(self, key: str, make: Callable[[], Made]) -> Made:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            return cast(Made, self._made[key])
