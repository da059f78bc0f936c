"""How right `adapt`'s labels are on synthetic validation scenes, beside their two sources.

python -m benchmarks.teacher
"""

import numpy as np

from models.data.scene_pack import PACKS, ScenePack
from models.detections import Detections
from models.runtime.detector import Detector
from models.training.adaptation.labels import Labeller
from models.training.adaptation.teacher import Teacher
from models.training.adaptation.triangulation import Triangulation
from models.training.validation import Outcome, outcomes_on, scores_at


def main() -> None:
    scenes, teacher, detector = (
        list(ScenePack(PACKS / "validation.zip")),
        Teacher(),
        Detector.open(None),
    )
    ours, theirs, labels = outcomes_on(detector, scenes), [], []
    for scene, outcome in zip(scenes, ours, strict=True):
        boxes = {name: teacher.people_in(picture) for name, picture in scene.pictures.items()}
        places = Triangulation(scene.rig).places(boxes, Detections.empty())
        people = Labeller(scene.rig, [], []).label(boxes, outcome.found).positions
        for outcomes, positions, scores in (
            (theirs, places.positions, places.support),
            (labels, people, np.ones(len(people))),
        ):
            found = Detections(positions, scores, np.empty((len(scores), 0)))
            outcomes.append(Outcome.within(scene.rig, found, scene.positions, scene.unsure))

    best = max(np.arange(0.4, 1.6, 0.1), key=lambda support: scores_at(theirs, support)["moda"])
    print("| | MODA | Precision | Recall |\n|---|---|---|---|")
    for name, result in {
        "The teacher with geometry, at its best threshold": scores_at(theirs, best),
        "The detector": scores_at(ours, detector.threshold),
        "Labels from both": scores_at(labels, 0),
    }.items():
        cells = " | ".join(f"{result[key]:.0f}" for key in ("moda", "precision", "recall"))
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    main()
