"""The numbering of the surface points that the encoder reads.

The first 68 are iBUG's. "Left" is the subject's left, which is on the right of a front view.
"""

import numpy as np

from sketchhead.arrays import Array, array_namespace, constant

IBUG = slice(0, 68)
JAW, CHIN = slice(0, 17), 8
RIGHT_BROW, LEFT_BROW, BROWS = slice(17, 22), slice(22, 27), slice(17, 27)
NOSE, NOSE_TIP, NOSE_BASE = slice(27, 36), 30, 33
RIGHT_EYE, LEFT_EYE, EYES = slice(36, 42), slice(42, 48), slice(36, 48)
LIPS, INNER_LIPS = slice(48, 68), slice(60, 68)
IRISES = slice(68, 70)  # right, left; the nose wings follow
EARS = slice(72, 84)  # six round the right rim, then six round the left
MIDLINE = slice(84, 98)  # throat to nape, over the top
SPREAD = slice(98, 160)  # spread evenly over cheeks, skull and neck: right half, then left half
COUNT = 160

NAMES = {
    "right_ear_top": 72, "left_ear_top": 78, "right_ear_lobe": 77, "left_ear_lobe": 83,
    "right_jaw": 4, "left_jaw": 12, "chin": 8, "nose_bridge": 27, "nose_tip": 30, "nose_base": 33,
    "right_eye_outer": 36, "right_eye_inner": 39, "left_eye_inner": 42, "left_eye_outer": 45,
    "right_mouth": 48, "left_mouth": 54, "upper_lip": 51, "lower_lip": 57, "crown": 92,
}  # fmt: skip
# Where points 48 to 67 lie along each lip line, from the subject's right corner.
LIP_FRACTIONS = {
    "outer_upper_lip": (0, 0.22, 0.39, 0.5, 0.61, 0.78, 1),
    "outer_lower_lip": (0.8, 0.64, 0.5, 0.36, 0.2),
    "inner_upper_lip": (0, 0.35, 0.5, 0.65, 1),
    "inner_lower_lip": (0.65, 0.5, 0.35),
}
# The upper and lower point of each pair that opens and closes.
EYE_PAIRS = ((37, 41), (38, 40), (43, 47), (44, 46))
MOUTH_PAIRS = ((61, 67), (62, 66), (63, 65))

_FEATURE_TWINS = [
    *range(16, -1, -1), *range(26, 16, -1), *range(27, 31), *range(35, 30, -1),
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65, 69, 68, 71, 70,
]  # fmt: skip
# The point that each becomes in a mirrored picture.
TWINS = np.r_[_FEATURE_TWINS, 78:84, 72:78, 84:98, 129:160, 98:129]

# Each jaw point's outward direction in a front view, with y down.
_JAW_ANGLES = np.radians([0, 0, 5, 12, 25, 40, 52, 70, 90])
_JAW_ANGLES = np.r_[_JAW_ANGLES, np.pi - _JAW_ANGLES[-2::-1]]
JAW_OUTWARD = np.stack([-np.cos(_JAW_ANGLES), np.sin(_JAW_ANGLES)], axis=1)


def index_of(point: int | str) -> int:
    """The number of a point that is given by name or by number."""
    index = int(point) if str(point).isdecimal() else NAMES.get(str(point), COUNT)
    if index >= COUNT:
        raise ValueError(f"There is no point {point!r}. Use 0 to {COUNT - 1}, or one of: {', '.join(NAMES)}.")
    return index


def outermost(rows: Array, rotation: Array) -> Array:
    """Which candidate (..., 17) of each jaw point lies on the face's outline.

    `rows` (..., 17, C, 2) are the candidates in pixels, for a head turned by `rotation` (..., 3, 3).
    """
    xp = array_namespace(rows)
    # The head's own up, as seen in the picture, tells its roll at any yaw.
    down = xp.stack([-rotation[..., 0, 1], rotation[..., 1, 1]], axis=-1)
    right = xp.stack([down[..., 1], -down[..., 0]], axis=-1)
    outward = constant(JAW_OUTWARD, rows) @ xp.stack([right, down], axis=-2)
    return xp.argmax((rows @ outward[..., None])[..., 0], axis=-1)
