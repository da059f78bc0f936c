"""The detector's shape. The defaults are the `live` preset."""

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

TRUNK_STRIDE = 8  # pixels to a cell where the encoder's stages meet
SIZE_STEP = 16  # the trunk's coarsest stride, so picture sizes are multiples of it
LONGEST_SIDE = 2048
MAX_PEAKS = 1024  # people in one frame set


class DetectorSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    threshold: float = Field(
        0.55, gt=0, lt=1, description="The score from which a peak is a person"
    )
    person_pixels: float = Field(
        48, ge=16, description="Each view is scaled so that its far people are this tall"
    )
    max_pixels: int = Field(960 * 540, ge=64 * 64, description="The most pixels of any one view")

    stride: tuple[PositiveInt, PositiveInt] = Field(
        (4, 8), description="Pixels to a feature cell, across and down: people are thin and tall"
    )
    neck_channels: PositiveInt = 96
    feature_channels: PositiveInt = 16
    reid_channels: PositiveInt = 8

    cell: float = Field(0.125, ge=0.025, description="The side of a floor cell, in metres")
    layers: PositiveInt = 4
    layer_height: float = Field(0.5, gt=0, description="In metres")
    margin: float = Field(0.5, ge=0, description="How far the grid runs past the area, in metres")
    bins: tuple[PositiveInt, PositiveInt] = Field((2, 1), description="VoxROI rows and columns")
    max_views: PositiveInt = Field(6, description="A voxel fuses this many of its nearest views")
    similarity_floor: float = Field(0.5, ge=0, lt=1, description="SimFuse's gamma")

    decoder_channels: PositiveInt = 32
    embedding_channels: PositiveInt = 32

    @field_validator("stride")
    @classmethod
    def _divides_trunk_stride(cls, stride: tuple[int, int]) -> tuple[int, int]:
        if any(TRUNK_STRIDE % step for step in stride):
            raise ValueError(f"must divide {TRUNK_STRIDE}")
        return stride

    @property
    def cell_channels(self) -> int:
        """Image features, then Re-ID features: what the encoder gives for each feature cell."""
        return self.feature_channels + self.reid_channels
