"""How often a live frame set holds one instant, under network jitter and clock drift.

Four 25 fps cameras on loopback send RTSP with the frame number drawn into each picture.
From the repository's root: python -m benchmarks.synchronisation [--seconds N]
"""

import argparse
import random
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass

from service.ingest.live import LiveIngest
from service.ingest.source import Source
from tests.support.clips import coded_clip, numbers_in
from tests.support.rtsp_camera import RtspCamera

FPS = 25
DRIFTS = (-500e-6, -100e-6, 100e-6, 500e-6)  # of the RTP clocks; a quartz is within 100e-6
MEAN_JITTER = 0.015  # seconds, exponential
HOLD_UP, HOLD_UP_SHARE = 0.15, 0.01  # as after a lost TCP segment
# Only capture times can reveal a steady latency, so without them it differs by less than a frame.
LATENCIES = {True: (0.01, 0.05, 0.15, 0.3), False: (0.01, 0.02, 0.025, 0.035)}
CLOCK_ERRORS = (-0.004, 0.0, 0.002, 0.005)  # seconds, as NTP leaves them
WARM_UP = 1.5  # seconds that are not scored, in which the cameras join


@dataclass
class Result:
    instants: int
    sets: int = 0
    complete: int = 0  # with all four views
    together: int = 0  # complete, and to within one frame
    exact: int = 0  # complete, and the very same frame


def measure(seconds: float, capture_times: bool) -> Result:
    scored = range(round(WARM_UP * FPS), round((WARM_UP + seconds) * FPS))
    clip = coded_clip(range(scored.stop + FPS // 2))
    start = time.time() + 0.3
    result = Result(len(scored))
    with ExitStack() as stack, closing(LiveIngest()) as ingest:
        for index, drift in enumerate(DRIFTS):
            camera = RtspCamera(
                clip,
                start,
                latency=LATENCIES[capture_times][index],
                jitter=_jitter(seed=index),
                stamp=lambda time, rate=1 + drift: time * rate,
                clock_error=CLOCK_ERRORS[index] if capture_times else None,
            )
            ingest.add(Source(str(index), stack.enter_context(camera).url))
        while frame_set := ingest.next_set(timeout=5):
            numbers = numbers_in(frame_set).values()
            if max(numbers) >= scored.stop:
                break
            if max(numbers) in scored:
                complete, spread = len(numbers) == len(DRIFTS), max(numbers) - min(numbers)
                result.sets += 1
                result.complete += complete
                result.together += complete and spread <= 1
                result.exact += complete and spread == 0
    return result


def _jitter(seed: int) -> Callable[[], float]:
    rng = random.Random(seed)
    return lambda: rng.expovariate(1 / MEAN_JITTER) + HOLD_UP * (rng.random() < HOLD_UP_SHARE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="for each of the two runs")
    seconds = parser.parse_args().seconds
    print("| Capture times | Sets of instants | All four within one frame | The same frame |")
    print("|---|---|---|---|")
    for capture_times in (True, False):
        result = measure(seconds, capture_times)
        print(
            f"| {'yes' if capture_times else 'no'} | {result.sets} of {result.instants} "
            f"| {result.together / result.sets:.2%} | {result.exact / result.sets:.2%} |"
        )


if __name__ == "__main__":
    main()
