"""Get the file of an encoder's ImageNet weights. It loads no Keras, so a run can try before it trains."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from roadseg import storage
from roadseg.errors import InputError, TransientError
from roadseg.settings.networks import NETWORKS, KerasWeights, TimmWeights
from roadseg.settings.training import Member
from roadseg.storage import digest_of

KERAS_SITE = "https://storage.googleapis.com/tensorflow/keras-applications"
TIMM_FILE = "model.safetensors"
TIMEOUT_S = 30


def source_of(net: str) -> str:
    weights = _weights_of(net)
    if isinstance(weights, KerasWeights):
        return f"{KERAS_SITE}/{weights.file}"
    return f"https://huggingface.co/{weights.repository}/resolve/main/{TIMM_FILE}"


def download_for(members: Iterable[Member]) -> None:
    """Fill the caches, in which the members' trainers then find their files."""
    for net in dict.fromkeys(m.net for m in members if m.weights == "imagenet" and not m.model):
        imagenet_file(net)


def imagenet_file(net: str) -> Path:
    weights = _weights_of(net)
    try:
        return _from_keras(weights) if isinstance(weights, KerasWeights) else _from_hub(weights.repository)
    except Exception as error:  # The two clients' errors have no common base.
        raise (TransientError if _may_pass(error) else InputError)(
            f"Cannot download ImageNet weights for {net} ({error}). Fetch {source_of(net)} on a connected "
            "machine and set train.weights to that file, or set train.weights=none to train without them."
        ) from None


def _weights_of(net: str) -> KerasWeights | TimmWeights:
    weights = NETWORKS[net].imagenet
    assert weights, "the settings allow weights only for pretrained encoders"
    return weights


def _may_pass(error: BaseException | None) -> bool:
    """The hub's client reports a failed request as a missing file, with the request's error as the cause."""
    import httpx
    from huggingface_hub import errors

    if error is None or isinstance(error, errors.OfflineModeIsEnabled):
        return False
    if (reply := getattr(error, "response", None)) is not None:
        return bool(reply.status_code in (408, 429) or reply.status_code >= 500)
    hub_error = errors.HTTPError  # type: ignore[attr-defined]  # The base class of its own HTTP library.
    broken = (httpx.RequestError, hub_error, ConnectionError, TimeoutError)
    return isinstance(error, broken) or _may_pass(error.__cause__)


def _from_keras(weights: KerasWeights) -> Path:
    """Kept where Keras keeps it. The write is atomic, as members may start together."""
    import httpx

    _, name, md5 = weights
    path = Path(os.environ.get("KERAS_HOME", "~/.keras"), "models", Path(name).name).expanduser()
    if not path.is_file() or digest_of(path) != md5:
        reply = httpx.get(f"{KERAS_SITE}/{name}", follow_redirects=True, timeout=TIMEOUT_S)
        if reply.is_error:
            raise httpx.HTTPStatusError(f"status {reply.status_code}", request=reply.request, response=reply)
        if hashlib.md5(reply.content, usedforsecurity=False).hexdigest() != md5:
            raise ValueError("the file has a wrong checksum")
        storage.write_bytes(path, reply.content)
    return path


def _from_hub(repository: str) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True
    cached = try_to_load_from_cache(repository, TIMM_FILE)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, TIMM_FILE))
