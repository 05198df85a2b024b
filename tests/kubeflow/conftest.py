import os
import shlex
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from tests.kubeflow.deployment import BASELINES, delete, submit, succeeds, upload

from roadseg import storage
from roadseg.data.demo_scenes import write_scenes


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    if not os.environ.get("KUBEFLOW_SCRATCH"):
        pytest.skip("run through `make test-kubeflow`")
    folder = tmp_path_factory.mktemp("compiled")
    flags = ["--image", os.environ["IMAGE"], "--gpu-image", os.environ["GPU_IMAGE"]]
    flags += shlex.split(os.environ.get("COMPILE_FLAGS", ""))
    for name, file in (("train", "pipeline.yaml"), ("region", "region.yaml")):
        succeeds("compile", "--pipeline", name, "--out", folder / file, *flags)
    return folder


@dataclass
class Scenario:
    """A folder in the bucket with generated scenes, and a pipeline root that no other scenario uses."""

    packages: Path
    scenes: Path
    folder: str
    root: str

    @property
    def paths(self):
        return {"data": f"{self.folder}/training", "test": f"{self.folder}/test", "out": f"{self.folder}/run"}

    def submit(self, settings=BASELINES, **options):
        given = self.paths | {"pipeline_root": self.root, "gpu_count": 0} | options
        return submit(self.packages / "pipeline.yaml", settings, **given)

    def local_run(self, settings=BASELINES):
        out = self.scenes.parent / "local"
        data = ["--data", self.scenes / "training", "--test", self.scenes / "test"]
        succeeds("run", *data, "--out", out, *(f"--set={setting}" for setting in settings))
        return out

    def settings_with_earlier_model(self):
        """Member 1 is a model in the bucket. `lose_model` takes it away, and gives the way to put it back."""
        upload(self.local_run() / "members/0/model", f"{self.folder}/model")
        return [*BASELINES, f"members.1.model={self.folder}/model"]

    def lose_model(self):
        uri = f"{self.folder}/model/manifest.json"
        content = storage.read_bytes(uri)
        storage.remove(uri)
        return lambda: storage.write_bytes(uri, content)


@pytest.fixture
def scenario(packages, tmp_path, request):
    name = f"roadseg-test-{uuid.uuid4().hex[:8]}"
    folder = storage.join(os.environ["KUBEFLOW_SCRATCH"], name)
    root = storage.join(os.environ.get("SCRATCH_ROOT") or os.environ["KUBEFLOW_SCRATCH"], f"{name}-root")
    write_scenes(tmp_path / "scenes", pairs=8, test_images=2, seed=0)
    upload(tmp_path / "scenes", folder)
    failed = request.session.testsfailed
    yield Scenario(packages, tmp_path / "scenes", folder, root)
    if request.session.testsfailed == failed:  # A failure's files stay, to be looked at.
        delete(folder)
        delete(root)


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    browser = shutil.which("chromium") or shutil.which("google-chrome")
    assert browser, "The UI's scenarios need chromium or google-chrome on PATH"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=browser, args=quiet)
        page = opened.new_page(viewport={"width": 1500, "height": 950})
        page.set_default_timeout(120_000)
        yield page
