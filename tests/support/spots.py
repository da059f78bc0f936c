"""A detector with known answers, for testing all that surrounds the network.

To it, a white spot in a picture is a person's feet.
"""

from dataclasses import dataclass

import av
import cv2
import numpy as np

from models.detections import Detections


@dataclass
class SpotDetector:
    look: int = 0  # which way its embeddings point
    threshold: float = 0.5
    backend_name: str = "spots"

    def for_rig(self, rig):
        return _RigSpotDetector(rig, self.look)


class _RigSpotDetector:
    def __init__(self, rig, look):
        self.rig = rig
        self.picture_sizes = {name: camera.image_size for name, camera in rig.cameras.items()}
        self._embedding = np.eye(8)[[look]]

    def detect(self, pictures):
        places = []
        for name, picture in pictures.items():
            rows, columns = np.nonzero(picture[..., 1] > 127)
            if len(rows):
                camera = self.rig.cameras[name]
                ray, _ = camera.rays(np.array([columns.mean(), rows.mean()]))
                places.append((camera.position - ray * camera.position[2] / ray[2])[:2])
        if not places:
            return Detections.empty()
        return Detections(np.mean(places, 0, keepdims=True), np.array([0.99]), self._embedding)


def spot_frame(camera, place, size=None):
    """What the camera sees of somebody at `place`, or of nobody."""
    picture = np.zeros((*camera.image_size[::-1], 3), np.uint8)
    if place is not None:
        pixel, _ = camera.project(np.array([*place, 0.0]))
        cv2.circle(picture, pixel.round().astype(int).tolist(), 9, (255, 255, 255), -1)
    return av.VideoFrame.from_ndarray(cv2.resize(picture, size or camera.image_size))


def write_spots(path, camera, places, size=None, fps=10):
    width, height = size or camera.image_size
    with av.open(str(path), "w") as output:
        options = {"preset": "ultrafast", "g": "3", "x264-params": "repeat-headers=1"}
        stream = output.add_stream("libx264", fps, options, width=width, height=height)
        for place in places:
            output.mux(stream.encode(spot_frame(camera, place, size)))
        output.mux(stream.encode(None))
    return path
