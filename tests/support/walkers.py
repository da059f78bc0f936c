"""Simulated people, and a simulated detector that makes a real one's kinds of mistake."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from models.data.positions import FramePositions
from models.detections import Detections

THRESHOLD = 0.4


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def crowd(people, side, seconds, fps, seed=0):
    """The truth for people who walk between random goals in a square, pause, and give way."""
    random = np.random.default_rng(seed)
    positions, goals = random.uniform(0, side, (2, people, 2))
    speeds = random.uniform(0.6, 1.6, (people, 1))
    velocities, resting = np.zeros((people, 2)), np.zeros(people)
    substeps = int(np.ceil(10 / fps))
    step = 1 / fps / substeps
    truth = []
    for frame in range(round(seconds * fps)):
        for _ in range(substeps):
            arrived = np.linalg.norm(goals - positions, axis=1) < 0.5
            goals[arrived] = random.uniform(0, side, (arrived.sum(), 2))
            resting = np.where(arrived, random.uniform(-4, 4, people), resting - step)
            wanted = unit(goals - positions) * speeds * (resting <= 0)[:, None]
            distances, nearest = KDTree(positions).query(positions, [2, 3])
            away = unit(positions[:, None] - positions[nearest])
            push = (away * 6 * np.exp((0.4 - distances[..., None]) / 0.2)).sum(axis=1)
            velocities += step * ((wanted - velocities) / 0.6 + push)
            positions = positions + step * velocities
        truth.append(FramePositions(frame, frame / fps, positions, np.arange(people)))
    return truth


@dataclass
class SimulatedDetector:
    noise: float = 0.1  # metres along each axis; half of its variance drifts slowly
    faint: float = 0.08  # share of the time that somebody scores under the threshold, in spells
    ghosts: float = 0.03  # single-frame detections over the threshold, for each person
    looks: str = "weak"  # "good", "weak", "noise" or "none"
    seed: int = 0

    def detect(self, truth):
        """Detections for each frame of the truth."""
        random = np.random.default_rng(self.seed)
        appearance = _Looks(self.looks, max(f.ids.max(initial=0) for f in truth) + 1, self.seed)
        everywhere = np.concatenate([frame.positions for frame in truth])
        corners = everywhere.min(axis=0), everywhere.max(axis=0)
        slow = random.normal(size=(appearance.people, 3))
        fading = np.quantile(random.normal(size=10_000), self.faint)
        time = truth[0].time
        for frame in truth:
            slow = _drift(slow, frame.time - time, 0.5, random)
            errors = (slow + random.normal(size=slow.shape))[frame.ids] / np.sqrt(2)
            scores = (THRESHOLD + 0.25 * (errors[:, 2] - fading)).clip(0, 0.95)
            ghosts = random.poisson(3 * self.ghosts * len(frame))
            found = Detections(
                np.vstack(
                    [
                        frame.positions + self.noise * errors[:, :2],
                        random.uniform(*corners, (ghosts, 2)),
                    ]
                ),
                np.concatenate([scores, THRESHOLD * random.uniform(0.5, 1.25, ghosts)]),
                appearance.embeddings(frame, frame.time - time, ghosts),
            )
            time = frame.time
            yield _peaks(found[found.scores >= THRESHOLD / 2])


class _Looks:
    """Weak looks have cosines near 0.7 for one person and 0.5 for two, with look-alikes."""

    def __init__(self, quality, people, seed):
        self.people = people
        self._quality = quality
        self._random = random = np.random.default_rng(seed + 1000)
        self._common = random.normal(size=32)
        outfits = random.normal(size=(3, 32))[random.integers(3, size=people)]
        self._own = 0.75 * outfits + 0.65 * random.normal(size=(people, 32))
        self._view = random.normal(size=(people, 32))

    def embeddings(self, frame, elapsed, ghosts):
        random, count = self._random, len(frame) + ghosts
        if self._quality == "none":
            return np.empty((count, 0))
        noise = random.normal(size=(count, 32))
        if self._quality == "noise":
            return unit(noise)
        self._view = _drift(self._view, elapsed, 2.0, random)
        error = 0.25 if self._quality == "good" else 0.65
        own = (self._own + error * self._view)[frame.ids]
        if len(frame) > 1:
            distances, nearest = KDTree(frame.positions).query(frame.positions, [2])
            own += 0.5 * (1 - distances).clip(0) * (own[nearest[:, 0]] - own)
        own = np.vstack([own, random.normal(size=(ghosts, 32))])
        return unit(1.2 * self._common + own + error * noise).astype(np.float32)


def _drift(values, elapsed, time_constant, random):
    kept = np.exp(-elapsed / time_constant)
    return kept * values + np.sqrt(1 - kept**2) * random.normal(size=values.shape)


def _peaks(found):
    """Of two detections within 25 cm, only the stronger is a peak."""
    close = KDTree(found.positions).query_pairs(0.25, output_type="ndarray")
    weaker = close[np.arange(len(close)), found.scores[close].argmin(axis=1)]
    return found[np.setdiff1d(np.arange(len(found)), weaker)]


def track(tracker, truth, detections):
    """A tracker's result on the detections for each frame of the truth."""
    result = []
    for frame, found in zip(truth, detections, strict=True):
        tracks = tracker.update(found, frame.time)
        result.append(FramePositions(frame.frame, frame.time, tracks.positions, tracks.ids))
    return result
