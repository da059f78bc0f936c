"""An unfinished run on disk, as one safetensors file."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from calibration.errors import UserError
from models.training.optimiser import Optimiser


@dataclass
class Tally:
    """How much training has been done."""

    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0


_TALLY = TypeAdapter(Tally)


def save_checkpoint(path: Path, modules: nn.Module, optimiser: Optimiser, tally: Tally) -> None:
    tensors = {f"weights/{name}": value for name, value in modules.state_dict().items()}
    for part_name, part in optimiser.parts.items():
        for index, state in part.state_dict()["state"].items():
            tensors |= {f"{part_name}/{index}/{name}": value for name, value in state.items()}
    partial = path.with_suffix(".partial")
    contiguous = {name: value.contiguous() for name, value in tensors.items()}
    save_file(contiguous, partial, {"tally": _TALLY.dump_json(tally).decode()})
    partial.replace(path)


def load_checkpoint(path: Path, modules: nn.Module, optimiser: Optimiser) -> Tally:
    try:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        with safe_open(path, "pt") as file:
            tally = _TALLY.validate_json(file.metadata()["tally"])
            for key in file.keys():  # noqa: SIM118 (it is not a dict)
                group, _, name = key.rpartition("/")
                groups[group][name] = file.get_tensor(key)
        modules.load_state_dict(groups["weights"])
    except (SafetensorError, RuntimeError) as error:
        raise UserError(
            f"cannot resume from {path}: it is damaged, or from a run on other data or settings "
            f"({str(error).splitlines()[-1].strip()})"
        ) from error
    for part_name, part in optimiser.parts.items():
        state = {
            int(group.partition("/")[2]): values
            for group, values in groups.items()
            if group.startswith(f"{part_name}/")
        }
        part.load_state_dict(part.state_dict() | {"state": state})
        # Fused AdamW walks raw memory, so its state must be laid out as its weight is.
        for weight, values in part.state.items():
            for name, value in values.items():
                if value.shape == weight.shape:
                    values[name] = torch.empty_like(weight).copy_(value)
    return tally
