"""Networks and rigs for tests of the detector's workings."""

import numpy as np
import shapely

from calibration.camera import Camera
from calibration.lenses import PinholeLens
from calibration.rig import Rig
from models.detector.settings import DetectorSettings
from tests.support.requirements import module

torch = module("torch")


def random_network(**settings):
    """Residual blocks start as the identity, so their weights are shaken up."""
    from models.detector.network import Network

    torch.manual_seed(0)
    network = Network(DetectorSettings(**settings)).requires_grad_(False)
    for weight in network.parameters():
        weight += 0.01 * torch.randn_like(weight)
    return network


def random_rig(rng, count, side=2.0):
    """Cameras of mixed sizes, from inside the area, where boxes are huge, to far outside it."""
    cameras = {}
    for index in range(count):
        distance, azimuth = rng.choice([1, 3, 12]), rng.uniform(0, 2 * np.pi)
        position = [distance * np.cos(azimuth), distance * np.sin(azimuth), rng.uniform(1.5, 5)]
        size = tuple(16 * int(cells) for cells in rng.integers(5, 16, 2))
        target = np.append(rng.normal(0, 0.3, 2), 1)
        focal = rng.uniform(100, 300)
        cameras[f"c{index}"] = Camera.looking_at(
            np.array(position), target, focal, size, PinholeLens()
        )
    return Rig(cameras, shapely.box(-side / 2, -side / 2, side / 2, side / 2))


def random_pictures(rng, sizes):
    return {
        name: rng.integers(256, size=(h, w, 3), dtype=np.uint8) for name, (w, h) in sizes.items()
    }
