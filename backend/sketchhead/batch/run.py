"""Convert many sketches, without one's files ever replacing another's."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from sketchhead import pipeline
from sketchhead.arrays import Array
from sketchhead.batch import spread
from sketchhead.batch.job import Job
from sketchhead.errors import OutputError, UnreadableError
from sketchhead.look.reference import read_reference
from sketchhead.output import saving, textures
from sketchhead.render.contact_sheet import MOST_ROWS, sheet_png
from sketchhead.sketch.pictures import NOT_READ, pictures_in

SHEET = "contact sheet"
MAP_ENDINGS = tuple(f".{name}.png" for name in textures.NAMES)


def sketches_in(folder: Path) -> list[Path]:
    """Its pictures, without those that an earlier batch wrote there.

    One in a format that is not read is listed too, so that it is reported, unless it was also saved in one that is.
    """
    try:
        pictures = [p for p in pictures_in(folder) if not p.name.endswith(MAP_ENDINGS) and not p.name.startswith(SHEET)]
        stems = {picture.stem for picture in pictures}
        pictures += [
            p for p in pictures_in(folder, suffixes=" ".join(NOT_READ.values()).split()) if p.stem not in stems
        ]
    except OSError as error:
        raise UnreadableError(f"{folder}: {error.strerror}.") from error
    if not pictures:
        raise UnreadableError(f"There are no pictures in {folder}.")
    return pictures


def _is_failure_report(path: Path) -> bool:
    """One of those must not stand in the way of trying again."""
    try:
        return path.suffix == ".json" and json.loads(path.read_bytes()).keys() == {"status", "message"}
    except (OSError, ValueError, AttributeError):
        return False


def _name(path: Path) -> str:
    """Many file systems ignore case."""
    return str(path.absolute()).casefold()


@dataclass(frozen=True)
class Outcome:
    sketch: Path
    written: list[Path] = field(default_factory=list)
    problem: str = ""


class Batch:
    def __init__(
        self, job: Job, sketches: list[Path], targets: list[Path], *, overwrite: bool = False, resume: bool = False
    ) -> None:
        """With `resume`, a sketch whose target is there is passed over."""
        self.job, self.sketches, self.targets, self.overwrite, self.resume = job, sketches, targets, overwrite, resume
        inputs = [*sketches, *job.views, job.look.reference if job.look else None]
        self.taken = {_name(Path(path)) for path in inputs if isinstance(path, str | os.PathLike)}
        self.rows: list[Array] = []
        self.counts: Counter[str] = Counter()

    def _write(self, files: dict[Path, bytes]) -> None:
        names = {_name(path): path for path in files}
        for name in names.keys() & self.taken:
            raise OutputError(
                f"{names[name]} is an input, or belongs to another sketch of this batch. Rename one of them."
            )
        saving.write(files, self.overwrite, [path for path in files if _is_failure_report(path)])
        self.taken |= names.keys()

    def run(self, processes: int | None = None, scheduler: str | None = None) -> Iterator[Outcome]:
        """A bad model file or reference is one error, raised at once, and not one for each sketch."""
        model, look = pipeline.head_model(self.job.options), self.job.look
        if look and look.reference is not None and len(self.sketches) > 1:
            read_reference(model, look.reference)
        wanted, claimed = [], set()
        for sketch, target in zip(self.sketches, self.targets, strict=True):
            try:
                if _name(target) in claimed:
                    raise OutputError(f"{target} belongs to another sketch of this batch. Rename one of them.")
                claimed.add(_name(target))
                if self.resume and os.path.isfile(target):  # noqa: PTH113
                    self.taken.add(_name(target))
                    yield self._counted("there", Outcome(sketch))
                    continue
                saving.refuse_to_replace(target, self.overwrite)
                wanted.append((sketch, target))
            except OutputError as error:
                yield self._counted("failed", Outcome(sketch, problem=str(error)))

        tasks = ((replace(self.job, sheet=self.job.sheet and n < MOST_ROWS), *pair) for n, pair in enumerate(wanted))
        results = (
            spread.on_cluster(tasks, scheduler)
            if scheduler
            else spread.on_this_machine(tasks, len(wanted), look is None, processes)
        )
        for (sketch, _), made in zip(wanted, results, strict=True):
            written, problem = [], made.problem
            try:
                for files in made.files:
                    self._write(files)
                    written += [] if made.problem else [next(iter(files))]
            except OutputError as error:
                problem = f"{problem} {error}".strip()
            self.rows += made.rows
            yield self._counted("failed" if problem else "made", Outcome(sketch, written, problem))

    def _counted(self, kind: str, outcome: Outcome) -> Outcome:
        self.counts[kind] += 1
        return outcome

    def save_sheet(self, path: Path) -> None:
        if self.rows:
            self._write({path: sheet_png(self.rows)})

    def summary(self) -> str:
        there = f" {self.counts['there']} had one already." if self.counts["there"] else ""
        return f"{self.counts['made']} of {len(self.sketches) - self.counts['there']} sketches gave a head.{there}"
