import threading
from itertools import pairwise

import cv2
import pytest

from service.ingest.recorded import recorded_sets
from service.ingest.source import Source, SourceError
from tests.support.clips import number_in, numbered_picture, numbers_in, write_clip
from tests.support.ingest import status_when


def write_folder(folder, names):
    folder.mkdir()
    for number, name in enumerate(names):
        cv2.imwrite(str(folder / name), numbered_picture(number))
    return folder


def test_real_videos_keep_their_uneven_times(data):
    sources = [Source(name, data / f"terrace/train/{name}.mp4") for name in ("c0", "c1")]
    sets = [(s.index, s.time, len(s.frames)) for s in recorded_sets(sources)]

    assert [time for _, time, _ in sets[:5]] == pytest.approx([0, 0.4, 0.6, 1, 1.4])
    assert [(index, views) for index, _, views in sets] == [(index, 2) for index in range(294)]


def test_recordings_are_paired_by_time_until_they_end(tmp_path):
    sources = [
        Source("first", write_clip(tmp_path / "a.mp4", range(0, 100, 5), 5)),
        Source("faster", write_clip(tmp_path / "b.mkv", range(100), 25)),
        Source("delayed", write_clip(tmp_path / "c.mp4", [0] * 25 + [*range(100)], 25), delay=1),
        Source("retimed", write_clip(tmp_path / "d.mp4", range(0, 100, 5), 25), fps=5),
        Source("short", write_clip(tmp_path / "e.mp4", range(51), 25)),
    ]
    sets = [numbers_in(frame_set) for frame_set in recorded_sets(sources)]

    assert [set(numbers.values()) for numbers in sets] == [{n} for n in range(0, 100, 5)]
    assert [len(numbers) for numbers in sets] == [5] * 11 + [4] * 9


def test_a_folder_is_read_in_natural_order(tmp_path):
    folder = write_folder(tmp_path / "100% odd", ["f1.png", "F2.PNG", "f10.jpg"])
    (folder / "Thumbs.db").write_text("")
    (folder / "._f1.png").write_text("")

    sets = [(s.time, numbers_in(s)["a"]) for s in recorded_sets([Source("a", folder, fps=2)])]

    assert sets == [(0, 0), (0.5, 1), (1, 2)]


def test_a_video_stored_upside_down_or_sideways_is_turned(tmp_path):
    def first_frame(rotation):
        path = write_clip(tmp_path / f"{rotation}.mp4", [1], rotation=rotation)
        (frame_set,) = recorded_sets([Source("a", path)])
        return frame_set.frames["a"]

    assert number_in(first_frame(180)) == 1 << 15
    sideways = first_frame(90)  # anticlockwise, so the left edge goes to the bottom
    assert sideways.size == (72, 128)
    assert sideways.picture((36, 64))[[0, -1], 18, 0] == pytest.approx([0, 255], abs=10)


def test_mistakes_name_the_camera_and_the_cause(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    folder = write_folder(tmp_path / "images", ["1.png"])
    (folder / "2.png").write_bytes(b"")
    mistakes = {
        "No such file": Source("a", tmp_path / "missing.mp4"),
        "cannot read": Source("a", tmp_path / "notes.mp4"),
        "needs `fps`": Source("a", folder),
        "2.png is not a readable image": Source("a", folder, fps=1),
        "no pictures": Source("a", write_folder(tmp_path / "empty", []), fps=1),
        "live stream": Source("a", "rtsp://127.0.0.1/1"),
        "stretched": Source("a", folder, fps=1, aspect_ratio=4 / 3),
    }
    for cause, source in mistakes.items():
        with pytest.raises(SourceError, match=f"camera 'a': .*{cause}"):
            list(recorded_sets([source]))


def test_stopping_early_ends_the_decoders(tmp_path):
    path = write_clip(tmp_path / "a.mp4", range(50))
    before = set(threading.enumerate())
    sets = recorded_sets([Source("a", path), Source("b", path)])
    next(sets)
    sets.close()
    assert set(threading.enumerate()) <= before


def test_served_recordings_loop_in_real_time_and_stay_in_step(ingest, tmp_path):
    video = write_clip(tmp_path / "a.mp4", range(6), 10)
    folder = write_folder(tmp_path / "b", [f"{number}.png" for number in range(6)])
    ingest.add(Source("video", video))
    ingest.add(Source("folder", folder, fps=10))
    ingest.add(Source("missing", tmp_path / "missing.mp4"))
    sets = [ingest.next_set(20) for _ in range(8)]
    ingest.add(Source("latecomer", video))
    sets += [ingest.next_set(20) for _ in range(12)]
    ingest.remove("folder")
    sets += [ingest.next_set(20) for _ in range(8)]

    numbers = [list(numbers_in(frame_set).values()) for frame_set in sets]
    assert sum(len(set(each)) == 1 and len(each) > 1 for each in numbers) >= 25
    assert any(len(each) == 3 for each in numbers)
    for (earlier, before), (later, after) in pairwise(zip(sets, numbers, strict=True)):
        assert later.time - earlier.time >= (max(after) - max(before)) % 6 / 10 - 0.01
    assert "No such file" in status_when(ingest, "missing", "offline").last_error
    assert ingest.status()["video"].clock_source == "file"
