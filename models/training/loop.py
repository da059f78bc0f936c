"""The training loop: one frame set a step."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

from models.data.sample import Samples
from models.detector.network import Network
from models.detector.settings import DetectorSettings
from models.training.checkpoint import Tally, load_checkpoint, save_checkpoint
from models.training.losses import Objective
from models.training.optimiser import Optimiser
from models.training.targets import Example, make_example

_CHECKPOINT_INTERVAL = 60.0  # seconds
_SEEDS_PER_RUN = 10**8


@dataclass(frozen=True)
class Schedule:
    """A run ends at whichever limit it reaches first."""

    steps: int = _SEEDS_PER_RUN
    seconds: float = float("inf")
    gain: float = 1.0  # on every learning rate
    seed: int = 0

    @classmethod
    def of(cls, steps: int | None, minutes: float | None, seed: int = 0) -> "Schedule":
        return cls(steps or cls.steps, 60 * minutes if minutes else cls.seconds, seed=seed)

    def progress(self, tally: Tally) -> float:
        return max(tally.steps / self.steps, tally.seconds / self.seconds)


@dataclass(frozen=True)
class Step:
    tally: Tally
    progress: float  # 0 to 1
    losses: dict[str, float]


def train(
    network: Network,
    samples: Samples,
    schedule: Schedule,
    checkpoint: Path | None = None,
    workers: int = 0,
) -> Iterator[Step]:
    """Train `network` in place, on a GPU if there is one, going on from `checkpoint` if it exists.

    With `workers`, that many processes prepare the samples.
    """
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_flush_denormal(True)  # the focal loss's tiny gradients would slow a CPU severalfold
    objective = Objective(network.settings, samples.identity_count)
    modules = nn.ModuleDict({"network": network, "objective": objective}).to(device)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network, objective)
    tally = Tally()
    if checkpoint and checkpoint.exists():
        tally = load_checkpoint(checkpoint, modules, optimiser)

    first_seed = schedule.seed * _SEEDS_PER_RUN
    loader = DataLoader(
        _Examples(samples, network.settings),
        batch_size=None,
        sampler=range(first_seed + tally.steps, first_seed + schedule.steps),
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,
    )
    started, cpu_started = time.monotonic() - tally.seconds, time.process_time() - tally.cpu_seconds
    saved = tally.seconds
    for example, preparation in loader:
        if (progress := schedule.progress(tally)) >= 1:
            break
        loss, terms = objective(network, example)
        loss.backward()
        optimiser.step(progress, schedule.gain)
        if workers:
            cpu_started -= preparation
        tally = Tally(
            tally.steps + 1, time.monotonic() - started, time.process_time() - cpu_started
        )
        if checkpoint and tally.seconds - saved > _CHECKPOINT_INTERVAL:
            save_checkpoint(checkpoint, modules, optimiser, tally)
            saved = tally.seconds
        yield Step(tally, progress, {name: term.item() for name, term in terms.items()})
    if checkpoint:
        save_checkpoint(checkpoint, modules, optimiser, tally)
    network.cpu()


@dataclass(frozen=True)
class _Examples(Dataset[tuple[Example, float]]):
    samples: Samples
    settings: DetectorSettings

    def __getitem__(self, seed: int) -> tuple[Example, float]:
        """The example, and the CPU seconds that it took."""
        started, rng = time.process_time(), np.random.default_rng(seed)
        example = make_example(self.samples.sample(seed), self.settings, rng)
        return example, time.process_time() - started
