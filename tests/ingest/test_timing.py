"""Clocks and pairing, over the wire."""

import time
from itertools import pairwise, takewhile

import pytest

from benchmarks.synchronisation import measure
from service.ingest.recorded import recorded_sets
from service.ingest.source import Source
from tests.support.clips import coded_clip
from tests.support.ingest import sets_until
from tests.support.rtsp import Publisher, mediamtx


@pytest.mark.parametrize("capture_times", [True, False])
def test_sets_hold_one_instant_under_jitter_and_drift(capture_times):
    result = measure(4, capture_times)
    assert result.together >= 0.99 * result.complete
    assert result.complete >= 0.8 * result.instants  # a busy machine loses some


def test_right_missing_and_wrong_clocks_are_all_paired(ingest, camera):
    clip, start = coded_clip(range(220)), time.time() + 0.5
    cameras = {
        "right": camera(clip, start, clock_error=0, latency=0.3),
        "late report": camera(clip, start, clock_error=0, latency=0.2, first_report=1),
        "none": camera(clip, start),
        "wrong": camera(clip, start, clock_error=3600),
    }
    for name, each in cameras.items():
        ingest.add(Source(name, each.url))
    ingest.add(Source("recorder", camera(clip, start, latency=1.5).url, delay=1.5))

    sets = list(sets_until(ingest, 145))

    settled = [(s, numbers) for s, numbers in sets if numbers.get("none", 0) > 115]
    assert sum(len(numbers) == 5 for _, numbers in settled) >= 0.8 * len(settled) > 0
    for frame_set, numbers in settled:
        assert len(numbers) < 5 or len(set(numbers.values())) == 1
        assert frame_set.time == pytest.approx(start + numbers["none"] / 25, abs=0.11)
    clocks = {name: (s.clock_source, s.clock_offset) for name, s in ingest.status().items()}
    assert clocks == {
        "right": ("capture", pytest.approx(0.3, abs=0.02)),
        "late report": ("capture", pytest.approx(0.2, abs=0.02)),
        "none": ("arrival", None),
        "wrong": ("arrival", pytest.approx(-3600, abs=0.02)),
        "recorder": ("arrival", None),
    }


def test_time_runs_evenly_through_wild_stamps_and_a_restart(ingest, camera):
    def stamp(time):
        number = round(time * 25)
        if number % 50 == 20:
            return time + (3 if number < 50 else -2) * 3600
        return time + 600 if number < 90 else time - 90 / 25

    start = time.time() + 0.5
    ingest.add(Source("a", camera(coded_clip(range(150)), start, stamp=stamp, clock_error=0).url))

    sets = [(frame_set.time, numbers["a"]) for frame_set, numbers in sets_until(ingest, 130)]

    assert all(0 < later - earlier < 1 for (earlier, _), (later, _) in pairwise(sets))
    assert all(abs(seen - start - number / 25) < 0.25 for seen, number in sets)
    assert len(sets) > 90
    status = ingest.status()["a"]
    assert (status.reconnects, status.decode_errors) == (0, 0)


def test_a_slow_consumer_gets_the_newest_frames(ingest, camera):
    clip, start = coded_clip(range(150)), time.time() + 0.3
    for name in "ab":
        ingest.add(Source(name, camera(clip, start).url))

    behind = []
    for _, numbers in sets_until(ingest, 60):
        behind.append(ingest.status()["a"].frames - min(numbers.values()))
        time.sleep(0.4)

    assert len(behind) < 12 and sorted(behind)[len(behind) // 2] <= 3
    assert all(status.dropped >= 30 for status in ingest.status().values())


def test_real_footage_is_paired_as_recorded_while_a_camera_comes_and_goes(ingest, data):
    def content(frame):
        return frame.picture(frame.size).tobytes()

    videos = {name: data / f"terrace/test/{name}.mp4" for name in ("c0", "c1", "c2", "c3")}
    recorded = recorded_sets([Source(name, path) for name, path in videos.items()])
    index_of = {
        (name, content(frame)): frame_set.index
        for frame_set in takewhile(lambda frame_set: frame_set.time < 15, recorded)
        for name, frame in frame_set.frames.items()
    }
    recorded.close()

    views = {}
    with (
        mediamtx() as server,
        Publisher({server.url(name): path for name, path in videos.items()}, 14.5) as publisher,
    ):
        for name in videos:
            ingest.add(Source(name, server.url(name)))
        server.wait_for_readers(4)
        publisher.play()
        while max(views, default=0) < 40:  # past the first sender reports, which come after 10 s
            frames = ingest.next_set(20).frames
            (index,) = {index_of[name, content(frame)] for name, frame in frames.items()}
            assert index not in views
            views[index] = set(frames)
            if len(views) == 8:
                ingest.remove("c0")
            if len(views) == 14:
                ingest.add(Source("c0", server.url("c0")))
        assert {ingest.status()[name].clock_source for name in ("c1", "c2")} == {"capture"}

    assert len(views) >= 0.95 * 41
    assert all(names >= {"c1", "c2", "c3"} for index, names in views.items() if index > 1)
    assert "c0" not in views[12]
    assert all("c0" in names for index, names in views.items() if index > 22)  # its next keyframe
