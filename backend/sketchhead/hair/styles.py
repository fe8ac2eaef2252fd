"""Hair for a head that was drawn without any, or with other hair: each style is drawn here, from the front."""

from dataclasses import replace

import numpy as np

from sketchhead.geometry import smoothstep
from sketchhead.hair.capsule import Capsule
from sketchhead.hair.drawing import HairDrawing
from sketchhead.head import landmarks
from sketchhead.look.shot import SIZE, Shot
from sketchhead.sketch.frame import Frame

# Metres of thickness on top and at the sides; then, in heights from brow to chin, the hairline above
# the brows and the hair's end below them; and its curl.
STYLES = {
    "short": (0.02, 0.007, 0.45, 0.08, 0.0),
    "bob": (0.014, 0.022, 0.14, 0.95, 0.0),
    "long": (0.011, 0.022, 0.45, 1.6, 0.12),
    "curly": (0.04, 0.035, 0.42, 0.3, 1.0),
}
SPAN = 0.46  # metres across the picture


def styled(shot: Shot, style: str) -> HairDrawing:
    top, sides, hairline, end, curl = STYLES[style]
    model, vertices = shot.model, shot.vertices
    capsule, points = Capsule.of(model, vertices), model.anchors["points"].on(vertices)
    frame = Frame(capsule.centre[:2] * (1, -1) + (0, 0.04), SPAN)
    front = replace(shot, frame=frame, page_from_head=np.eye(3, 4) * [[1], [-1], [1]])
    x, y = np.indices((SIZE, SIZE))[::-1]
    x, y = (np.abs(x - (SIZE - 1) / 2) * SPAN / SIZE, ((SIZE - 1) / 2 - y) * SPAN / SIZE - 0.04)
    skull = vertices[(vertices[:, 1] > capsule.centre[1]) & ~model.regions["ears"]].max(0) - capsule.centre
    face = capsule.centre[1] - points[landmarks.CHIN, 1]
    dome = (x / (skull[0] + sides)) ** 2.3 + (np.maximum(y, 0) / (skull[1] + top)) ** 2.3
    outline = smoothstep(1.02, 0.98, dome) * smoothstep(
        -0.004, 0.004, y + end * face - 0.02 * (x / 0.1) ** 2 * (end > 0.5)
    )
    opening = skull[0] * (0.9 - 0.25 * smoothstep(-0.4 * face, -face, y))
    boxy = 2 if style == "long" else 4
    bare = smoothstep(1.05, 0.95, (x / opening) ** boxy + (np.maximum(y, 0) / (hairline * face)) ** boxy)
    nothing = np.zeros((SIZE, SIZE), np.float32)
    return HairDrawing(front, (outline * (1 - bare)).astype(np.float32), nothing, nothing, nothing, curl)
