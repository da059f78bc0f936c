import logging
from itertools import islice

import numpy as np
import pytest

from calibration.errors import UserError
from models.runtime.backend import BackendUnavailable
from models.runtime.backends.onnx_runtime import OnnxRuntime
from models.runtime.choice import BACKENDS
from models.runtime.detector import Detector
from service.ingest.recorded import recorded_sets
from service.site.site import load_site
from tests.support.requirements import module


def test_pytorch_and_onnx_runtime_agree_on_real_frames(data, model):
    module("torch")
    site = load_site(data / "terrace/test.yaml")
    first, second = (Detector.open(model, name).for_rig(site.rig) for name in ("torch", "cpu"))
    people = 0
    for frame_set in islice(recorded_sets(site.sources), 0, 100, 20):
        pictures = frame_set.pictures(first.picture_sizes)
        expected, found = first.detect(pictures), second.detect(pictures)
        assert found.positions == pytest.approx(expected.positions, abs=1e-3)
        assert found.scores == pytest.approx(expected.scores, abs=1e-3)
        assert found.embeddings == pytest.approx(expected.embeddings, abs=1e-3)
        people += len(found)
    assert people > 15


def faulty(fault):
    class Backend(OnnxRuntime):
        def load(self, tables):
            return fault(super().load(tables))

    return lambda folder: Backend(folder, "cpu")


def shifted(run):
    return lambda pictures: (peaks := run(pictures))._replace(offsets=peaks.offsets + 0.2)


def overflowing(run):
    def step(pictures):
        peaks = run(pictures)
        peaks.scores[0] = np.nan
        return peaks

    return step


def stale(run):
    answers = []
    return lambda pictures: answers.append(run(pictures)) or answers[0]


@pytest.mark.parametrize("fault", [shifted, overflowing, stale])
def test_a_back_end_that_answers_wrongly_is_passed_over(model, monkeypatch, caplog, fault):
    monkeypatch.setitem(BACKENDS, "tensorrt", faulty(fault))
    monkeypatch.setitem(BACKENDS, "cuda", faulty(lambda run: run))
    with caplog.at_level(logging.INFO):
        assert Detector.open(model).backend_name == "cuda"
    assert "auto chose cuda" in caplog.text
    with pytest.raises(BackendUnavailable, match=r"tensorrt .* differ from the CPU's"):
        Detector.open(model, "tensorrt")


def test_an_unknown_back_end_lists_the_known(model):
    with pytest.raises(UserError, match="auto, tensorrt, cuda, cpu, torch"):
        Detector.open(model, "gpu")
