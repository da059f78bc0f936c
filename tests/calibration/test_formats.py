import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from calibration.errors import UserError
from calibration.formats import read_camera
from calibration.formats.inline import InlineForm
from calibration.lenses import FisheyeLens, PinholeLens, TsaiLens
from tests.support.sites import corner_camera, inline

CAMERA = corner_camera(lens=PinholeLens((-0.2, 0.05, 0.001, -0.002, 0.0)))
POINTS = np.random.default_rng(0).uniform([1, 1, 0], [5, 5, 2], (50, 3))


def assert_same_view(camera, expected=CAMERA):
    assert camera.image_size == expected.image_size
    np.testing.assert_allclose(camera.project(POINTS)[0], expected.project(POINTS)[0], atol=1e-3)


def write_opencv(path, flags=0, **changes):
    nodes = {
        "image_width": 640,
        "image_height": 360,
        "camera_matrix": CAMERA.matrix,
        "distortion_coefficients": np.array([CAMERA.lens.distortion]),
        "rvec": cv2.Rodrigues(CAMERA.rotation)[0],
        "tvec": CAMERA.translation[:, None] * 100,
        **changes,
    }
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE | flags)
    for name, value in nodes.items():
        if value is not None:
            storage.write(name, value)
    storage.release()
    return path


@pytest.mark.parametrize("suffix", ["xml", "yml", "json"])
@pytest.mark.parametrize("flags", [0, cv2.FILE_STORAGE_BASE64], ids=["plain", "base64"])
def test_opencv_files_are_told_from_their_content(tmp_path, suffix, flags):
    text = write_opencv(tmp_path / f"camera.{suffix}", flags).read_text()
    path = tmp_path / "saved on Windows.txt"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_same_view(read_camera([path], InlineForm(units="cm")))


def test_other_common_names_and_a_rotation_matrix(tmp_path):
    usual = dict.fromkeys(["camera_matrix", "rvec"])
    path = write_opencv(tmp_path / "c.yml", **usual, K=CAMERA.matrix, R=CAMERA.rotation)
    assert_same_view(read_camera([path], InlineForm(units="cm")))


@pytest.mark.parametrize("lens", [CAMERA.lens, FisheyeLens((0.1, 0, 0, 0)), TsaiLens(0.2)])
def test_the_inline_form_round_trips_through_a_file(tmp_path, lens):
    camera, path = corner_camera(lens=lens), tmp_path / "camera.yaml"
    path.write_text("".join(f"{key}: {value}\n" for key, value in inline(camera).items()))
    assert_same_view(read_camera([path], InlineForm()), camera)


@pytest.mark.parametrize(
    ("changes", "stated", "cause"),
    [
        ({}, {}, "add `units"),
        ({"image_width": None}, {"units": "cm"}, "add `image_size"),
        ({}, {"units": "cm", "image_size": (1280, 720)}, "disagree on the image_size"),
        ({"rvec": None}, {"units": "cm"}, "no rotation"),
        ({"rvec": np.array([[110.0, 20, 5]])}, {"units": "cm"}, "radians"),
        ({"rvec": np.ones((3, 3))}, {"units": "cm"}, "orthonormal"),
        ({"camera_matrix": CAMERA.matrix.T}, {"units": "cm"}, "row by row"),
        ({"tvec": np.full((3, 1), np.nan)}, {"units": "cm"}, "numbers only"),
        ({"distortion_coefficients": np.ones((4, 1))}, {"units": "cm"}, "lens: fisheye"),
        ({"distortion_coefficients": None, "lens_dist": np.ones((5, 1))}, {}, "lens_dist"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(tmp_path, changes, stated, cause):
    with pytest.raises(UserError, match=cause):
        read_camera([write_opencv(tmp_path / "c.xml", **changes)], InlineForm(**stated))


@pytest.mark.parametrize("suffix", ["xml", "yml"])
def test_a_cut_off_file_gives_a_message_or_the_right_camera(tmp_path, suffix):
    path = write_opencv(tmp_path / f"c.{suffix}")
    text, refused = path.read_text(), 0
    for length in range(0, len(text), 7):
        path.write_text(text[:length])
        try:
            assert_same_view(read_camera([path], InlineForm(units="cm")))
        except UserError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("number", range(4))
def test_tsai_files_obey_tsais_equations(data, number):
    path = data / f"terrace/calibration/terrace-tsai-c{number}.xml"
    tsai = {k: float(v) for part in ElementTree.parse(path).getroot() for k, v in part.items()}
    camera = read_camera([path], InlineForm())
    points = POINTS[camera.sees(POINTS)]
    pixels, _ = camera.project(points)

    rx, ry, rz = (cv2.Rodrigues(np.eye(3)[i] * tsai[f"r{a}"])[0] for i, a in enumerate("xyz"))
    local = 1000 * points @ (rz @ ry @ rx).T + [tsai["tx"], tsai["ty"], tsai["tz"]]
    distorted = (pixels - [tsai["cx"], tsai["cy"]]) * [tsai["dpx"] / tsai["sx"], tsai["dpy"]]
    undistorted = distorted * (1 + tsai["kappa1"] * (distorted**2).sum(1, keepdims=True))
    assert len(points) > 20
    np.testing.assert_allclose(undistorted, tsai["focal"] * local[:, :2] / local[:, 2:], atol=1e-4)


def test_wildtracks_labelled_feet_project_onto_their_boxes(data):
    folder = data / "wildtrack"
    people = json.loads(min(folder.glob("annotations_positions/*.json")).read_text())
    names = ["CVLab1", "CVLab2", "CVLab3", "CVLab4", "IDIAP1", "IDIAP2", "IDIAP3"]
    for view, name in enumerate(names):
        files = [f"intrinsic_zero/intr_{name}.xml", f"extrinsic/extr_{name}.xml"]
        stated = InlineForm(units="cm", image_size=(1920, 1080))
        camera = read_camera([folder / "calibrations" / file for file in files], stated)
        errors = []
        for person in people:
            box, cell = person["views"][view], person["positionID"]
            if box["xmax"] > 0:
                feet = np.array([-3 + 0.025 * (cell % 480), -9 + 0.025 * (cell // 480), 0])
                errors.append(abs(camera.project(feet)[0][0] - (box["xmin"] + box["xmax"]) / 2))
        assert np.median(errors) < 20


def test_intrinsics_from_opencvs_sample_combine_with_an_inline_pose(data):
    pose = InlineForm(rotation=(2, 0, 0), translation=(0, 2, 3))
    camera = read_camera([data / "calibration/opencv-intrinsics.yml"], pose)
    assert camera.image_size == (640, 480)
    assert camera.lens.distortion[0] == pytest.approx(-0.26637, abs=1e-5)
