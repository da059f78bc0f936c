"""`adapt` with the real teacher, on clips short enough for a test."""

import json
import shutil
import threading
import time
from pathlib import Path

import cv2
import pytest
import torch

from calibration.errors import UserError
from models.runtime.folder import MANIFEST, WEIGHTS
from service.ingest.source import Source
from service.site.site import load_site
from service.training import adaptation, sampling
from service.training.sampling import sampled_sets
from tests.support.footage import copy_site
from tests.support.rtsp import Publisher, free_port, mediamtx, wait_until
from tests.support.service import assert_refused, serving, voxtrack


def test_a_running_service_takes_the_adapted_model(short_site, tmp_path, model):
    site = shutil.copytree(short_site.parent, tmp_path / "site") / short_site.name
    out = shutil.copytree(model, tmp_path / "adapted")
    # A few steps cannot be relied on to win, and winning is not what this tests.
    prelude = (
        "from service.training import adaptation; adaptation._STEPS_PER_FRAME = 1\n"
        "from models.training.adaptation import verdict; verdict.SITE_TOLERANCE = 30"
    )
    result = voxtrack("adapt", site, "--out", out, "--minutes", 4, install="", prelude=prelude)
    assert result.returncode == 0 and "Wrote the adapted model" in result.stdout, result
    record = json.loads((out / MANIFEST).read_text())["training"][-1]
    assert f"{record['held_out_moda'][1]:.1f}" in result.stdout and record["held_out_moda"][0] > 70
    assert (out / "previous" / WEIGHTS).read_bytes() == (model / WEIGHTS).read_bytes()
    assert (out / WEIGHTS).read_bytes() != (model / WEIGHTS).read_bytes()

    with serving(site) as service:
        wait_until(lambda: service.http.get("/v1/tracks").json()["tracks"])
        own = out.rename(site.parent / "data/model")
        assert service.http.post("/v1/model/reload").is_success
        assert f"Model: {own}" in service.log.read_text()


def test_a_worse_model_is_not_kept(short_site, tmp_path, model, monkeypatch):
    def ruin(network, *_):
        with torch.no_grad():
            network.bev.detection_head[-1].bias[0] = -50
        return iter(())

    monkeypatch.setattr(adaptation, "train", ruin)
    monkeypatch.setattr(sampling, "_LEAST_GAP", 0.55)
    verdict = adaptation.adapt_model(short_site, tmp_path, None, time.monotonic() + 240)
    assert not verdict.accepted and verdict.held_out_moda[1] == 0
    assert (tmp_path / WEIGHTS).read_bytes() == (model / WEIGHTS).read_bytes()


def test_an_empty_site_gets_a_message_and_no_model(short_site, data, tmp_path):
    floor = cv2.imread(str(min((data / "backgrounds/textures").glob("*.jpg"))))
    site = copy_site(short_site, tmp_path, lambda p, _: cv2.resize(floor, p.shape[1::-1]), 20)
    assert_refused(voxtrack("adapt", site, "--out", tmp_path / "model", install=""), "looks empty")
    assert not list((tmp_path / "model").iterdir())


def test_a_long_recording_is_thinned_evenly_to_fit_in_memory(short_site, monkeypatch):
    monkeypatch.setattr(sampling, "_MOST_PIXELS", 6 * 4 * 640 * 360)
    times = sorted(one.time for one in sampled_sets(load_site(short_site).sources, 100))
    assert 3 <= len(times) <= 6 and times[0] == 0 and times[-1] > 2.5


def test_live_cameras_are_sampled(short_site):
    with mediamtx() as server:
        videos = {server.url(s.id): Path(s.location) for s in load_site(short_site).sources}
        with Publisher(videos, 4) as publisher:
            sets = sampled_sets([Source(url[-10:], url) for url in videos], 6)
            threading.Thread(target=lambda: (server.wait_for_readers(4), publisher.play())).start()
            sets = list(sets)
    assert 5 <= len(sets) <= 14 and len(sets[-1].frames) == 4


def test_cameras_that_give_nothing_are_named():
    with pytest.raises(UserError, match=r"no camera gives pictures \('yard': .*refused"):
        list(sampled_sets([Source("yard", f"rtsp://127.0.0.1:{free_port()}/yard")], 1))
