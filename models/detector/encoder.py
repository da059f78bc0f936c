"""One picture to image features and 2D Re-ID features."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.detector.layers import ResidualBlock, conv_head
from models.detector.settings import TRUNK_STRIDE, DetectorSettings

_NOISE_FLOOR = 0.03  # keeps a blank picture's noise from being stretched to full contrast


class Trunk(nn.Module):
    """ResNet-18 to layer 3, with its batch normalisation folded into the convolutions."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1 = nn.Sequential(ResidualBlock(64, 64), ResidualBlock(64, 64))
        self.layer2 = nn.Sequential(ResidualBlock(64, 128, 2), ResidualBlock(128, 128))
        self.layer3 = nn.Sequential(ResidualBlock(128, 256, 2), ResidualBlock(256, 256))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.layer1(F.max_pool2d(self.conv1(image).relu_(), 3, 2, 1))
        middle = self.layer2(fine)
        return fine, middle, self.layer3(middle)


class Encoder(nn.Module):
    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__()
        neck = settings.neck_channels
        self.split = TRUNK_STRIDE // settings.stride[1], TRUNK_STRIDE // settings.stride[0]
        parts = self.split[0] * self.split[1]
        self.trunk = Trunk()
        self.from_fine = nn.Conv2d(64, neck, 2, 2)
        self.from_middle = nn.Conv2d(128, neck, 1)
        self.from_coarse = nn.Conv2d(256, neck, 1)
        self.neck = nn.Conv2d(neck, neck, 3, padding=1)
        nn.init.kaiming_normal_(self.neck.weight)
        self.direction_model = conv_head(neck + 3, neck, parts * settings.feature_channels)
        self.reid_head = conv_head(neck + 3, neck, parts * settings.reid_channels)

    def forward(self, picture: Tensor, directions: Tensor) -> Tensor:
        """RGB bytes (height, width, 3) to feature cells (rows x columns, channels)."""
        return self.encode(picture, directions)[0]

    def encode(self, picture: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
        """The feature cells, and the map (1, neck, rows, columns) that training's heads read."""
        image = _standardised(picture)
        fine, middle, coarse = self.trunk(image)
        coarse = F.interpolate(self.from_coarse(coarse), scale_factor=2.0)
        shared = (self.from_fine(fine) + self.from_middle(middle) + coarse).relu_()
        shared = self.neck(shared).relu_()

        features = self.direction_model(torch.cat([shared, directions[None]], 1))
        reid = self.reid_head(torch.cat([shared, F.avg_pool2d(image, TRUNK_STRIDE)], 1))
        return torch.cat([self.to_cells(features), self.to_cells(reid)], 1), shared

    def to_cells(self, packed: Tensor) -> Tensor:
        """Unpack a map whose channels hold several feature cells for each of the trunk's."""
        _, channels, rows, columns = packed.shape
        channels //= self.split[0] * self.split[1]
        cells = packed.reshape(*self.split, channels, rows, columns).permute(3, 0, 4, 1, 2)
        return cells.reshape(-1, channels)


def _standardised(picture: Tensor) -> Tensor:
    """Each picture is brought to one brightness and contrast, so dim ones look like the rest."""
    image = picture.float()[None].permute(0, 3, 1, 2) / 255
    image = image - image.mean()
    return image / ((image * image).mean().sqrt() + _NOISE_FLOOR)
