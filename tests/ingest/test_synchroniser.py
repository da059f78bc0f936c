"""The synchroniser in simulated time. A frame is the instant at which it was captured."""

import math
import random
from collections import deque
from itertools import pairwise
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.ingest.lane import PATIENCE
from service.ingest.pairing import MAX_SKEW
from service.ingest.synchroniser import Synchroniser


class Taken(NamedTuple):
    now: float
    instant: float
    frames: dict


def stream(fps=25, *, start=0, end=10, lag=0.05, jitter=0, seed=0):
    """When each frame is delivered, and when it was captured."""
    rng, delivered = random.Random(seed), 0
    for number in range(round((end - start) * fps)):
        captured = start + number / fps
        delivered = max(delivered, captured + lag + rng.uniform(0, jitter))
        yield delivered, captured


def simulate(streams, step=0.001, delays=None):
    """Runs a consumer that needs `step` seconds for each set."""
    synchroniser, delays = Synchroniser(), delays or {}
    for name in streams:
        synchroniser.add(name, delays.get(name, 0))
    events = deque(sorted((*each, name) for name in streams for each in streams[name]))
    sets, now = [], 0
    while now < math.inf:
        while events and events[0][0] <= now:
            delivered, captured, name = events.popleft()
            synchroniser.push(name, captured, captured + delays.get(name, 0), delivered)
        if taken := synchroniser.take(now):
            sets.append(Taken(now, *taken))
            now += step
        else:
            assert synchroniser.retry_at > now
            now = min(synchroniser.retry_at, events[0][0] if events else math.inf)
    return sets, synchroniser


def longest_pause(sets):
    return max(later.now - earlier.now for earlier, later in pairwise(sets))


any_stream = st.builds(
    lambda **settings: list(stream(**settings)),
    fps=st.sampled_from([1, 3, 15, 25]),
    start=st.floats(0, 1),
    end=st.floats(2, 5),
    lag=st.floats(0, 2),
    jitter=st.floats(0, 0.5),
    seed=st.integers(),
)


@given(st.lists(any_stream, min_size=1, max_size=4), st.sampled_from([0.001, 0.05, 0.5]))
def test_no_set_repeats_goes_back_or_holds_a_distant_view(streams, step):
    sets, _ = simulate({str(index): each for index, each in enumerate(streams)}, step)

    assert sets
    for earlier, later in pairwise(sets):
        assert later.instant > earlier.instant
        assert later.frames.items() - earlier.frames.items()
    assert all(abs(time - s.instant) <= MAX_SKEW for s in sets for time in s.frames.values())


@given(st.integers())
def test_free_running_cameras_give_every_set_with_the_nearest_frames(seed):
    rng = random.Random(seed)
    phases = {name: rng.uniform(0, 0.04) for name in "abcd"}
    streams = {
        name: stream(start=phase, end=5, lag=rng.uniform(0, 0.15), jitter=0.1, seed=rng.random())
        for name, phase in phases.items()
    }
    sets = [s for s in simulate(streams)[0] if 1 <= s.instant < 4]

    assert len(sets) == 75
    for taken in sets:
        assert list(taken.frames.values()) == pytest.approx([taken.instant] * 4, abs=0.0201)


def test_a_complete_set_is_not_held_back():
    sets, _ = simulate({"a": stream(), "b": stream(lag=0.08)})
    assert [s.now - s.instant for s in sets] == pytest.approx([0.08] * 250)


def test_the_fastest_camera_sets_the_rate():
    sets, _ = simulate({"slow": stream(5, lag=0), "fast": stream(25)})
    assert [len(s.frames) for s in sets if 2 <= s.instant < 9] == [2] * 175


@pytest.mark.parametrize("stops", "ab")
def test_a_camera_that_stops_costs_one_short_wait_and_no_set(stops):
    sets, _ = simulate({name: stream(end=5 if name == stops else 10) for name in "ab"})

    assert len(sets) == 250
    assert longest_pause(sets) <= PATIENCE + 0.041
    assert all(stops not in s.frames for s in sets if s.instant > 5.1)
    assert all(s.now - s.instant < 0.051 for s in sets if s.instant > 5.4)


def test_a_camera_that_never_delivers_is_not_waited_for():
    sets, _ = simulate({"dead": [], "a": stream()})
    assert all(s.now - s.instant < 0.051 for s in sets if s.instant > 0.3)


def test_a_camera_far_behind_is_left_out_without_slowing_the_rest():
    sets, synchroniser = simulate({"a": stream(), "behind": stream(end=7, lag=3)})

    assert all(set(s.frames) == {"a"} and s.now - s.instant < 0.051 for s in sets[10:])
    assert synchroniser.excess_lag("behind", now=10) == pytest.approx(2.95)
    assert synchroniser.excess_lag("a", now=10) is None


def test_a_camera_that_slips_ever_further_behind_is_let_go():
    slipping = [(captured * 1.3 + 0.05, captured) for _, captured in stream(end=7)]
    sets, _ = simulate({"a": stream(), "slipping": slipping})

    assert longest_pause(sets) < 0.3
    assert all(s.now - s.instant < 1.5 for s in sets)
    assert set(sets[-1].frames) == {"a"}


def test_a_stated_delay_is_honoured_and_joins_without_a_pause():
    streams = {"a": stream(), "recorder": stream(start=1, lag=1.55)}
    sets, _ = simulate(streams, delays={"recorder": 1.5})

    assert len(sets) == 250
    assert longest_pause(sets) < 0.3
    assert all(s.frames["recorder"] == pytest.approx(s.frames["a"]) for s in sets[150:])


def test_a_hiccup_of_the_machine_splits_no_set():
    def held(until):
        return [(until if 5 < at < until else at, captured) for at, captured in stream()]

    sets, _ = simulate({"a": held(5.4), "b": held(5.45), "c": held(5.5)})
    assert [len(s.frames) for s in sets] == [3] * 250


def test_a_slow_consumer_gets_the_newest_set_and_drops_are_counted():
    sets, synchroniser = simulate({"a": stream(), "b": stream()}, step=0.3)

    assert all(s.now - s.instant < 0.091 for s in sets[:-1])
    assert synchroniser.lanes["a"].dropped == 250 - len(sets) > 200


def test_frames_do_not_pile_up_when_nobody_takes_them():
    synchroniser = Synchroniser()
    synchroniser.add("a")
    for delivered, captured in stream(end=60):
        synchroniser.push("a", captured, captured, delivered)
    assert len(synchroniser.lanes["a"].waiting) < 16
