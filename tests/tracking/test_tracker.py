import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from models.detections import Detections
from models.evaluation.metrics import evaluate
from models.tracking.assignment import best_pairs
from models.tracking.motion import Motion
from models.tracking.settings import TrackerSettings
from models.tracking.tracker import Tracker
from tests.support.walkers import THRESHOLD, SimulatedDetector, crowd, track, unit

seeds = st.integers(0, 2**32)


@given(seeds, st.lists(st.sampled_from([-5, 0, 0.03, 0.2, 0.4, 0.5, 2, 3600]), max_size=40))
def test_ids_are_unique_and_end_exactly_once_whatever_comes_in(seed, steps):
    random = np.random.default_rng(seed)
    tracker = Tracker(THRESHOLD, ids=itertools.count(2**60))
    published, ended = set(), []
    times = 1.8e9 + np.cumsum([0, *steps])
    for time in times:
        count, dimensions = random.integers(8), random.choice([0, 4, 4, 4, 4, 4, 4, 8])
        positions = random.integers(5, size=(count, 2)) / 2
        embeddings = unit(random.normal(size=(count, dimensions)))
        tracks = tracker.update(Detections(positions, random.random(count), embeddings), time)
        ended += tracks.ended.tolist()
        assert len(set(tracks.ids)) == len(tracks)
        assert set(ended).isdisjoint(tracks.ids.tolist())
        assert np.isfinite([tracks.positions, tracks.velocities]).all()
        assert tracks.observed.sum() <= count
        published.update(tracks.ids.tolist())
    ended += tracker.update(Detections.empty(), times[-1] + 60).ended.tolist()
    assert sorted(ended) == sorted(published) == [2**60 + n for n in range(len(ended))]


@given(seeds)
def test_sparse_assignment_gains_as_much_as_the_dense_hungarian_method(seed):
    random = np.random.default_rng(seed)
    gains = random.normal(1, 2, random.integers(1, 12, 2)).round(2)
    gains *= random.random(gains.shape) < 0.4
    rows, columns = np.nonzero(gains)
    chosen = best_pairs(rows, columns, gains[rows, columns])
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
    best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
    assert gains[rows[chosen], columns[chosen]].sum() == pytest.approx(best)


@given(seeds)
def test_motion_equals_the_kalman_filter_in_matrices(seed):
    random, settings = np.random.default_rng(seed), TrackerSettings()
    noise, motion = settings.position_noise**2, Motion(settings)
    motion.start(np.zeros((1, 2)))
    state, covariance = np.zeros((2, 2)), np.diag([noise, 1.1**2])
    for step, seen in zip(random.random(5), random.normal(size=(5, 1, 2)), strict=True):
        move = np.array([[1, step], [0, 1]])
        drift = np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        state = move @ state
        covariance = move @ covariance @ move.T + settings.velocity_drift**2 * drift
        gain = covariance[:, :1] / (covariance[0, 0] + noise)
        state, covariance = state + gain @ (seen - state[:1]), covariance - gain @ covariance[:1]
        motion.predict(step / 3)
        motion.predict(2 * step / 3)
        motion.correct(np.array([0]), seen)
    assert np.vstack([motion.positions, motion.velocities]) == pytest.approx(state)


@pytest.fixture(scope="module")
def truth():
    """A crowd at uneven steps of 0.1 to 0.6 s."""
    frames = crowd(people=25, side=14, seconds=40, fps=10)
    chosen = np.cumsum(np.random.default_rng(0).integers(1, 7, len(frames)))
    return [frames[index] for index in chosen[chosen < len(frames)]]


def scores(truth, looks, change=lambda embeddings: embeddings):
    detections = [
        Detections(found.positions, found.scores, change(found.embeddings))
        for found in SimulatedDetector(looks=looks).detect(truth)
    ]
    return evaluate(track(Tracker(THRESHOLD), truth, detections), truth)


@pytest.fixture(scope="module")
def motion_alone(truth):
    return scores(truth, "none")


def test_a_crowd_is_followed_by_motion_alone(motion_alone):
    assert motion_alone["mota"] > 94
    assert motion_alone["idf1"] > 55


@pytest.mark.parametrize("common", [0, 10], ids=["cosines spread out", "cosines all near 1"])
def test_weak_embeddings_help_whatever_their_scale(truth, motion_alone, common):
    found = scores(truth, "weak", lambda embeddings: unit(embeddings + common / np.sqrt(32)))
    assert found["idf1"] > max(90, motion_alone["idf1"] + 5)


@pytest.mark.parametrize("change", [np.copy, np.ones_like, np.zeros_like])
def test_embeddings_that_say_nothing_do_no_harm(truth, motion_alone, change):
    assert scores(truth, "noise", change)["idf1"] > motion_alone["idf1"] - 1
