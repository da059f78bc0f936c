"""The whole detector: an encoder for each picture, then one BEV network for the frame set."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.data.sample import BODY_PARTS
from models.detector.decoder import Decoder
from models.detector.encoder import Encoder
from models.detector.layers import conv_head, gather, linear_head, unit_length
from models.detector.settings import MAX_PEAKS, DetectorSettings
from models.detector.simfuse import EVIDENCE_CHANNELS, simfuse
from models.detector.tables import Lookups
from models.detector.voxroi import VoxROI

_RARE = -4.0  # the logit that a heat map starts from: nearly every cell is empty
_NO_PEAK = -100.0


class FloorMaps(NamedTuple):
    occupancy: Tensor  # (rows, columns), logits
    offsets: Tensor  # (cells, 2), from a cell's centre, in cells
    features: Tensor  # (cells, channels)
    volume: Tensor  # (cells, layers, channels), fused; the Re-ID channels come first
    box_reid: Tensor  # (boxes, Re-ID channels): the Re-ID volumes before fusion


class BevNetwork(nn.Module):
    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__()
        self.settings = settings
        channels = settings.decoder_channels
        self.voxroi = VoxROI(settings)
        self.decoder = Decoder(
            settings.layers * (settings.cell_channels + EVIDENCE_CHANNELS), channels
        )
        self.detection_head = conv_head(channels, channels, 3, kernel=3)
        self.confidence_head = linear_head(channels + 1, channels, 1)
        self.reid_head = linear_head(
            channels + settings.layers * settings.reid_channels,
            4 * settings.embedding_channels,
            settings.embedding_channels,
        )
        _start_empty(self.detection_head)

    def forward(
        self, cells: Tensor, present: Tensor, *lookups: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The highest peaks: their cells, scores, offsets and embeddings."""
        maps = self.floor_maps(cells, present, Lookups(*lookups))
        heights, peaks = highest_peaks(maps.occupancy, MAX_PEAKS)
        scores = self.confidence(maps, peaks, heights).sigmoid() * (heights > 2 * _RARE)
        return peaks.int(), scores, gather(maps.offsets, peaks), self.embed(maps, peaks)

    def floor_maps(self, cells: Tensor, present: Tensor, lookups: Lookups[Tensor]) -> FloorMaps:
        """`present` is 1 for each view of this step, 0 for the others, and ends with a 0."""
        features, box_reid = self.voxroi(cells, lookups)
        visible = gather(present, lookups.box_views)
        reid = box_reid * visible[:, None]
        fused = simfuse(
            gather(torch.cat([reid, features], 1), lookups.slots),
            gather(reid, lookups.slots),
            gather(visible, lookups.slots),
            self.settings.similarity_floor,
        )
        volume = gather(fused, lookups.voxel_rows)  # (rows, columns, layers, channels)
        floor = self.decoder(volume.flatten(2)[None].permute(0, 3, 1, 2))
        detection = self.detection_head(floor)[0]
        return FloorMaps(
            detection[0],
            detection[1:].flatten(1).T,
            floor[0].flatten(1).T,
            volume.flatten(0, 1),
            box_reid,
        )

    def confidence(self, maps: FloorMaps, peaks: Tensor, heights: Tensor) -> Tensor:
        """The logit that a person stands near each peak.

        A peak's height also falls with how uncertain its place is, so no one threshold on it
        would suit both near and distant cameras.
        """
        evidence = torch.cat([gather(maps.features, peaks), heights[:, None]], 1)
        return 2 * heights + self.confidence_head(evidence)[:, 0]

    def embed(self, maps: FloorMaps, cells: Tensor) -> Tensor:
        appearance = gather(maps.volume, cells)[..., : self.settings.reid_channels]
        inputs = torch.cat([gather(maps.features, cells), appearance.flatten(1)], 1)
        return unit_length(self.reid_head(inputs))


def highest_peaks(occupancy: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Heights and flat indices of the cells that top their 3x3 neighbourhood."""
    is_peak = F.max_pool2d(occupancy[None, None], 3, 1, 1)[0, 0] == occupancy
    heights, cells = torch.where(is_peak, occupancy, _NO_PEAK).flatten().topk(count)
    return heights, cells


class Network(nn.Module):
    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(settings)
        self.bev = BevNetwork(settings)
        # Only training reads these two.
        neck, split = settings.neck_channels, self.encoder.split
        self.box_head = conv_head(neck, neck, 5)  # centre, offset, size
        self.part_head = nn.Conv2d(neck, split[0] * split[1] * (BODY_PARTS + 1), 1)
        _start_empty(self.box_head)


def _start_empty(head: nn.Sequential) -> None:
    with torch.no_grad():
        head.get_parameter("2.bias")[0] = _RARE
