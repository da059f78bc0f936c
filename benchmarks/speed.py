"""One detection and tracking step on Terrace, beside a 2D detector on the same four views.

python -m benchmarks.speed [--model DIR]
"""

import os
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from models.runtime.detector import Detector
from models.training.adaptation.teacher import REPOSITORY, load_detr
from service.ingest.frames import FrameSet
from service.ingest.recorded import recorded_sets
from service.pipeline import Pipeline, Setup
from service.site.site import load_site

ROUNDS, SETS_EACH, BASELINE_SETS_EACH = 5, 40, 4
BASELINE_SIZE = 480, 384


def milliseconds(step: Callable, inputs: Sequence) -> list[float]:
    """The first call warms up, and is left out."""
    ends = []
    for one in inputs:
        step(one)
        ends.append(time.perf_counter())
    return list(1000 * np.diff(ends))


def batch_of(frame_set: FrameSet) -> torch.Tensor:
    pictures = np.stack([frame.picture(BASELINE_SIZE) for frame in frame_set.frames.values()])
    return torch.tensor(pictures).permute(0, 3, 1, 2).contiguous() / 64 - 2


@torch.inference_mode()
def main(
    model: Annotated[Path | None, typer.Option(help="Default: the packaged model.")] = None,
    backend: str = "auto",
) -> None:
    site = load_site(Path(os.environ["VOXTRACK_TEST_DATA"], "terrace/test.yaml"))
    detector, detr = Detector.open(model, backend), load_detr()
    pipeline, frame_sets = Pipeline(Setup.build(site, detector)), recorded_sets(site.sources)
    ours, theirs = [], []
    for _ in range(ROUNDS):  # in turns, so that a busy spell slows both
        decoded = list(islice(frame_sets, SETS_EACH))
        ours += milliseconds(lambda one: pipeline.step(one).message.json, decoded)
        theirs += milliseconds(detr, [batch_of(one) for one in decoded[:BASELINE_SETS_EACH]])
    print(f"voxtrack on {detector.backend_name}: {np.median(ours):.1f} ms a step")
    print(f"{REPOSITORY} in eager PyTorch: {np.median(theirs):.0f} ms")
    print(f"{np.median(theirs) / np.median(ours):.1f} times as fast, on {os.cpu_count()} cores")


if __name__ == "__main__":
    typer.run(main)
