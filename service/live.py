"""A running site: cameras in, messages out, and changes while it runs. It knows no HTTP."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

import numpy as np

from calibration.errors import UserError
from models.runtime.detector import Detector
from service.data_folder import DataFolder
from service.ingest.live import LiveIngest
from service.outputs.fanout import Fanout
from service.outputs.redis_streams import RedisStreams
from service.pipeline import Pipeline, Setup
from service.runner import Output, Runner
from service.site.schema import PostedCamera
from service.site.site_file import SiteFile

log = logging.getLogger(__name__)


class LiveSite:
    def __init__(
        self,
        site_file: SiteFile,
        open_model: Callable[[], Detector],
        data: DataFolder,
        redis_url: str | None = None,
    ) -> None:
        site = site_file.site
        self.site_file = site_file
        self.fanout = Fanout()
        self._open_model = open_model
        self._changing = threading.Lock()
        with ExitStack() as stack:
            outputs: list[Output] = [self.fanout]
            self._redis = RedisStreams(redis_url, site.name) if redis_url else None
            if self._redis:
                stack.callback(self._redis.close)
                outputs.append(self._redis)
            self._model = open_model()
            setup = Setup.build(site, self._model)
            self._pipeline = Pipeline(setup, lambda name: data.numbers(f"{name}:{site.name}"))
            self._ingest = LiveIngest()
            stack.callback(self._ingest.close)
            for source in site.sources:
                self._ingest.add(source)
            self.runner = Runner(self._ingest, self._pipeline, outputs)
            stack.callback(self.runner.close)
            self._parts = stack.pop_all()

    def close(self) -> None:
        self._parts.close()

    def add_camera(self, camera: PostedCamera) -> None:
        with self._changing:
            self._change(self.site_file.with_added(camera), camera.id, "added")

    def replace_camera(self, camera: PostedCamera) -> None:
        with self._changing:
            self._change(self.site_file.with_replaced(camera), camera.id, "updated")

    def remove_camera(self, camera_id: str) -> None:
        with self._changing:
            self._change(self.site_file.without(camera_id), camera_id, "removed")

    def reload_model(self) -> None:
        """Open the model folder again. The model in use goes on until the new one has run."""
        with self._changing:
            try:
                setup = Setup.build(self.site_file.site, self._open_model())
                if sizes := setup.detector.picture_sizes:
                    blank = {c: np.zeros((h, w, 3), np.uint8) for c, (w, h) in sizes.items()}
                    setup.detector.detect(blank)
            except Exception as error:
                log.warning("The model was not reloaded: %s", error)
                raise UserError(
                    f"the model in use is kept, since the new one fails: {error}"
                ) from None
            self._model = setup.model
            self._pipeline.swap(setup)
            log.info("The model was reloaded")

    def camera_status(self) -> dict[str, dict[str, Any]]:
        return {camera: asdict(status) for camera, status in self._ingest.status().items()}

    def health(self) -> dict[str, Any]:
        """It names no camera and no address, since the probes need no token."""
        if failure := self.runner.failure():
            return {"status": "failed", "problems": [failure]}
        problems = []
        states = [status.state for status in self._ingest.status().values()]
        if down := sum(state != "streaming" for state in states):
            problems.append(f"{down} of {len(states)} cameras are not streaming")
        if self._redis and self._redis.error:
            problems.append("Redis does not take messages")
        return {"status": "degraded" if problems else "ok", "problems": problems}

    def status(self) -> dict[str, Any]:
        return {
            "site": self.site_file.site.name,
            **self.health(),
            "backend": self._model.backend_name,
            "processed": self.runner.processed,
            "cameras": self.camera_status(),
            "clients": len(self.fanout),
            "redis": self._redis.status() if self._redis else None,
        }

    def _change(self, changed: SiteFile, camera_id: str, change: str) -> None:
        """All that can fail comes first, so a refused change leaves no trace."""
        setup = Setup.build(changed.site, self._model)
        changed.save_over(self.site_file)
        old, new = (
            next((source for source in file.site.sources if source.id == camera_id), None)
            for file in (self.site_file, changed)
        )
        self.site_file = changed
        if old and old != new:
            self._ingest.remove(camera_id)
        event = {"type": "camera_changed", "camera": camera_id, "change": change}
        self._pipeline.swap(setup, [event])
        if new and old != new:
            self._ingest.add(new)
        log.info("Camera %r was %s", camera_id, change)
