"""The fused volume to bird's-eye-view features."""

import torch.nn.functional as F
from torch import Tensor, nn

from models.detector.layers import ResidualBlock


class Decoder(nn.Module):
    """A small U of residual blocks.

    A view smears each person along its line of sight, so the coarse level looks some metres away.
    """

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        wide = 2 * channels
        self.stem = nn.Conv2d(inputs, channels, 1)
        self.fine = ResidualBlock(channels, channels)
        self.to_middle = nn.Conv2d(channels, wide, 3, 2, 1)
        self.middle = ResidualBlock(wide, wide)
        self.to_coarse = nn.Conv2d(wide, wide, 3, 2, 1)
        self.coarse = nn.Sequential(ResidualBlock(wide, wide), ResidualBlock(wide, wide))
        self.middle_again = ResidualBlock(wide, wide)
        self.to_fine = nn.Conv2d(wide, channels, 1)
        self.fine_again = ResidualBlock(channels, channels)
        for conv in (self.stem, self.to_middle, self.to_coarse):
            nn.init.kaiming_normal_(conv.weight)

    def forward(self, volume: Tensor) -> Tensor:
        fine = self.fine(self.stem(volume).relu_())
        middle = self.middle(self.to_middle(fine).relu_())
        coarse = self.coarse(self.to_coarse(middle).relu_())
        middle = self.middle_again(middle + F.interpolate(coarse, scale_factor=2.0))
        return self.fine_again(fine + F.interpolate(self.to_fine(middle), scale_factor=2.0))
