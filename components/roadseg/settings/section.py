"""The base of every group of settings."""

import re
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator


class Section(BaseModel):
    """Frozen, and strict about keys. A field's docstring is its entry in the settings reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _fold_case(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[info.field_name or ""].annotation
        if get_origin(kind) is Literal and isinstance(value, str):
            return value.lower() if value.lower() in get_args(kind) else value
        return value


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


# Lets `--set key=a,b` stand for a list: Annotated[tuple[int, ...], CommaSeparated].
CommaSeparated = BeforeValidator(_split_commas)
AsSize = BeforeValidator(lambda value: re.split(r"\s*[xX,]\s*", value) if isinstance(value, str) else value)
Share = Annotated[float, Field(ge=0, le=1)]
