"""The live map at `/`: its static files, and the floor that it draws."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from service.live import LiveSite

_FILES = Path(__file__).parents[1] / "console"
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"


def mount_console(app: FastAPI) -> None:
    app.mount("/console", StaticFiles(directory=_FILES))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_FILES / "index.html", headers={"Content-Security-Policy": _POLICY})


def floor_routes(live: LiveSite) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["service"])

    @router.get("/site")
    async def floor() -> dict[str, Any]:
        """The area's outlines, the walls, the zones and the cameras' places, in metres."""
        site = live.site_file.site
        return {
            "name": site.name,
            "area": _outlines(site.rig.area),
            "walls": [wall.tolist() for wall in site.rig.walls],
            "zones": [{"id": name, "polygon": _outlines(z)[0]} for name, z in site.zones.items()],
            "cameras": [
                {
                    "id": name,
                    "position": camera.position.round(3).tolist(),
                    "heading": float(np.arctan2(camera.rotation[2, 1], camera.rotation[2, 0])),
                }
                for name, camera in site.rig.cameras.items()
            ],
        }

    return router


def _outlines(area: shapely.Geometry) -> list[list[list[float]]]:
    rings = shapely.get_rings(shapely.get_parts(area))
    return [shapely.get_coordinates(ring).round(3).tolist() for ring in rings]
