from contextlib import ExitStack
from functools import partial

import pytest
from tests.servers import maps
from tests.servers.loopback import Loopback
from tests.servers.town import bbox, generated_town

from roadseg.settings.area import GOOGLE_KEY, GOOGLE_SIGNING_SECRET, SECRET_VARIABLES, AreaSettings


@pytest.fixture(scope="session")
def town():
    return generated_town()


@pytest.fixture(autouse=True)
def only_made_up_keys(monkeypatch):
    for variable in SECRET_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv(GOOGLE_KEY, maps.GOOGLE_KEY)
    monkeypatch.setenv(GOOGLE_SIGNING_SECRET, maps.GOOGLE_SECRET + "\n")


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda answer, *bound, **named: stack.enter_context(Loopback(partial(answer, *bound, **named)))


@pytest.fixture
def overpass(serve, town):
    return serve(maps.overpass, town)


@pytest.fixture
def naip(serve, town):
    return serve(maps.arcgis_export, town)


@pytest.fixture
def settings(naip, overpass):
    """Makes settings for a few small samples of the town, with every address on a loopback server."""

    def make(**changes):
        values = {
            "bbox": bbox(40, 40, 360, 360),
            "tile_px": 128,
            "count": 4,
            "url": f"{naip.url}/USGSNAIPImagery/ImageServer/exportImage",
            "overpass_url": f"{overpass.url}/api/interpreter",
            "backoff_s": 0,
            "retries": 2,
        }
        return AreaSettings(**values | changes)

    return make
