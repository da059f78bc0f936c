"""What each track looks like, and how much a likeness is worth with this model on this site."""

import numpy as np
from scipy.spatial import KDTree

from calibration.arrays import Bools, Floats, Ints
from models.tracking.columns import Columns
from models.tracking.settings import TrackerSettings

CLEARANCE = 0.6  # m; nearer to somebody else, an embedding shows both and a match may be wrong
SETTLED_AFTER = 1.0  # s of sightings; before that a track mostly resembles its last frame
SAMPLE_MEMORY = 600.0  # person-seconds over which the similarity statistics fade
TRUSTED_AFTER = 3.0  # person-seconds of samples
LEAST_SPREAD = 0.12  # of Fisher's z; the few people seen so far understate the variety
USEFUL_SEPARATION = (0.7, 2.0)  # standard deviations between the two distributions
MOST_FOR = 3.0  # log odds; a look-alike is never rarer than this
MOST_AGAINST = 5.0  # nor a bad view than this


class Appearance(Columns):
    """Each track's mean embedding. It is not normalised, so a dot product is a mean cosine."""

    def __init__(self, settings: TrackerSettings) -> None:
        self._memory = settings.appearance_memory
        self._weight = settings.appearance_weight
        self._seen_for: Floats = np.empty(0)
        self.forget()

    def forget(self, dimensions: int = 0) -> None:
        self.means: Floats = np.zeros((len(self._seen_for), dimensions), np.float32)
        self._seen_for = np.zeros(len(self.means))
        self._same, self._different = _Similarities(), _Similarities()

    def start(self, embeddings: Floats, elapsed: float) -> None:
        self._append(len(embeddings), means=embeddings, _seen_for=min(elapsed, SETTLED_AFTER / 2))

    def evidence(self, rows: Ints, embeddings: Floats) -> Floats:
        """Log odds that each embedding shows its row's person. Zero where looks tell nothing."""
        same, different = self._same, self._different
        spread = max((same.variance + different.variance) / 2, LEAST_SPREAD**2)
        separation = same.mean - different.mean
        # Looks are at their worst where they are needed, so barely useful ones only mislead.
        usefulness = np.interp(separation / np.sqrt(spread), USEFUL_SEPARATION, (0, 1))
        slope = self._weight * same.trust * usefulness * separation / spread
        if not slope or not len(rows):
            return np.zeros(len(rows))
        likeness = _likeness(self.means[rows], embeddings)
        odds = slope * (likeness - (same.mean + different.mean) / 2)
        # Until different people have been compared, looks can only speak against a match.
        odds = odds.clip(-MOST_AGAINST, MOST_FOR * different.trust)
        known = self.means[rows].any(axis=1)  # not yet, after a change of model
        return np.where(known, odds, 0)

    def observe(self, rows: Ints, positions: Floats, embeddings: Floats, elapsed: float) -> None:
        """Takes in this step's matches: those that stand clear of the others."""
        if not embeddings.size or not elapsed:
            return
        elapsed = min(elapsed, SETTLED_AFTER / 2)
        distances, nearest = KDTree(positions, balanced_tree=False).query(positions, [2])
        clear = distances[:, 0] > CLEARANCE
        self._measure(rows, embeddings, clear, nearest[:, 0], elapsed)
        rows = rows[clear]
        self._seen_for[rows] += elapsed
        share = np.maximum(elapsed / self._seen_for[rows], -np.expm1(-elapsed / self._memory))
        means = self.means[rows]
        self.means[rows] = means + share[:, None].astype(np.float32) * (embeddings[clear] - means)

    def inherit(self, heirs: Ints, rows: Ints) -> None:
        self.means[heirs] = self.means[rows]
        self._seen_for[heirs] = self._seen_for[rows]

    def _measure(
        self, rows: Ints, embeddings: Floats, clear: Bools, neighbours: Ints, elapsed: float
    ) -> None:
        """Compares tracks with their own detection and with their neighbour's, the likely rival."""
        sure = np.flatnonzero(clear & (self._seen_for[rows] >= SETTLED_AFTER))
        means = self.means[rows[sure]]
        self._same.add(_likeness(means, embeddings[sure]), elapsed)
        if len(rows) > 1:
            self._different.add(_likeness(means, embeddings[neighbours[sure]]), elapsed)


class _Similarities:
    """A fading mean and variance. With no samples, they are those of unrelated directions."""

    def __init__(self) -> None:
        self.mean = self.variance = self._seconds = 0.0

    @property
    def trust(self) -> float:
        return min(self._seconds / TRUSTED_AFTER, 1)

    def add(self, samples: Floats, seconds_each: float) -> None:
        if not len(samples):
            return
        seconds = len(samples) * seconds_each
        self._seconds = min(self._seconds, SAMPLE_MEMORY) + seconds
        share, shift = seconds / self._seconds, float(samples.mean()) - self.mean
        self.mean += share * shift
        self.variance += share * (float(samples.var()) + (1 - share) * shift**2 - self.variance)


def _likeness(first: Floats, second: Floats) -> Floats:
    """Fisher's z of the cosine, which spreads out models whose cosines all lie near 1."""
    return np.arctanh(np.einsum("nd,nd->n", first, second).clip(-0.9999, 0.9999))
