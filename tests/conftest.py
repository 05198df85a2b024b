import os
from pathlib import Path

import pytest
from hypothesis import settings

# google-auth reads this at import; without it, it probes for a metadata server.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.pop("KUBERNETES_SERVICE_HOST", None)  # Tests that run in a pod must leave its cluster alone.
# Only `make test-kubeflow`, which is given a bucket, may find the developer's own keys and endpoints.
if "KUBEFLOW_SCRATCH" not in os.environ:
    for variable in [name for name in os.environ if name.startswith(("AWS_", "MINIO_"))]:
        del os.environ[variable]
    for variable in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        os.environ[variable] = os.devnull
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def keras():
    from roadseg.models import backend

    backend.start("cpu")
    import keras

    return keras


@pytest.fixture(scope="session")
def scene_shards(tmp_path_factory):
    """Twelve generated scenes, three of them for validation, and four more as additional data."""
    from roadseg.data.demo_scenes import write_scenes
    from roadseg.settings.loading import load_settings
    from roadseg.stages.augment import augment
    from roadseg.stages.fetch import fetch

    folder = tmp_path_factory.mktemp("scenes")
    settings = load_settings(assignments=["augment.validation_share=0.25", "augment.variants=1"])
    write_scenes(folder / "main", pairs=12, test_images=0, seed=0)
    write_scenes(folder / "more", pairs=4, test_images=0, seed=1)
    sources = {"data": folder / "main/training", "additional": folder / "more/training"}
    fetch(folder / "dataset", **sources, settings=settings.data, area=settings.area)
    augment(folder / "dataset", folder / "shards", settings.augment)
    return folder / "shards"
