import numpy as np
import pytest
import rasterio
from tests.stubs import load_maps, noise, red_channel, save_geotiff, save_model, save_png, save_predictions

from roadseg.artifacts.dataset import DatasetManifest, Item, Sample, write_sample
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.review import read_review
from roadseg.artifacts.schema import ROADS
from roadseg.errors import InputError
from roadseg.geo.imagery import Imagery
from roadseg.settings.prediction import EnsembleSettings, PredictSettings
from roadseg.stages.ensemble import ensemble
from roadseg.stages.predict import predict

BLOCK = np.ones((16, 16), np.uint8)
TRUTH = {name: np.kron(noise(20, 20, seed=i) > 180, BLOCK) * np.uint8(255) for i, name in enumerate("abcd")}
FLAT = np.zeros((32, 32), np.uint8)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    for name, mask in TRUTH.items():
        write_sample(folder, name, Sample(np.dstack([mask] * 3), mask))
    items = [
        Item(name=name, role="main", group=group, digest=name, height=320, width=320, class_shares=(0.3,))
        for name, group in zip("abcd", "1123", strict=True)
    ]
    DatasetManifest(items=tuple(items), imagery=Imagery(), labels=ROADS, credits=(), digest="").write(folder)
    return folder


def member(folder, names, spread, seed, offset=0):
    """Its validation maps are the truth, blurred by noise of that spread on each patch."""
    random = np.random.default_rng(seed)
    maps = {
        name: (TRUTH[name] / 2 + 64 + offset + np.kron(random.normal(0, spread, (20, 20)), BLOCK))
        .clip(0, 255)
        .astype("u1")
        for name in names
    }
    return save_predictions(folder / str(seed), {"test": FLAT + 10 * seed}, maps)


def fitted(folder, members, dataset, **settings):
    ensemble(members, folder / "out", EnsembleSettings(**settings), dataset=dataset)
    return PredictionsManifest.read(folder / "out")


def test_probabilities_are_averaged_not_labels(tmp_path):
    members = [save_predictions(tmp_path / str(v), {"a": FLAT + v}) for v in (120, 110, 250)]
    assert fitted(tmp_path, members, None).thresholds == {}
    assert (load_maps(tmp_path / "out")["a"] == 160).all()
    assert fitted(tmp_path, members, None, weights=(3, 0, 1)).weights == pytest.approx((0.75, 0, 0.25))
    assert abs(int(load_maps(tmp_path / "out")["a"][0, 0]) - 152.5) == 0.5


def test_weak_members_are_left_out_and_good_ones_share(tmp_path, dataset):
    members = [member(tmp_path, "abcd", spread, seed) for seed, spread in enumerate((40, 40, 400, 400))]
    weights = fitted(tmp_path, members, dataset).weights
    assert min(weights[:2]) > 0.3
    assert max(weights[2:]) < 0.05
    assert fitted(tmp_path, members, dataset, weighting="equal").weights == (0.25,) * 4


def test_folds_are_fitted_out_of_fold(tmp_path, dataset):
    members = [
        member(tmp_path, n, s, seed, 40) for seed, (n, s) in enumerate([("ab", 40), ("c", 40), ("d", 400)])
    ]
    manifest = fitted(tmp_path, members, dataset)
    assert manifest.weights == pytest.approx((0.5, 0.5, 0), abs=0.15)
    assert manifest.thresholds["patch"] == pytest.approx((128 + 40) / 255, abs=0.08)
    maps = load_maps(tmp_path / "out/validation")
    assert list(maps) == ["a", "b", "c"]
    np.testing.assert_array_equal(maps["c"], load_maps(members[1] / "validation")["c"])


def test_validation_leaves_out_all_ground_that_a_model_saw(tmp_path, dataset, monkeypatch):
    monkeypatch.setattr("roadseg.stages.predict.load_predictor", lambda *_: red_channel)
    model, image = save_model(tmp_path / "model", trained_on=("a", "d")), save_png(tmp_path / "t.png", FLAT)
    predict(model, image, tmp_path / "out", PredictSettings(), dataset=dataset)
    maps = load_maps(tmp_path / "out/validation")
    assert list(maps) == ["c"]
    np.testing.assert_array_equal(maps["c"], TRUTH["c"])


def test_a_model_that_saw_other_pixels_is_not_validated(tmp_path, dataset, monkeypatch, caplog):
    monkeypatch.setattr("roadseg.stages.predict.load_predictor", lambda *_: red_channel)
    model = save_model(tmp_path / "model", trained_on=("a", "c, cut into other tiles"))
    predict(model, save_png(tmp_path / "t.png", FLAT), tmp_path / "out", PredictSettings(), dataset=dataset)
    assert not (tmp_path / "out/validation").exists()
    assert "cannot be validated" in caplog.text


def test_review_ranks_disagreement_and_gives_its_place(tmp_path):
    first, second = np.zeros((2, 600, 600), np.uint8)
    second[256:512, 0:256], second[0:256, 256:384] = 255, 255
    members = [save_geotiff(tmp_path / f"{i}/=a.tif", m).parent for i, m in enumerate((first, second))]
    fitted(tmp_path, members, None)
    with rasterio.open(tmp_path / "out/disagreement/=a.tif") as spread:
        np.testing.assert_array_equal(spread.read(1), second)
    places = read_review(tmp_path / "out")
    assert [(p.name, p.top, p.left, p.disagreement) for p in places] == [
        ("=a", 256, 0, 1),
        ("=a", 0, 256, 0.5),
    ]
    assert (places[0].longitude, places[0].latitude) == pytest.approx((-116.9993, 36.1430), abs=1e-4)
    assert "\n'=a," in (tmp_path / "out/review.csv").read_text()


def test_members_that_do_not_match_are_named(tmp_path):
    base = save_geotiff(tmp_path / "base/a.tif", FLAT).parent
    for other, message in [
        (
            save_predictions(tmp_path / "names", {"b": FLAT}),
            r"Missing from .*base: b\. Missing from .*names: a\.",
        ),
        (save_predictions(tmp_path / "size", {"a": FLAT[:16]}), "32x32 in .*base but 32x16"),
        (save_geotiff(tmp_path / "place/a.tif", FLAT, pixel_m=1).parent, "different places"),
    ]:
        with pytest.raises(InputError, match=message):
            fitted(tmp_path, [base, other], None)
    with pytest.raises(InputError, match="3 weights for 2 members"):
        fitted(tmp_path, [base, base], None, weights=(1, 1, 1))
