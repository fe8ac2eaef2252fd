"""The FLAME decoder, batched, for NumPy and Torch alike."""

from collections.abc import Callable
from dataclasses import dataclass, fields

from sketchhead.arrays import Array, array_namespace, identity
from sketchhead.rotation import from_axis_angle

JOINT_NAMES = ("root", "neck", "jaw", "eye.L", "eye.R")
JOINT_PARENTS = (-1, 0, 1, 1, 1)
ROOT, NECK, JAW, LEFT_EYE, RIGHT_EYE = range(5)


def blend(weights: Array, offsets: Array) -> Array:
    """`weights` (..., K) times `offsets` (K, V, 3), as (..., V, 3)."""
    xp = array_namespace(weights, offsets)
    count, vertices, axes = offsets.shape
    flat = weights @ xp.reshape(offsets, (count, vertices * axes))
    return xp.reshape(flat, (*weights.shape[:-1], vertices, axes))


def skin(vertices: Array, joints: Array, rotations: Array, weights: Array) -> Array:
    """Turn `vertices` (B, V, 3) about `joints` (B, 5, 3) by parent-relative `rotations`
    (B, 5, 3, 3), blending with `weights` (V, 5)."""
    xp = array_namespace(vertices)
    world: list[tuple[Array, Array]] = []
    for index, parent in enumerate(JOINT_PARENTS):
        turn, pivot = rotations[:, index], joints[:, index, :, None]
        shift = pivot - turn @ pivot
        if parent >= 0:
            parent_turn, parent_shift = world[parent]
            turn, shift = parent_turn @ turn, parent_turn @ shift + parent_shift
        world.append((turn, shift))
    posed = xp.zeros_like(vertices)
    for index, (turn, shift) in enumerate(world):
        posed = posed + weights[:, index, None] * (vertices @ xp.matrix_transpose(turn) + shift[:, None, :, 0])
    return posed


@dataclass(frozen=True)
class Flame:
    template: Array  # (V, 3) metres
    identity: Array  # (I, V, 3), one standard deviation each
    expression: Array  # (E, V, 3)
    correctives: Array  # (36, V, 3)
    joint_regressor: Array  # (5, V)
    skin_weights: Array  # (V, 5)

    def map(self, convert: Callable[[Array], Array]) -> "Flame":
        """The same decoder in another library or place, as in `map(torch.from_numpy)`."""
        return Flame(*(convert(getattr(self, field.name)) for field in fields(self)))

    def neutral(self, shape: Array) -> Array:
        """`shape` (..., I) to vertices (..., V, 3)."""
        return self.template + blend(shape, self.identity)

    def decode(self, shape: Array, expression: Array, pose: Array | None = None) -> Array:
        """`shape` (B, I), `expression` (B, E) and axis-angle `pose` (B, 5, 3) to (B, V, 3)."""
        neutral = self.neutral(shape)
        vertices = neutral + blend(expression, self.expression)
        if pose is None:
            return vertices
        rotations = from_axis_angle(pose)
        bends = array_namespace(pose).reshape(rotations[:, 1:] - identity(3, pose), (-1, 36))
        vertices = vertices + blend(bends, self.correctives)
        return skin(vertices, self.joint_regressor @ neutral, rotations, self.skin_weights)
