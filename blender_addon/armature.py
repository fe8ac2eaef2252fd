"""The head's bones, and the control that its eyes look at."""

from typing import Any

import numpy as np

from .axes import Array, to_blender

LOOK = "look"
EYES = {"eye.L": "look.L", "eye.R": "look.R"}
LOOK_DISTANCE = 0.3  # metres
FORWARD, UP = np.array([0, -1, 0]), np.array([0, 0, 1])
TAILS = {"neck": 0.13 * UP, "jaw": 0.055 * (FORWARD - UP)}


def place_bones(rig: Any, fields: dict[str, Any], joints: Array) -> None:
    """Make or move the bones of `rig`, which is in Edit mode. Bones that the artist added stay."""
    names = fields["joint_names"]
    heads = dict(zip(names, to_blender(joints), strict=True))
    parents = {name: names[parent] for name, parent in zip(names, fields["joint_parents"], strict=True) if parent >= 0}
    # Each eye has a target straight ahead of it, so that at rest they look as they were drawn.
    heads[LOOK] = np.mean([heads[eye] for eye in EYES], axis=0) + LOOK_DISTANCE * FORWARD
    heads |= {target: heads[eye] + LOOK_DISTANCE * FORWARD for eye, target in EYES.items()}
    parents |= {LOOK: "neck"} | dict.fromkeys(EYES.values(), LOOK)
    tails = TAILS | {"root": heads["neck"] - heads["root"], LOOK: 0.06 * FORWARD}
    bones = rig.data.edit_bones
    for name, head in heads.items():
        if (bone := bones.get(name)) is None:
            bone = bones.new(name)
            bone.parent, bone.use_deform = bones.get(parents.get(name, "")), name in names
        bone.head, bone.tail = head, head + tails.get(name, 0.02 * FORWARD)


def aim_eyes(rig: Any) -> None:
    for eye, target in EYES.items():
        track = rig.pose.bones[eye].constraints.new("DAMPED_TRACK")
        track.target, track.subtarget = rig, target
