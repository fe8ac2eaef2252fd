"""Learn the skin's statistics from scans."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import smoothstep
from sketchhead.head.model import default_model
from sketchhead.head.texels import SIZE, resized
from sketchhead.look.maps import FINE, blurred, filled
from sketchhead.look.statistics import SkinStatistics, lightness
from sketchhead.look.zones import baked_light, zones
from sketchhead_models.data.scans import Skin

MODES = 24
BEYOND_THE_FACE = -0.02, -0.012, -0.022
STUDIO_WEIGHT = 8  # a studio sitter against a portrait in unknown light
EAR_FLUSH, NOSTRIL, LID_EDGE, LIP_EDGE = (
    (0, -0.07, -0.07),
    (-0.3, -0.5, -0.5),
    (-0.2, -0.36, -0.33),
    (-0.17, -0.44, -0.36),
)


def _symmetric(maps: Array) -> Array:
    return (maps + maps[:, ::-1]) / 2


def _stubbliness(skin: Skin) -> float:
    """How much darker and greyer the chin and upper lip are than the rest of the face."""
    zone = zones(default_model())
    weight = skin.weight * zone.face
    lower = weight * smoothstep(0.1, 0.095, zone.places[..., 1])
    below, whole = ((skin.relative * w[..., None]).sum((0, 1)) / (w.sum() + 1) for w in (lower, weight))
    return float((below - whole) @ (-2, 0, 1))


def _unseen_parts(mean: Array) -> Array:
    """`mean` with set colours where no scan can be trusted."""
    zone = zones(default_model())
    hollow = smoothstep(0.9, 0.3, baked_light()["sky"])
    mean = mean + (blurred(zone.ears, 2) * (0.7 + hollow))[..., None] * EAR_FLUSH
    for share, colour in (
        (zone.nostrils * smoothstep(0.6, 0.25, baked_light()["sky"]), NOSTRIL),
        (smoothstep(0.0016, 0.0004, zone.to_eyes), LID_EDGE),
        (smoothstep(0.003, 0.001, zone.to_mouth), LIP_EDGE),
    ):
        mean += share[..., None] * (colour - mean)
    return mean


def _trends(skins: list[Skin], importance: Array) -> tuple[Array, Array]:
    """Maps (3, S, S, 3) of the mean and its change with lightness and stubble, and each skin's terms (N, 3)."""
    stubble = np.array([_stubbliness(skin) for skin in skins])
    stubble = np.clip((stubble - np.percentile(stubble, 25)) / stubble.std(), -0.5, 3)
    terms = np.c_[np.ones(len(skins)), [lightness(skin.tone) for skin in skins], stubble].astype(np.float32)
    weights = np.array([skin.weight.ravel() for skin in skins], np.float32) * importance[:, None]
    systems = (weights.T @ (terms[:, :, None] * terms[:, None]).reshape(-1, 9)).reshape(SIZE, SIZE, 3, 3)
    sums = np.zeros((SIZE, SIZE, 3, 3), np.float32)
    for skin, row, weight in zip(skins, terms, weights, strict=True):
        sums += row[:, None] * (np.clip(skin.relative, -0.9, 0.4) * weight.reshape(SIZE, SIZE, 1))[:, :, None]
    systems, sums = _symmetric(systems), _symmetric(sums)
    trends = np.linalg.solve(systems + np.diag([0.01, 0.03, 0.03]) * importance.sum() / 3, sums)
    known = smoothstep(0.03, 0.3, systems[..., 0, 0] / importance.sum())
    trends[..., 0, :] *= (1 + 0.01 * importance.sum() / 3 / (systems[..., 0, 0] + 1e-3))[..., None]
    return np.array([_symmetric(filled(trends[:, :, term], known)) for term in range(3)]), terms


def _modes(skins: list[Skin], trends: Array, terms: Array) -> Array:
    """Of the studio's scans alone, since other portraits vary mostly in their light."""
    rows = []
    for skin, row in zip(skins, terms, strict=True):
        weight = skin.weight.astype(np.float32)
        rest = np.clip(skin.relative - np.tensordot(row, trends, 1), -0.25, 0.15)
        reach = zones(default_model()).core
        rows.append(resized(_symmetric(filled(rest, weight) * reach[..., None]).astype(np.float32), SIZE // 2).ravel())
    _, spread, modes = np.linalg.svd(np.array(rows) - np.mean(rows, axis=0), full_matrices=False)
    return (modes * spread[:, None] / len(rows) ** 0.5)[:MODES].reshape(-1, SIZE // 2, SIZE // 2, 3)


def _grain(skins: list[Skin]) -> tuple[Array, Array]:
    total, energy, count = np.zeros((FINE, FINE)), np.zeros((SIZE, SIZE)), np.zeros((SIZE, SIZE))
    for portrait in (portrait for skin in skins for portrait in skin.portraits):
        saved = np.load(portrait.file("scan.npz"))
        if "grain" in saved:
            grain, weight = np.clip(saved["grain"].astype(np.float32), -0.1, 0.1), saved["weight"].astype(np.float32)
            total += grain * resized(weight, FINE)
            energy += resized(np.abs(grain), SIZE) * weight
            count += weight
    count = _symmetric(count)
    spread = filled((_symmetric(energy) / (count + 1e-6))[..., None], smoothstep(0.3, 0.7, count / count.max()))
    core = zones(default_model()).core
    plain = np.median(spread[core > 0.9])
    return _symmetric(total) * resized(core / (count + 0.2 * count.max()), FINE), plain + core * (
        blurred(spread[..., 0], 1) - plain
    )


def learn_statistics(skins: list[Skin]) -> SkinStatistics:
    studio = np.array([skin.portraits[0].in_studio for skin in skins])
    trends, terms = _trends(skins, np.where(studio, STUDIO_WEIGHT, 1).astype(np.float32))
    even = studio if studio.any() else ~studio
    modes = _modes([skin for skin, kept in zip(skins, even, strict=True) if kept], trends, terms[even])
    zone = zones(default_model())
    # The shadow of the jaw's edge falls in the same place in every portrait, but it is not pigment.
    jaw = smoothstep(0.058, 0.044, zone.places[..., 1] - 0.5 * np.abs(zone.places[..., 0]) * (1 - zone.lips))[
        ..., None
    ] * (1 - zone.lips[..., None])
    mean, by_lightness, stubble = (
        t * zone.core[..., None] + jaw * (0.5 * blurred(t, 8) - t) * zone.core[..., None] for t in trends
    )
    mean += (1 - zone.core[..., None]) * BEYOND_THE_FACE
    stubble = (
        np.minimum(blurred(stubble, 1.5), 0)
        * (smoothstep(0.125, 0.1, zone.places[..., 1]) * (1 - zone.lips))[..., None]
    )
    return SkinStatistics(_unseen_parts(mean), 0.6 * blurred(by_lightness, 1.5), stubble, modes, *_grain(skins))
