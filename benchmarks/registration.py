"""Check the registration behind FLAME files on other people's heads: registration.py ICT_NPZ FLAME_HEADS_NPZ

docs/head.md describes both files.
"""

import argparse

import numpy as np

from sketchhead.arrays import Array
from sketchhead.flame_file.register import register
from sketchhead.flame_file.surface import closest
from sketchhead.geometry import triangulate, unit, vertex_normals
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import default_model

ICT_OUTER_VERTICES = 11248
GROUPS = {"nose": slice(27, 36), "eyes": slice(36, 48), "lips": slice(48, 68)}


def carried(vertices: Array, triangles: Array) -> tuple[Anchors, float]:
    """Our 68 landmarks on the mesh, and the mean gap in millimetres between the two faces."""
    model = default_model()
    laid = register(model, vertices, triangles)
    normals, points = vertex_normals(laid, model.outer_quads), model.anchors["points"][:68]
    face = np.flatnonzero(model.regions["creases"] > 0.5)
    gaps = closest(laid[face], normals[face], vertices, triangles)[0].on(vertices) - laid[face]
    return closest(points.on(laid), unit(points.on(normals)), vertices, triangles)[0], 1000 * np.linalg.norm(
        gaps, axis=1
    ).mean()


def report(title: str, errors: Array, gaps: list[float]) -> None:
    groups = ", ".join(f"{name} {1000 * errors[:, part].mean():.1f}" for name, part in GROUPS.items())
    print(f"{title}: {groups} mm. Gap between the surfaces: {np.mean(gaps):.2f} mm.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ict", type=np.load)
    parser.add_argument("flame", type=np.load)
    arguments = parser.parse_args()
    ict, flame = arguments.ict, arguments.flame

    quads = ict["faces"][(ict["faces"] >= 0).all(1) & (ict["faces"] < ICT_OUTER_VERTICES).all(1)]
    codes = np.random.default_rng(0).normal(size=(5, 100))
    heads = (ict["vertices"] + np.tensordot(codes, ict["identity"].astype(np.float32), 1))[:, :ICT_OUTER_VERTICES] / 100
    found = [carried(head, triangulate(quads)) for head in heads]
    errors = [
        np.linalg.norm(points.on(head) - head[ict["landmarks68"]], axis=1)
        for (points, _), head in zip(found, heads, strict=True)
    ]
    report("Five ICT heads, distance from their true landmarks", np.array(errors), [gap for _, gap in found])

    # These have no landmarks, but share a topology: each should put ours in the same places on it.
    heads = flame["vertices"].astype(float)
    found = [carried(head, flame["faces"].astype(int)) for head in heads]
    places = np.array([points.on(heads.mean(0)) for points, _ in found])
    report(
        "Five FLAME heads, scatter between them",
        np.linalg.norm(places - places.mean(0), axis=2),
        [gap for _, gap in found],
    )


if __name__ == "__main__":
    main()
