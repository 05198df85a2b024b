"""The connection to Google Cloud Storage, and its failures in plain words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from google.api_core.exceptions import Forbidden, GoogleAPIError, NotFound, RetryError, Unauthorized
from google.api_core.retry import if_exception_type
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
from google.cloud.storage import Bucket, Client
from google.cloud.storage.exceptions import DataCorruption
from google.cloud.storage.retry import DEFAULT_RETRY
from requests import RequestException

from roadseg.errors import InputError, RoadsegError

RETRY = DEFAULT_RETRY.with_delay(initial=0.25, maximum=16)
URI = re.compile(r"gs://([a-z0-9][a-z0-9._-]+[a-z0-9])(?:/(.*))?", re.DOTALL)


@cache
def _client(process: int, emulator: str | None) -> Client:
    """The arguments are the cache's key: connections must not cross a fork or outlive their endpoint."""
    connect = Client
    if "KUBERNETES_SERVICE_HOST" in os.environ:  # Workload Identity may not answer in a pod's first seconds.
        connect = RETRY.with_predicate(if_exception_type(DefaultCredentialsError)).with_timeout(30)(Client)
    return connect(project=None)  # Objects need no project, and a user's login often has none.


def locate(uri: str) -> tuple[Bucket, str]:
    """The bucket of a URI, and the object's name in it."""
    match = URI.fullmatch(uri)
    if not match or {"", ".", ".."} & set(uri.removeprefix("gs://").rstrip("/").split("/")):
        raise InputError(
            f"{uri} is not a valid address. Write gs://bucket/folder/name, with the bucket in lower case "
            "and no '..', '.' or doubled slash."
        )
    with explained(uri):
        client = _client(os.getpid(), os.environ.get("STORAGE_EMULATOR_HOST"))
    return client.bucket(match[1]), match[2] or ""


@contextmanager
def explained(uri: str) -> Iterator[None]:
    try:
        yield
    except NotFound:
        raise InputError(f"Cannot reach {uri}: there is no such bucket. Check its name.") from None
    except Forbidden as error:
        raise InputError(
            f"Access to {uri} is denied ({error.errors[0]['message'] if error.errors else 403}). The account "
            "needs roles/storage.objectViewer on the bucket to read, and roles/storage.objectUser to write."
        ) from None
    except (GoogleAPIError, GoogleAuthError, RequestException, DataCorruption) as error:
        cause = error.cause if isinstance(error, RetryError) else error
        if isinstance(cause, Unauthorized | GoogleAuthError):
            raise InputError(
                f"Cannot sign in to Google Cloud for {uri}: {cause}\nRun `gcloud auth application-default "
                "login`, or on a cluster set up Workload Identity."
            ) from None
        raise RoadsegError(
            f"The transfer of {uri} failed: {cause}. Check the connection and run the command again."
        ) from None
