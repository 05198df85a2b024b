"""The addresses of objects: SCHEME://bucket/name."""

import posixpath
import re
from typing import NamedTuple

from roadseg.errors import InputError

SCHEMES = ("gs", "s3", "minio")
"""The last is Kubeflow Pipelines' name for its own S3 store."""
_ADDRESS = re.compile(r"([a-z0-9]+)://([a-z0-9][a-z0-9._-]+[a-z0-9])(?:/(.*))?", re.DOTALL)


class Address(NamedTuple):
    scheme: str
    bucket: str
    name: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.name}"


def scheme_of(uri: str) -> str | None:
    """None unless the URI leads to a bucket."""
    return next((scheme for scheme in SCHEMES if uri.startswith(f"{scheme}://")), None)


def has_odd_part(name: str) -> bool:
    """Whether a disk would read the name as another one, which may lie outside its folder."""
    return not {"", ".", ".."}.isdisjoint(name.split("/"))


def without_dots(uri: str) -> str:
    """A bucket has no `..`, but mosaics name their tiles so. On a disk it stays, as it may follow a link."""
    return posixpath.normpath(uri).replace(":/", "://", 1) if scheme_of(uri) else uri


def parse(uri: str) -> Address:
    scheme, _, path = uri.partition("://")
    match = _ADDRESS.fullmatch(uri)
    if not match or has_odd_part(path.rstrip("/")):
        raise InputError(
            f"{uri} is not a valid address. Write {scheme}://bucket/folder/name, with the bucket in lower "
            "case and no '..', '.' or doubled slash."
        )
    return Address(scheme, match[2], match[3] or "")
