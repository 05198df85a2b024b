"""The connections for s3:// and minio://, their retries, and their failures in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import boto3
import botocore.session
import tenacity
from botocore import exceptions
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from roadseg.errors import InputError, RoadsegError, TransientError
from roadseg.storage.address import Address
from roadseg.storage.base import TRANSFER_THREADS
from roadseg.storage.bucket import no_such_bucket

KUBEFLOW_ENDPOINT = "http://seaweedfs.kubeflow:9000"
ATTEMPTS = 5
BACKOFF_S = 0.5
"""It doubles with each attempt, so a wrong endpoint fails in about 8 seconds."""

_CONFIG = Config(
    connect_timeout=3,
    read_timeout=30,
    # botocore's retries cover neither status 429 nor a cut download, so Connection.call does all retrying.
    retries={"mode": "standard", "total_max_attempts": 1},
    max_pool_connections=2 * TRANSFER_THREADS,
    # Uploads carry Content-MD5. SeaweedFS ignores the CRC32 that botocore would add, and others refuse it.
    request_checksum_calculation="when_required",
)
_VARIABLE_PREFIXES = {"s3": "AWS_", "minio": "MINIO_"}
_KEY_ADVICE = {
    "s3": "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile or role in use.",
    "minio": "Set MINIO_ACCESS_KEY and MINIO_SECRET_KEY to the keys of Kubeflow's object store.",
}
_ENDPOINT_VARIABLES = {"s3": "AWS_ENDPOINT_URL or the region", "minio": "MINIO_ENDPOINT_URL"}
_PASSING_CODES = ("BadDigest", "ConditionalRequestConflict", "IncompleteBody", "RequestTimeout", "Throttling")
_PASSING_ERRORS = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    exceptions.CredentialRetrievalError,
)


class Connection:
    def __init__(self, address: Address) -> None:
        prefix = _VARIABLE_PREFIXES[address.scheme]
        variables = {name: os.environ.get(name) for name in list(os.environ) if name.startswith(prefix)}
        # A pod's Secret leaves unused keys empty, and botocore would take "" for a region or a profile.
        for name in [name for name, value in variables.items() if not value]:
            os.environ.pop(name, None)
            del variables[name]
        if address.scheme == "minio" and not {"MINIO_ACCESS_KEY", "MINIO_SECRET_KEY"} <= variables.keys():
            raise InputError(f"There are no keys for {address}. {_KEY_ADVICE['minio']}")
        with explained(address):
            try:
                self._client = _client(address.scheme, os.getpid(), frozenset(variables.items()))
            except ValueError as error:  # This is how botocore refuses a malformed endpoint.
                raise InputError(
                    f"Cannot reach {address}: {error}. Check {_ENDPOINT_VARIABLES[address.scheme]}. An "
                    "endpoint starts with http:// or https://."
                ) from None

    def call(self, operation: str, address: Address, **parameters: Any) -> dict[str, Any]:
        """One request about an object or a prefix, with retries. The reply's `Body` is read to bytes."""
        parameters["Prefix" if operation == "list_objects_v2" else "Key"] = address.name

        def attempt() -> dict[str, Any]:
            reply: dict[str, Any] = getattr(self._client, operation)(Bucket=address.bucket, **parameters)
            return reply | {"Body": reply["Body"].read()} if "Body" in reply else reply

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(BACKOFF_S) + tenacity.wait_random(0, BACKOFF_S),
            reraise=True,
        )(attempt)


@cache
def _client(scheme: str, process: int, variables: frozenset[tuple[str, str]]) -> Any:
    """The arguments are the cache's key: connections must not cross a fork or outlive their settings."""
    if scheme == "s3":
        return boto3.Session().client("s3", config=_CONFIG)
    # Each tuple is a setting's key in a profile, its variable, its default and its type. With no key or
    # variable, the user's AWS setup cannot reach this connection.
    unset = {
        "profile": (None, None, None, None),
        "ca_bundle": (None, None, None, None),
        "config_file": (None, None, os.devnull, None),
        "credentials_file": (None, None, os.devnull, None),
        "defaults_mode": (None, None, "legacy", None),
    }
    return boto3.Session(botocore_session=botocore.session.Session(unset)).client(
        "s3",
        endpoint_url=os.environ.get("MINIO_ENDPOINT_URL", KUBEFLOW_ENDPOINT),
        aws_access_key_id=os.environ["MINIO_ACCESS_KEY"],
        aws_secret_access_key=os.environ["MINIO_SECRET_KEY"],
        region_name="us-east-1",
        config=_CONFIG.merge(Config(use_fips_endpoint=False, use_dualstack_endpoint=False)),
    )


def status_of(error: ClientError) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])


def code_of(error: ClientError) -> str:
    """S3's name for the error. A reply to HEAD has no body, so there it is only the status."""
    return str(error.response.get("Error", {}).get("Code") or status_of(error))


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, ClientError):
        return status_of(error) in (408, 429, 500, 502, 503, 504) or code_of(error) in _PASSING_CODES
    # A retry can mend a cut TLS stream, but not an untrusted certificate or https:// to a plain server.
    lasting = isinstance(error, exceptions.SSLError) and any(
        reason in str(error) for reason in ("CERTIFICATE_VERIFY_FAILED", "WRONG_VERSION_NUMBER")
    )
    return isinstance(error, _PASSING_ERRORS) and not lasting


@contextmanager
def explained(address: Address) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise _failure(address, error) from None


def _failure(address: Address, error: BotoCoreError | ClientError) -> RoadsegError:
    keys, endpoint = _KEY_ADVICE[address.scheme], _ENDPOINT_VARIABLES[address.scheme]
    cause = str(error).rstrip(".")
    if isinstance(error, ClientError):
        reason = error.response.get("Error", {}).get("Message") or code_of(error)
        cause = f"status {status_of(error)}, {reason.rstrip('.')}"
    if _may_pass(error):
        return TransientError(
            f"The transfer of {address} failed: {cause}. Check the connection and {endpoint}, and run the "
            "command again."
        )
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return InputError(f"Cannot sign in for {address}: {cause}. {keys}")
    if isinstance(error, ClientError) and code_of(error) == "NoSuchBucket":
        return no_such_bucket(address)
    if isinstance(error, ClientError) and status_of(error) in (401, 403):
        return InputError(
            f"Access to {address} is denied ({cause}). {keys} The account needs s3:ListBucket and "
            "s3:GetObject to read, and s3:PutObject and s3:DeleteObject to write."
        )
    return InputError(f"Cannot use {address}: {cause}. Check the path, the keys and {endpoint}.")
