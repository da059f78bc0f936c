"""Poses as joint angles: (joints, 3) degrees of roll, pitch and yaw, applied in that order."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibration.arrays import Floats
from models.data.synthetic.chance import Chance

JOINT_NAMES = (
    *("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head"),
    *(side + part for side in ("Left", "Right") for part in ("Shoulder", "Arm", "ForeArm", "Hand")),
    *(side + part for side in ("Left", "Right") for part in ("UpLeg", "Leg", "Foot", "ToeBase")),
)
HIPS, SPINE, CHEST, NECK, HEAD = 0, 1, 3, 4, 5
ARMS, FOREARMS, HANDS = [7, 11], [8, 12], [9, 13]
THIGHS, KNEES, FEET = [14, 18], [15, 19], [16, 20]
Stance = Literal["upright", "seated", "bent", "crouched"]

_PARENTS = (-1, 0, 1, 2, 3, 4, 3, 6, 7, 8, 3, 10, 11, 12, 0, 14, 15, 16, 0, 18, 19, 20)
_ROLL, _PITCH, _YAW = range(3)
_SIDES = np.array([1, -1])
# A left arm: the shoulder's roll, pitch and yaw, then the elbow's bend.
_HANGING = (-78, 2, -5, 14)
_BOTH_ARMS = {
    _HANGING: 10,
    (-70, 18, -35, 48): 3,  # in pockets
    (-76, -18, -68, 100): 1,  # folded
    (-78, -8, -28, 98): 2,  # holding something
    (-74, 28, -75, 45): 0.7,  # behind the back
    (-48, 22, -55, 85): 0.4,  # on the hips
}
_ONE_ARM = {
    (-68, -35, -20, 145): 3,  # telephoning
    (-76, -10, -15, 90): 4,  # carrying
    (-65, -65, 0, 25): 1.5,  # reaching
    (-45, -120, 10, 50): 0.5,  # waving
}


@dataclass(frozen=True, eq=False)
class Bearing:
    """How one person holds themselves, at rest and walking."""

    rest: Floats
    arm_swing: Floats  # (2,), degrees

    @classmethod
    def random(cls, chance: Chance, stance: Stance = "upright") -> "Bearing":
        noise = chance.arrays()
        angles = noise.normal(0, 1.5, (len(JOINT_NAMES), 3))
        arms = [chance.pick(_BOTH_ARMS)] * 2
        if chance.happens(0.25):
            arms[chance.randrange(2)] = chance.pick(_ONE_ARM)
        held = np.array(arms) + noise.normal(0, [2.5, 5, 6, 7], (2, 4))
        angles[ARMS] = held[:, :3] * [[1, 1, 1], [-1, 1, -1]]
        angles[FOREARMS, _YAW] = -held[:, 3] * _SIDES
        angles[THIGHS, _ROLL] += chance.uniform(-2, 4) * _SIDES
        angles[FEET, _YAW] += chance.uniform(0, 14) * _SIDES
        angles[CHEST, _PITCH] += chance.uniform(-2, 9)
        angles[HEAD] += 0, chance.triangular(-10, 35, 3), chance.gauss(0, 18)
        _lower(angles, stance, chance)
        swing = [chance.uniform(8, 24) if arm == _HANGING else 3 for arm in arms]
        return cls(angles, np.array(swing))

    def pose(self, phase: float = 0, speed: float = 0) -> Floats:
        """At a phase of the walking cycle, in radians; `speed` is in metres a second."""
        angles = self.rest.copy()
        stride = np.sqrt(speed / 1.3)
        phases = phase + np.array([0, np.pi])
        angles[THIGHS, _PITCH] -= stride * (8 + 19 * np.sin(phases))
        angles[KNEES, _PITCH] += stride * (3 + 58 * np.exp(2.6 * (np.cos(phases + 0.35) - 1)))
        angles[ARMS, _PITCH] += stride * self.arm_swing * np.sin(phases)
        angles[CHEST] += 0, 3 * stride, 5 * stride * np.sin(phase)
        return angles


def _lower(angles: Floats, stance: Stance, chance: Chance) -> None:
    if stance == "upright":
        return
    lean, thigh, knee = {
        "seated": (chance.uniform(-8, 25), chance.uniform(65, 88), chance.uniform(60, 100)),
        "bent": (chance.uniform(20, 60), chance.uniform(5, 25), chance.uniform(5, 30)),
        "crouched": (chance.uniform(20, 40), chance.uniform(90, 110), chance.uniform(120, 140)),
    }[stance]
    angles[SPINE, _PITCH] += lean
    angles[THIGHS, _PITCH] -= thigh
    angles[THIGHS, _YAW] += chance.uniform(0, 14) * _SIDES
    angles[KNEES, _PITCH] += knee
    angles[ARMS, _PITCH] -= 15 + lean / 2


def joint_transforms(angles: Floats, joints: Floats) -> Floats:
    """For each joint, the (3, 4) map from the T-pose to the pose."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(np.radians(angles.T)), np.sin(np.radians(angles.T))
    rotations = np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    ).transpose(2, 0, 1)
    transforms = np.tile(np.eye(4, dtype=np.float32), (len(joints), 1, 1))
    transforms[:, :3, :3] = rotations
    transforms[:, :3, 3] = joints - np.einsum("jab,jb->ja", rotations, joints)
    for joint, parent in enumerate(_PARENTS[1:], 1):
        transforms[joint] = transforms[parent] @ transforms[joint]
    return transforms[:, :3]
