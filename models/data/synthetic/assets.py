"""Which files of an asset folder a split may use."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from calibration.errors import UserError
from models.data.synthetic.conditions import Split

_HELD_OUT_EVERY = 7
_PICTURES = (".jpg", ".jpeg", ".png")


class AssetError(UserError):
    """An asset folder that scenes cannot be made from."""


@dataclass(frozen=True)
class Assets:
    avatars: list[Path]
    panoramas: list[Path]
    textures: list[Path]

    @classmethod
    def find(cls, folder: Path, split: Split) -> "Assets":
        return cls(
            _share(folder / "avatars", (".glb",), split),
            _share(folder / "backgrounds" / "panoramas", _PICTURES, split),
            _share(folder / "backgrounds" / "textures", _PICTURES, split),
        )


def _share(folder: Path, suffixes: Sequence[str], split: Split) -> list[Path]:
    """The split's files. Those that `identities.json` gives one name stay together."""
    files = sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in suffixes and not path.name.startswith(".")
    )
    names = _identities(folder / "identities.json")
    subjects = {path: names.get(path.name, path.name) for path in files}
    distinct = sorted(set(subjects.values()))
    if len(distinct) < 2:
        raise AssetError(
            f"{folder} must hold {' or '.join(suffixes)} files of at least two subjects, one to "
            "train on and one to validate on: see docs/synthetic-scenes.md"
        )
    held_out = set(distinct[1::_HELD_OUT_EVERY])
    return [path for path in files if (subjects[path] in held_out) == (split == "validation")]


def _identities(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    try:
        return {file: str(name) for file, name in json.loads(path.read_bytes()).items()}
    except (ValueError, AttributeError) as error:
        raise AssetError(f"{path} must be a JSON object of file names and people") from error
