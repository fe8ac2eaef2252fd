"""A Gaussian head that stays on the device, to be posed and drawn frame after frame."""

from collections.abc import Mapping

import numpy as np

from sketchhead.arrays import Array
from sketchhead.device import on_device
from sketchhead.head.flame import JOINT_NAMES, blend, skin
from sketchhead.head.head import Head
from sketchhead.render.camera import Camera
from sketchhead.render.splatting import render_on_device
from sketchhead.rotation import from_axis_angle
from sketchhead.splat.build import bind_splats
from sketchhead.threads import one_blas_thread
from sketchhead_export import Splats


class Puppet:
    """Its results are Torch tensors on CUDA, and NumPy arrays on the CPU."""

    def __init__(self, head: Head) -> None:
        self._head, self._bound = head, bind_splats(head).map(on_device)
        self._neutral, self._keys, self._joints, self._weights = map(
            on_device, (head.neutral, head.shape_keys, head.joints, head.model.flame.skin_weights)
        )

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
        vertices = self._neutral + blend(on_device(weights), self._keys)
        rotations = on_device(from_axis_angle(turns))
        return self._bound.posed(skin(vertices[None], self._joints[None], rotations, self._weights)[0])

    def render(self, camera: Camera, expression: Mapping[str, float] = {}, pose: Mapping[str, Array] = {}) -> Array:
        """(H, W, 4) from 0 to 1: sRGB already multiplied by alpha, then alpha."""
        return render_on_device(self.splats(expression, pose), camera)
