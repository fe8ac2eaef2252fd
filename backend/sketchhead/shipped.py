"""The head and weights that ship in the package, checked before use.

A network with a few changed bytes still loads, and then gives wrong heads without a word.
"""

import hashlib
import json
from pathlib import Path

from sketchhead.errors import InstallError

FOLDER = Path(__file__).parent / "assets"
CHECKSUMS = "sha256.json"


def read(name: str) -> bytes:
    path = FOLDER / name
    try:
        content = path.read_bytes()
        expected = json.loads((FOLDER / CHECKSUMS).read_bytes())[name]
    except (OSError, ValueError, KeyError) as error:
        raise InstallError(f"{path} is missing or unlisted. Reinstall SketchHead.") from error
    if hashlib.sha256(content).hexdigest() != expected:
        raise InstallError(f"{path} is damaged. Reinstall SketchHead.")
    return content


def replace(name: str, content: bytes) -> None:
    """Ship `content` from now on. For the baking and training commands."""
    listing = FOLDER / CHECKSUMS
    checksums = json.loads(listing.read_bytes()) if listing.exists() else {}
    checksums[name] = hashlib.sha256(content).hexdigest()
    (FOLDER / name).write_bytes(content)
    listing.write_text(json.dumps(checksums, indent=2, sort_keys=True) + "\n")
