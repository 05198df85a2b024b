import hashlib
import os
import subprocess
import sys

import pytest
from tests.servers.loopback import Loopback, Reply

from roadseg.errors import InputError, TransientError
from roadseg.models import imagenet
from roadseg.settings.networks import NETWORKS, KerasWeights
from roadseg.settings.training import Member

CONTENT = b"weights" * 100


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    weights = KerasWeights("Xception", "x.h5", hashlib.md5(CONTENT).hexdigest())
    monkeypatch.setitem(NETWORKS, "u_xception", NETWORKS["u_xception"]._replace(imagenet=weights))
    with Loopback(lambda call: Reply(CONTENT)) as server:
        monkeypatch.setattr(imagenet, "KERAS_SITE", server.url)
        yield server


def test_members_share_one_download_and_only_those_that_train_ask_for_it(site):
    imagenet.download_for([Member(weights="none"), Member(model="earlier"), Member(net="unet")])
    assert not site.calls
    imagenet.download_for([Member(), Member(seed=1)])
    assert imagenet.imagenet_file("u_xception").read_bytes() == CONTENT
    assert len(site.calls) == 1


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (Reply(status=403), InputError),
        (Reply(b"Log in"), InputError),
        (Reply(status=429), TransientError),
        (Reply(status=503), TransientError),
        (Reply(CONTENT, cut_short=True), TransientError),
    ],
)
def test_a_failed_download_gives_the_fix_and_leaves_nothing(site, fault, kind, tmp_path):
    site.faults.append(fault)
    with pytest.raises(kind, match=r"Cannot download .* train\.weights=none"):
        imagenet.imagenet_file("u_xception")
    assert not list(tmp_path.iterdir())


def test_timm_weights_are_downloaded_once(tmp_path):
    headers = {"X-Repo-Commit": "0" * 40, "ETag": '"abc"'}
    # A new process, as the hub's client reads its environment on import.
    code = "from roadseg.models.imagenet import imagenet_file; print(imagenet_file('resnet18').read_text())"
    with Loopback(lambda call: Reply(b"weights", headers=headers)) as server:
        environment = os.environ | {
            "HF_ENDPOINT": server.url,
            "HF_HOME": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
        }
        for first in (True, False):
            server.calls.clear()
            assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"weights\n"
            paths = {call.path for call in server.calls}
            assert paths == ({"/timm/resnet18.a1_in1k/resolve/main/model.safetensors"} if first else set())


@pytest.mark.parametrize(
    ("reply", "offline", "kind"),
    [
        (Reply(status=404), "0", "InputError"),
        (Reply(status=503), "1", "InputError"),
        (Reply(status=503), "0", "TransientError"),
        (
            Reply(CONTENT, headers={"X-Repo-Commit": "0" * 40, "ETag": '"abc"'}, cut_short=True),
            "0",
            "TransientError",
        ),
    ],
)
def test_only_the_hub_s_outages_may_pass(tmp_path, reply, offline, kind):
    code = "import time; time.sleep = lambda _: None\n"  # The hub's client waits between its own retries.
    code += "from roadseg.models.imagenet import imagenet_file; imagenet_file('resnet18')"
    with Loopback(lambda call: reply) as server:
        hub = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": offline}
        failed = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | hub, capture_output=True, text=True
        )
    assert f"{kind}: Cannot download" in failed.stderr
