"""Each stage in a container of its own. `make test-containers` builds the images and names them."""

import json
import os
import subprocess
import sys

import pytest
from kfp import components, local
from kfp.local import status, subprocess_task_handler
from tests.k8s.workflow import run_workflow

from roadseg import storage
from roadseg.data.demo_scenes import write_scenes
from roadseg.settings.loading import load_settings
from roadseg_pipelines.compiling import compile_pipeline
from roadseg_pipelines.local import runs
from roadseg_pipelines.placement import Cluster

pytest_plugins = ["tests.servers.gcs"]
pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

ENGINE, IMAGE, GPU_IMAGE = map(os.environ.get, ("ENGINE", "IMAGE", "GPU_IMAGE"))
# The network trains in TensorFlow and predicts in OpenVINO.
SETTINGS = [
    "members=logistic,unet",
    "augment.variants=1",
    "train.epochs=1",
    "train.epoch_steps=3",
    "train.crop_px=128",
    "train.batch_size=8",
    "predict.tta=none",
]
# Sums of floats depend on how many threads share them.
ENVIRONMENT = {"ROADSEG_THREADS": "1", "NO_GCE_CHECK": "true"}
IMAGE_OF_EACH_POD = [IMAGE] * 4 + [GPU_IMAGE] * 4 + [IMAGE] * 3


@pytest.fixture(scope="module", autouse=True)
def environment():
    if not IMAGE:
        pytest.skip("run through `make test-containers`, which builds the images")
    # The images' user has to write into folders that the tests make.
    umask = os.umask(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROADSEG_THREADS", ENVIRONMENT["ROADSEG_THREADS"])
        yield
    os.umask(umask)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes") / "scenes"
    write_scenes(folder, pairs=3, test_images=1, seed=0)
    return folder


@pytest.fixture(scope="module")
def local_results(scenes):
    out = scenes.parent / "local"
    runs.run(load_settings(assignments=SETTINGS), out=out, data=scenes / "training", test=scenes / "test")
    found = results(out)
    assert {row[-1:] for row in found["submission.csv"].splitlines()[1:]} == {b"0", b"1"}
    assert {"members/1/predictions/maps/test_1.png", "members/1/submission.csv"} <= found.keys()
    return found


def results(run):
    """The CSVs, and the probability maps, which show differences that a threshold hides."""
    names = [name for name in storage.list_files(run) if not name.startswith(".work/")]
    wanted = [name for name in names if name.endswith("submission.csv") or "/maps/" in name]
    return {name: storage.read_bytes(storage.join(run, name)) for name in wanted}


def contained(image, command, *flags, environment=None):
    variables = [f"--env={name}={value}" for name, value in (ENVIRONMENT | (environment or {})).items()]
    engine = [ENGINE, "run", "--rm", "--pull=never", "--cap-drop=ALL", *variables, *flags]
    return subprocess.run(
        [*engine, "--entrypoint", command[0], image, *command[1:]],
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )


def test_the_light_image_is_under_a_gigabyte(capsys):
    sizes = {}
    for image in (IMAGE, GPU_IMAGE):
        sizes[image] = json.loads(subprocess.check_output([ENGINE, "image", "inspect", image]))[0]["Size"]
        with capsys.disabled():
            print(f"\n{image}: {sizes[image] / 1e6:.0f} MB")
    assert sizes[IMAGE] < 1e9


@pytest.mark.parametrize("image", [IMAGE, GPU_IMAGE], ids=["light", "cuda"])
def test_an_image_is_not_root_and_holds_only_pinned_packages(image):
    assert contained(image, ["id", "-u"], "--network=none").stdout == "10001\n"
    installed = contained(image, ["pip", "freeze", "--exclude=roadseg"], "--network=none").stdout
    pins = contained(image, ["sh", "-c", "cat $PIP_CONSTRAINT"], "--network=none").stdout
    assert set(installed.lower().replace("_", "-").split()) <= set(pins.split())
    assert ("tensorflow==" in installed) == (image == GPU_IMAGE)


def test_the_light_image_loads_the_libraries_of_every_input_format():
    imports = "import roadseg.data.area.fetching, roadseg.stages.gather, osmium, pyogrio, pyproj, rasterio"
    contained(IMAGE, ["python", "-c", imports], "--network=none")


@pytest.mark.filterwarnings("ignore:.*(current local runner|non-Python base image)")
def test_the_compiled_pipeline_gives_the_local_results(scenes, local_results, tmp_path, monkeypatch):
    shared = tmp_path / "shared"
    shared.mkdir()
    images = []

    def run_in_container(task):
        images.append(task.image)
        mounts = [f"--volume={shared}:{shared}", f"--volume={scenes}:{scenes}:ro"]
        contained(task.image, task.full_command, "--network=none", *mounts)
        return status.Status.SUCCESS

    monkeypatch.setitem(sys.modules, "docker", None)  # Else kfp takes the folder docker/ for Docker's SDK.
    # kfp's DockerRunner takes a failed podman container for a success.
    monkeypatch.setattr(subprocess_task_handler.SubprocessTaskHandler, "run", run_in_container)
    monkeypatch.setattr(local.config.LocalExecutionConfig, "instance", None)
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(shared / "steps"))
    compile_pipeline(tmp_path / "pipeline.yaml", cluster=Cluster(IMAGE, GPU_IMAGE))
    components.load_component_from_file(tmp_path / "pipeline.yaml")(
        data=str(scenes / "training"),
        test=str(scenes / "test"),
        out=str(shared / "run"),
        work=str(shared / "work"),
        settings=SETTINGS,
        gpu_count="0",
    )

    assert images == IMAGE_OF_EACH_POD
    assert results(shared / "run") == local_results


def test_the_argo_template_gives_them_through_the_bucket_alone(scenes, local_results, gcs, tmp_path):
    for name in storage.list_files(scenes):
        storage.put_file(scenes / name, f"{gcs.root}/{name}")
    images = []

    def launch(image, command, environment, disk):
        images.append(image)
        disk.chmod(0o777)
        flags = ["--network=host", "--read-only", f"--volume={disk}:/tmp"]
        contained(image, command, *flags, environment=environment | {"STORAGE_EMULATOR_HOST": gcs.url})

    uris = {"data": f"{gcs.root}/training", "test": f"{gcs.root}/test", "out": f"{gcs.root}/run"}
    form = {"settings": json.dumps(SETTINGS), "gpu_count": "0"}
    run_workflow(launch, tmp_path, image=IMAGE, gpu_image=GPU_IMAGE, **uris, **form)

    assert images == IMAGE_OF_EACH_POD
    assert results(uris["out"]) == local_results
