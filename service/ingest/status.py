"""What is shown about a camera."""

from dataclasses import dataclass
from typing import Literal

from service.ingest.clocks import ClockSource

State = Literal[
    "connecting",  # no picture and no failure yet
    "streaming",
    "stalled",  # the video has stopped, though the connection has not failed
    "offline",  # the last attempt failed; there will be another
    "left_out",  # pictures arrive, but cannot be used
]


@dataclass(frozen=True)
class CameraStatus:
    state: State
    fps: float
    clock_source: ClockSource
    clock_offset: float | None  # seconds from the capture time that the camera claims to arrival
    frames: int  # decoded
    dropped: int  # frames that were in no set, or were not even decoded for lack of time
    decode_errors: int
    reconnects: int
    last_error: str | None  # outlasts its cause: `state` says whether all is well now
