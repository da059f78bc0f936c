"""SimFuse (section 3.2 of "Beyond Centers"): views that show the same person count for more."""

import torch
from torch import Tensor

EPSILON = 0.05
EVIDENCE_CHANNELS = 2


def simfuse(values: Tensor, reid: Tensor, visible: Tensor, gamma: float) -> Tensor:
    """Fuse each voxel's views, and append how well they agree and how many there are.

    `values` is (voxels, slots, channels), `visible` (voxels, slots) of 0 and 1, and `reid`
    (voxels, slots, dimensions), of unit length where visible and zero elsewhere.
    """
    similarity = (reid @ reid.transpose(1, 2) - gamma).relu()  # Eq. 2
    consistency = (similarity.sum(2) - (1 - gamma)).relu()  # Eq. 3: all but a view's own term
    # Eq. 4, with epsilon in each weight: the printed form erases a person whom one camera sees.
    weights = consistency + EPSILON * visible
    weights = weights / weights.sum(1, keepdim=True).clamp(min=EPSILON)
    fused = (weights[:, None] @ values)[:, 0]  # Eq. 5

    # A weighted mean hides whether the views agreed, which is what tells a person from a ghost.
    views = visible.sum(1, keepdim=True)
    pairs = (views * (views - 1)).clamp(min=1)
    agreement = consistency.sum(1, keepdim=True) / (pairs * (1 - gamma))
    return torch.cat([fused, agreement, views / (views + 2)], 1)
