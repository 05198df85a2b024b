"""A kfp.Client that answers or fails promptly, and its failures in plain words."""

import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from typing import Any

import kfp
from kfp.client.set_volume_credentials import ServiceAccountTokenVolumeCredentials
from kfp_server_api import ApiException
from urllib3.exceptions import HTTPError

from roadseg import storage
from roadseg.errors import InputError, RoadsegError

TIMEOUT_S = 60
SIGN_IN = "Give a valid --token or --token-file and, on a multi-user Kubeflow, your --namespace."


class UnavailableError(RoadsegError):
    """The server did not answer, or answered with a fault of its own. Asking again may work."""


class _Client(kfp.Client):
    def get_kfp_healthz(self, sleep_duration: int = 0) -> Any:
        """In place of kfp's, which has no time limit and sleeps 25 s over a wrong token."""
        reply = self._healthz_api.healthz_service_get_healthz(
            _request_timeout=TIMEOUT_S, _preload_content=False
        )
        if "json" not in reply.headers.get("Content-Type", ""):
            raise InputError(
                f"{self._existing_config.host} answers with a web page instead of the Kubeflow Pipelines "
                f"API. If that is a login page: {SIGN_IN} Otherwise --host may need /pipeline at its end."
            )
        return self._healthz_api.api_client.deserialize(reply, "V2beta1GetHealthzResponse")

    def limit_requests(self) -> None:
        api_client = self._run_api.api_client
        send = api_client.request
        api_client.request = lambda *args, **options: send(*args, **options | {"_request_timeout": TIMEOUT_S})


def connect(
    host: str, *, token: str | None = None, token_file: str | None = None, namespace: str | None = None
) -> kfp.Client:
    """`token_file` is read before each request, so that a token that is renewed there outlasts a long run."""
    # Given no host, kfp would go looking for a cluster in the kubeconfig.
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", host):
        raise InputError("--host must be an address such as http://localhost:8080, with no password in it.")
    if token and token_file:
        raise InputError("Both --token (or KF_PIPELINES_TOKEN) and --token-file are set. Give one of them.")
    # http.client would refuse such a token too, but by printing it.
    secret = storage.read_bytes(token_file) if token_file else (token or "").encode()
    if (token or token_file) and not re.fullmatch(rb"[!-~]+", secret.strip()):
        raise InputError("The token must be one word of plain ASCII, with no 'Bearer' before it.")
    with explained(host), warnings.catch_warnings(action="ignore", category=FutureWarning):
        client = _Client(
            host,
            existing_token=token and token.strip(),
            credentials=ServiceAccountTokenVolumeCredentials(token_file) if token_file else None,
            namespace=namespace or "kubeflow",  # kfp's way to say "none".
        )
        client.limit_requests()
        if client.get_kfp_healthz().multi_user and not client.get_user_namespace():
            raise InputError(f"{host} is a multi-user Kubeflow. Give --namespace with your profile's name.")
    return client


def host_of(client: kfp.Client) -> str:
    return str(client._existing_config.host)


def _reason(error: ApiException) -> str:
    """The gateway puts it in `message`, and the two upload endpoints in `error_message`."""
    try:
        body = json.loads(error.body)
        return str(body.get("message") or body["error_message"])
    except (TypeError, ValueError, KeyError, AttributeError):
        return str(error.reason)


@contextmanager
def explained(host: str) -> Iterator[None]:
    """Turn kfp.Client's errors into messages, and keep the links that it prints off standard output."""
    try:
        with redirect_stdout(io.StringIO()):
            yield
    except HTTPError as error:
        cause = getattr(error, "reason", None) or error
        raise UnavailableError(
            f"Cannot reach {host}: {cause}. Check --host, and that any port-forward is still running."
        ) from None
    except ApiException as error:
        answer = f"{host} answered {error.status}: {_reason(error).rstrip('.')}."
        if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise InputError(f"{answer} {SIGN_IN}") from None
        if error.status == HTTPStatus.NOT_FOUND:
            raise InputError(f"{answer} Check --host and any run id.") from None
        if 400 <= error.status < 500 and error.status != HTTPStatus.TOO_MANY_REQUESTS:
            raise InputError(answer) from None
        raise UnavailableError(f"{answer} Try again later.") from None
