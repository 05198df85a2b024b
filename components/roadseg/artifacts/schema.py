"""The label schema: what a dataset's labels mean. Every artifact that is made from the dataset carries it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Thresholds = dict[str, Annotated[float, Field(ge=0, le=1)]]
"""The numbers of a task's decision rule, under the task's own names for them."""


class LabelClass(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    values: tuple[int | str, ...] = ()
    """The class's ids and colours in the user's masks, unless their brightness is its coverage."""
    other_names: tuple[str, ...] = ()
    """The other rows of the user's table that are learnt as this class."""
    category: str = ""
    weight: float = 1
    """In the loss."""


class TableForm(BaseModel):
    """How the user's CSV of labels is spelled, so that submissions can be too."""

    model_config = ConfigDict(frozen=True)

    titles: dict[str, str]
    """The columns' titles in the file's order, by role: id, class, runs, x1, y1, x2 or y2."""
    id_has_suffix: bool = False
    id_has_class: bool = False
    """As in 12ee8b4.jpg_Flower."""


class LabelSchema(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: str
    """Chooses the task."""
    classes: tuple[LabelClass, ...]
    ignored_values: tuple[int | str, ...] = ()
    """The pixel values that mean "unlabelled" in the user's masks."""
    reading: str = ""
    """How the user's files were read, in one line for people."""
    ignored_names: tuple[str, ...] = ()
    table: TableForm | None = None
    mean_box: tuple[float, float, float, float] | None = None
    """Of boxes: left, top, right and bottom, as shares of an image's size. Scores are set beside its own."""

    @property
    def names(self) -> list[str]:
        return [label.name for label in self.classes]

    @property
    def is_exclusive(self) -> bool:
        """Whether a mask holds a class's number at each pixel, and not each class's coverage."""
        return self.kind == "classes"

    @property
    def meaning(self) -> str:
        """The kind and class names. Schemas are compatible if this is equal, whatever their mask values."""
        return f"{self.kind} ({', '.join(self.names)})"


ROADS = LabelSchema(kind="roads", classes=(LabelClass(name="road"),))
