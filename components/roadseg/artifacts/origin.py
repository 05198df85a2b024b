"""What predictions were made from, by which later steps tell whether their inputs belong together."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Origin(BaseModel):
    """One model's part in them."""

    model_config = ConfigDict(frozen=True)

    model: str
    """The digest of the model's manifest, which holds its files' checksums."""
    imagery: str
    """For a shard, the digest of all the images, of which it covers some. Otherwise empty."""
    settings: dict[str, Any]
