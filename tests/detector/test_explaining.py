import numpy as np
import pytest

from models.detector.explaining import UNRIVALLED, explaining_away
from tests.support.sites import corner_camera

CAMERAS = [corner_camera(0), corner_camera(1)]
GHOST = np.array([3.0, 3.0])


def towards(camera, metres):
    way = camera.position[:2] - GHOST
    return GHOST + metres * way / np.linalg.norm(way)


def test_a_ghost_on_two_lines_of_sight_loses_and_the_people_on_them_do_not():
    positions = np.array([towards(CAMERAS[0], 0.6), towards(CAMERAS[1], 0.6), GHOST, [0.5, 5]])
    changes = explaining_away(CAMERAS, (), positions, np.array([0.99, 0.98, 0.7, 0.6]))
    assert changes[[0, 1, 3]] == pytest.approx(UNRIVALLED, abs=0.05)
    assert changes[2] < UNRIVALLED - 2


def test_a_camera_that_shows_somebody_apart_speaks_for_them():
    positions, scores = np.array([towards(CAMERAS[0], 0.6), GHOST]), np.array([0.99, 0.7])
    hidden, shown = (explaining_away(CAMERAS[:count], (), positions, scores)[1] for count in (1, 2))
    assert UNRIVALLED - shown == pytest.approx((UNRIVALLED - hidden) / 2, abs=0.05)
