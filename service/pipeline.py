"""The one step from a frame set to a message, the same for recordings and live cameras."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from calibration.arrays import Ints
from models.detections import Detections
from models.runtime.detector import Detector, RigDetector
from models.tracking.tracker import Tracker
from models.tracking.tracks import Tracks
from service.analytics.zones import zones_at
from service.ingest.frames import FrameSet
from service.message import Event, Message
from service.site.site import Site


@dataclass(frozen=True, eq=False)
class Setup:
    """All that a camera change or a new model replaces."""

    site: Site
    model: Detector
    detector: RigDetector

    @classmethod
    def build(cls, site: Site, model: Detector) -> "Setup":
        """Slow: a running service does this beside its steps, not between them."""
        return cls(site, model, model.for_rig(site.rig))


@dataclass(frozen=True, eq=False)
class StepResult:
    detections: Detections  # the people in the area, before tracking
    message: Message


class Pipeline:
    def __init__(
        self, setup: Setup, numbers: Callable[[str], Iterator[int]] = lambda _: itertools.count(1)
    ) -> None:
        """`numbers` gives the counter of each name: "track", "event" and "seq"."""
        self._setup = setup
        self._tracker = Tracker(setup.model.threshold, numbers("track"))
        self._event_ids, self._seqs = numbers("event"), numbers("seq")
        self._swaps: deque[tuple[Setup, Sequence[Event]]] = deque()
        self._events: list[Event] = []
        self._published: set[int] = set()
        self._time = -math.inf

    def step(self, frame_set: FrameSet) -> StepResult:
        self._take_swaps()
        site, model, detector = self._setup.site, self._setup.model, self._setup.detector
        self._time = max(self._time, frame_set.time)

        pictures = frame_set.pictures(detector.picture_sizes)
        candidates = detector.detect(pictures) if pictures else Detections.empty()
        # Weak candidates, and those just outside the area, help tracks along but are not shown.
        all_tracks = self._tracker.update(candidates, self._time)
        tracks = all_tracks[site.rig.contains(all_tracks.positions)]
        people = site.rig.contains(candidates.positions) & (candidates.scores >= model.threshold)

        message = Message(
            site=site.name,
            seq=next(self._seqs),
            time=self._time,
            cameras=list(pictures),
            tracks=tracks,
            zones=zones_at(tracks.positions, site.zones),
            events=self._take_events(tracks, all_tracks.ended),
        )
        return StepResult(candidates[people], message)

    def swap(self, setup: Setup, events: Sequence[Event] = ()) -> None:
        """From any thread: use `setup` from the next step on. The tracks live on."""
        self._swaps.append((setup, events))

    def _take_swaps(self) -> None:
        while self._swaps:
            setup, events = self._swaps.popleft()
            if setup.model is not self._setup.model:
                self._tracker.change_model(setup.model.threshold)
            self._setup = setup
            self._events += events

    def _take_events(self, shown: Tracks, ended: Ints) -> list[Event]:
        self._published.update(shown.ids.tolist())
        gone = sorted(self._published.intersection(ended.tolist()))
        self._published.difference_update(gone)
        events, self._events = self._events, []
        events += [{"type": "track_ended", "track": track} for track in gone]
        return [{"id": next(self._event_ids), **event} for event in events]
