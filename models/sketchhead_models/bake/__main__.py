"""Rebuild the shipped head: python -m sketchhead_models.bake ANNY_WHEEL ICT_NPZ"""

import argparse
import tempfile
import zipfile
from pathlib import Path

from sketchhead import shipped
from sketchhead.head import model
from sketchhead_models.bake.assemble import bake_head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anny", type=Path, help="from: pip download --no-deps anny==0.6.2")
    parser.add_argument("ict", type=Path, help="ICT-FaceKit's model, as docs/head.md describes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(arguments.anny) as wheel:
        wheel.extractall(folder)
        head = bake_head(Path(folder, "anny/data"), arguments.ict)
    shipped.replace(model.FILE, head.to_bytes())
    print(f"{len(head.flame.template)} vertices, {len(head.quads)} quads")


if __name__ == "__main__":
    main()
