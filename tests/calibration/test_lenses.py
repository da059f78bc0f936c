import cv2
import numpy as np
import pytest

from calibration.camera import Camera
from calibration.coverage import at_height
from calibration.errors import CalibrationError
from calibration.lenses import FisheyeLens, PinholeLens, TsaiLens

SIZE = (1280, 720)
SEEDS = range(8)


def random_camera(rng, lens, focal=900):
    position = rng.uniform([-8, -8, 2], [8, 8, 8])
    return Camera.looking_at(position, [*rng.uniform(-1, 1, 2), 0], focal, SIZE, lens)


def random_pinhole(rng):
    scales = [0.15, 0.03, 0.003, 0.003, 0.005, 0.05, 0.01, 0.002, 0.002, 0.001, 0.002, 0.001]
    return PinholeLens(tuple((rng.uniform(-1, 1, 12) * scales)[: rng.choice([4, 5, 8, 12])]))


def random_fisheye(rng):
    return FisheyeLens(tuple(rng.uniform(-1, 1, 4) * [0.04, 0.005, 0.001, 0.0001]))


def random_tsai(rng):
    return TsaiLens(rng.uniform(-0.1, 0.4))


def points_in_view(rng, camera):
    points = rng.uniform([-10, -10, 0], [10, 10, 2], (3000, 3))
    in_front = (points @ camera.rotation.T + camera.translation)[:, 2] > 0.1
    points = points[camera.sees(points) & in_front]
    assert len(points) > 50
    return points


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", [random_pinhole, random_fisheye, random_tsai])
def test_a_pixels_ray_projects_back_to_it(seed, make):
    rng = np.random.default_rng(seed)
    camera = random_camera(rng, make(rng), focal=1100)
    pixels = rng.uniform(0, SIZE, (500, 2))
    rays, valid = camera.rays(pixels)
    again, still_valid = camera.project(camera.position + rays * rng.uniform(1, 20, (500, 1)))
    assert valid.all() and still_valid.all()
    np.testing.assert_allclose(again, pixels, atol=0.01)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("make", "oracle", "focal"),
    [(random_pinhole, cv2.projectPoints, 900), (random_fisheye, cv2.fisheye.projectPoints, 400)],
)
def test_projection_agrees_with_opencv(seed, make, oracle, focal):
    rng = np.random.default_rng(seed)
    camera = random_camera(rng, make(rng), focal)
    points = points_in_view(rng, camera)
    pose = cv2.Rodrigues(camera.rotation)[0], camera.translation
    expected, _ = oracle(points[:, None], *pose, camera.matrix, np.array(camera.lens.distortion))
    np.testing.assert_allclose(camera.project(points)[0], expected.reshape(-1, 2), atol=0.01)


@pytest.mark.parametrize(
    "lens",
    [
        PinholeLens((-0.4, 0, 0, 0, 0)),
        PinholeLens((-0.43, 0.61, 0.008, 0.002, -0.69)),
        FisheyeLens((-0.1, 0, 0, 0)),
        FisheyeLens(),
        TsaiLens(-0.3),
    ],
    ids=repr,
)
def test_floor_beside_and_behind_never_folds_back_into_the_picture(lens):
    camera = Camera.looking_at(np.array([0, 0, 2.5]), [0, 4, 0], 500, SIZE, lens)
    steps = np.linspace(-30, 30, 200)
    floor = at_height(np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2), 0)
    seen = floor[camera.sees(floor)]
    rays, _ = camera.rays(camera.project(seen)[0])
    towards = seen - camera.position
    cosines = (rays * towards).sum(1) / np.linalg.norm(towards, axis=1)
    assert len(seen) > 1000
    assert cosines.min() > np.cos(np.radians(2))


def test_a_fisheye_sees_past_ninety_degrees():
    camera = Camera.looking_at(np.array([0, 0, 3.0]), [0, 5, 3], 300, SIZE, FisheyeLens())
    assert camera.sees(np.array([[5, -0.5, 3], [0, -5, 3]])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("kind", "coefficients"),
    [(PinholeLens, (0.1,) * 3), (PinholeLens, (0.1,) * 14), (FisheyeLens, (0.1,) * 5)],
)
def test_coefficients_that_fit_no_model_are_refused(kind, coefficients):
    with pytest.raises(CalibrationError, match="coefficients"):
        kind(coefficients)
