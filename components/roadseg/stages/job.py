"""All that decides one step's result, besides its input artifacts.

Pipeline caches compare a step's arguments and nothing else. A job is such an argument: it holds the
settings that the step reads and no others, with digests of the code and the outside files that it uses.
"""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from roadseg import storage
from roadseg.code_digest import code_digest
from roadseg.data.files.content_digest import content_digest
from roadseg.errors import InputError, RoadsegError
from roadseg.settings.run import Settings


class Job(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sections: dict[str, Any] = {}
    """Parts of Settings, as in a run's config.json."""
    code: str = ""
    sources: dict[str, str] = {}
    """The digest of each outside file or folder, by URI."""
    generation: str = ""
    """Invalidates a cluster's cache: it changes once cached artifacts have been deleted from the bucket."""
    member: int | None = None
    part: tuple[int, int] | None = None
    """A region's shard: index and count."""

    @classmethod
    def of(cls, stage: str, settings: Settings, *sections: str, sources: Iterable[str | None] = ()) -> Self:
        uris = [uri for uri in sources if uri]
        if missing := [uri for uri in uris if not storage.exists(uri)]:
            raise InputError("\n".join(f"{uri} does not exist. Check the path." for uri in missing))
        return cls(
            sections=settings.model_dump(mode="json", include=set(sections)),
            code=code_digest(f"roadseg.stages.{stage}"),
            sources={uri: content_digest(uri) for uri in uris},
        )

    @property
    def settings(self) -> Settings:
        """Sections that the job lacks have their defaults."""
        return Settings.model_validate(self.sections)

    def check_sources(self) -> None:
        """A result made from newer files must not be cached under the digests of the older ones."""
        for uri, digest in self.sources.items():
            if not storage.exists(uri) or content_digest(uri) != digest:
                raise RoadsegError(f"{uri} changed after the run began. Start the run again.")
