"""Label portraits with MediaPipe: a script for an environment of its own.

MediaPipe 0.10.21 carries its models in its wheel, but pins NumPy 1 and a second OpenCV, so this
file imports nothing of ours. Standard input is a JSON list of [picture, label file] pairs.
"""

import json
import sys

import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh
from mediapipe.python.solutions.selfie_segmentation import SelfieSegmentation
from PIL import Image, ImageOps
from tqdm import tqdm

LONGEST_SIDE = 448


def main() -> None:
    faces = FaceMesh(static_image_mode=True, refine_landmarks=True)
    people = SelfieSegmentation(model_selection=0)
    for source, target in tqdm(json.load(sys.stdin), desc="labelling portraits"):
        try:
            picture = ImageOps.exif_transpose(Image.open(source)).convert("RGB")
        except OSError as error:
            tqdm.write(f"skipped {source}: {error}")
            continue
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        rgb = np.asarray(picture)
        found = faces.process(rgb).multi_face_landmarks
        mesh = [(p.x, p.y, p.z) for p in found[0].landmark] if found else np.zeros((0, 3))
        np.savez(
            target,
            grey=np.asarray(picture.convert("L")),
            person=(255 * people.process(rgb).segmentation_mask).astype(np.uint8),
            mesh=np.array(mesh, np.float32) * (picture.width, picture.height, picture.width),
        )


if __name__ == "__main__":
    main()
