"""A model on synthetic validation scenes: its threshold, and where it is strong and weak.

python -m benchmarks.synthetic ASSETS [--model DIR]
"""

from pathlib import Path
from typing import Annotated

import typer

from models.data.synthetic.scenes import Conditions, SceneGenerator
from models.runtime.detector import Detector
from models.tracking.tracker import Tracker
from models.training.validation import outcomes_on, scores_at

KINDS = {
    "cameras": (1, 2, 3, 4, 6, 10),
    "view_angle": ("eye_level", "raised", "overhead"),
    "person_pixels": (25, 40, 60, 100),
    "light": ("normal", "dim", "monochrome"),
}
THRESHOLDS = 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7
EMPTY_FPS = 5


def haunted_scenes(detector: Detector, scenes: SceneGenerator, count: int) -> list[int]:
    """The seeds of the empty scenes in which a track is confirmed, within a second."""
    haunted = []
    for seed in range(count):
        tracker, frames = (
            Tracker(detector.threshold),
            scenes.sequence(seed, 1, EMPTY_FPS, Conditions(people=0)),
        )
        for index, outcome in enumerate(outcomes_on(detector, frames)):
            found = outcome.found[outcome.found.scores >= detector.threshold / 2]
            if len(tracker.update(found, index / EMPTY_FPS).ids):
                haunted.append(seed)
                break
    return haunted


def main(
    assets: Path,
    model: Annotated[Path | None, typer.Option(help="Default: the packaged model.")] = None,
    scenes: Annotated[int, typer.Option(help="For each row.")] = 60,
    empty_scenes: int = 300,
) -> None:
    detector, generator = Detector.open(model), SceneGenerator(assets, "validation")
    outcomes = outcomes_on(detector, map(generator.sample, range(5 * scenes)))
    print("MODA by threshold:", {t: round(scores_at(outcomes, t)["moda"], 1) for t in THRESHOLDS})

    print("\n| Condition | MODA | Precision | Recall |\n|---|---|---|---|")
    for kind, values in KINDS.items():
        for value in values:
            samples = (
                generator.sample(seed, Conditions(**{kind: value})) for seed in range(scenes)
            )
            result = scores_at(outcomes_on(detector, samples), detector.threshold)
            cells = " | ".join(f"{result[key]:.0f}" for key in ("moda", "precision", "recall"))
            print(f"| {kind} {value} | {cells} |", flush=True)

    haunted = haunted_scenes(detector, generator, empty_scenes)
    print(f"\nEmpty scenes with a confirmed track: {len(haunted)} of {empty_scenes} {haunted}")


if __name__ == "__main__":
    typer.run(main)
