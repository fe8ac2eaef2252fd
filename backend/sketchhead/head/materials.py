"""The plain colours of a head's parts."""

from sketchhead.head.model import MATERIALS
from sketchhead_export import Material

# sRGB colour and roughness.
_LOOKS = {
    "skin": ((0.78, 0.62, 0.53), 0.55),
    "mouth": ((0.45, 0.17, 0.17), 0.4),
    "sclera": ((0.9, 0.88, 0.85), 0.12),
    "iris": ((0.32, 0.21, 0.13), 0.25),
    "pupil": ((0.02, 0.02, 0.02), 0.3),
    "teeth": ((0.92, 0.89, 0.8), 0.25),
    "gums": ((0.76, 0.4, 0.4), 0.35),
    "tongue": ((0.7, 0.33, 0.35), 0.4),
}
PALETTE = tuple(Material(name, *_LOOKS[name]) for name in MATERIALS)
