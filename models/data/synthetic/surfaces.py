"""The pictures on floors, walls and props, as the layers of one texture."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from calibration.arrays import Floats, Picture
from models.data.synthetic.assets import AssetError, Assets
from models.data.synthetic.chance import Chance
from models.data.synthetic.looks import TOPS
from models.data.synthetic.meshes import Material

LAYER_SIZE = 256
PANORAMA_LAYERS = 4
_DRAWINGS = 24  # of each kind


class Surfaces:
    def __init__(self, assets: Assets, chance: Chance) -> None:
        self._layers = [np.full((LAYER_SIZE, LAYER_SIZE, 3), 255, np.uint8)]
        self.textures = self._add([_read(path, LAYER_SIZE, LAYER_SIZE) for path in assets.textures])
        self.photos = self._add([tile for path in assets.panoramas for tile in _horizon(path)])
        self.shelves = self._draw(_shelves, chance)
        self.facades = self._draw(_facade, chance)
        self.jumbles = self._draw(_jumble, chance)
        self.layers = np.stack(self._layers)
        self._means = self.layers[:, ::8, ::8].mean((1, 2)) / 255 + 0.02

    def dyed(self, layer: int, colour: Floats, repeat: float) -> Material:
        """A layer's pattern, with `colour` for its mean."""
        return Material(colour / self._means[layer], layer, repeat)

    def _add(self, pictures: list[Picture]) -> range:
        self._layers += pictures
        return range(len(self._layers) - len(pictures), len(self._layers))

    def _draw(self, drawing: Callable[[Picture, Chance], None], chance: Chance) -> range:
        pictures = []
        for _ in range(_DRAWINGS):
            canvas = np.full_like(self._layers[0], _paint(chance, 0.1))
            drawing(canvas, chance)
            photo = self._layers[chance.choice(self.photos)]
            pictures.append(np.asarray(cv2.addWeighted(canvas, 0.85, photo, 0.2, -5), np.uint8))
        return self._add(pictures)


def _read(path: Path, width: int, height: int) -> Picture:
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if picture is None:
        raise AssetError(f"{path} cannot be read as a picture: replace or remove it")
    return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _horizon(path: Path) -> list[Picture]:
    panorama = _read(path, PANORAMA_LAYERS * LAYER_SIZE, 2 * LAYER_SIZE)
    return np.hsplit(panorama[LAYER_SIZE * 3 // 8 :][:LAYER_SIZE], PANORAMA_LAYERS)


def _paint(chance: Chance, vivid: float) -> list[int]:
    colour = chance.colour(dict.fromkeys(TOPS, 1) | {(0.8, 0.8, 0.78): 3}, vivid)
    return [int(255 * value) for value in colour]


def _shelves(canvas: Picture, chance: Chance) -> None:
    """Rows of goods, books or hanging clothes."""
    pitch = LAYER_SIZE // chance.choice([2, 4, 4, 5, 6, 8])
    board, vivid = _paint(chance, 0.1), chance.uniform(0.2, 0.8)
    canvas //= 4
    for bottom in range(pitch, LAYER_SIZE + 1, pitch):
        left = 0
        while left < LAYER_SIZE:
            width, height = chance.randint(4, 6 + pitch // 4), int(pitch * chance.uniform(0.4, 0.9))
            colour, label = _paint(chance, vivid), _paint(chance, vivid)
            for _ in range(chance.randint(1, 4)):
                item = canvas[bottom - height : bottom, left : left + width]
                item[:] = colour
                item[height // 3 : height // 2, 1:-1] = label
                left += width + chance.randint(1, 3)
        canvas[bottom - 4 : bottom] = board


def _facade(canvas: Picture, chance: Chance) -> None:
    """Windows, doors or lockers."""
    width, height = LAYER_SIZE // chance.randint(2, 9), LAYER_SIZE // chance.randint(1, 6)
    across, down = int(width * chance.uniform(0.5, 0.95)), int(height * chance.uniform(0.4, 0.95))
    pane, frame = np.array(_paint(chance, 0.1)), _paint(chance, 0.05)
    for top in range(height - down, LAYER_SIZE, height):
        for left in range(2, LAYER_SIZE - across, width):
            shade = np.minimum(pane * chance.log_uniform(0.4, 1.4), 255)
            canvas[top : top + down, left : left + across] = shade
            cv2.rectangle(canvas, (left, top), (left + across, top + down), frame, 2)


def _jumble(canvas: Picture, chance: Chance) -> None:
    """Overlapping shapes and lettering of all sizes, which have the statistics of real clutter."""
    vivid, largest = chance.uniform(0, 0.5), chance.uniform(15, 70)
    for size in sorted((chance.log_uniform(2, largest) for _ in range(200)), reverse=True):
        x, y = chance.randrange(LAYER_SIZE), chance.randrange(LAYER_SIZE)
        width, height = int(size * chance.uniform(0.15, 1)), int(size * chance.uniform(0.15, 1))
        colour, shape = _paint(chance, vivid), chance.random()
        if shape < 0.45:
            cv2.rectangle(canvas, (x - width, y - height), (x + width, y + height), colour, -1)
        elif shape < 0.75:
            cv2.ellipse(canvas, (x, y), (width, height), chance.uniform(0, 180), 0, 360, colour, -1)
        elif shape < 0.95:
            cv2.line(canvas, (x, y), (x + chance.randint(-40, 40), y + 4 * height), colour, 2)
        else:
            text = f"{chance.getrandbits(20):X}"
            cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size / 30, colour, 2)
