import re
import runpy
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(ROOT / "docker/requirements.py")
LAYERS = SCRIPT["layers"](ROOT / "pyproject.toml")
TRAIN_AND_PREDICT = (
    "roadseg/models/",
    "roadseg/tasks/losses",
    "roadseg/prediction/onnx_model",
    "roadseg/tasks/box_losses",
    "roadseg/training/baselines",
    "roadseg/training/events",
    "roadseg/training/learner",
)


def names(requirements):
    return {re.match(r"[\w.-]+", line)[0] for line in requirements}


def test_the_light_image_has_kfp_and_no_tensorflow():
    assert "kfp" in names(LAYERS["light"])
    assert "tensorflow" in names(LAYERS["training"]) - names(LAYERS["light"])


def test_every_requirement_is_pinned():
    pins = "".join((ROOT / name).read_text() for name in ("constraints.txt", "docker/constraints.txt"))
    pinned = set(re.findall(r"^([\w.-]+)==", pins, re.MULTILINE))
    assert set().union(*map(names, LAYERS.values())) <= pinned


def test_only_train_and_predict_import_what_the_light_image_lacks():
    lacking = [
        module
        for module, distributions in packages_distributions().items()
        if {name.replace("_", "-") for name in distributions} <= SCRIPT["NOT_IN_LIGHT_IMAGE"]
    ]
    pattern = re.compile(rf"(?<!if TYPE_CHECKING:\n)^ *(import|from) ({'|'.join(lacking)})\b", re.MULTILINE)
    sources = [path for root in ("components", "pipelines") for path in (ROOT / root).rglob("*.py")]
    importers = [path.as_posix() for path in sources if pattern.search(path.read_text())]
    assert importers
    assert [path for path in importers if not any(part in path for part in TRAIN_AND_PREDICT)] == []
