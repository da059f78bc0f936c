"""The packaged model, with default settings. Each bound is a little under docs/performance.md."""

import pytest

from benchmarks.accuracy import scores
from models.runtime.detector import Detector
from service.demo import SCENE


@pytest.fixture(scope="module")
def detector():
    return Detector.open(None)


def test_terrace(detector, data):
    found = scores(detector, data / "terrace/test.yaml", data / "terrace/test/truth.csv")
    assert found["moda"] >= 95 and found["mota"] >= 94 and found["idf1"] >= 92, found


def test_multiviewx(detector, data):
    found = scores(detector, data / "multiviewx/site.yaml", data / "multiviewx/truth.csv")
    assert found["moda"] >= 90, found


def test_the_demo_scene(detector):
    found = scores(detector, SCENE / "site.yaml", SCENE / "truth.csv")
    assert found["moda"] >= 97 and found["mota"] >= 97 and found["idf1"] >= 95, found
