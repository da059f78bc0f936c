"""`/v1/cameras`. The routes are not async, so slow changes run on worker threads."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Response
from pydantic import AfterValidator

from calibration.errors import UserError
from service.live import LiveSite
from service.site.schema import PostedCamera, normalised

CameraId = Annotated[str, AfterValidator(normalised)]


def camera_routes(live: LiveSite) -> APIRouter:
    router = APIRouter(prefix="/v1/cameras", tags=["cameras"])

    @router.get("")
    def list_cameras() -> list[dict[str, Any]]:
        file, statuses = live.site_file, live.camera_status()
        return [
            {**file.shown(name), "status": statuses.get(name)} for name in file.site.rig.cameras
        ]

    @router.post("", status_code=201)
    def add_camera(camera: PostedCamera, response: Response) -> dict[str, Any]:
        """Saves the camera and starts to connect. Its `status` says how that goes."""
        live.add_camera(camera)
        response.headers["Location"] = f"/v1/cameras/{quote(camera.id, safe='')}"
        return get_camera(camera.id)

    @router.get("/{id:path}")
    def get_camera(id: CameraId) -> dict[str, Any]:
        return {**live.site_file.shown(id), "status": live.camera_status().get(id)}

    @router.put("/{id:path}")
    def replace_camera(id: CameraId, camera: PostedCamera) -> dict[str, Any]:
        """Without `password`, the saved one is kept unless scheme, host or port change."""
        get_camera(id)
        if camera.id != id:
            raise UserError(
                "the body's id is not the path's. To rename a camera, delete and add it"
            )
        live.replace_camera(camera)
        return get_camera(id)

    @router.delete("/{id:path}", status_code=204)
    def remove_camera(id: CameraId) -> None:
        live.remove_camera(id)

    return router
