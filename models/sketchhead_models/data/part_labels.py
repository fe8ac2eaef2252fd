"""Label the parts of portraits, with a linear probe on the whole DINOv2's features.

The probe learns from `part_prototypes.npz`: k-means centres of those features, each named by a model
from pictures of its members. Centres that mixed two parts have no name.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from tqdm import tqdm

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.look.parts import BACKGROUND, BEARD, CURLS, GLASSES, HAIR, NAMES, SKIN
from sketchhead.look.shot import SIZE, Shot
from sketchhead_models.data.portraits import label_file
from sketchhead_models.data.sittings import Portrait

PROTOTYPES = Path(__file__).with_name("part_prototypes.npz")
PROBE_PORTRAITS, LEVELS = 700, 14
LEANING = 2, 0.5, 0, 0, 0, 0, -0.7  # against the probe, which spreads small parts past their edges


def fit_probe(portraits: list[Portrait]) -> Array:
    """Weights (7, 385), the last column of which is the bias."""
    named = np.load(PROTOTYPES)
    chosen = portraits[:: 1 + len(portraits) // PROBE_PORTRAITS]
    tokens = np.concatenate([p.teacher_features().reshape(len(named["mean"]), -1).T for p in chosen])
    names = named["names"][((tokens - named["mean"]) @ named["centres"].T).argmax(1)]
    kept = np.flatnonzero((names > 0) | ((names == 0) & (np.arange(len(names)) % 3 == 0)))
    inputs, targets = torch.tensor(tokens[kept]), torch.tensor(names[kept]).long()
    balance = torch.bincount(targets, minlength=len(NAMES)).clamp(1) ** -0.3
    probe = torch.nn.Linear(inputs.shape[1], len(NAMES))
    stepper = torch.optim.AdamW(probe.parameters(), 0.004, weight_decay=0.6)
    for rows in torch.randint(len(targets), (900, 2048), generator=torch.Generator().manual_seed(0)):
        torch.nn.functional.cross_entropy(probe(inputs[rows]), targets[rows], balance).backward()
        stepper.step()
        stepper.zero_grad()
    return torch.cat([probe.weight, probe.bias[:, None]], 1).detach().numpy()


def _softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(0))
    return odds / odds.sum(0)


def _impossible(shot: Shot) -> Array:
    """Where (7, SIZE, SIZE) the fitted head rules a part out."""
    head = cv2.dilate((shot.raster.triangle >= 0).astype(np.uint8), None, iterations=3) > 0
    rows, points = np.arange(SIZE)[:, None], shot.points
    ruled_out = np.zeros((len(NAMES), SIZE, SIZE), bool)
    ruled_out[SKIN] = ~head & (rows < points[landmarks.CHIN, 1])
    ruled_out[BEARD] = rows < points[29, 1]
    ruled_out[GLASSES] = rows > points[landmarks.NOSE_BASE, 1]
    return ruled_out


def _person(portrait: Portrait, shot: Shot) -> Array:
    """MediaPipe's chance (SIZE, SIZE) that each pixel shows a person."""
    mask = np.load(label_file(portrait.path, portrait.cache.parent))["person"]
    mask_from_crop = shot.frame.page_from_crop(SIZE) * len(mask) / len(shot.page.grey)
    return cv2.warpAffine(mask, mask_from_crop, (SIZE, SIZE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP) / 255


def label(portrait: Portrait, probe: Array) -> Array:
    """Part numbers (SIZE, SIZE). The probe's blocky answer is drawn to the edges by the picture's own colours."""
    shot = portrait.shot()
    coarse = np.einsum("pc,chw->phw", probe[:, :-1], portrait.teacher_features()) + probe[:, -1, None, None]
    prior = np.array(
        [cv2.resize(np.log(p + 0.004), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC) for p in _softmax(coarse)]
    )
    prior += np.array(LEANING)[:, None, None] - 8 * _impossible(shot)
    prior[SKIN] += 1.5 * (shot.raster.triangle >= 0)
    prior[BACKGROUND] += 7 * (0.6 - _person(portrait, shot))
    lab = cv2.cvtColor(cv2.GaussianBlur(shot.colours, (3, 3), 0), cv2.COLOR_RGB2LAB).astype(int)
    bins = np.clip((lab - (0, 100, 100)) // (256 // LEVELS + 1, 5, 6), 0, LEVELS - 1) @ (LEVELS**2, LEVELS, 1)
    chances = _softmax(prior)
    for _ in range(3):
        counts = np.array([np.bincount(bins.ravel(), chance.ravel() ** 4, LEVELS**3) for chance in chances])
        counts[[HAIR, CURLS]] = counts[HAIR] + counts[CURLS]
        likelihood = np.log(counts / (counts.sum(1, keepdims=True) + 1) + 0.002).astype(np.float32)[:, bins]
        likelihood[GLASSES] = likelihood[1:].max(0)  # lenses show the skin behind them
        agreement = np.array([cv2.GaussianBlur(chance, (0, 0), 2) for chance in chances])
        chances = _softmax(0.6 * prior + likelihood + 2 * agreement).astype(np.float32)
    return np.array([cv2.GaussianBlur(chance, (0, 0), 1) for chance in chances]).argmax(0).astype(np.uint8)


def label_parts(portraits: list[Portrait]) -> None:
    missing = [portrait for portrait in portraits if not portrait.file("parts.png").exists()]
    if missing:
        probe = fit_probe(portraits)
        for portrait in tqdm(missing, desc="labelling parts"):
            cv2.imwrite(portrait.file("parts.png"), label(portrait, probe))


def parts_of(portrait: Portrait) -> Array:
    return cv2.imread(portrait.file("parts.png"), cv2.IMREAD_GRAYSCALE)
