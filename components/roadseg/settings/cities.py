"""The cities that `area.cities` knows, as rough boxes over built-up land: west, south, east, north."""

import difflib

CITIES = {
    "atlanta": (-84.47, 33.69, -84.30, 33.85),
    "boston": (-71.17, 42.28, -71.05, 42.40),
    "chicago": (-87.80, 41.72, -87.62, 41.98),
    "dallas": (-96.90, 32.70, -96.70, 32.90),
    "denver": (-105.06, 39.65, -104.86, 39.79),
    "houston": (-95.53, 29.66, -95.28, 29.86),
    "las-vegas": (-115.30, 36.06, -115.06, 36.26),
    "los-angeles": (-118.42, 33.90, -118.17, 34.10),
    "miami": (-80.34, 25.73, -80.20, 25.90),
    "new-york": (-73.99, 40.62, -73.78, 40.76),
    "philadelphia": (-75.25, 39.92, -75.10, 40.07),
    "phoenix": (-112.22, 33.40, -111.98, 33.62),
    "san-francisco": (-122.51, 37.71, -122.39, 37.80),
    "seattle": (-122.39, 47.52, -122.28, 47.72),
    "berlin": (13.28, 52.45, 13.50, 52.57),
    "london": (-0.25, 51.44, 0.02, 51.58),
    "paris": (2.25, 48.81, 2.42, 48.91),
    "zurich": (8.47, 47.36, 8.59, 47.42),
}
PAPER_CITIES = ("los-angeles", "chicago", "houston", "phoenix", "philadelphia", "san-francisco", "boston")


def city_keys(name: str) -> tuple[str, ...]:
    """The keys of CITIES that a name, as a person types it, stands for."""
    key = "-".join(name.lower().replace("_", " ").replace("ü", "u").split())
    if key == "paper":
        return PAPER_CITIES
    if key not in CITIES:
        nearest = difflib.get_close_matches(key, CITIES, 1, 0)[0]
        raise ValueError(
            f"'{name}' is not a known city. Did you mean '{nearest}'? For any other place, use area.bbox"
        )
    return (key,)
