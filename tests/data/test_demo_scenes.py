from tests.geo.files import read_mask

from roadseg import storage
from roadseg.data.demo_scenes import write_scenes


def test_scenes_differ_from_each_other_and_repeat_with_their_seed(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        write_scenes(tmp_path / name, pairs=4, test_images=2, seed=seed)
    first, same, other = (storage.file_digests(tmp_path / name) for name in "abc")
    assert first == same and len({*first.values(), *other.values()}) == 24
    for folder in ("training/groundtruth", "test_labels"):
        assert all(
            0.05 < read_mask(path)[0].mean() / 255 < 0.45 for path in (tmp_path / "a" / folder).iterdir()
        )
