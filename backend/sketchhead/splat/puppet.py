"""A Gaussian head that stays on the device, to be posed and drawn frame after frame."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.device import on_device, torch_device
from sketchhead.head.flame import JOINT_NAMES, blend, skin
from sketchhead.head.head import Head
from sketchhead.render.camera import Camera
from sketchhead.render.splatting import render_on_device
from sketchhead.rotation import from_axis_angle
from sketchhead.splat.bound import BoundSplats
from sketchhead.splat.build import bind_splats
from sketchhead.threads import one_blas_thread
from sketchhead_export import Splats

FRAMES_AT_ONCE = 8


def _posed(bound: BoundSplats, rig: Sequence[Array], weights: Array, rotations: Array) -> list[Array]:
    neutral, keys, joints, skin_weights = rig
    splats = bound.posed(skin((neutral + blend(weights, keys))[None], joints[None], rotations, skin_weights)[0])
    return [splats.positions, splats.wxyz]


class Puppet:
    """Its results are Torch tensors on CUDA, and NumPy arrays on the CPU."""

    def __init__(self, head: Head) -> None:
        bound = bind_splats(head).map(on_device)
        rig = [on_device(part) for part in (head.neutral, head.shape_keys, head.joints, head.model.flame.skin_weights)]
        self._head, self._still = head, bound.splats
        self._pose: Callable[..., list[Array]] = partial(_posed, bound, rig)
        if place := torch_device():
            from sketchhead.gpu.replay import Replay

            self._pose = Replay(self._pose, [head.expression.shape, (1, len(JOINT_NAMES), 3, 3)], place)

    @one_blas_thread
    def splats(self, expression: Mapping[str, float] = {}, pose: Mapping[str, Array] = {}) -> Splats:
        """Shapes that `expression` leaves out stay as drawn. `pose` turns joints, each by a vector of radians."""
        weights, turns = self._head.expression.astype(float), np.zeros((1, len(JOINT_NAMES), 3))
        names = self._head.model.expression_names.tolist()
        if unknown := [*(expression.keys() - names), *(pose.keys() - JOINT_NAMES)]:
            raise ValueError(f"{unknown[0]!r} is neither one of ARKit's shapes nor one of {', '.join(JOINT_NAMES)}.")
        for name, weight in expression.items():
            weights[names.index(name)] = weight
        for name, turn in pose.items():
            turns[0, JOINT_NAMES.index(name)] = turn
        positions, wxyz = self._pose(floats(weights), floats(from_axis_angle(turns)))
        return replace(self._still, positions=positions, wxyz=wxyz)

    def frames(
        self, camera: Camera, acting: Iterable[tuple[Mapping[str, float], Mapping[str, Array]]]
    ) -> Iterator[Array]:
        """A picture for each expression and pose in `acting`. CUDA draws several at once."""
        posed = (self.splats(*moment) for moment in acting)
        while some := list(islice(posed, FRAMES_AT_ONCE)):
            yield from render_on_device(some, camera)

    def render(self, camera: Camera, expression: Mapping[str, float] = {}, pose: Mapping[str, Array] = {}) -> Array:
        """(H, W, 4) from 0 to 1: sRGB already multiplied by alpha, then alpha."""
        return next(self.frames(camera, [(expression, pose)]))
