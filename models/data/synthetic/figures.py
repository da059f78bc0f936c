"""People as they stand in a scene."""

from dataclasses import dataclass, field, replace

import numpy as np

from calibration.arrays import Floats
from models.data.synthetic import poses
from models.data.synthetic.avatars import DETAIL_CELLS, Skin
from models.data.synthetic.looks import Look
from models.data.synthetic.meshes import Mesh, yaw_matrix

COARSEST = len(DETAIL_CELLS) - 1


@dataclass(frozen=True, eq=False)
class Person:
    identity: int
    position: Floats  # (2,)
    heading: float
    pose: Floats
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    seated: bool = False


class Figure:
    """A person's posed mesh, made at each level of detail when that is first asked for."""

    def __init__(self, person: Person, look: Look) -> None:
        self.person, self.look = person, look
        joints = look.avatar.joints
        transforms = poses.joint_transforms(person.pose, joints)
        self._transforms = (yaw_matrix(person.heading) * look.scale) @ transforms
        body = self._posed(look.avatar.skins[COARSEST])
        posed = (
            np.einsum("jab,jb->ja", self._transforms[..., :3], joints) + self._transforms[..., 3]
        )
        # A person's position is under the middle of their trunk.
        middle = posed[[*poses.THIGHS, poses.CHEST, poses.NECK], :2].mean(0)
        shift = np.append(person.position - middle, -body.points[:, 2].min()).astype(np.float32)
        self._transforms[..., 3] += shift
        self.joints = posed + shift
        self.height = float(body.points[:, 2].max() + shift[2])
        self._belongings = self._posed(look.belongings, padded=False)
        body = replace(body, points=body.points + shift)
        self._meshes = {COARSEST: Mesh.join([body, self._belongings])}

    def mesh(self, detail: int) -> Mesh:
        if detail not in self._meshes:
            body = self._posed(self.look.avatar.skins[detail])
            self._meshes[detail] = Mesh.join([body, self._belongings])
        return self._meshes[detail]

    def _posed(self, skin: Skin, padded: bool = True) -> Mesh:
        points, normals = skin.mesh.points, skin.mesh.normals
        if padded:
            points = points + normals * (skin.weights @ self.look.padding)[:, None]
        # With the points along the last axis, NumPy's loops are long and quick.
        blended = (self._transforms.reshape(-1, 12).T @ skin.weights.T).reshape(3, 4, -1)
        return replace(
            skin.mesh,
            points=((blended[:, :3] * points.T.copy()).sum(1) + blended[:, 3]).T,
            normals=(blended[:, :3] * normals.T.copy()).sum(1).T / self.look.scale[2],
        )
