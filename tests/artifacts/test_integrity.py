"""Damage that keeps a file's size."""

import shutil
from pathlib import Path

import pytest
from tests.stubs import noise, save_png, save_predictions

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest
from roadseg.artifacts.ledger import LEDGER
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.errors import InputError
from roadseg.settings.prediction import PredictSettings
from roadseg.settings.training import Member
from roadseg.stages.predict import predict
from roadseg.stages.train import train

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]
RELEASED = Path(__file__).parents[1] / "released/8611785"


def flip_a_bit(uri):
    content = bytearray(storage.read_bytes(uri))
    content[len(content) // 2] ^= 1
    storage.write_bytes(uri, bytes(content))


@pytest.mark.parametrize("rewritten", [False, True], ids=["as 0.2.0 wrote it", "copied without a ledger"])
def test_a_flipped_bit_in_a_graph_stops_a_prediction(tmp_path, rewritten):
    run = shutil.copytree(RELEASED / "run", tmp_path / "run")
    model = run / "members/1/model"
    if rewritten:
        ModelManifest.read(model).write(model)
        (run / LEDGER).unlink()
    image = save_png(tmp_path / "a.png", noise(64, 64, 3))
    predict(model, image, tmp_path / "before", PredictSettings())
    flip_a_bit(model / "graph.bin")
    with pytest.raises(InputError, match=r"members/1/model .* graph\.bin does not match its checksum"):
        predict(model, image, tmp_path / "after", PredictSettings())


def test_a_shard_overwritten_at_the_same_size_stops_a_training(scene_shards, tmp_path):
    shards = shutil.copytree(scene_shards, tmp_path / "shards")
    (shards / "3.npy").write_bytes(bytes((shards / "3.npy").stat().st_size))
    with pytest.raises(InputError, match=r"3\.npy does not match"):
        train(shards, tmp_path / "model", Member(net="logistic"))


@pytest.mark.parametrize("with_ledger", [True, False])
def test_damage_is_found_in_every_store_and_in_nested_artifacts(root, with_ledger):
    out = storage.join(root, "maps")
    with new_artifact(out) as folder:
        save_predictions(folder, {"a": noise(32, 32)}, validation={"b": noise(32, 32)})
    if not with_ledger:
        storage.remove(storage.join(out, LEDGER))
    flip_a_bit(storage.join(out, "validation/maps/b.png"))
    assert PredictionsManifest.read(out).maps == ("a.png",)
    with pytest.raises(InputError, match=r"maps/b\.png does not match"):
        PredictionsManifest.read(storage.join(out, "validation"))


def test_checking_an_artifact_in_a_bucket_downloads_none_of_its_files(gcs, monkeypatch):
    with new_artifact(f"{gcs.root}/run") as folder:
        save_predictions(folder / "predictions", {"a": noise(32, 32)})
    monkeypatch.delattr(storage, "local_copy")
    assert PredictionsManifest.read(f"{gcs.root}/run/predictions").maps == ("a.png",)


def test_a_ledger_does_not_judge_an_artifact_that_was_put_in_the_place_of_its_own(tmp_path):
    dataset = shutil.copytree(RELEASED / "dataset", tmp_path / "dataset")
    flip_a_bit(dataset / "masks/scene_1.png")
    with pytest.raises(InputError, match=r"scene_1\.png does not match"):
        DatasetManifest.read(dataset)
    with (dataset / "manifest.json").open("a") as manifest:
        manifest.write("\n")
    assert DatasetManifest.read(dataset).items
