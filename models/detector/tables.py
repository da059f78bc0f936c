"""A rig's geometry as index tables, so that the network only has to gather.

The tables are inputs of the graph. A camera change rebuilds them, and never an engine.
All views' feature cells lie in one list, view after view and row after row.
"""

from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from calibration.arrays import Floats, Ints
from calibration.rig import Rig
from models.detector.boxes import VoxelBoxes, VoxelSpace, feature_size, voxel_boxes
from models.detector.grid import Grid
from models.detector.settings import DetectorSettings
from models.detector.views import viewing_directions

LEVELS = 3  # the range-maximum table has windows of 1, 2 and 4 cells along each axis
_WIDEST_WINDOW = 2 ** (LEVELS - 1)

Array = TypeVar("Array")


class Lookups(NamedTuple, Generic[Array]):
    """The BEV graph's index inputs. No axis is ever empty."""

    neighbours: Array  # (2, LEVELS - 1, cells): the cell 1, 2, ... to the right; and below
    small_bins: Array  # (4, n): the windows that together cover each distinct bin
    large_bins: Array  # (any, m): likewise, for the few bins that need more than four
    box_bins: Array  # (boxes, bins): each distinct box's bins, counting small ones first
    box_views: Array  # (boxes,): the last box is a blank, in a view that is never present
    slots: Array  # (seen voxels + 1, slots): a voxel's boxes; the last row is all blank
    voxel_rows: Array  # (rows, columns, layers): each voxel's row of `slots`


@dataclass(frozen=True, eq=False)
class RigTables:
    rig: Rig
    grid: Grid
    lookups: Lookups[Ints]
    directions: tuple[Floats, ...]  # for each view, as the encoder takes them
    cell_starts: Ints  # (views + 1,): where each view's feature cells begin


def build_tables(rig: Rig, settings: DetectorSettings) -> RigTables:
    """The rig's cameras are those of the pictures that the encoder gets: scaled and cropped."""
    floor = replace(rig, area=rig.area.buffer(settings.margin, join_style="mitre"))
    grid = Grid.over(floor.area, settings.cell)
    space = VoxelSpace.above(grid, floor.contains(grid.centres()), settings)
    cameras = list(rig.cameras.values())
    sizes = np.array([feature_size(camera, settings) for camera in cameras])
    cell_starts = np.concatenate([[0], np.cumsum(sizes.prod(1))])

    seen = [voxel_boxes(camera, space, rig.walls, settings) for camera in cameras]
    boxes, box_of_sighting = _distinct_boxes(seen, settings)
    bins, box_bins = _distinct_rows(boxes.reshape(-1, boxes.shape[-1]))
    small_bins, large_bins, bin_order = _cover_bins(bins, sizes[:, 0], cell_starts)
    box_views = np.append(boxes[:-1, 0, 0], len(cameras))
    slots, voxel_rows = _fill_slots(seen, box_of_sighting, len(boxes) - 1, space, settings)
    lookups = (
        _neighbours(sizes[:, 0], cell_starts),
        small_bins,
        large_bins,
        bin_order[box_bins].reshape(len(boxes), -1),
        box_views,
        slots,
        voxel_rows,
    )
    return RigTables(
        rig,
        grid,
        Lookups(*(np.ascontiguousarray(table, np.int32) for table in lookups)),
        tuple(viewing_directions(camera) for camera in cameras),
        cell_starts,
    )


def _distinct_boxes(seen: list[VoxelBoxes], settings: DetectorSettings) -> tuple[Ints, Ints]:
    """Boxes (n + 1, bins, 5) as view, top, bottom, left, right; and each sighting's box."""
    bin_rows, bin_columns = settings.bins
    views = np.repeat(np.arange(len(seen), dtype=np.int32), [len(one.voxels) for one in seen])
    row_spans = np.concatenate([one.row_spans for one in seen]).reshape(-1, 2 * bin_rows)
    column_spans = np.concatenate([one.column_spans for one in seen]).reshape(-1, 2 * bin_columns)
    distinct, inverse = _distinct_rows(np.column_stack([views, row_spans, column_spans]))

    boxes = np.empty((len(distinct) + 1, bin_rows, bin_columns, 5), np.int32)
    boxes[:-1, ..., 0] = distinct[:, 0, None, None]
    boxes[:-1, ..., 1:3] = distinct[:, 1 : 1 + 2 * bin_rows].reshape(-1, bin_rows, 1, 2)
    boxes[:-1, ..., 3:5] = distinct[:, 1 + 2 * bin_rows :].reshape(-1, 1, bin_columns, 2)
    boxes[-1] = 0, 0, 1, 0, 1
    return boxes.reshape(len(boxes), -1, 5), inverse


def _distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """`np.unique(rows, axis=0, return_inverse=True)`, many times faster by packing each row."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.T:
        span = int(column.max(initial=0)) + 1
        if keys.max(initial=0) >= 2**62 // span:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * span + column
    distinct, inverse = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[inverse] = np.arange(len(rows))
    return rows[examples], inverse


def _cover_bins(bins: Ints, widths: Ints, cell_starts: Ints) -> tuple[Ints, Ints, Ints]:
    """The windows of the small bins and of the large ones, and each bin's place among them."""
    extents = bins[:, [2, 4]] - bins[:, [1, 3]]
    is_large = extents.max(1) > 2 * _WIDEST_WINDOW
    small, large = np.flatnonzero(~is_large), np.flatnonzero(is_large)
    order = np.empty(len(bins), np.intp)
    order[np.concatenate([small, large])] = np.arange(len(bins))
    large_bins = bins[large] if len(large) else bins[:1]
    counts = -(-extents[large].max(0, initial=1) // _WIDEST_WINDOW)
    return (
        _windows(bins[small], (2, 2), widths, cell_starts),
        _windows(large_bins, (counts[0], counts[1]), widths, cell_starts),
        order,
    )


def _windows(bins: Ints, counts: tuple[int, int], widths: Ints, cell_starts: Ints) -> Ints:
    """Rows of the range-maximum table (down x across, bins) whose windows tile each bin.

    Windows may overlap or repeat, which a maximum does not notice.
    """

    def along(start: Ints, stop: Ints, count: int) -> tuple[Ints, Ints]:
        level = np.minimum(np.log2(stop - start).astype(int), LEVELS - 1)
        return level, np.minimum(start + (np.arange(count)[:, None] << level), stop - (1 << level))

    view, top, bottom, left, right = bins.T
    row_level, rows = along(top, bottom, counts[0])
    column_level, columns = along(left, right, counts[1])
    cells = cell_starts[view] + rows[:, None] * widths[view] + columns[None]
    windows: Ints = (row_level * cell_starts[-1] + cells) * LEVELS + column_level
    return windows.reshape(-1, len(bins))


def _neighbours(widths: Ints, cell_starts: Ints) -> Ints:
    """A neighbour past the edge of a view is arbitrary: no bin uses such a window."""
    cells = np.arange(cell_starts[-1])
    distances = 2 ** np.arange(LEVELS - 1)[:, None]
    below = distances * np.repeat(widths, np.diff(cell_starts))
    return np.minimum(np.stack([cells + distances, cells + below]), cells[-1])


def _fill_slots(
    seen: list[VoxelBoxes], boxes: Ints, blank: int, space: VoxelSpace, settings: DetectorSettings
) -> tuple[Ints, Ints]:
    voxels = np.concatenate([one.voxels for one in seen])
    sizes = np.concatenate([one.person_pixels for one in seen])
    order = np.argsort(voxels + 1 / (2 + sizes), kind="stable")  # by voxel, largest view first
    distinct, first, counts = np.unique(voxels[order], return_index=True, return_counts=True)
    rows = np.repeat(np.arange(len(distinct)), counts)
    ranks = np.arange(len(voxels)) - first[rows]
    kept = ranks < settings.max_views

    slots = np.full((len(distinct) + 1, ranks[kept].max(initial=0) + 1), blank)
    slots[rows[kept], ranks[kept]] = boxes[order[kept]]
    voxel_rows = np.full(space.centres.shape[:3], len(distinct))
    voxel_rows.flat[distinct] = np.arange(len(distinct))
    return slots, voxel_rows
