"""UV scans of portraits, with the light divided out. A studio sitter's views join into one, from ear to ear."""

from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from sketchhead.arrays import Array
from sketchhead.geometry import smoothstep
from sketchhead.head.model import default_model
from sketchhead.look import parts
from sketchhead.look.maps import LUMA, blurred
from sketchhead.look.scan import Scan
from sketchhead.look.zones import zones
from sketchhead_models.data.part_labels import parts_of
from sketchhead_models.data.sittings import Portrait, by_sitting

MARGIN = 0.0012  # metres; narrower than a reference's, since averaging hides the odd slip
EVEN_SHARE = 0.13  # of the portraits outside the studio, those that are lit well enough to learn colour from


@dataclass(frozen=True)
class Skin:
    portraits: list[Portrait]
    relative: Array  # (S, S, 3)
    weight: Array  # (S, S)
    tone: Array  # (3,)


def chances_of(portrait: Portrait) -> Array:
    shown = parts_of(portrait)
    return np.array([cv2.blur((shown == part).astype(np.float32), (3, 3)) for part in range(len(parts.NAMES))])


def scan_portraits(portraits: list[Portrait]) -> None:
    for portrait in tqdm([p for p in portraits if not p.file("scan.npz").exists()], desc="scanning portraits"):
        scan = Scan.of(portrait.shot(), chances_of(portrait), MARGIN)
        maps = {"relative": scan.relative, "weight": scan.weight, "facing": scan.projection.facing}
        maps |= {"grain": scan.grain} if portrait.path.stem.endswith("neutral_front") else {}
        np.savez(portrait.file("scan.npz"), tone=scan.tone, **{name: m.astype(np.float16) for name, m in maps.items()})


def scan_of(portrait: Portrait) -> Skin:
    saved = np.load(portrait.file("scan.npz"))
    return Skin([portrait], saved["relative"], saved["weight"], saved["tone"])


def _joined(views: list[Portrait]) -> Skin:
    """Each texel comes mostly from the view that faces it; the front has the middle of the face to itself."""
    middle = smoothstep(0.06, 0.04, np.abs(zones(default_model()).places[..., 0]))
    scans, shares = [scan_of(view) for view in views], []
    for view, scan in zip(views, scans, strict=True):
        standing = (
            1 + 30 * middle if view.path.stem.endswith("front") else 1 - 0.9 * middle * ("profile" in view.path.stem)
        )
        shares.append(scan.weight * np.load(view.file("scan.npz"))["facing"].astype(np.float32) ** 4 * standing)
    relative = np.average([scan.relative for scan in scans], 0, np.repeat(np.array(shares)[..., None] + 1e-12, 3, 3))
    front = next((s for s in scans if s.portraits[0].path.stem.endswith("front")), scans[0])
    return Skin(views, relative.astype(np.float16), np.max([scan.weight for scan in scans], axis=0), front.tone)


def unevenness(skin: Skin) -> float:
    """How patchy the light on a face is, once the smooth part is gone. Hidden, grey or dim faces count as uneven."""
    face = zones(default_model()).face
    weight = skin.weight * face
    red, green, blue = skin.tone
    if weight.sum() < 0.5 * face.sum() or not (0.08 < red - green < 0.55 and 0 < green - blue < 0.45) or red < -1.3:
        return np.inf
    broad = blurred(skin.relative.astype(np.float32) * weight[..., None], 3)
    return float((np.abs(broad @ LUMA).sum() + 2 * np.abs(broad[..., 0] - broad[..., 2]).sum()) / weight.sum())


def skins_of(portraits: list[Portrait]) -> tuple[list[Skin], list[Skin]]:
    """Skins to learn colour from, and those whose harsh light serves to spoil references with."""
    studio = [_joined(views) for views in by_sitting(portraits) if views[0].sitting.endswith("_neutral")]
    others = sorted((scan_of(portrait) for portrait in portraits if not portrait.in_studio), key=unevenness)
    even = int(EVEN_SHARE * len(others))
    return studio + others[:even], [skin for skin in others[even:] if skin.weight.mean(dtype=float) > 0.15]
