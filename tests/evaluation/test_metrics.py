import numpy as np
import pytest

from models.data.positions import FramePositions
from models.evaluation.detection import moda_interval
from models.evaluation.metrics import evaluate
from models.evaluation.pairs import pair_frames

DETECTION = ("moda", "modp", "precision", "recall")
TRACKING = ("mota", "motp", "idf1", "hota")


def frame(number, positions=(), ids=None):
    positions = np.array(positions, float).reshape(-1, 2)
    return FramePositions(number, number / 2, positions, None if ids is None else np.array(ids))


def two_people(shift=0.0, frames=range(10), ids=(1, 2)):
    return [frame(n, [(n, shift), (n, 5 + shift)], ids) for n in frames]


def scores(result, truth, names=DETECTION + TRACKING):
    found = evaluate(result, truth)
    return pytest.approx([found[name] for name in names], abs=0.005)


@pytest.mark.parametrize(
    ("shift", "expected"),
    [
        (0.0, [100] * 8),
        # HOTA: similarities of 0.7 and 0.4 pass 14 and 8 of its 19 thresholds.
        (0.3, [100, 40, 100, 100, 100, 70, 100, 100 * 14 / 19]),
        (0.6, [-100, None, 0, 0, 100, 40, 100, 100 * 8 / 19]),
        (1.1, [-100, None, 0, 0, -100, None, 0, 0]),
    ],
)
def test_shifted_truth_scores_what_was_worked_out_on_paper(shift, expected):
    assert scores(two_people(shift), two_people()) == expected


def test_false_detections_in_an_empty_frame_count():
    truth = [*two_people(), frame(10)]
    result = [*two_people(), frame(10, [(0, 0), (3, 3)], [8, 9])]
    names = ("moda", "precision", "recall", "mota", "idf1")
    assert scores(result, truth, names) == [90, 100 * 20 / 22, 100, 90, 100 * 40 / 42]


def test_only_the_frames_that_the_truth_lists_are_scored():
    assert scores(two_people(), two_people(frames=[2, 7])) == [100] * 8
    assert scores(two_people(frames=range(5)), two_people(), ("moda", "mota")) == [50, 50]


def test_a_swap_costs_two_switches_and_half_of_each_identity():
    result = two_people(frames=range(5)) + two_people(frames=range(5, 10), ids=(2, 1))
    assert scores(result, two_people(), TRACKING) == [90, 100, 50, 100 * np.sqrt(1 / 3)]


def test_ids_too_large_for_a_float_stay_distinct():
    result = two_people(ids=(2**60, 2**60 + 1))
    assert scores(result, two_people(), TRACKING) == [100] * 4


def test_tracking_is_scored_on_the_frames_whose_truth_has_ids():
    truth = two_people(frames=range(5)) + two_people(frames=range(5, 10), ids=None)
    assert scores(two_people(frames=range(5)), truth, ("moda", "mota")) == [50, 100]


def test_tracking_is_undefined_when_either_side_has_no_ids():
    detections, tracks = [*two_people(ids=None), frame(10)], [*two_people(), frame(10)]
    assert scores(detections, tracks) == [100] * 4 + [None] * 4
    assert scores(tracks, detections) == [100] * 4 + [None] * 4


def test_matching_finds_the_most_pairs_and_not_the_nearest_one():
    truth, result = [frame(0, [(0, 0), (0.45, 0)])], [frame(0, [(0.4, 0), (0.85, 0)])]
    assert evaluate(result, truth)["moda"] == 100


def test_errors_that_come_in_a_run_widen_the_interval():
    truth = two_people(frames=range(100))
    in_a_run = two_people(frames=range(10, 100))
    scattered = two_people(frames=[n for n in range(100) if n % 10])
    assert moda_interval(pair_frames(scattered, truth)) == (90, 90)
    assert moda_interval(pair_frames(in_a_run, truth)) == (70, 100)


def published(path, columns=(0, 1, 2), delimiter=None, first_frame=0):
    """A result file of the field, whose columns are frame, x, y (in 2.5 cm cells) and maybe ID."""
    rows = np.loadtxt(path, delimiter=delimiter, usecols=columns)
    numbers = np.unique(rows[rows[:, 0] >= first_frame, 0]).astype(int)
    frames = [rows[rows[:, 0] == number] for number in numbers]
    return [
        frame(number, 0.025 * rows[:, 1:3], rows[:, 3].astype(int) if len(columns) > 3 else None)
        for number, rows in zip(numbers, frames, strict=True)
    ]


def test_mvdet_gets_its_published_scores(data):
    folder = data / "results/mvdet-wildtrack"
    truth = published(folder / "gt-demo.txt", first_frame=1800)
    result = published(folder / "test-demo.txt")
    assert scores(result, truth, DETECTION) == [88.45, 75.60, 93.58, 94.96]


def test_tracktacular_gets_its_published_scores(data):
    folder = data / "results/tracktacular-multiviewx"
    result, truth = published(folder / "moda_pred.txt"), published(folder / "moda_gt.txt")
    assert scores(result, truth, ("moda", "modp")) == [95.78, 90.67]


def test_tracking_scores_agree_with_trackeval(data):
    """The figures are TrackEval 1.3.0's. It is not imported, as it needs a second OpenCV."""
    folder = data / "results/tracktacular-multiviewx"
    result, truth = (
        published(folder / name, (1, 8, 9, 2), ",") for name in ("mota_pred.txt", "mota_gt.txt")
    )
    assert scores(result, truth, TRACKING) == [90.2945, 84.1068, 79.9863, 68.7180]
