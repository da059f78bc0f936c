"""One person's appearance: an avatar with its own clothes, build and belongings."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.arrays import Floats, Picture
from models.data.synthetic import poses
from models.data.synthetic.avatars import LOWER, SHOES, TEXTURE_SIZE, UPPER, Avatar, Skin
from models.data.synthetic.chance import Chance, Colour
from models.data.synthetic.meshes import Material, Mesh, loft, lump

BLACK, CHARCOAL, GREY = (0.075, 0.075, 0.08), (0.17, 0.17, 0.18), (0.42, 0.42, 0.43)
NAVY, DENIM, OLIVE = (0.1, 0.13, 0.23), (0.24, 0.33, 0.48), (0.24, 0.25, 0.17)
BROWN, BEIGE, WHITE = (0.25, 0.18, 0.13), (0.62, 0.54, 0.43), (0.86, 0.86, 0.85)
TOPS: dict[Colour, float] = {
    **{BLACK: 5, CHARCOAL: 3, GREY: 2.2, NAVY: 2.2, DENIM: 1},
    **{OLIVE: 1, BROWN: 1.2, BEIGE: 1.3, WHITE: 2.2},
}
_BOTTOMS = {BLACK: 5, CHARCOAL: 3, GREY: 1.5, NAVY: 3, DENIM: 4, BROWN: 1, BEIGE: 2, WHITE: 0.5}
_FOOTWEAR = {BLACK: 5, BROWN: 2, GREY: 1, WHITE: 2.5}
_HAIR = {BLACK: 2, BROWN: 4, (0.42, 0.28, 0.16): 2, (0.68, 0.56, 0.36): 2, (0.65, 0.65, 0.63): 1}


@dataclass(frozen=True, eq=False)
class Look:
    avatar: Avatar
    scale: Floats  # (3,), on the posed avatar
    padding: Floats  # (joints,), metres of flesh and cloth added round each bone
    texture: Picture  # its first texel is white, for the belongings
    belongings: Skin

    @classmethod
    def random(cls, avatar: Avatar, chance: Chance) -> "Look":
        child = chance.happens(0.06)
        height = chance.uniform(1.1, 1.5) if child else np.clip(chance.gauss(1.72, 0.09), 1.5, 2)
        width = chance.uniform(0.92, 1.12) * (1.1 if child else 1)
        scale = height / avatar.height * np.array([width, width, 1], np.float32)
        jacket = chance.happens(0.55)
        padding = np.zeros(len(poses.JOINT_NAMES), np.float32)
        bulk = chance.triangular(-0.008, 0.035, 0) + jacket * chance.uniform(0.008, 0.03)
        padding[: poses.NECK] = bulk
        padding[[6, 10, *poses.ARMS, *poses.FOREARMS]] = bulk * 0.55
        padding[poses.THIGHS + poses.KNEES] = chance.uniform(-0.004, 0.016) + bulk * 0.15
        padding[poses.HEAD] = 0.015 if child else 0.003
        texture, top = _dressed(avatar, jacket, chance)
        belongings = _belongings(avatar, top, jacket, bulk, chance)
        return cls(avatar, scale, padding, texture, belongings)


def _dressed(avatar: Avatar, jacket: bool, chance: Chance) -> tuple[Picture, Floats]:
    """The texture in new clothes, and the colour of the top."""
    texture, grey = avatar.texture.copy(), avatar.texture.mean(-1)
    forward, side, up = avatar.places.transpose(2, 0, 1)
    side, up = abs(side), up / avatar.height
    # The masks are estimates, and some take in the face or the hands.
    hands = side > avatar.joints[poses.HANDS[0], 1] + 0.02
    head = up * avatar.height > avatar.joints[poses.HEAD, 2] - 0.03
    upper, lower, shoes = ((avatar.clothes == p) & ~hands & ~head for p in (UPPER, LOWER, SHOES))
    noise = chance.arrays().normal(0, 1, (24, 24)).astype(np.float32)
    blotches = cv2.resize(noise, grey.shape, interpolation=cv2.INTER_CUBIC)
    creases = 1 + chance.uniform(0.02, 0.13) * blotches
    contrast = chance.uniform(0.3, 1)

    def dye(region: np.ndarray, colour: Floats) -> None:
        if region.any():
            shade = np.clip((grey[region] + 0.05) / (np.median(grey[region]) + 0.05), 0.4, 2.2)
            texture[region] = (shade**contrast * creases[region])[:, None] * colour

    top = chance.colour(TOPS, vivid=0.17 if jacket else 0.35)
    if chance.happens(0.88):
        dye(upper, top)
    elif upper.any():
        top = np.median(texture[upper], 0)
    if chance.happens(0.9):
        dye(lower, chance.colour(_BOTTOMS, vivid=0.06))
    dye(shoes, chance.colour(_FOOTWEAR, vivid=0.06))

    period, level = chance.uniform(0.04, 0.1), chance.uniform(0.66, 0.78)
    stripes = up % period < period / 2
    patterns = {
        "open": (forward > 0) & (side < chance.uniform(0.03, 0.09)),
        "stripes": stripes,
        "checks": stripes ^ (side % (2 * period) < period),
        "print": (side < 0.1) & (abs(up - level) < 0.05) & (blotches > -0.3),
        "blotches": blotches > 0.4,
        "yoke": up > level,
        "sleeves": side > 0.2,
    }
    if chance.happens(0.42):
        pattern = "open" if jacket and chance.happens(0.6) else chance.choice(list(patterns))
        dye(upper & patterns[pattern], chance.colour(TOPS | {WHITE: 8}, vivid=0.3))
    if not jacket and hands.any():
        skin = np.median(texture[hands], 0)
        if chance.happens(0.55):
            texture[upper & (side > chance.uniform(0.22, 0.42))] = skin
        if chance.happens(0.3):
            texture[lower & (up < chance.uniform(0.22, 0.4))] = skin
    if chance.happens(0.4):
        face = (forward > avatar.joints[poses.HEAD, 0] + 0.03) & (up < 0.965)
        hair = head & (grey < 0.16) & ~face
        dye(hair, chance.colour(_HAIR, vivid=0.02))
    texture[0, 0] = 1
    return (np.clip(texture, 0, 1) * 255).astype(np.uint8), top


def _belongings(avatar: Avatar, top: Floats, jacket: bool, bulk: float, chance: Chance) -> Skin:
    meshes, weights = [], [np.empty((0, len(poses.JOINT_NAMES)), np.float32)]
    one_joint = np.eye(len(poses.JOINT_NAMES), dtype=np.float32)

    def wear(mesh: Mesh, joint: int) -> None:
        meshes.append(mesh)
        weights.append(one_joint[np.full(len(mesh.points), joint)])

    def cloth() -> Material:
        return Material(chance.colour(TOPS, vivid=0.25))

    hips, neck = avatar.joints[poses.HIPS], avatar.joints[poses.NECK]
    crown = np.array([avatar.joints[poses.HEAD, 0] + 0.01, 0, avatar.height])
    if chance.happens(0.6 if jacket else 0.15):
        drop = chance.log_uniform(0.12, 0.6) if jacket else chance.uniform(0.35, 0.85)
        flare = bulk + drop * chance.uniform(0.02, 0.12)
        x, z = hips[0] + 0.03, hips[2]
        rings = [
            (x, 0, z - drop, 0.15 + flare, 0.195 + flare),
            (x, 0, z - 0.08, 0.15 + bulk, 0.195 + bulk),
            (x, 0, z + 0.18, 0.1 + bulk, 0.135 + bulk),
        ]
        skirt = loft(rings, Material(top) if jacket or chance.happens(0.5) else cloth(), sides=10)
        wear(skirt, poses.HIPS)
        follows = np.clip((z - 0.08 - skirt.points[:, 2]) * 3, 0, 0.8)
        left = np.clip(0.5 + skirt.points[:, 1] * 4, 0, 1)
        weights[-1][:, [poses.HIPS, *poses.THIGHS]] = np.column_stack(
            [1 - follows, follows * left, follows * (1 - left)]
        )
    if jacket and chance.happens(0.5):
        collar = Material(top) if chance.happens(0.6) else cloth()
        wear(lump(np.add(neck, (-0.01, 0, 0)), (0.115, 0.11, 0.065), collar), poses.CHEST)
    if chance.happens(0.2):
        radii = np.array([0.1, 0.16, 0.22]) * chance.uniform(0.8, 1.2) * chance.tint(0.08)
        wear(lump(np.add(neck, (-0.19 - bulk, 0, -0.27)), radii, cloth(), True), poses.CHEST)
    if chance.happens(0.14):
        centre = np.add(hips, (chance.uniform(-0.06, 0.1), chance.choice([-0.25, 0.25]), 0))
        wear(
            lump(centre, np.array([0.16, 0.06, 0.13]) * chance.tint(0.2), cloth(), True), poses.HIPS
        )
    if chance.happens(0.1):
        hand = chance.choice(poses.HANDS)
        centre = avatar.joints[hand] * [1, 1.4, 1]
        wear(lump(centre, np.array([0.18, 0.19, 0.07]) * chance.tint(0.15), cloth()), hand)
    headwear = chance.pick({"none": 6, "hair": 1.6, "cap": 1.1, "hood": 0.5, "brim": 0.3})
    if headwear == "hair":
        length, hair = chance.uniform(0.13, 0.23), Material(chance.colour(_HAIR, vivid=0.02))
        wear(lump(crown - (0.04, 0, length - 0.025), (0.11, 0.118, length), hair), poses.HEAD)
    elif headwear == "hood":
        wear(lump(crown - (0.03, 0, 0.11), (0.135, 0.125, 0.16), Material(top)), poses.HEAD)
    elif headwear != "none":
        hat = cloth()
        wear(lump(crown - (0, 0, 0.045), (0.128, 0.11, 0.08), hat), poses.HEAD)
        if headwear == "brim":
            wear(lump(crown - (0, 0, 0.07), (0.18, 0.17, 0.015), hat), poses.HEAD)
    mesh = Mesh.join(meshes)
    white = np.zeros_like(mesh.texels) + np.array([0.5, 0.5, 0], np.float32) / TEXTURE_SIZE
    return Skin(replace(mesh, texels=white), np.concatenate(weights))
