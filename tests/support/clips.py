"""Clips whose every frame has its number drawn in, as black and white bars."""

import functools
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np

BITS = 16
SIZE = (128, 72)
ENCODERS = {"h264": ("libx264", "x264-params"), "hevc": ("libx265", "x265-params")}


class Coded(NamedTuple):
    time: float  # of capture, in seconds from the clip's start
    data: bytes  # NAL units with start codes


def numbered_picture(number, size=SIZE):
    width, height = size
    bars = (number >> (np.arange(width) * BITS // width)) & 1
    return np.tile((bars * 255).astype(np.uint8)[None, :, None], (height, 1, 3))


def number_in(frame):
    bars = frame.picture((BITS * 4, 8))[4, 2::4, 1] > 127
    return int(bars @ (1 << np.arange(BITS)))


def numbers_in(frame_set):
    return {camera: number_in(frame) for camera, frame in frame_set.frames.items()}


@functools.cache
def coded_clip(numbers, fps=25, *, codec="h264", size=SIZE, b_frames=0, keyframes=10, start=0):
    """The frames of `numbers`, a range or tuple, in the order in which a camera sends them."""
    name, parameters = ENCODERS[codec]
    encoder = av.CodecContext.create(name, "w")
    encoder.width, encoder.height = size
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, fps), 1
    settings = f"keyint={keyframes}:scenecut=0:bframes={b_frames}:b-adapt=0:open-gop=0"
    if codec == "hevc":
        settings += ":repeat-headers=1:log-level=none:pools=none"
    encoder.options = {"preset": "ultrafast", parameters: settings}
    packets = []
    for index, number in enumerate(numbers):
        frame = av.VideoFrame.from_ndarray(numbered_picture(number, size))
        frame.pts = index
        packets += encoder.encode(frame)
    packets += encoder.encode(None)
    return tuple(Coded(start + packet.pts / fps, bytes(packet)) for packet in packets)


def write_clip(path, numbers, fps=25, *, size=SIZE, rotation=0, codec="h264"):
    with av.open(str(path), "w") as output:
        options = {"preset": "ultrafast", "g": "10"}
        if codec != "h264":
            options["x265-params"] = "log-level=none:pools=none"
        stream = output.add_stream(ENCODERS[codec][0], fps, options, width=size[0], height=size[1])
        if rotation:
            stream.set_display_rotation(rotation)
        for number in numbers:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(numbered_picture(number, size))))
        output.mux(stream.encode(None))
    return path
