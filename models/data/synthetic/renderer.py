"""Draws a stage and its people with OpenGL, which needs no GPU or display.

Points are projected by `Camera.project`, so pictures agree with the detector for every lens.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

import moderngl
import numpy as np

from calibration.arrays import Floats, Ints, Picture, Size
from calibration.camera import Camera
from calibration.errors import UserError
from calibration.lenses import PinholeLens
from models.data.synthetic.avatars import TEXTURE_SIZE
from models.data.synthetic.crowds import MOST_PEOPLE
from models.data.synthetic.meshes import Mesh, grid_triangles, yaw_matrix
from models.data.synthetic.stage import PLAN_NEUTRAL, PLAN_SIZE, Lighting, Stage
from models.data.synthetic.surfaces import LAYER_SIZE

_TARGET_STEP = 128
_RAY_STEP = 0.08  # focal lengths between the exact rays of a lens that bends lines


class RendererError(UserError):
    """OpenGL cannot be started on this machine."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Lit triangles, ready to be drawn from any camera."""

    points: Floats  # (n, 3)
    attributes: Floats  # (n, 8): the colour, texel and label of mesh.vert
    triangles: Ints

    @classmethod
    def lit(cls, mesh: Mesh, lighting: Lighting, person: int = -1, height: float = 2) -> "Batch":
        attributes = np.empty((len(mesh.points), 8), np.float32)
        attributes[:, :3], attributes[:, 3:6] = lighting.shade(mesh), mesh.texels
        attributes[:, 6], attributes[:, 7] = person + 1, mesh.points[:, 2] / height
        if person >= 0:
            attributes[:, 5] = person
        return cls(mesh.points, attributes, mesh.triangles)

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        starts = np.cumsum([0] + [len(batch.points) for batch in batches]).tolist()
        return cls(
            np.concatenate([batch.points for batch in batches]),
            np.concatenate([batch.attributes for batch in batches]),
            np.concatenate(
                [b.triangles + start for b, start in zip(batches, starts, strict=False)]
            ),
        )


class Renderer:
    """Use it as a context manager, on one thread at a time."""

    def __init__(self, surfaces: Picture) -> None:
        # Pictures this small cost Mesa's software rasteriser more to share out than to draw.
        os.environ.setdefault("LP_NUM_THREADS", "0")
        try:
            self._gl = gl = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        except Exception as error:  # glcontext raises nothing more specific
            raise RendererError(
                f"OpenGL cannot be started ({error}): install Mesa's EGL driver, on Debian with "
                "`apt install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri`"
            ) from error
        with gl:
            self._meshes, self._room, self._cover = map(self._program, ("mesh", "room", "cover"))
            self._room["plan"] = 1
            self._surfaces = gl.texture_array((LAYER_SIZE, LAYER_SIZE, len(surfaces)), 3, surfaces)
            self._surfaces.build_mipmaps(max_level=5)
            self._surfaces.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
            self._clothes = gl.texture_array((TEXTURE_SIZE, TEXTURE_SIZE, MOST_PEOPLE), 3)
            self._plan = gl.texture((PLAN_SIZE, PLAN_SIZE), 3)
            self._plan.repeat_x = self._plan.repeat_y = False
        self._targets: dict[Size, moderngl.Framebuffer] = {}

    def __enter__(self) -> "Renderer":
        self._gl.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._gl.__exit__(*exception)

    def dress(self, textures: Sequence[Picture]) -> None:
        """Sets the textures of the people, by their numbers."""
        for layer, texture in enumerate(textures):
            self._clothes.write(texture, (0, 0, layer, TEXTURE_SIZE, TEXTURE_SIZE, 1))

    def lay_floor(self, plan: Picture) -> None:
        self._plan.write(plan)

    def cover(self, mesh: Mesh, pixels: Floats) -> Picture:
        """A mask of the floor plan: 255 under the mesh, whose points are at `pixels` (n, 2)."""
        size = PLAN_SIZE, PLAN_SIZE
        self._begin(size)
        self._gl.enable_only(moderngl.CULL_FACE)
        self._gl.front_face = "ccw"
        place = (pixels + 0.5) * (2 / PLAN_SIZE) - 1
        self._submit(self._cover, {("2f", "place"): place}, mesh.triangles)
        return np.ascontiguousarray(self._read(size, 0)[..., 0])

    def view(
        self, camera: Camera, stage: Stage, props: Batch, people: Sequence[Batch]
    ) -> tuple[Picture, Picture]:
        """The RGBA picture, and the labels of mesh.frag."""
        self._begin(camera.image_size)
        batches = [(Batch.join(people), self._clothes)] if people else []
        batches.append((props, self._surfaces))
        # Rows run upwards in OpenGL, which mirrors every triangle; so does a left-handed world.
        left_handed = np.linalg.det(camera.matrix @ camera.rotation) < 0
        outside, inside = ("ccw", "cw") if left_handed else ("cw", "ccw")
        self._gl.front_face = outside
        self._gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        for batch, texture in batches:
            texture.use()
            self._draw(camera, batch)
        self._gl.front_face = "ccw"
        self._draw_room(camera, stage)
        if stage.floor.gloss:
            self._gl.enable(moderngl.BLEND)
            self._gl.front_face = inside
            self._meshes["gloss"] = stage.floor.gloss
            for batch, texture in batches:
                texture.use()
                self._draw(camera, replace(batch, points=batch.points * [1, 1, -1]))
            self._meshes["gloss"] = 0
        return self._read(camera.image_size, 0), self._read(camera.image_size, 1)

    def _program(self, name: str) -> moderngl.Program:
        shaders = files("models.data.synthetic") / "shaders"
        vertex, fragment = ((shaders / f"{name}.{end}").read_text() for end in ("vert", "frag"))
        return self._gl.program(vertex, fragment)

    def _begin(self, size: Size) -> None:
        # Clearing a whole buffer is far quicker than clearing a part, so there is one a size.
        width, height = (-(-side // _TARGET_STEP) * _TARGET_STEP for side in size)
        if (width, height) not in self._targets:
            colours = [self._gl.renderbuffer((width, height)) for _ in range(2)]
            depth = self._gl.depth_renderbuffer((width, height))
            self._targets[width, height] = self._gl.framebuffer(colours, depth)
        self._target = self._targets[width, height]
        self._target.viewport = (0, 0, *size)
        self._target.use()
        self._target.clear()

    def _read(self, size: Size, attachment: int) -> Picture:
        pixels = np.empty((size[1], size[0], 4), np.uint8)
        self._target.read_into(pixels, (0, 0, *size), components=4, attachment=attachment)
        return pixels

    def _draw_room(self, camera: Camera, stage: Stage) -> None:
        room, floor, walls = stage.room, stage.floor, stage.walls
        uniforms = {
            "eye": (*room.to_local(camera.position[:2]), camera.position[2]),
            "half_size": room.half,
            "plan_scale": (0.5 / room.reach, 255 / PLAN_NEUTRAL),
            "floor_colour": floor.material.colour,
            "floor_layer": (floor.material.layer, floor.material.repeat),
            "tile": floor.tile,
            "joints": (floor.joint_width, floor.joint_gain, floor.tile_contrast),
            "wall_colours": [(*wall.material.colour, 0) for wall in walls],
            "wall_layers": [(w.material.layer, w.material.repeat, w.layers, 0) for w in walls],
            "wall_bases": [(*wall.base, wall.base_height) for wall in walls],
        }
        for name, value in uniforms.items():
            self._room[name] = tuple(np.ravel(np.array(value)))
        straight = camera.lens == PinholeLens()
        field = max(camera.image_size) / np.hypot(*camera.matrix[0, :2])
        count = 2 if straight else 3 + int(field / _RAY_STEP)
        steps = np.linspace(-1, 1, count)
        grid = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
        rays, valid = camera.rays((grid + 1) / 2 * camera.image_size - 0.5)
        # Scaled to unit depth, a pinhole's rays interpolate exactly.
        rays /= np.maximum(rays @ camera.rotation[2], 0 if straight else 0.5)[:, None]
        triangles = grid_triangles(count, count)
        self._surfaces.use(0)
        self._plan.use(1)
        columns = {("2f", "pixel"): grid, ("3f", "ray"): rays @ yaw_matrix(room.heading)}
        self._submit(self._room, columns, triangles[valid[triangles].any(1)])

    def _draw(self, camera: Camera, batch: Batch) -> None:
        pixels, valid = camera.project(batch.points)
        triangles = batch.triangles
        if not valid.all():
            a, b, c = valid.take(triangles.T)
            triangles = triangles[a & b & c]
        projected = np.empty((len(pixels), 3), np.float32)
        for axis, side in enumerate(camera.image_size):
            projected[:, axis] = (pixels[:, axis] + 0.5) * (2 / side) - 1
        offsets = batch.points - camera.position.astype(np.float32)
        projected[:, 2] = np.sqrt(np.square(offsets) @ np.ones(3, np.float32))
        columns = {
            ("3f", "projected"): projected,
            ("3f 3f 2f", "colour texel label"): batch.attributes,
        }
        self._submit(self._meshes, columns, triangles)

    def _submit(
        self, program: moderngl.Program, columns: Mapping[tuple[str, str], Floats], triangles: Ints
    ) -> None:
        if not len(triangles):
            return
        buffers = [self._gl.buffer(np.ascontiguousarray(v, np.float32)) for v in columns.values()]
        content = [
            (buffer, layout, *names.split())
            for buffer, (layout, names) in zip(buffers, columns, strict=True)
        ]
        indices = self._gl.buffer(np.ascontiguousarray(triangles, np.int32))
        array = self._gl.vertex_array(program, content, indices)
        array.render()
        array.release()
        for buffer in (indices, *buffers):
            buffer.release()
