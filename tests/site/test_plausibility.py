from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from calibration.area import share_seen
from calibration.camera import Camera
from calibration.checks import check_pose, facing_the_floor
from calibration.errors import UserError
from calibration.lenses import FisheyeLens, PinholeLens
from service.site.site import load_site
from tests.support.sites import corner_camera, entry, inline, rolled, write_site


def camera_to_world(camera):
    return replace(camera, rotation=camera.rotation.T, translation=camera.position)


def random_rigs(count):
    """Cameras from eye level to overhead, and the area that each looks at."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        middle, half = rng.uniform(-10, 10, 2), rng.uniform(2, 12)
        position = np.array([*(middle + rng.uniform(-1.3, 1.3, 2) * half), rng.uniform(1.2, 12)])
        target = [*(middle + rng.uniform(-0.4, 0.4, 2) * half), rng.uniform(0, 1.5)]
        lens, focal = (FisheyeLens(), 350) if rng.random() < 0.2 else (PinholeLens(), 900)
        camera = Camera.looking_at(position, target, focal, (1280, 720), lens)
        yield rolled(camera, rng.normal(0, 2)), shapely.box(*(middle - half), *(middle + half))


@pytest.mark.parametrize(
    ("scale", "cause"),
    [(100, "300 m above.*units: cm"), (1000, "3000 m above.*units: mm"), (0.01, "0.03 m.*units")],
)
def test_wrong_units_are_refused_with_the_height(tmp_path, scale, cause):
    camera = corner_camera()
    wrong = replace(camera, translation=camera.translation * scale)
    with pytest.raises(UserError, match=f"camera 'door'.*{cause}"):
        load_site(write_site(tmp_path, entry(camera=wrong)))


def test_an_area_that_no_camera_sees_is_refused_with_the_coverage(tmp_path):
    with pytest.raises(UserError, match=r"coverage is 0%.*calibration's frame"):
        load_site(write_site(tmp_path, entry(), area={"x": [-30, -20], "y": [-30, -20]}))


def test_one_blind_camera_among_others_is_a_warning(tmp_path, caplog):
    away = Camera.looking_at(np.array([-2.0, -1, 3]), [-6, -6, 0], 600, (640, 360), PinholeLens())
    site = load_site(write_site(tmp_path, entry(), entry("yard", camera=away)))
    assert list(site.rig.cameras) == ["door", "yard"]
    assert "'yard' sees none of the area" in caplog.text


def test_negative_depths_are_converted_and_no_pixel_moves(data):
    site = load_site(data / "multiviewx/site.yaml")
    points = np.random.default_rng(0).uniform([0, 0, 0], [25, 16, 1.8], (200, 3))
    for camera in site.rig.cameras.values():
        assert camera.position[2] == pytest.approx(2.5, abs=0.01)
        assert share_seen(camera, site.rig.area) > 0.4
        given, seen = inline(camera), points[camera.sees(points)]
        pose = np.array(given["rotation"]), np.array(given["translation"])
        expected, _ = cv2.projectPoints(seen, *pose, camera.matrix, np.array(given["distortion"]))
        np.testing.assert_allclose(camera.project(seen)[0], expected.reshape(-1, 2), atol=0.01)


def test_camera_to_world_is_refused_with_the_cause(tmp_path, data):
    terrace = load_site(data / "terrace/test.yaml").rig.cameras.values()
    for camera in [*terrace, *map(corner_camera, range(4))]:
        wrong = entry("wrong", camera=camera_to_world(camera))
        with pytest.raises(UserError, match=r"'wrong'.*camera-to-world"):
            load_site(write_site(tmp_path, entry(), wrong))


@pytest.mark.parametrize("roll", [0, 90, 180, -90])
def test_true_calibrations_pass_untouched(roll):
    for camera, area in random_rigs(150):
        camera = rolled(camera, roll)
        assert facing_the_floor(camera, area) is camera
        check_pose("true", camera, area)


def test_most_reversed_poses_are_noticed(caplog):
    noticed = 0
    for camera, area in random_rigs(150):
        caplog.clear()
        try:
            wrong = facing_the_floor(camera_to_world(camera), area)
            check_pose("wrong", wrong, area)
            noticed += bool(caplog.records) or not share_seen(wrong, area)
        except UserError:
            noticed += 1
    assert noticed >= 0.85 * 150  # looking straight down, a pose and its inverse are alike


def test_a_trusted_pose_is_taken_as_it_is(tmp_path):
    askew = camera_to_world(corner_camera())
    trusted = entry("askew", calibration=inline(askew, trusted=True))
    assert len(load_site(write_site(tmp_path, entry(), trusted)).rig.cameras) == 2
