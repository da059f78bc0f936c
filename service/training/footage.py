"""A site's recordings with their truth, as frames to train on."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from calibration.arrays import Size
from calibration.errors import UserError
from models.data.footage import Footage, LabelledFrame
from models.data.positions import FramePositions, read_positions
from models.detector.settings import DetectorSettings
from models.detector.views import plan_views
from service.ingest.recorded import recorded_sets
from service.site.site import Site, load_site


def labelled_footage(site_file: Path, truth_file: Path, settings: DetectorSettings) -> Footage:
    site = load_site(site_file)
    sizes = {name: view.picture_size for name, view in plan_views(site.rig, settings).items()}
    return Footage(site.rig, labelled_frames(site, read_positions(truth_file), sizes), settings)


def labelled_frames(
    site: Site, truth: Sequence[FramePositions], sizes: Mapping[str, Size]
) -> list[LabelledFrame]:
    if not any(site.rig.contains(frame.positions).any() for frame in truth):
        raise UserError(
            "the truth has nobody inside the site's area: its x and y are metres on the site's axes"
        )
    waiting = {frame.frame: frame for frame in truth}
    frames = []
    with closing(recorded_sets(site.sources)) as frame_sets:
        for frame_set in frame_sets:
            if (labels := waiting.pop(frame_set.index, None)) is not None:
                pictures = frame_set.pictures(sizes)
                frames.append(LabelledFrame(pictures, labels.positions, labels.ids))
            if not waiting:
                return frames
    raise UserError(
        f"the truth lists frame {min(waiting)}, which the recording does not have: "
        "`frame` counts the first camera's frames from 0"
    )
