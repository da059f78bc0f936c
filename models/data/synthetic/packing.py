"""Renders the packaged scenes again: python -m models.data.synthetic.packing ASSETS"""

from pathlib import Path

import typer

from models.data.scene_pack import PACKS, write_pack
from models.data.synthetic.conditions import Split
from models.data.synthetic.scenes import SceneGenerator

_SCENES: dict[Split, int] = {"train": 300, "validation": 80}
_FIRST_SEED = 10**7  # past those that the general weights trained on


def main(assets: Path) -> None:
    for split, count in _SCENES.items():
        scenes = SceneGenerator(assets, split)
        seeds = range(_FIRST_SEED, _FIRST_SEED + count)
        write_pack(PACKS / f"{split}.zip", map(scenes.sample, seeds))


if __name__ == "__main__":
    typer.run(main)
