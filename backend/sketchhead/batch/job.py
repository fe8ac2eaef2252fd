"""What is done to each sketch of a batch. It reads and writes no file, so it can run on any machine."""

import io
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sketchhead import pipeline
from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError, TooLargeError, UnreadableError
from sketchhead.options import Look, Options, Picture, Sketch
from sketchhead.output import saving
from sketchhead.render.contact_sheet import sheet_row
from sketchhead.sketch.pictures import read_picture


@dataclass(frozen=True)
class Made:
    files: list[dict[Path, bytes]] = field(default_factory=list)  # those of each head, with the main one first
    rows: list[Array] = field(default_factory=list)  # for the contact sheet
    problem: str = ""


@dataclass(frozen=True)
class Job:
    options: Options
    look: Look | None
    splats: bool = False
    report: bool = False
    sheet: bool = False
    every_head: bool = False
    corrections: Sketch = field(default_factory=lambda: Sketch(""))
    views: tuple[Picture, ...] = ()

    def _report(self, target: Path, **content: Any) -> dict[Path, bytes]:
        return {target.with_suffix(".json"): json.dumps(content).encode()} if self.report else {}

    def __call__(self, source: Path | bytes, target: Path) -> Made:
        try:
            picture = read_picture(io.BytesIO(source) if isinstance(source, bytes) else source)
            if self.every_head:
                heads = pipeline.reconstruct_all(picture, self.options, look=self.look)
            else:
                heads = [
                    pipeline.reconstruct(
                        replace(self.corrections, picture=picture), self.options, views=self.views, look=self.look
                    )
                ]
        except (NoFaceError, TooLargeError, UnreadableError) as error:
            return Made([self._report(target, status=error.status, message=str(error))], problem=str(error))
        files = []
        for number, head in enumerate(heads, 1):
            path = target if number == 1 else target.with_stem(f"{target.stem}_{number}")
            report = self._report(path, status="ok", camera=head.camera.tolist(), landmarks=head.landmarks.tolist())
            files.append(saving.encode(head, path, self.splats, self.look is None) | report)
        return Made(files, [sheet_row(picture, head) for head in heads if self.sheet])
