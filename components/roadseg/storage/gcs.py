"""The connection to Google Cloud Storage, and its failures in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from google.api_core.exceptions import (
    ClientError,
    Forbidden,
    GoogleAPIError,
    NotFound,
    RetryError,
    Unauthorized,
)
from google.api_core.retry import if_exception_type
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError, TransportError
from google.cloud.storage import Bucket, Client
from google.cloud.storage.exceptions import DataCorruption
from google.cloud.storage.retry import DEFAULT_RETRY
from requests import RequestException

from roadseg.errors import InputError, RoadsegError, TransientError
from roadseg.storage.address import Address
from roadseg.storage.bucket import no_such_bucket

RETRY = DEFAULT_RETRY.with_delay(initial=0.25, maximum=16)


@cache
def _client(process: int, emulator: str | None) -> Client:
    """The arguments are the cache's key: connections must not cross a fork or outlive their endpoint."""
    connect = Client
    if "KUBERNETES_SERVICE_HOST" in os.environ:  # Workload Identity may not answer in a pod's first seconds.
        connect = RETRY.with_predicate(if_exception_type(DefaultCredentialsError)).with_timeout(30)(Client)
    # Kubeflow's launcher reads the same variable and takes only HOST:PORT, while this library needs a scheme.
    options = {"api_endpoint": f"http://{emulator}"} if emulator and "://" not in emulator else None
    # Objects need no project, and a user's login often has none.
    return connect(project=None, client_options=options)


def bucket_of(address: Address) -> Bucket:
    with explained(address):
        # The library takes an empty variable for an unset one.
        return _client(os.getpid(), os.environ.get("STORAGE_EMULATOR_HOST")).bucket(address.bucket)


@contextmanager
def explained(uri: str | Address) -> Iterator[None]:
    try:
        yield
    except NotFound:
        raise no_such_bucket(uri) from None
    except Forbidden as error:
        raise InputError(
            f"Access to {uri} is denied ({error.errors[0]['message'] if error.errors else 403}). The account "
            "needs roles/storage.objectViewer on the bucket to read, and roles/storage.objectUser to write."
        ) from None
    except (GoogleAPIError, GoogleAuthError, RequestException, DataCorruption) as error:
        cause = error.cause if isinstance(error, RetryError) else error
        if isinstance(cause, Unauthorized | GoogleAuthError) and not _may_pass(cause):
            raise InputError(
                f"Cannot sign in to Google Cloud for {uri}: {cause}\nRun `gcloud auth application-default "
                "login`, or on a cluster set up Workload Identity."
            ) from None
        raise (TransientError if _may_pass(cause) else RoadsegError)(
            f"The transfer of {uri} failed: {cause}. Check the connection and run the command again."
        ) from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, GoogleAuthError):
        # On GKE, a metadata server that does not answer gives a RefreshError caused by a TransportError.
        return error.retryable or any(isinstance(e, TransportError) for e in (error, error.__cause__))
    return not isinstance(error, ClientError) or error.code in (408, 429)
