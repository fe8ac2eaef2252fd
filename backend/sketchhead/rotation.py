"""Batched rotations, for NumPy and Torch alike."""

import numpy as np

from sketchhead.arrays import Array, array_namespace, constant, cross, identity, indices

# GENERATORS[k] @ p is the cross product of axis k with p.
GENERATORS = np.cross(np.eye(3)[:, None], np.eye(3)[None]).transpose(0, 2, 1)


def from_axis_angle(axis_angle: Array) -> Array:
    """(..., 3) in radians to matrices (..., 3, 3), with finite gradients at zero."""
    xp = array_namespace(axis_angle)
    angle = xp.sqrt(xp.sum(axis_angle * axis_angle, axis=-1) + 1e-16)[..., None, None]
    turn = axis_angle @ constant(GENERATORS.reshape(3, 9), axis_angle)
    turn = xp.reshape(turn, (*axis_angle.shape, 3)) / angle
    return identity(3, turn) + xp.sin(angle) * turn + (1 - xp.cos(angle)) * (turn @ turn)


def from_degrees(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """Turn the face to the picture's right by `yaw`, down by `pitch`, anticlockwise by `roll`."""
    about_x, about_y, about_z = from_axis_angle(np.diag(np.radians([pitch, yaw, roll])))
    return about_z @ about_x @ about_y


def from_two_rows(rows: Array) -> Array:
    """Rotations (..., 3, 3) whose first two rows are near `rows` (..., 2, 3)."""
    xp = array_namespace(rows)

    def unit(vectors: Array) -> Array:
        return vectors / xp.sqrt(xp.sum(vectors * vectors, axis=-1, keepdims=True) + 1e-30)

    first = unit(rows[..., 0, :])
    third = unit(cross(first, rows[..., 1, :]))
    return xp.stack([first, cross(third, first), third], axis=-2)


def to_wxyz(matrices: Array) -> Array:
    """Rotations (N, 3, 3) as unit quaternions (N, 4)."""
    xp = array_namespace(matrices)
    xx, xy, xz, yx, yy, yz, zx, zy, zz = (matrices[:, row, column] for row in range(3) for column in range(3))
    # Each row is a multiple of the quaternion; the one with the largest diagonal is the most exact.
    rows = xp.stack([
        1 + xx + yy + zz, zy - yz, xz - zx, yx - xy, zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx,
        xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy, yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz,
    ], axis=1)  # fmt: skip
    chosen = xp.argmax(rows[:, ::5], axis=1) + 4 * indices(rows.shape[0], rows)
    best = xp.reshape(rows, (-1, 4))[chosen]
    return best / xp.linalg.vector_norm(best, axis=1, keepdims=True)


def as_multiplier(wxyz: Array) -> Array:
    """Matrices (N, 4, 4) that take a quaternion to its product with each of `wxyz` (N, 4), which acts second."""
    xp = array_namespace(wxyz)
    w, x, y, z = (wxyz[:, n] for n in range(4))
    return xp.reshape(xp.stack([w, -x, -y, -z, x, w, -z, y, y, z, w, -x, z, -y, x, w], axis=1), (-1, 4, 4))


def from_wxyz(wxyz: Array) -> Array:
    """NumPy unit quaternions (N, 4) as rotations (N, 3, 3)."""
    w, x, y, z = wxyz.T * 2**0.5
    return np.array([
        [1 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 1 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 1 - x * x - y * y],
    ]).transpose(2, 0, 1)  # fmt: skip
