"""No command replaces its own input, and none minds what else lies in its --out."""

import os
import shutil
from pathlib import Path

import pytest
from tests.local.commands import in_process
from tests.stubs import load_maps

from roadseg import storage
from roadseg.errors import InputError

RELEASED = Path(__file__).parents[1] / "released/8611785"
MEMBERS = " ".join(f"--model run/members/{n}/model --predictions run/members/{n}/predictions" for n in (1, 0))


@pytest.fixture
def outputs(tmp_path, monkeypatch):
    """One output of each kind, in the current folder."""
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "outputs"))
    in_process(["ensemble", "run/predictions", "--out", "x"])
    in_process(["export", "--predictions", "x", "--out", "x.csv"])
    Path("link").symlink_to("x")


@pytest.mark.parametrize(
    "command",
    [
        "ensemble x run --out x",
        "ensemble link/ run --out ./x",
        "ensemble x/maps run --out x",
        "ensemble x.csv run/submission.csv --out x.csv",
        "ensemble run/submission.csv --sample x.csv --out x.csv",
        "join x --out x",
        "predict --model run/members/0/model --images x/maps --out x",
        "check-images --images images/files/test_1.png --out images",
        "fetch --data dataset/images --labels dataset/masks --out dataset",
        "export --predictions x.csv --threshold 0.9 --out x.csv",
        "export --predictions masks --format masks --out masks",
        f"assemble --report report {MEMBERS} --ensemble run/predictions --out run",
        "run --data dataset --test run/predictions/maps --out run",
        "run --data dataset --set members=1 --set members.0.model=run/members/1/model --out run",
        "run --data dataset --set train.weights=run/members/1/model/network.keras --out run",
        "run --data dataset --set export.sample_submission=run/submission.csv --out run",
        "region --model run --images region/predictions/maps --out region",
    ],
)
def test_an_output_that_would_replace_an_input_is_refused(outputs, command):
    before = storage.file_digests(".")
    with pytest.raises(InputError, match=r"would replace .*, which is an input"):
        in_process(command.split())
    assert storage.file_digests(".") == before


def test_inputs_that_stay_as_they_are_may_lie_in_the_output(outputs):
    shutil.copytree("run/predictions", "x/mine")
    in_process(["ensemble", "x/mine", "--out", "x"])
    in_process(["deliver", "--predictions", "region/predictions", "--out", "region"])
    assert list(load_maps("x/mine")) == list(load_maps("region/predictions")) == ["test_1"]


@pytest.mark.parametrize("private", ["new/private", "x/private", "x/maps/private"])
def test_an_unreadable_folder_of_the_users_does_not_matter(outputs, private, monkeypatch):
    Path(private).mkdir(parents=True)
    scandir, out = os.scandir, Path(private).parts[0]

    def guarded(path):  # File modes do not hold root back.
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    in_process(["ensemble", "run", "--out", out])
    in_process(["deliver", "--predictions", out, "--out", "delivered"])
    assert list(load_maps("delivered/predictions")) == ["test_1"]
