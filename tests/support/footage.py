"""Copies of a site's recordings: shorter, or as a bad camera would have filmed them."""

from itertools import islice

import av
import cv2
import numpy as np

from service.ingest.files import read_file
from service.site.site import load_site
from tests.support.sites import entry, write_site


def degraded(picture, rng):
    """Dark, monochrome and blurred, with the noise that darkness brings."""
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (0, 0), len(picture) / 120)
    dark = (0.15 * grey + rng.normal(0, 2, grey.shape)).clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(dark, cv2.COLOR_GRAY2RGB)


def copy_site(site_file, folder, change=lambda picture, _: picture, frames=None):
    """Returns the copy's site file. Frames keep their times."""
    site, rng, cameras = load_site(site_file), np.random.default_rng(0), []
    folder.mkdir(parents=True, exist_ok=True)
    for source in site.sources:
        recording = list(islice(read_file(source), frames))
        with av.open(folder / f"{source.id}.mkv", "w") as video:
            stream = video.add_stream("h264", 1000, {"crf": "18", "preset": "ultrafast", "bf": "0"})
            stream.cctx.width, stream.cctx.height = recording[0][1].size
            for time, frame in recording:
                copy = av.VideoFrame.from_ndarray(change(frame.picture(frame.size), rng), "rgb24")
                copy.pts = round(1000 * time)
                video.mux(stream.encode(copy))
            video.mux(stream.encode())
        cameras.append(entry(source.id, f"{source.id}.mkv", site.rig.cameras[source.id]))
    return write_site(folder, *cameras, area=site.entry.area.model_dump())
