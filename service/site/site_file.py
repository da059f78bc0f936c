"""The site file of a running service: the one place where camera changes are kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibration.documents import MAX_FILE_BYTES, parse_yaml, read_text, validate
from calibration.errors import UserError
from calibration.formats.inline import InlineForm
from service.ingest.source import without_password
from service.private_files import write_private
from service.site import addresses
from service.site.editing import edit_camera
from service.site.placeholders import escape
from service.site.schema import MAX_CAMERAS, CameraEntry, InlineCalibration, PostedCamera
from service.site.site import Site, SiteError, build_site, parse_entry, parse_site


class UnknownCameraError(UserError):
    def __init__(self, camera_id: str) -> None:
        super().__init__(f"there is no camera {camera_id[:100]!r}")


class ConflictError(UserError):
    """A change that is sound in itself, but cannot be made to this site or its file."""


@dataclass(frozen=True, eq=False)
class SiteFile:
    """A site and its text. A change gives a new SiteFile, which counts once it is saved."""

    text: str
    site: Site

    @classmethod
    def load(cls, path: Path) -> "SiteFile":
        text = read_text(path)
        return cls(text, parse_site(text, path))

    def shown(self, camera_id: str) -> dict[str, Any]:
        """A camera's entry as it may be shown: no password, and the calibration inline."""
        entry = self.site.entry.cameras[self._index(camera_id)]
        address = without_password(entry.source)
        return {
            **entry.model_dump(include={"id", "username", "delay", "masks"}),
            "source": address,
            "has_password": bool(entry.password) or address != entry.source,
            "calibration": self._inline(entry).model_dump(exclude_defaults=True),
        }

    def with_added(self, camera: PostedCamera) -> "SiteFile":
        count = len(self.site.entry.cameras)
        if camera.id in self.site.rig.cameras:
            raise ConflictError(f"there is a camera {camera.id!r} already: change it with PUT")
        if count >= MAX_CAMERAS:
            raise ConflictError(f"the site is at its limit of {MAX_CAMERAS} cameras")
        values = camera.model_dump(exclude_defaults=True)
        return self._edited(count, _entry(values), escape(values))

    def with_replaced(self, camera: PostedCamera) -> "SiteFile":
        """Keys that keep their value keep their text, be it a placeholder or a list of files."""
        index = self._index(camera.id)
        old = self.site.entry.cameras[index]
        old_values = old.model_dump(exclude_defaults=True)
        values = camera.model_dump(exclude_defaults=True)
        if camera.calibration == self._inline(old):
            values["calibration"] = old_values["calibration"]

        written_source = None
        untouched = camera.source == without_password(old.source)
        if "password" not in camera.model_fields_set and (
            untouched or addresses.same_server(old.source, camera.source)
        ):
            values["password"] = old.password
            secret = addresses.credentials(old.source)
            if untouched:
                values["source"] = old.source
            elif secret and addresses.user(camera.source) == addresses.user(old.source):
                as_written = parse_yaml(self.text)["cameras"][index]["source"]
                values["source"] = addresses.with_credentials(camera.source, secret)
                written_source = addresses.with_credentials(
                    escape(camera.source), addresses.credentials(as_written) or escape(secret)
                )

        keys = [key for key in CameraEntry.model_fields if values.get(key) != old_values.get(key)]
        changes = escape({key: values.get(key) for key in keys})
        if written_source:
            changes["source"] = written_source
        return self._edited(index, _entry(values), changes)

    def without(self, camera_id: str) -> "SiteFile":
        return self._edited(self._index(camera_id), None, None)

    def save_over(self, previous: "SiteFile") -> None:
        path = self.site.path.resolve()
        try:
            if read_text(path) != previous.text:
                raise UserError("it was edited since the service read it. Restart the service")
            # Asked outright, because root and a rename both ignore a file's permissions.
            if not all(place.stat().st_mode & 0o222 for place in (path, path.parent)):
                raise UserError("it is read-only, or its folder is")
            write_private(path, self.text)
        except UserError as error:
            raise ConflictError(f"cannot save {path}: {error}") from None
        except OSError as error:
            raise ConflictError(
                f"cannot save {path}: {error.strerror}. The service needs to write to its folder"
            ) from None

    def _index(self, camera_id: str) -> int:
        if camera_id not in self.site.rig.cameras:
            raise UnknownCameraError(camera_id)
        return list(self.site.rig.cameras).index(camera_id)

    def _inline(self, entry: CameraEntry) -> InlineCalibration:
        form = InlineForm.of(self.site.rig.cameras[entry.id])
        flags = entry.calibration.model_dump(include={"stretched", "trusted"})
        return InlineCalibration(**form.model_dump(), **flags)

    def _edited(
        self, index: int, camera: CameraEntry | None, changes: Mapping[str, Any] | None
    ) -> "SiteFile":
        cameras = list(self.site.entry.cameras)
        cameras[index : index + 1] = [camera] if camera else []
        entry = self.site.entry.model_copy(update={"cameras": tuple(cameras)})
        site = build_site(entry, self.site.path, previous=self.site)
        text = edit_camera(self.text, index, changes)
        if len(text.encode()) > MAX_FILE_BYTES:
            raise ConflictError(f"the site file would pass its limit of {MAX_FILE_BYTES:,} bytes")
        if not _says(text, site):
            raise ConflictError(
                "this change would alter other parts of the site file, as happens with YAML "
                "anchors: edit the file, and restart the service"
            )
        return SiteFile(text, site)


def _entry(values: dict[str, Any]) -> CameraEntry:
    if "=***" in values["source"]:
        raise SiteError("source: *** stands for a hidden secret. Give the whole address again")
    return validate(CameraEntry, values)


def _says(text: str, site: Site) -> bool:
    """Whether a restart would read this very site from the text."""
    try:
        return parse_entry(text).model_dump() == site.entry.model_dump()
    except UserError:
        return False
