"""Turns a stage with people on it into a labelled frame set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from calibration.arrays import Floats, Picture
from calibration.camera import Camera
from calibration.coverage import PERSON_HEIGHT, at_height, person_pixels
from calibration.rig import Rig
from models.data.sample import BODY_PARTS, Sample, Silhouettes
from models.data.synthetic.avatars import DETAIL_CELLS
from models.data.synthetic.chance import Chance
from models.data.synthetic.conditions import Conditions, Light
from models.data.synthetic.figures import COARSEST, Figure
from models.data.synthetic.meshes import Mesh
from models.data.synthetic.poses import FEET
from models.data.synthetic.renderer import Batch, Renderer
from models.data.synthetic.rigs import miscalibrated
from models.data.synthetic.sensors import Sensor
from models.data.synthetic.stage import PLAN_SIZE, Stage

_LIGHTS: dict[Light, float] = {"normal": 82, "dim": 9, "monochrome": 9}
_LARGEST_CELL = 3.5  # pixels between a mesh's points, above which a finer one is drawn
_LEAST_SHOWN = 0.006  # of a person's squared height, in the best view: about half a head


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera  # where it really is, which the rig may have slightly wrong
    sensor: Sensor
    lag: float = 0  # seconds


def random_views(chance: Chance, rig: Rig, conditions: Conditions) -> dict[str, View]:
    light = conditions.light or chance.pick(_LIGHTS)
    # A lone camera's errors cannot be seen, and would only blur the labels.
    flawed = not conditions.exact and len(rig.cameras) > 1
    error = flawed * chance.pick({0.02: 3, 0.05: 4, 0.09: 2, 0.14: 1})
    lag = flawed * chance.pick({0: 5, 0.03: 3, 0.07: 2})
    pivot = np.append(rig.area.centroid.coords[0], 0)
    return {
        name: View(
            miscalibrated(camera, pivot, error, chance),
            Sensor.random(chance, light),
            chance.gauss(0, lag),
        )
        for name, camera in rig.cameras.items()
    }


class Shoot:
    """One rig filming one stage."""

    def __init__(self, renderer: Renderer, rig: Rig, views: dict[str, View], stage: Stage) -> None:
        self._renderer, self._rig, self._views, self._stage = renderer, rig, views, stage
        self._props = Batch.lit(stage.props, stage.lighting)

    def take(self, figures: Sequence[Figure], chance: Chance) -> Sample:
        positions = np.reshape([figure.person.position for figure in figures], (-1, 2))
        # Nobody gets quite the same light as their neighbour.
        gains = np.exp(0.16 * np.sin(positions @ [[0.9, -0.4], [0.5, 1.1]]).sum(1))

        @cache
        def lit(number: int, detail: int) -> Batch:
            light, figure, gain = self._stage.lighting, figures[number], gains[number]
            light = replace(light, direct=light.direct * gain**2, ambient=light.ambient * gain)
            return Batch.lit(figure.mesh(detail), light, number, figure.height)

        pictures, labels, shown = {}, {}, np.zeros(len(figures))
        with self._renderer as renderer:
            renderer.dress([figure.look.texture for figure in figures])
            renderer.lay_floor(self._shadowed_plan(figures))
            for name, view in self._views.items():
                size, scales = view.camera.image_size, person_pixels(view.camera, positions)
                people = []
                for number in _framed(view.camera, positions, scales):
                    batch = lit(number, _detail(scales[number] * view.sensor.resolution))
                    late = np.append(figures[number].person.velocity * view.lag, 0)
                    people.append(replace(batch, points=batch.points - late.astype(np.float32)))
                camera = view.camera.resized(view.sensor.render_size(size))
                drawn, marks = renderer.view(camera, self._stage, self._props, people)
                pictures[name] = view.sensor.capture(drawn, size, chance)
                labels[name] = np.asarray(
                    cv2.resize(marks, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8
                )
                areas = np.bincount(labels[name][..., 0].ravel(), minlength=len(figures) + 1)[1:]
                shown = np.maximum(shown, areas / scales**2)
        seen = shown >= _LEAST_SHOWN
        rows = np.append(-1, np.where(seen, np.cumsum(seen) - 1, -1)).astype(np.int16)
        parts = (1 + np.arange(256) * BODY_PARTS // 256).astype(np.uint8)
        silhouettes = {
            name: Silhouettes(
                rows.take(marks[..., 0]), parts.take(marks[..., 1]) * (marks[..., 0] > 0)
            )
            for name, marks in labels.items()
        }
        heights = np.array([figure.height for figure in figures])
        identities = np.array([figure.person.identity for figure in figures], np.int64)
        return Sample(
            self._rig,
            pictures,
            positions[seen],
            heights[seen],
            identities[seen],
            silhouettes,
            positions[~seen],
        )

    def _shadowed_plan(self, figures: Sequence[Figure]) -> Picture:
        room, light = self._stage.room, self._stage.lighting
        props = self._stage.props
        casters = Mesh.join([props, *(figure.mesh(COARSEST) for figure in figures)])
        metre = PLAN_SIZE / (2 * room.reach)
        fallen = (
            casters.points[:, :2] - casters.points[:, 2:] * light.towards[:2] / light.towards[2]
        )
        cast = self._renderer.cover(casters, room.to_plan(fallen))
        contact = self._renderer.cover(props, room.to_plan(props.points[:, :2]))
        for figure in figures:
            spots = room.to_plan(np.vstack([figure.joints[FEET, :2], figure.person.position]))
            for x, y in spots.round().astype(int).tolist():
                cv2.circle(contact, (x, y), round(0.15 * metre), [255], -1)
        darkness = cv2.addWeighted(
            _softened(cast, light.softness * metre),
            light.shadow,
            _softened(contact, 0.1 * metre),
            light.contact,
            0,
        )
        lightness = cv2.cvtColor(np.maximum(255 - darkness, 50), cv2.COLOR_GRAY2RGB)
        return np.asarray(cv2.multiply(self._stage.floor.plan, lightness, scale=1 / 255), np.uint8)


def _softened(mask: Picture, radius: float) -> np.ndarray:
    side = 2 * round(radius) + 1
    return cv2.blur(cv2.blur(mask, (side, side)), (3, 3))


def _framed(camera: Camera, positions: Floats, scales: Floats) -> list[int]:
    """The numbers of the people who may reach into the picture."""
    pixels, valid = camera.project(np.stack([at_height(positions, z) for z in (0.2, 0.9, 1.6)]))
    half = np.divide(camera.image_size, 2)
    near = (abs(pixels - half) < half + 0.55 * scales[:, None]).all(-1)
    return [int(number) for number in np.flatnonzero((valid & near).any(0))]


def _detail(pixels_tall: float) -> int:
    largest = _LARGEST_CELL * PERSON_HEIGHT / pixels_tall
    return max((level for level, cell in enumerate(DETAIL_CELLS) if cell <= largest), default=0)
