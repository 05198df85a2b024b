import pytest

from roadseg.errors import InputError
from roadseg.settings.loading import load_settings


def area(*assignments):
    return load_settings(assignments=[f"area.{assignment}" for assignment in assignments]).area


def test_nothing_is_requested_by_default_and_the_route_is_open():
    assert not area().requested
    assert area("bbox=1, 2, 3, 4").requested
    assert area().imagery_source == "naip"


def test_cities_as_people_type_them():
    assert area("cities=Los Angeles, ZÜRICH,los_angeles").cities == ("los-angeles", "zurich")
    assert len(area("cities=paper").cities) == 7


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("http://127.0.0.1/{Z}/{Y}/{X}?api_key={key}", "xyz"),
        ("http://127.0.0.1/wms?Layers=a", "wms"),
        ("http://127.0.0.1/ImageServer/exportImage", "naip"),
        ("http://127.0.0.1/a.TIF?{key}", "cog"),
        ("gs://bucket/a.tif", "cog"),
    ],
)
def test_the_address_gives_the_source(url, source):
    assert area(f"url={url}").imagery_source == source


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["bbox=36.2,-115.2,36.3,-115.1"], "longitude first"),
        (["bbox=1,2,3"], "four numbers"),
        (["bbox=179,0,-179,1"], "west below east"),
        (["cities=Bostn"], "Did you mean 'boston'"),
        (["source=xyz"], "Set area.url"),
        (["url=127.0.0.1/{z}/{x}/{y}"], "must start with"),
        (["url=http://127.0.0.1/{z}/{x}"], "needs {z}, {x} and {y}"),
        (["url=http://127.0.0.1/{z}/{x}/{y}{r}"], "any other name in braces"),
        (["url=http://127.0.0.1/wms", "source=WMS"], "LAYERS"),
        (["source=google", "tile_px=512"], "above 400"),
        (["count=1000001"], "area.count"),
    ],
)
def test_bad_settings_name_the_fix(assignments, message):
    with pytest.raises(InputError, match=message):
        area(*assignments)


@pytest.mark.parametrize(
    "assignment",
    [
        "url=http://127.0.0.1/{z}/{x}/{y}?access_token=hunter2",
        "url=http://127.0.0.1/wms?LAYERS=a&ApiKey=hunter2",
        "url=http://me:hunter2@127.0.0.1/a.tif",
        "url=http://127.0.0.1/a.tif?se=2030&sig=hunter2",
        "overpass_url=http://127.0.0.1/api?key=hunter2",
    ],
)
def test_a_key_in_an_address_is_refused_without_repeating_it(assignment):
    with pytest.raises(InputError, match=r"ROADSEG_\w+_KEY") as refusal:
        area(assignment)
    assert "hunter2" not in str(refusal.value)
