import shutil

import pytest

from roadseg import code_digest as code

FILES = {
    "stages/train.py": "def train():\n    from roadseg.nets.unet import build\n",
    "stages/report.py": "from roadseg.pages import render\nimport json\n",
    "nets/unet.py": "import roadseg.layers\n",
    "layers.py": "from roadseg.nets import unet\n",
    "pages/render.py": "",
    "pages/page.jinja": "<html>",
}


@pytest.mark.parametrize(
    ("edited", "affected"),
    [
        ("stages/train.py", "train"),
        ("layers.py", "train"),
        ("pages/render.py", "report"),
        ("pages/page.jinja", "report"),
    ],
)
def test_an_edit_changes_the_stages_that_reach_it(tmp_path, monkeypatch, edited, affected):
    def digests(package, files):
        for name, text in files.items():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).write_text(text)
        monkeypatch.setattr(code, "PACKAGE", package)
        return {stage: code.code_digest(f"roadseg.stages.{stage}") for stage in ("train", "report")}

    before = digests(tmp_path / "a/roadseg", FILES)
    after = digests(tmp_path / "b/roadseg", FILES | {edited: FILES[edited] + "x = 1\n"})
    assert [stage for stage in before if before[stage] != after[stage]] == [affected]


@pytest.mark.parametrize("stage", ["augment", "train", "predict"])
def test_an_edit_to_an_export_reruns_no_member(tmp_path, monkeypatch, stage):
    before = {name: code.code_digest(f"roadseg.stages.{name}") for name in (stage, "assemble")}
    copy = shutil.copytree(code.PACKAGE, tmp_path / "roadseg", ignore=shutil.ignore_patterns("__pycache__"))
    for edited in ("roads/graph/tracing.py", "roads/exports.py", "roads/evaluation.py", "report/style.css"):
        (copy / edited).write_text("")
    monkeypatch.setattr(code, "PACKAGE", copy)
    assert [name for name in before if code.code_digest(f"roadseg.stages.{name}") != before[name]] == [
        "assemble"
    ]
