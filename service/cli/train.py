"""`voxtrack train`: fits the detector to labelled recordings, or to synthetic scenes."""

from pathlib import Path
from typing import Annotated

import typer

from calibration.errors import UserError
from service.cli.options import needs_extra

DEFAULT_STEPS = 1500


def train(
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    site: Annotated[Path | None, typer.Argument(help="A site file of recordings.")] = None,
    truth: Annotated[Path | None, typer.Option(help="CSV of the site's true positions.")] = None,
    synthetic: Annotated[
        Path | None,
        typer.Option(help="Train on synthetic scenes instead, from this folder of assets."),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Frame sets to train on.", show_default=str(DEFAULT_STEPS)),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0.01, help="Fit the whole schedule into this time.")
    ] = None,
    init: Annotated[
        Path | None, typer.Option(help="The model to start from.", show_default="the packaged one")
    ] = None,
    imagenet: Annotated[
        bool, typer.Option("--imagenet", help="Start from ImageNet weights instead.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint in --out.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="For initial weights and samples.")] = 0,
    workers: Annotated[
        int | None,
        typer.Option(min=0, help="Processes that prepare samples.", show_default="for a GPU only"),
    ] = None,
) -> None:
    """Train the detector on a site's recordings and their truth, or on synthetic scenes."""
    if bool(site) != bool(truth) or bool(site) == bool(synthetic):
        raise UserError("give either a site file with --truth, or --synthetic with an asset folder")
    if init and imagenet:
        raise UserError("--init and --imagenet both say where to start: give one")
    with needs_extra("train"):
        from models.data.sample import Samples
        from models.training.loop import Schedule
        from service.training import runs

        schedule = Schedule.of(steps or (None if minutes else DEFAULT_STEPS), minutes, seed)
        runs.check_output(out, resume)
        start = runs.Start.from_imagenet(seed) if imagenet else runs.Start.from_model(init)
        supply: Samples
        if site and truth:
            from service.training.footage import labelled_footage

            supply = labelled_footage(site, truth, start.network.settings)
        elif synthetic:
            from models.data.synthetic.scenes import SceneGenerator

            supply = SceneGenerator(synthetic)
        data = "synthetic scenes" if synthetic else "labelled recordings"
        runs.train_model(start, supply, data, schedule, out, workers)
    typer.echo(f"Wrote the model to {out}. Use it with --model {out}")
