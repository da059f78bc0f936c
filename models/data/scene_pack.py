"""Synthetic scenes that were rendered ahead, so that `adapt` needs no assets and no OpenGL."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import cv2
import numpy as np
import shapely
from pydantic import BaseModel

from calibration.formats import read_camera
from calibration.formats.inline import InlineForm
from calibration.rig import Rig
from models.data.sample import BODY_PARTS, Sample, Silhouettes
from models.data.variations import relit, turned

PACKS = Path(__file__).parent / "packs"
_QUALITY = 60


class _Labels(BaseModel):
    area: str  # as well-known text
    cameras: dict[str, InlineForm]
    positions: list[tuple[float, float]]
    heights: list[float]
    identities: list[int]
    unsure: list[tuple[float, float]]


class ScenePack:
    def __init__(self, path: Path) -> None:
        with ZipFile(path) as archive:
            self._files = {name: archive.read(name) for name in archive.namelist()}
        self._labels = [
            _Labels.model_validate_json(content)
            for name, content in self._files.items()
            if name.endswith(".json")
        ]
        self.identity_count = 1 + max(i for one in self._labels for i in one.identities)

    def __iter__(self) -> Iterator[Sample]:
        return map(self._scene, range(len(self._labels)))

    def sample(self, seed: int) -> Sample:
        rng = np.random.default_rng(seed)
        scene = self._scene(int(rng.integers(len(self._labels))))
        pictures = {name: relit(picture, rng) for name, picture in scene.pictures.items()}
        return turned(replace(scene, pictures=pictures), rng)

    def _scene(self, number: int) -> Sample:
        labels, pictures, silhouettes = self._labels[number], {}, {}
        for name in labels.cameras:
            pictures[name] = self._image(f"{number}/{name}.webp", cv2.IMREAD_COLOR_RGB)
            marks = self._image(f"{number}/{name}.png", cv2.IMREAD_UNCHANGED).astype(np.int16)
            person, part = np.divmod(marks, BODY_PARTS + 1)
            silhouettes[name] = Silhouettes(person - 1, part)
        cameras = {name: read_camera([], form) for name, form in labels.cameras.items()}
        return Sample(
            Rig(cameras, shapely.from_wkt(labels.area)),
            pictures,
            np.reshape(labels.positions, (-1, 2)),
            np.array(labels.heights),
            np.array(labels.identities, np.int64),
            silhouettes,
            np.reshape(labels.unsure, (-1, 2)),
        )

    def _image(self, name: str, mode: int) -> np.ndarray:
        return np.asarray(cv2.imdecode(np.frombuffer(self._files[name], np.uint8), mode))


def write_pack(path: Path, scenes: Iterable[Sample]) -> None:
    with ZipFile(path, "w") as archive:
        for number, scene in enumerate(scenes):
            for name, content in _files(scene):
                archive.writestr(ZipInfo(f"{number}/{name}"), content, ZIP_DEFLATED)


def _files(scene: Sample) -> Iterator[tuple[str, bytes]]:
    labels = _Labels(
        area=scene.rig.area.wkt,
        cameras={name: InlineForm.of(camera) for name, camera in scene.rig.cameras.items()},
        positions=scene.positions.round(3).tolist(),
        heights=scene.heights.round(3).tolist(),
        identities=scene.identities.tolist(),
        unsure=scene.unsure.round(3).tolist(),
    )
    yield "labels.json", labels.model_dump_json(exclude_none=True).encode()
    for name, picture in scene.pictures.items():
        options = cv2.IMWRITE_WEBP_QUALITY, _QUALITY
        yield f"{name}.webp", cv2.imencode(".webp", picture[..., ::-1], options)[1].tobytes()
        shapes = scene.silhouettes[name]
        marks = ((shapes.person + 1) * (BODY_PARTS + 1) + shapes.part).astype(np.uint16)
        options = cv2.IMWRITE_PNG_COMPRESSION, 9
        yield f"{name}.png", cv2.imencode(".png", marks, options)[1].tobytes()
