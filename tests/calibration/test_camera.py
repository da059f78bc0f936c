from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from calibration.area import share_seen, well_seen_floor
from calibration.coverage import at_height, person_pixels, visible
from tests.support.sites import corner_camera

MIDDLE = np.array([[3.0, 3.0, 0.0]])


@pytest.mark.parametrize("size", [(160, 90), (128, 120)])
def test_resizing_moves_pixels_as_resizing_the_picture_does(size):
    camera = corner_camera()
    rays, _ = camera.rays(np.array([[419.5, 109.5]]))
    picture = np.zeros((360, 640), np.float32)
    picture[90:130, 400:440] = 1
    moments = cv2.moments(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
    pixels, _ = camera.resized(size).project(camera.position + rays)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    np.testing.assert_allclose(pixels[0], centre, atol=0.02)


def test_a_mask_hides_the_same_floor_after_resizing_and_cropping():
    mask = np.array([[300, 160], [340, 160], [340, 200], [300, 200.0]])
    camera = replace(corner_camera(), masks=(mask,))
    points = np.array([[3.0, 3, 0], [4, 2, 0]])
    for view in (camera, camera.resized((320, 180)).cropped(40, 20, (260, 150))):
        assert visible(view, points).tolist() == [False, True]


@pytest.mark.parametrize(
    ("wall", "seen"),
    [
        ([[0, 3], [3, 0]], False),
        ([[5, -1], [3, 0], [0, 3]], False),
        ([[3, 0], [6, 0]], True),  # beside the line of sight
        ([[3, 6], [6, 3]], True),  # beyond the point
        ([[-2, -5], [-2, 5]], True),  # the one that the camera hangs on
    ],
)
def test_only_a_wall_in_between_hides_a_point(wall, seen):
    assert visible(corner_camera(), MIDDLE, [np.array(wall, float)])[0] == seen


def test_person_size_matches_the_projection_of_a_distant_person():
    camera, place = corner_camera(), np.array([[18.0, 15.0]])
    feet, head = (camera.project(at_height(place, z))[0][0] for z in (0, 1.7))
    assert person_pixels(camera, place)[0] == pytest.approx(np.linalg.norm(head - feet), rel=0.15)


def test_the_default_area_is_floor_in_view_and_stops_at_walls():
    camera = corner_camera()
    floor = well_seen_floor([camera])
    assert floor.is_valid and floor.contains(shapely.Point(3, 3))
    assert share_seen(camera, floor) > 0.97
    assert max(floor.bounds) < 30
    walled = well_seen_floor([camera], [np.array([[5.0, -50], [5, 50]])])
    assert walled.bounds[2] == pytest.approx(5, abs=0.4)
    assert well_seen_floor([]).is_empty
