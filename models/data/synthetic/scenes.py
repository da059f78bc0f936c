"""Random labelled scenes, each fixed by its seed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from calibration.rig import Rig
from models.data.sample import Sample
from models.data.synthetic.assets import Assets
from models.data.synthetic.avatars import Avatar
from models.data.synthetic.chance import Chance
from models.data.synthetic.conditions import Conditions, Split
from models.data.synthetic.crowds import crowd_size, random_crowd
from models.data.synthetic.figures import Figure, Person
from models.data.synthetic.looks import Look
from models.data.synthetic.meshes import Mesh
from models.data.synthetic.poses import THIGHS
from models.data.synthetic.props import SEAT_HEIGHT, Workshop
from models.data.synthetic.renderer import Renderer
from models.data.synthetic.rigs import random_rig
from models.data.synthetic.shoot import Shoot, random_views
from models.data.synthetic.stage import Stage, random_stage
from models.data.synthetic.surfaces import Surfaces
from models.data.synthetic.walks import Visitors

__all__ = ["Conditions", "SceneGenerator"]

_PROPS = 1200
_SEATS = 60
_ANYTHING = Conditions()


class SceneGenerator:
    """OpenGL starts with the first picture, so a generator may be sent to a worker until then."""

    identity_count = 1500

    def __init__(self, assets: Path, split: Split = "train") -> None:
        self._split = split
        self._assets = Assets.find(assets, split)
        self._avatars: dict[Path, Avatar] = {}
        self._looks: dict[int, Look] = {}
        self._props: dict[int, Mesh] = {}

    def sample(
        self, seed: int, conditions: Conditions = _ANYTHING, rig: Rig | None = None
    ) -> Sample:
        """One moment, on a random rig or at the picture sizes of a given one."""
        chance = self._chance("sample", seed)
        rig = rig or random_rig(chance, conditions)
        stage = self._stage(chance, rig)
        count = crowd_size(chance, rig) if conditions.people is None else conditions.people
        people = random_crowd(chance, rig, stage, count, self.identity_count)
        figures = [self.figure(person) for person in people]
        seats = [self._seat(chance, figure) for figure in figures if figure.person.seated]
        stage = replace(stage, props=Mesh.join([stage.props, *seats]))
        views = random_views(chance, rig, conditions)
        return Shoot(self.renderer, rig, views, stage).take(figures, chance)

    def sequence(
        self,
        seed: int,
        seconds: float,
        fps: float,
        conditions: Conditions = _ANYTHING,
        rig: Rig | None = None,
    ) -> Iterator[Sample]:
        """A moving scene; frame i is at i / fps seconds. People take the same paths at any fps."""
        chance = self._chance("sequence", seed)
        rig = rig or random_rig(chance, conditions)
        stage = self._stage(chance, rig)
        count = max(crowd_size(chance, rig), 2) if conditions.people is None else conditions.people
        shoot = Shoot(self.renderer, rig, random_views(chance, rig, conditions), stage)
        visitors = Visitors(self._chance("walks", seed), rig, stage, count, self.identity_count)
        for frame in range(round(seconds * fps)):
            yield shoot.take([self.figure(person) for person in visitors.at(frame / fps)], chance)

    def figure(self, person: Person) -> Figure:
        if person.identity not in self._looks:
            path = self._assets.avatars[person.identity % len(self._assets.avatars)]
            if path not in self._avatars:
                self._avatars[path] = Avatar.load(path)
            chance = self._chance("look", person.identity)
            self._looks[person.identity] = Look.random(self._avatars[path], chance)
        return Figure(person, self._looks[person.identity])

    @cached_property
    def surfaces(self) -> Surfaces:
        return Surfaces(self._assets, self._chance("surfaces", 0))

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.surfaces.layers)

    def _chance(self, purpose: str, seed: int) -> Chance:
        return Chance(f"{self._split} {purpose} {seed}")

    def _stage(self, chance: Chance, rig: Rig) -> Stage:
        return random_stage(
            chance, rig, self.surfaces, lambda: self._prop(chance.randrange(_PROPS))
        )

    def _prop(self, number: int) -> Mesh:
        if number not in self._props:
            workshop = Workshop(self.surfaces, self._chance("prop", number))
            self._props[number] = workshop.seat() if number < _SEATS else workshop.any_prop()
        return self._props[number]

    def _seat(self, chance: Chance, figure: Figure) -> Mesh:
        hips = figure.joints[THIGHS].mean(0)
        scale = np.array([1, 1, (hips[2] - 0.09) / SEAT_HEIGHT])
        return self._prop(chance.randrange(_SEATS)).placed(hips[:2], figure.person.heading, scale)
