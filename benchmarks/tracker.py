"""The tracker's time for a step, and its scores, on simulated crowds.

Run from the repository's root: python -m benchmarks.tracker
"""

import time

import numpy as np

from models.evaluation.metrics import evaluate
from models.tracking.tracker import Tracker
from tests.support.walkers import THRESHOLD, SimulatedDetector, crowd, track

FLOOR_EACH = 8.0  # m² for each person


def step_milliseconds(people: int) -> float:
    truth = crowd(people, np.sqrt(people * FLOOR_EACH), seconds=8, fps=10)
    tracker, seconds = Tracker(THRESHOLD), []
    for frame, detections in zip(truth, list(SimulatedDetector().detect(truth)), strict=True):
        start = time.perf_counter()
        tracker.update(detections, frame.time)
        seconds.append(time.perf_counter() - start)
    return 1000 * float(np.median(seconds[20:]))


def crowd_scores(fps: int, looks: str, people: int = 30) -> str:
    truth = crowd(people, np.sqrt(people * FLOOR_EACH), seconds=60, fps=fps)
    result = track(Tracker(THRESHOLD), truth, SimulatedDetector(looks=looks).detect(truth))
    scores = evaluate(result, truth)
    return f"{scores['mota']:.1f}, {scores['idf1']:.1f}"


def main() -> None:
    print("| People | Median step, ms |\n|---|---|")
    for people in (30, 300, 3000):
        print(f"| {people} | {step_milliseconds(people):.2f} |")
    print("\n| MOTA, IDF1 (1 m) | No embeddings | Noise | Weak embeddings |\n|---|---|---|---|")
    for fps in (2, 10, 30):
        cells = [crowd_scores(fps, looks) for looks in ("none", "noise", "weak")]
        print(f"| {fps} fps | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
