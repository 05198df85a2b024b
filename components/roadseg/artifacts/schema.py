"""The label schema: what a dataset's labels mean. Every artifact that is made from the dataset carries it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Thresholds = dict[str, Annotated[float, Field(ge=0, le=1)]]
"""The numbers of a task's decision rule, under the task's own names for them."""


class LabelClass(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    values: tuple[int | str, ...] = ()
    """The class's pixel values in the user's masks, unless their brightness is its coverage."""


class LabelSchema(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: str
    """Chooses the task."""
    classes: tuple[LabelClass, ...]
    ignored_values: tuple[int | str, ...] = ()
    """The pixel values that mean "unlabelled" in the user's masks."""
    reading: str = ""
    """How the user's files were read, in one line for people."""

    @property
    def meaning(self) -> str:
        """The kind and class names. Schemas are compatible if this is equal, whatever their mask values."""
        return f"{self.kind} ({', '.join(label.name for label in self.classes)})"


ROADS = LabelSchema(kind="roads", classes=(LabelClass(name="road"),))
