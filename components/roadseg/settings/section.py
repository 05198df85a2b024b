"""The base of every group of settings."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class Section(BaseModel):
    """Frozen, and strict about keys. A field's docstring is its entry in the settings reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


# Lets `--set key=a,b` stand for a list: Annotated[tuple[int, ...], CommaSeparated].
CommaSeparated = BeforeValidator(_split_commas)
Share = Annotated[float, Field(ge=0, le=1)]
