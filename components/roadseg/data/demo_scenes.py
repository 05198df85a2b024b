"""Generated aerial scenes for the demo: fields, houses and trees around streets, with exact masks."""

from pathlib import Path

import cv2
import numpy as np

from roadseg.arrays import Bytes

SIDE_PX = 128
OVERSAMPLING = 2
GROUND = ((88, 128, 66), (112, 142, 74), (150, 152, 84), (168, 142, 92), (132, 108, 70), (74, 112, 62))
ROOFS = ((178, 84, 62), (150, 70, 56), (204, 122, 84), (232, 226, 212), (70, 104, 156))
CANVAS_PX = SIDE_PX * OVERSAMPLING


def write_scenes(folder: Path, *, pairs: int, test_images: int, seed: int) -> None:
    """training/images and training/groundtruth, test/test_N.png, and their masks in test_labels/."""
    places = [
        *(
            (f"training/images/scene_{n}.png", f"training/groundtruth/scene_{n}.png")
            for n in range(1, pairs + 1)
        ),
        *((f"test/test_{n}.png", f"test_labels/test_{n}.png") for n in range(1, test_images + 1)),
    ]
    for index, names in enumerate(places):
        image, mask = draw_scene(np.random.default_rng([seed, index]))
        for name, pixels in zip(names, (image[..., ::-1], mask), strict=True):
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def draw_scene(rng: np.random.Generator) -> tuple[Bytes, Bytes]:
    """An RGB image and its road mask."""
    heading = rng.uniform(0, np.pi)
    image, mask = _fields(rng, heading), np.zeros((CANVAS_PX, CANVAS_PX), np.uint8)
    streets = _streets(rng, heading)
    for points, width in streets:
        cv2.polylines(image, [points], False, (186, 182, 168), width + 5)  # pavement
    for points, width in streets:
        grey = int(rng.integers(84, 108))
        cv2.polylines(image, [points], False, (grey, grey + 2, grey + 10), width)
        cv2.polylines(mask, [points], False, 255, width)
    for points, _ in streets:
        cv2.polylines(image, list(points.reshape(-1, 4, 2)[:, :2].copy()), False, (206, 204, 190), 1)
    room = cv2.distanceTransform(255 - mask, cv2.DIST_L2, 3)
    _add_houses(rng, image, room, heading)
    _add_trees(rng, image, room)

    size = (SIDE_PX, SIDE_PX)
    lit = cv2.resize(image, size, interpolation=cv2.INTER_AREA) * rng.uniform(0.9, 1.1)
    mottle = cv2.resize(rng.normal(0, 4, (16, 16)), size, interpolation=cv2.INTER_CUBIC)
    lit += (mottle + rng.normal(0, 3, size))[..., None]
    return np.clip(lit, 0, 255).astype(np.uint8), np.asarray(
        cv2.resize(mask, size, interpolation=cv2.INTER_AREA), np.uint8
    )


def _fields(rng: np.random.Generator, heading: float) -> Bytes:
    image = np.full((CANVAS_PX, CANVAS_PX, 3), GROUND[0], np.uint8)
    for _ in range(14):
        _box(image, rng.uniform(0, CANVAS_PX, 2), rng.uniform(50, 140, 2), heading, _shade(rng, GROUND))
    return image


def _streets(rng: np.random.Generator, heading: float) -> list[tuple[np.ndarray, int]]:
    """Gently bent lines across the scene, each with its width."""
    streets = []
    along = np.linspace(-CANVAS_PX, CANVAS_PX, 96)
    offsets = rng.uniform(-0.3, 0.3, 3) * CANVAS_PX
    offsets[2] = offsets[0] - np.sign(offsets[0]) * rng.uniform(0.4, 0.55) * CANVAS_PX
    for index in range(rng.integers(1, 4)):
        angle = heading + index * np.pi / 2 + rng.normal(0, 0.08)
        across = offsets[index] + rng.uniform(0, 16) * np.sin(along / 70 + rng.uniform(0, 2 * np.pi))
        points = (along + 1j * across) * np.exp(1j * angle) + CANVAS_PX * (0.5 + 0.5j)
        streets.append(
            (np.column_stack([points.real, points.imag]).astype(np.int32), int(rng.integers(24, 36)))
        )
    return streets


def _add_houses(rng: np.random.Generator, image: Bytes, room: np.ndarray, heading: float) -> None:
    """`room` is each pixel's distance from anything built, and shrinks as houses are added."""
    beside_street = (room > 19) & (room < 30)
    for x, y in rng.integers(0, CANVAS_PX, (70, 2)).tolist():
        if beside_street[y, x] and room[y, x] > 19:
            centre, size, roof = np.array([x, y], float), rng.uniform(16, 27, 2), _shade(rng, ROOFS)
            _box(image, centre + 3, size, heading, (44, 56, 38))  # shadow
            _box(image, centre, size, heading, roof)
            ridge = size[1] / 4 * np.array([-np.sin(heading), np.cos(heading)])
            _box(image, centre + ridge, size * (1, 0.5), heading, tuple(0.84 * value for value in roof))
            cv2.circle(room, (x, y), 30, 0, -1)


def _add_trees(rng: np.random.Generator, image: Bytes, room: np.ndarray) -> None:
    for x, y in rng.integers(0, CANVAS_PX, (rng.integers(20, 70), 2)).tolist():
        if room[y, x] > 4:  # Some crowns hang over the street.
            radius, green = int(rng.integers(5, 11)), int(rng.integers(72, 100))
            cv2.circle(image, (x + 2, y + 2), radius, (30, 46, 28), -1)
            cv2.circle(image, (x, y), radius, (40, green, 40), -1)
            cv2.circle(image, (x - 2, y - 2), radius // 2, (58, green + 18, 50), -1)


def _shade(rng: np.random.Generator, colours: tuple[tuple[int, int, int], ...]) -> tuple[float, ...]:
    return tuple((rng.choice(colours) + rng.normal(0, 5, 3)).tolist())


def _box(
    image: Bytes, centre: np.ndarray, size: np.ndarray, heading: float, colour: tuple[float, ...]
) -> None:
    corners = cv2.boxPoints((centre.tolist(), size.tolist(), float(np.degrees(heading))))
    cv2.fillConvexPoly(image, corners.round().astype(np.int32), colour)
