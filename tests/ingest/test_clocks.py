import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.ingest.clocks import CAMERA_SLEW, CameraClock, Timing, UnixClock

INSTANTS = [number / 25 for number in range(500)]


@given(st.integers(), st.floats(-1e-3, 1e-3), st.floats(-1e5, 1e5))
def test_arrival_times_lose_their_jitter_and_follow_drift(seed, drift, origin):
    rng, clock, arrival = random.Random(seed), CameraClock(), 0
    for instant in range(0, 60_000, 100):
        instant /= 1000
        arrival = max(arrival, instant + rng.expovariate(1 / 0.03))
        time = clock.time_of(Timing(origin + instant * (1 + drift), arrival))
        assert time <= arrival + 1e-6
        assert instant < 5 or abs(time - instant) < 0.02


@given(st.integers(), st.floats(0, 0.7))
def test_right_capture_times_are_exact_whatever_the_network_does(seed, latency):
    rng, clock, arrival = random.Random(seed), CameraClock(), 0
    for instant in INSTANTS:
        arrival = max(arrival, instant + latency + rng.uniform(0, 0.25))
        assert clock.time_of(Timing(instant + 77, arrival, instant)) == pytest.approx(instant)


@given(st.floats(-0.09, 0.99))
def test_the_first_sender_report_is_eased_in(latency):
    clock = CameraClock()
    times = [clock.time_of(Timing(t, t + latency, t if t > 3 else None)) for t in INSTANTS]

    assert all(abs(b - a - 0.04) <= 0.04 * CAMERA_SLEW + 1e-9 for a, b in pairwise(times))
    assert times[-1] == pytest.approx(INSTANTS[-1])
    assert (clock.source, clock.offset) == ("capture", pytest.approx(latency, abs=1e-9))


@pytest.mark.parametrize("error", [-3600, -1.5, 0.5, 3600])
def test_a_clock_that_goes_wrong_is_given_up_and_shown(error):
    clock = CameraClock()
    times = [clock.time_of(Timing(t, t + 0.1, t + error * (t > 3))) for t in INSTANTS]

    assert all(0.03 < later - earlier < 0.05 for earlier, later in pairwise(times))
    assert (clock.source, clock.offset) == ("arrival", pytest.approx(0.1 - error))


@given(st.floats(3, 40_000), st.sampled_from([-1, 1]))
def test_a_wild_stamp_costs_that_frame_alone(size, sign):
    clock = CameraClock()
    for number, instant in enumerate(INSTANTS, 1):
        wild = number % 50 == 0
        time = clock.time_of(Timing(instant + wild * sign * size, instant))
        assert time == (None if wild else pytest.approx(instant))


def test_frames_held_up_by_the_network_keep_their_times():
    clock = CameraClock()
    times = [clock.time_of(Timing(t, 9 if 6 < t < 9 else t)) for t in INSTANTS]
    assert times == pytest.approx(INSTANTS)


def test_unix_time_survives_the_system_clock_being_set_back():
    clock = UnixClock()
    times = [clock.time_of(second, 1e9 if second < 10 else 1e9 - 5) for second in range(200)]

    assert all(0.9 < later - earlier <= 1 for earlier, later in pairwise(times))
    assert (times[0], times[-1]) == (1e9, 1e9 - 5 + 199)
