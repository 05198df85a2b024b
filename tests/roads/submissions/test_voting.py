import numpy as np
import pytest
from tests.stubs import noise

from roadseg.errors import InputError
from roadseg.prediction.sources import open_predictions
from roadseg.settings.prediction import EnsembleSettings
from roadseg.stages.vote import vote


def voted(tmp_path, texts, weights=(), **options):
    files = [tmp_path / f"{index}.csv" for index in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    vote(files, tmp_path / "out.csv", EnsembleSettings(weights=weights), **options)
    return (tmp_path / "out.csv").read_text()


def runs(flags):
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)) + 1
    edges[1::2] -= edges[::2]
    return f"ImageId,EncodedPixels\na.png,{' '.join(map(str, edges))}\n"


YES_NO = "id,prediction\n001_0_0,1\n001_0_16,0\n"
NO_YES = "Id;Prediction\n001_0_16;1\n001_0_0;0\n"


def test_patches_vote_by_id_and_weight(tmp_path):
    assert voted(tmp_path, [YES_NO, NO_YES, YES_NO]) == YES_NO
    assert voted(tmp_path, [YES_NO, NO_YES, YES_NO], (1, 3, 1)) == "id,prediction\n001_0_0,0\n001_0_16,1\n"


def test_a_tie_is_background_however_weights_round(tmp_path):
    assert ",1" not in voted(tmp_path, [YES_NO, YES_NO, NO_YES], (0.1, 0.2, 0.3))


def test_a_sample_sets_header_and_order(tmp_path):
    (tmp_path / "sample.csv").write_text(NO_YES)
    result = voted(tmp_path, [YES_NO], sample_submission=str(tmp_path / "sample.csv"))
    assert result == "Id,Prediction\n001_0_16,0\n001_0_0,1\n"


def test_runs_vote_as_their_pixels_would(tmp_path):
    masks = noise(4, 500) > 128
    assert voted(tmp_path, [runs(mask) for mask in masks], (3, 1, 1, 1)) == runs([3, 1, 1, 1] @ masks > 3)
    assert voted(tmp_path, [runs(np.zeros(5, bool))] * 2) == "ImageId,EncodedPixels\na.png,\n"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (YES_NO.replace("001_0_16", "002_0_0"), r"0\.csv: 002_0_0\. Missing from .*1\.csv: 001_0_16\."),
        (YES_NO + "001_0_0,1\n", "several rows for 001_0_0"),
        (runs(np.ones(5, bool)), "a run-length one"),
    ],
)
def test_files_that_do_not_match_are_refused(tmp_path, other, message):
    with pytest.raises(InputError, match=message):
        voted(tmp_path, [YES_NO, other])
    assert not (tmp_path / "out.csv").exists()


def test_classes_stay_apart(tmp_path):
    files = [tmp_path / f"{name}.csv" for name in "abc"]
    for file, runs in zip(files, [("1 4", "11 4"), ("1 4", ""), ("11 4", "11 2")], strict=True):
        file.write_text(f"ImageId,ClassId,EncodedPixels\nx.jpg,1,{runs[0]}\nx.jpg,2,{runs[1]}\n")
    vote(files, tmp_path / "out.csv", EnsembleSettings())
    assert (tmp_path / "out.csv").read_text() == "ImageId,ClassId,EncodedPixels\nx.jpg,1,1 4\nx.jpg,2,11 2\n"
    with open_predictions(files[0]) as predictions:
        assert predictions.labels.meaning == "overlapping (1, 2)"
