"""A site file, turned into the values that the rest of the program works with."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from calibration.area import Area, share_seen, well_seen_floor
from calibration.arrays import Floats
from calibration.camera import Camera
from calibration.checks import check_pose, facing_the_floor, why_unseen
from calibration.documents import parse_yaml, read_text, validate
from calibration.errors import UserError
from calibration.formats import read_camera
from calibration.rig import Rig
from service.ingest.source import Source
from service.site.placeholders import expand
from service.site.schema import MAX_AREA, CameraEntry, SiteEntry

log = logging.getLogger(__name__)


class SiteError(UserError):
    """A site that cannot be read, or that cannot work."""


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    rig: Rig
    sources: tuple[Source, ...]
    zones: Mapping[str, shapely.Polygon]
    entry: SiteEntry  # as written, with placeholders expanded
    path: Path

    @property
    def files(self) -> list[Path]:
        """The recordings and calibration files that the site file names."""
        names = [name for camera in self.entry.cameras for name in camera.calibration.files]
        recordings = [s.location for s in self.sources if isinstance(s.location, Path)]
        return recordings + [_local_path(self.path.parent, name) for name in names]

    def camera_entries(self) -> dict[str, CameraEntry]:
        return {camera.id: camera for camera in self.entry.cameras}


def load_site(path: Path) -> Site:
    return parse_site(read_text(path), path)


def parse_site(text: str, path: Path) -> Site:
    """The site that `text` describes, as the content of the file at `path`."""
    try:
        site = build_site(parse_entry(text), path)
    except UserError as error:
        raise SiteError(f"{path}: {error}") from None
    if site.entry.lines:
        log.warning("%s has `lines`, but this version does not count line crossings", path)
    return site


def parse_entry(text: str) -> SiteEntry:
    return validate(SiteEntry, expand(parse_yaml(text) or {}))


def build_site(entry: SiteEntry, path: Path, previous: Site | None = None) -> Site:
    """Cameras that are unchanged since `previous` are taken from it, not read again."""
    stated_area = entry.area.shape() if entry.area else None
    walls = tuple(np.array(wall) for wall in entry.walls)
    known = previous.camera_entries() if previous else {}
    cameras, sources = {}, []
    for camera in entry.cameras:
        try:
            if previous and known.get(camera.id) == camera:
                cameras[camera.id] = previous.rig.cameras[camera.id]
            else:
                cameras[camera.id] = _camera(camera, path.parent, stated_area)
            sources.append(_source(camera, cameras[camera.id], path.parent))
        except UserError as error:
            raise SiteError(f"camera {camera.id!r}: {error}") from None

    area = stated_area or well_seen_floor(cameras.values(), walls)
    _check_size(area, stated=stated_area is not None)
    _check_coverage(cameras, area, walls)
    zones = {zone.id: shapely.Polygon(zone.polygon) for zone in entry.zones}
    shapely.prepare([area, *zones.values()])
    rig = Rig(cameras, area, walls)
    return Site(entry.name or path.stem, rig, tuple(sources), zones, entry, path)


def _camera(entry: CameraEntry, folder: Path, area: Area | None) -> Camera:
    files = [_local_path(folder, file) for file in entry.calibration.files]
    camera = facing_the_floor(read_camera(files, entry.calibration), area)
    if not entry.calibration.trusted:
        check_pose(entry.id, camera, area)
    masks = tuple(np.array(mask) * camera.image_size - 0.5 for mask in entry.masks)
    return replace(camera, masks=masks)


def _source(entry: CameraEntry, camera: Camera, folder: Path) -> Source:
    scheme, is_url, rest = entry.source.strip().partition("://")
    if is_url and scheme.lower() not in ("rtsp", "rtsps"):
        raise SiteError("a source is an rtsp:// or rtsps:// address, a video file or a folder")
    if is_url and entry.fps:
        raise SiteError("`fps` is for files and folders: a stream sets its own pace")
    width, height = camera.image_size
    return Source(
        id=entry.id,
        location=f"{scheme.lower()}://{rest}" if is_url else _local_path(folder, entry.source),
        username=entry.username,
        password=entry.password,
        delay=entry.delay,
        fps=entry.fps,
        aspect_ratio=None if entry.calibration.stretched else width / height,
    )


def _local_path(folder: Path, text: str) -> Path:
    path = Path(text)
    return (folder / (path.expanduser() if text.startswith("~/") else path)).absolute()


def _check_size(area: Area, stated: bool) -> None:
    if area.envelope.area > MAX_AREA:
        left, bottom, right, top = area.bounds
        what, fix = ("area", "is it in metres?") if stated else ("floor in view", "set `area`")
        raise SiteError(
            f"the {what} spans {right - left:.0f} by {top - bottom:.0f} m, "
            f"and the limit is {MAX_AREA:,} square metres: {fix}"
        )


def _check_coverage(cameras: Mapping[str, Camera], area: Area, walls: tuple[Floats, ...]) -> None:
    if cameras and area.is_empty:
        raise SiteError(
            "the cameras see no floor on which people are large enough to track: "
            "check the calibration and its `units`, or set `area`"
        )
    blind = [name for name, camera in cameras.items() if not share_seen(camera, area, walls)]
    if cameras and len(blind) == len(cameras):
        raise SiteError(
            f"no camera sees any of the area (coverage is 0%). As for {blind[0]!r}, "
            f"{why_unseen(cameras[blind[0]], area)}"
        )
    for name in blind:
        log.warning("Camera %r sees none of the area: %s", name, why_unseen(cameras[name], area))
