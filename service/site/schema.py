"""What a site file may say. Lengths are in metres and times in seconds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

import shapely
from pydantic import AfterValidator, Field, field_validator, model_validator

from calibration.documents import Strict
from calibration.formats.inline import InlineForm
from service.site.addresses import is_rtsp

FORMAT_VERSION = 1
MAX_CAMERAS = 128
MAX_AREA = 10_000  # square metres, of the rectangle round the area
MAX_SHAPES = 256
MAX_CORNERS = 256

_ONE_LINE = re.compile(r"[^\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]*")


def _printable(text: str) -> str:
    if not _ONE_LINE.fullmatch(text):
        raise ValueError("must be printable text, on one line")
    return text


def normalised(name: str) -> str:
    """One spelling for accents, which macOS and others store differently."""
    return unicodedata.normalize("NFC", name)


def _simple(corners: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    if not shapely.Polygon(corners).is_valid:
        raise ValueError("the outline crosses itself or encloses nothing: list corners in order")
    return corners


Text = Annotated[str, Field(max_length=2000), AfterValidator(_printable)]
Name = Annotated[
    str,
    Field(max_length=100, pattern=r"\S"),
    AfterValidator(_printable),
    AfterValidator(normalised),
]
Metres = Annotated[float, Field(ge=-1e7, le=1e7)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Metres, Metres]
_OUTLINE = Field(min_length=3, max_length=MAX_CORNERS)
Polygon = Annotated[tuple[Point, ...], _OUTLINE, AfterValidator(_simple)]
Mask = Annotated[tuple[tuple[Fraction, Fraction], ...], _OUTLINE, AfterValidator(_simple)]
Wall = Annotated[tuple[Point, ...], Field(min_length=2, max_length=MAX_CORNERS)]


class InlineCalibration(InlineForm):
    stretched: bool = Field(False, description="The stream has another aspect ratio, by squeezing")
    trusted: bool = Field(False, description="Take the pose as given, however unusual it is")


class Calibration(InlineCalibration):
    files: tuple[Text, ...] = Field((), max_length=8)

    @field_validator("files", mode="before")
    @classmethod
    def _one_file(cls, files: object) -> object:
        return [files] if isinstance(files, str) else files


class CameraSettings(Strict):
    """What a camera's entry has both in the site file and over REST."""

    id: Name
    source: Text = Field(min_length=1)
    username: Text | None = None
    password: Text | None = Field(None, repr=False)
    # The other cameras' decoded frames are held for this long, so it is bounded by memory.
    delay: float = Field(0, ge=-5, le=5, description="A lag that timestamps do not show, in s")
    masks: tuple[Mask, ...] = Field(
        (), max_length=32, description="Polygons to ignore, as fractions of the picture"
    )


class CameraEntry(CameraSettings):
    fps: float | None = Field(None, gt=0, le=1000)
    calibration: Calibration


class PostedCamera(CameraSettings):
    """A camera as REST takes it: an RTSP address and an inline calibration, all literal text."""

    calibration: InlineCalibration

    @model_validator(mode="before")
    @classmethod
    def _without_reply_keys(cls, given: Any) -> Any:
        """So that what GET gave can be changed and sent back."""
        if not isinstance(given, Mapping):
            return given
        return {key: value for key, value in given.items() if key not in ("status", "has_password")}

    @field_validator("calibration", mode="before")
    @classmethod
    def _no_files(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and "files" in given:
            raise ValueError("REST takes the inline form only, and no `files`")
        return given

    @field_validator("source")
    @classmethod
    def _rtsp_only(cls, source: str) -> str:
        if not is_rtsp(source):
            raise ValueError("must be an rtsp:// or rtsps:// address with a host")
        return source

    @field_validator("id")
    @classmethod
    def _addressable(cls, name: str) -> str:
        if {".", ".."} & set(name.split("/")):
            raise ValueError("would not survive as part of a URL's path")
        return name


class AreaEntry(Strict):
    x: Point | None = None
    y: Point | None = None
    polygon: Polygon | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.x is None, self.y is None) != (self.polygon is not None,) * 2:
            raise ValueError("give either x and y, or polygon")
        if any(span[0] >= span[1] for span in (self.x, self.y) if span):
            raise ValueError("x and y are each [lowest, highest]")
        return self

    def shape(self) -> shapely.Polygon:
        if self.x and self.y:
            return shapely.box(self.x[0], self.y[0], self.x[1], self.y[1])
        return shapely.Polygon(self.polygon)


class ZoneEntry(Strict):
    id: Name
    polygon: Polygon


class LineEntry(Strict):
    id: Name
    start: Point = Field(alias="from")
    end: Point = Field(alias="to")

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("from and to are the same point")
        return self


class SiteEntry(Strict):
    version: int = FORMAT_VERSION
    name: Name | None = None
    timezone: Name = "UTC"
    area: AreaEntry | None = None
    walls: tuple[Wall, ...] = Field((), max_length=MAX_SHAPES)
    cameras: tuple[CameraEntry, ...] = ()
    zones: tuple[ZoneEntry, ...] = Field((), max_length=MAX_SHAPES)
    lines: tuple[LineEntry, ...] = Field((), max_length=MAX_SHAPES)

    @model_validator(mode="before")
    @classmethod
    def _known_version(cls, given: Any) -> Any:
        """Comes before all else, because another version will have other keys."""
        version = given.get("version", FORMAT_VERSION) if isinstance(given, Mapping) else None
        if version is not None and str(version) not in (f"{FORMAT_VERSION}", f"{FORMAT_VERSION}.0"):
            raise ValueError(
                f"version {str(version)[:20]!r} is unknown: this voxtrack reads site files of "
                f"version {FORMAT_VERSION}"
            )
        return given

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        try:
            return name if name == "UTC" else ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone such as Europe/Berlin") from None

    @field_validator("cameras", mode="before")
    @classmethod
    def _within_limit(cls, cameras: object) -> object:
        if isinstance(cameras, list) and len(cameras) > MAX_CAMERAS:
            raise ValueError(f"a site can have {MAX_CAMERAS} cameras at most")
        return cameras

    @field_validator("cameras", "zones", "lines")
    @classmethod
    def _unique_ids(cls, entries: tuple[Any, ...]) -> tuple[Any, ...]:
        for name, count in Counter(entry.id for entry in entries).items():
            if count > 1:
                raise ValueError(f"the ID {name!r} is used {count} times")
        return entries
