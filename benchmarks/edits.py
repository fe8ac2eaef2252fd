"""Measure edits: how well they follow their strokes, and how little else they change."""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import sketchhead
from redrawing import EDITS, Redrawn
from sketchhead import Camera, Head
from sketchhead.arrays import Array
from sketchhead.editing.edit import MARGIN, face_height
from sketchhead.editing.masks import distance_to, with_inside
from sketchhead.geometry import unit
from sketchhead.head.texels import sample
from sketchhead.measure.likeness import ssim
from sketchhead.render.lines import lines_of
from sketchhead.render.splatting import render_splats
from sketchhead.render.views import on_background
from sketchhead.sketch.frame import transform
from sketchhead.sketch.pictures import to_png
from sketchhead_export import Splats

EXAMPLES = Path(__file__).parent.parent / "examples"
WHOLE_HEAD = "haircut", "hair on a bald head"  # these have to change hair that no stroke encloses
OTHER_VIEWS = (40, 0), (-35, 15)  # yaw and pitch, from the edit's view


class Region:
    """The changed strokes and what they enclose, grown by a tenth of the face's height."""

    def __init__(self, head: Head, camera: Camera, redrawn: Redrawn) -> None:
        margin = MARGIN * face_height(head) * camera.focal
        changed = cv2.absdiff(redrawn.drawing, lines_of(head, camera).drawn()) > 100
        self.camera, self.pixels = camera, (distance_to(with_inside(changed, margin)) <= margin).astype(np.float32)

    def holds(self, splats: Splats) -> Array:
        return sample(self.pixels, self.camera.project(splats.positions)[:, :2]) > 0.5

    def seen_by(self, camera: Camera, *versions: Splats) -> Array:
        """In another view, it is wherever its splats show."""
        if camera == self.camera:
            return self.pixels > 0.5
        flagged = (
            Splats(s.positions, s.wxyz, s.sigmas, self.holds(s)[:, None].repeat(3, 1), s.opacities) for s in versions
        )
        return np.max([render_splats(splats, camera)[..., 0] for splats in flagged], axis=0) > 0.02


def untouched(before: Splats, after: Splats, regions: list[Region], camera: Camera) -> tuple[float, float]:
    """PSNR and SSIM over the head's pixels outside `regions`; the empty background would flatter both."""
    first, second = (render_splats(splats, camera) for splats in (before, after))
    outside = (np.maximum(first, second)[..., 3] > 0.01) & ~np.any(
        [r.seen_by(camera, before, after) for r in regions], axis=0
    )
    a, b = (on_background(picture, 1) / np.float32(255) for picture in (first, second))
    return float(-10 * np.log10(np.square(a - b)[outside].mean() + 1e-10)), float(
        ssim(a.mean(2), b.mean(2))[outside].mean()
    )


def miss(before: Head, after: Head, camera: Camera, redrawn: Redrawn) -> tuple[float, float]:
    """The mean distance from the new strokes to the head's lines, before and after, in % of the face's height."""
    places = np.concatenate(redrawn.strokes)

    def apart(head: Head) -> float:
        lines = lines_of(head, camera).drawn(2048, redrawn.follows) < 128
        # A line drawn at this size is seven pixels wide; its middle is what counts.
        middles = cv2.erode(lines.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        return float(
            sample(distance_to(middles), 4 * places + 1.5).mean() / 4 / camera.focal / face_height(before) * 100
        )

    return apart(before), apart(after)


def pasted(head: Head, camera: Camera, redrawn: Redrawn, region: Region, look: sketchhead.Look) -> Splats:
    """The paper's ablation: make a head of the new drawing, and paste its splats into the region."""
    other = sketchhead.reconstruct(redrawn.drawing, look=look)
    theirs, ours = sketchhead.splats_of(other), sketchhead.splats_of(head)
    seen = transform(other.pixels_from_head, theirs.positions)
    turn = camera.view_from_head[:, :3].T * (1, 1, -1)
    positions = (seen - (*camera.centre, 0)) / camera.focal @ turn.T + head.framing[:3]
    nose = [h.model.anchors["points"][27].on(h.vertices) for h in (head, other)]
    gap = nose[0] - (
        (transform(other.pixels_from_head, nose[1]) - (*camera.centre, 0)) / camera.focal @ turn.T + head.framing[:3]
    )
    theirs = Splats(
        positions + turn[:, 2] * (gap @ unit(turn[:, 2])), theirs.wxyz, theirs.sigmas, theirs.colours, theirs.opacities
    )
    return Splats.join([ours[~region.holds(ours)], theirs[region.holds(theirs)]])


def _tiles(versions: list[Splats], camera: Camera, redrawn: Redrawn, other: Camera) -> Array:
    pictures = [cv2.cvtColor(redrawn.drawing, cv2.COLOR_GRAY2RGB)]
    pictures += [on_background(render_splats(splats, camera), 1) for splats in versions]
    pictures.append(on_background(render_splats(versions[1], other), 1))
    return np.hstack(
        [cv2.resize(p[30:-50, 70:-70], None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA) for p in pictures]
    )


def in_a_row(head: Head) -> list[tuple[float, float]]:
    """After twenty edits of the face, how the rest of the head looks from the front and two other sides."""
    edited, regions = head, []
    scripts = [(yaw, script) for name, (bald, yaw, script) in EDITS.items() if not bald and "hair" not in name]
    for yaw, script in (scripts * 2)[:20]:
        camera = sketchhead.camera_for(head, yaw)
        redrawn = script(edited, camera)
        regions.append(Region(edited, camera, redrawn))
        edited = sketchhead.edit(edited, redrawn.drawing, camera)
    versions = sketchhead.splats_of(head), sketchhead.splats_of(edited)
    return [untouched(*versions, regions, sketchhead.camera_for(head, *view)) for view in ((0, 0), *OTHER_VIEWS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sketches", type=Path, nargs="*", default=[EXAMPLES / "woman.png"], help="of heads with long hair"
    )
    parser.add_argument(
        "--only", default="", help="edits whose names hold one of these words, with commas between them"
    )
    parser.add_argument("--sheet", type=Path, help="a PNG of each drawing, the head before and after, and another view")
    parser.add_argument("--pasted", action="store_true", help="add the ablation to the sheet")
    arguments = parser.parse_args()
    figures, rows = defaultdict(list), []
    print("| Edit | Miss before, % | Miss after, % | Worst PSNR, dB | Worst SSIM | ms |\n|---|---|---|---|---|---|")
    for sketch in arguments.sketches:
        looks = {False: sketchhead.Look(), True: sketchhead.Look(hair="none")}
        heads = {bald: sketchhead.reconstruct(sketch, look=look) for bald, look in looks.items()}
        for name, (bald, yaw, script) in EDITS.items():
            if not any(word in name for word in arguments.only.split(",")):
                continue
            head, camera = heads[bald], sketchhead.camera_for(heads[bald], yaw)
            redrawn, before, start = script(head, camera), sketchhead.splats_of(head), time.perf_counter()
            edited = sketchhead.edit(head, redrawn.drawing, camera)
            taken, after, region = (
                time.perf_counter() - start,
                sketchhead.splats_of(edited),
                Region(head, camera, redrawn),
            )
            cameras = [camera, *(sketchhead.camera_for(head, yaw + turn, pitch) for turn, pitch in OTHER_VIEWS)]
            psnr, similarity = np.min([untouched(before, after, [region], view) for view in cameras], axis=0)
            misses = miss(head, edited, camera, redrawn) if redrawn.follows else (np.nan, np.nan)
            figures[
                name if name in WHOLE_HEAD else "hair" if "hair" in name else "shape" if redrawn.follows else "surface"
            ].append((misses[1], psnr, similarity))
            print(
                f"| {name} | {misses[0]:.2f} | {misses[1]:.2f} | {psnr:.1f} | {similarity:.4f} | {1000 * taken:.0f} |",
                flush=True,
            )
            ablation = [pasted(head, camera, redrawn, region, looks[bald])] if arguments.pasted else []
            rows.append(_tiles([before, after, *ablation], camera, redrawn, cameras[1]))
        if not arguments.only:
            print(f"After 20 edits: {min(psnr for psnr, _ in in_a_row(heads[False])):.1f} dB")
    for kind, listed in figures.items():
        misses, psnr, similarity = np.array(listed).T
        print(
            f"{kind}: {len(listed)} edits; miss mean {misses.mean():.2f}, worst {misses.max():.2f}; "
            f"PSNR median {np.median(psnr):.1f}, worst {psnr.min():.1f}; worst SSIM {similarity.min():.4f}"
        )
    if arguments.sheet:
        rows += [np.full_like(rows[0], 255)] * (len(rows) % 2)
        arguments.sheet.write_bytes(to_png(np.vstack([np.hstack(rows[n : n + 2]) for n in range(0, len(rows), 2)])))


if __name__ == "__main__":
    main()
