"""Who is who, in two stages. Gains are log odds, so motion, looks and scores simply add up."""

import numpy as np

from calibration.arrays import Bools, Floats, Ints
from models.detections import Detections
from models.tracking.appearance import Appearance
from models.tracking.assignment import best_pairs, pairs_within
from models.tracking.lifecycle import Lifecycle
from models.tracking.motion import Motion
from models.tracking.settings import TrackerSettings

# Stage 1
STRANGER_DENSITY = 0.01  # per m²: how readily a detection is put down to a newcomer or a ghost
TAIL = 6.0  # degrees of freedom of the residual: people swerve, and detections jump
TENTATIVE_COST = 1.5
MISSED_COST = 1.0
WEAK_COST = 3.0  # for each factor e that a score lies under the threshold
RESUME_WITHIN = 0.45  # m from its prediction, at which a lost track goes on without stage 2
CONVINCING_WITHIN = 0.9  # m from the prediction

# Stage 2
RETURN_GAIN = 4.5  # for somebody who reappears at once, exactly as they vanished
PATH_SPREAD = 0.25  # m
PATH_SPREAD_GROWTH = 0.2  # m for each second hidden
VELOCITY_SPREAD = 1.0  # m/s
PAUSE_COST = 2.5
PAUSE_SPREAD = 0.4  # m
OBSTACLE_WIDTH = 0.8  # m that somebody who paused out of sight has still moved on
TURN_BACK_COST = 6.0
TURN_BACK_SPEED = 0.5  # m/s, out and back, from which that cost is paid in full


class Association:
    """Matches on the state that it is given, and changes none of it."""

    def __init__(
        self, settings: TrackerSettings, life: Lifecycle, motion: Motion, appearance: Appearance
    ) -> None:
        self._settings = settings
        self._life, self._motion, self._appearance = life, motion, appearance

    def follow(self, detections: Detections, threshold: float) -> tuple[Ints, Ints, Bools]:
        """Stage 1: tracks, their detections, and which of these matches are convincing."""
        life, lost = self._life, self._life.lost
        gates = np.where(lost, RESUME_WITHIN, self._gates(life.unseen))
        rows, found, distances = pairs_within(self._motion.positions, gates, detections.positions)
        variance = self._motion.detection_variance[rows]
        strong = detections.scores[found] >= threshold
        shortfall = np.log(np.maximum(threshold / detections.scores[found].clip(1e-6), 1))
        gains = (
            -np.log(2 * np.pi * variance * STRANGER_DENSITY)
            - (TAIL / 2 + 1) * np.log1p(distances**2 / (TAIL * variance))
            + self._appearance.evidence(rows, detections.embeddings[found])
            - WEAK_COST * shortfall
            - TENTATIVE_COST * ~life.confirmed[rows]
            - MISSED_COST * ~life.observed[rows]
        )
        chosen = best_pairs(rows, found, np.where(lost[rows] & ~strong, 0, gains))
        convincing = strong & (distances <= CONVINCING_WITHIN)
        return rows[chosen], found[chosen], convincing[chosen]

    def recover(self, newcomers: Ints) -> tuple[Ints, Ints]:
        """Stage 2: the newcomers who continue a hidden track, and those tracks.

        It compares tracks and not detections, since only a heading tells somebody who comes out
        from behind a pillar from somebody who enters by the door that another just left by.
        """
        life, motion = self._life, self._motion
        hidden = np.flatnonzero(life.confirmed & ~life.observed)
        half_way = motion.velocities[hidden] * life.unseen[hidden, None] / 2
        pair_hidden, pair_new, _ = pairs_within(
            motion.positions[hidden] - half_way,
            np.linalg.norm(half_way, axis=1) + self._gates(life.unseen[hidden]),
            motion.positions[newcomers],
        )
        old, new = hidden[pair_hidden], newcomers[pair_new]
        gaps = life.unseen[old] - life.age[new]
        before, after = motion.velocities[old], motion.velocities[new]
        vanished_at = motion.positions[old] - before * life.unseen[old, None]
        appeared_at = motion.positions[new] - after * life.age[new, None]
        turned_back = (-_dot(before, after) / TURN_BACK_SPEED**2).clip(0, 1)
        gains = (
            RETURN_GAIN
            - _path_cost(appeared_at - vanished_at, (before + after) / 2, gaps.clip(0))
            - _dot(after - before, after - before) / (2 * VELOCITY_SPREAD**2)
            - TURN_BACK_COST * turned_back * (gaps > self._settings.lost_after)
            + self._appearance.evidence(old, self._appearance.means[new])
        )
        # Two tracks that were seen at the same time are two people.
        chosen = best_pairs(old, new, np.where(gaps > 1e-6, gains, 0))
        return new[chosen], old[chosen]

    def _gates(self, unseen: Floats) -> Floats:
        settings = self._settings
        return np.minimum(settings.gate_floor + settings.gate_speed * unseen, settings.gate_cap)


def _path_cost(moved: Floats, velocities: Floats, gaps: Floats) -> Floats:
    """How badly a displacement fits somebody who walked on out of sight, or paused on the way."""
    expected = velocities * gaps[:, None]
    spread = PATH_SPREAD + PATH_SPREAD_GROWTH * gaps
    error = moved - expected
    walked_on = _dot(error, error) / (2 * spread**2) + 2 * np.log(spread / PATH_SPREAD)

    length = np.linalg.norm(expected, axis=1).clip(1e-6)
    progress = np.minimum(np.maximum(_dot(moved, expected) / length, OBSTACLE_WIDTH), length)
    error = moved - expected * (progress / length)[:, None]
    paused = _dot(error, error) / (2 * PAUSE_SPREAD**2) + PAUSE_COST
    return np.minimum(walked_on, paused)


def _dot(first: Floats, second: Floats) -> Floats:
    return (first * second).sum(axis=1)
