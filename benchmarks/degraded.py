"""Writes Terrace dark, monochrome and blurred, to measure `adapt` on.

python -m benchmarks.degraded FOLDER
"""

import os
from pathlib import Path

import typer

from tests.support.footage import copy_site, degraded


def main(folder: Path) -> None:
    for split in ("train", "test"):
        original = Path(os.environ["VOXTRACK_TEST_DATA"], f"terrace/{split}.yaml")
        print(copy_site(original, folder / split, degraded))


if __name__ == "__main__":
    typer.run(main)
