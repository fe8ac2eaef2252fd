"""Move the skin, within a window, until its replaced lines lie on the new strokes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.difference import middle_pixels
from sketchhead.editing.features import Sign
from sketchhead.editing.masks import within
from sketchhead.editing.matching import matched
from sketchhead.geometry import lengths, smoothstep, vertex_normals
from sketchhead.head import interior, landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import blend
from sketchhead.head.head import Head
from sketchhead.head.repair import make_sound
from sketchhead.head.texels import sample
from sketchhead.render.camera import Camera
from sketchhead.render.lines import FEATURE, OUTLINE, Lines
from sketchhead.splat import studio

MOST_HANDLES, MOST_HELD, MOST_TARGETS = 90, 45, 220
SPACING, RUN_ON = 3, 16  # pixels between handles, and that they go on for past the changed strokes
# The shapes that a drawing may call on, and how readily. Each moves little but the lines that it is named for.
EXPRESSIONS = {"eyeBlink": 1, "eyeWide": 0.3, "eyeLook": 0.5, "jawOpen": 0.5, "mouthSmile": 0.4, "mouthFrown": 0.3,
               "mouthUpperUp": 0.25, "mouthLowerDown": 0.3, "mouthFunnel": 0.15, "mouthStretch": 0.1}  # fmt: skip
SIGN_WEIGHT = 0.5  # a sign says less of each place than a line that is drawn for it
ARCH = 0.03  # metres: the radius of the face's curve round the mouth
AJAR = 0.5  # of the gap of a half-open mouth
ROUNDS, NOISE = 10, 0.45  # and pixels


@dataclass(frozen=True)
class Redrawn:
    """One part of a drawing, as flags (H, W)."""

    replaced: Array  # lines of the skin that are to move
    strokes: Array  # and where to
    ink: Array
    signs: list[Sign]


@dataclass(frozen=True)
class _Samples:
    anchors: Anchors
    pixels: Array
    on_outline: Array
    redrawn: Array  # rather than only joined to lines that were

    def __getitem__(self, index: Array) -> "_Samples":
        return _Samples(self.anchors[index], self.pixels[index], self.on_outline[index], self.redrawn[index])

    def before(self, signs: list[Sign], head: Head, camera: Camera) -> "_Samples":
        """These, and then the places that `signs` move."""
        own = [Anchors(np.tile(sign.anchors.corners, 2), np.tile(sign.anchors.weights / 2, 2)) for sign in signs]
        anchors = Anchors.join([self.anchors, *own])
        more = np.ones(len(anchors) - len(self.anchors), bool)
        pixels = np.r_[self.pixels, camera.project(anchors[len(self.anchors) :].on(head.vertices))[:, :2]]
        return _Samples(anchors, pixels, np.r_[self.on_outline, ~more], np.r_[self.redrawn, more])

    def at_most(self, count: int) -> "_Samples":
        return self[_evenly(len(self.pixels), count)]


def _evenly(total: int, count: int) -> Array:
    return np.linspace(0, total - 1, min(total, count)).round().astype(int)


def _dense(chain: Anchors, pixels: Array) -> tuple[Anchors, Array]:
    """Places every SPACING pixels along a line. Each blends two neighbours, so it has six corners."""
    along = np.r_[0, lengths(np.diff(pixels, axis=0)).cumsum()]
    position = np.interp(np.linspace(0, along[-1], int(along[-1] / SPACING) + 2), along, np.arange(len(along)))
    first = np.minimum(position.astype(int), len(along) - 2)
    part = (position - first)[:, None]
    anchors = Anchors(
        np.c_[chain.corners[first], chain.corners[first + 1]],
        np.c_[chain.weights[first] * (1 - part), chain.weights[first + 1] * part],
    )
    return anchors, pixels[first] * (1 - part) + pixels[first + 1] * part


def _samples(lines: Lines, replaced: Array) -> _Samples:
    chains = [
        (*_dense(line.anchors, line.pixels), line.kind)
        for line in lines.lines
        if line.anchors and line.kind in (OUTLINE, FEATURE)
    ]
    anchors, places, kinds = zip(*chains, strict=True)
    pixels, on_outline = np.concatenate(places), np.repeat(np.array(kinds) == OUTLINE, list(map(len, places)))
    return _Samples(Anchors.join(anchors), pixels, on_outline, _on(replaced, pixels))


def _on(mask: Array, pixels: Array) -> Array:
    return sample(cv2.dilate(mask.astype(np.float32), None), pixels) > 0.6


def _left_out(head: Head, samples: _Samples, redrawn: Redrawn) -> Array:
    """Flags of lines that just go along with the rest: a sign's own, and an iris that was erased with its lids."""
    iris, erased = ~head.model.regions["skin"][samples.anchors.corners[:, 0]], samples.redrawn
    iris &= redrawn.strokes.sum() < 0.6 * redrawn.replaced.sum() and iris[erased].sum() < 0.7 * erased.sum()
    return np.any([iris, *(_on(sign.area, samples.pixels) & ~samples.on_outline for sign in redrawn.signs)], axis=0)


class _Bending:
    """A Gaussian process over the vertices in a window, which moves them across the picture, plus expressions."""

    def __init__(self, head: Head, camera: Camera, window: Array, handles: _Samples, with_expression: bool) -> None:
        model, self.head, self.camera, self.window = head.model, head, camera, window
        self.members = np.flatnonzero(window)
        # With the mouth open, the lips are far enough apart to move apart.
        self.spread = (head.neutral + 0.5 * head.shape_keys[model.expression_index("jawOpen")]).astype(np.float32)
        self.scale = float(camera.magnification(camera.in_view(handles.anchors.on(head.vertices))[:, 2]).mean())
        # All that lies along the line of sight moves with an outline, or other skin would take its place.
        self.spread = camera.in_view(self.spread - self.spread.mean(0)) - camera.view_from_head[:, 3].astype(np.float32)
        self.spread[:, 2] *= 1 - 0.65 * handles.on_outline.mean()
        places = handles.anchors.on(self.spread)
        self.radius = float(np.clip(0.4 * lengths(np.ptp(places, axis=0)), 0.008, 0.05))
        self.across = camera.view_from_head[:2, :3]
        spreads = np.array(
            [
                next((s for start, s in EXPRESSIONS.items() if name.startswith(start)), 0)
                for name in model.expression_names
            ]
        )
        travel = np.abs(handles.anchors.on(head.shape_keys)).max((1, 2))
        # The jaw can always close, but drops only if the chin was drawn again too.
        jaw, self.most = model.expression_index("jawOpen"), np.ones(len(spreads))
        if window[model.anchors["points"].corners[landmarks.CHIN, 0]] < 0.5:
            self.most[jaw] = head.expression[jaw]
        redrawn = handles.anchors[handles.redrawn]
        on_skin, on_lips = redrawn.on(np.c_[model.regions["skin"], model.regions["lips"]]).T
        spreads[np.char.startswith(model.expression_names, "eyeLook")] *= on_skin.mean() < 0.5
        self.on_mouth = (on_lips > 0.1).mean() > 0.2
        spreads[np.char.startswith(model.expression_names, "mouth")] *= self.on_mouth
        spreads[jaw] *= self.most[jaw] == 1 or (self.most[jaw] > 0.05 and self.on_mouth)
        self.keys = np.flatnonzero((spreads > 0) & (travel > 0.0015) & with_expression)
        self.spreads = spreads[self.keys]

    def _kernel(self, a: Array, b: Array) -> Array:
        apart = (np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T) / np.float32(-2 * self.radius**2)
        return np.exp(apart) + 0.12 * np.exp(9 * apart) + 0.004 * np.exp(49 * apart)

    def fit(
        self, handles: _Samples, held: _Samples, targets: Array, known: Array, reaches: Array, expression: Array
    ) -> tuple[Array, Array]:
        """Offsets (V, 3) and changes of `expression` that take `handles` onto `targets`, and the last to `known`."""
        anchors, count = Anchors.join([handles.anchors, held.anchors]), len(handles.pixels)
        places = anchors.on(self.spread).astype(np.float32)
        # Each sample's own field, as the mesh can show it.
        fields = np.zeros((len(self.window), len(places)), np.float32)
        fields[self.members] = self._kernel(self.spread[self.members], places) * self.window[self.members, None]
        stiffness = (0.0035 * self.scale) ** 2 * anchors.on(self.window[:, None])[:, 0]
        response = np.kron(anchors.on(fields) * stiffness, np.eye(2))
        by_key = (
            (anchors.on(self.head.shape_keys[self.keys]) @ self.across.T * self.scale)
            .reshape(len(self.keys), 2 * len(places))
            .T
        )
        moves, spreads, fixed = np.zeros((len(places), 2)), self.spreads.copy(), np.zeros(len(self.keys))
        # Closed lips lie on one line, so they are matched a little apart, in case they were drawn open.
        parting = handles.anchors.on(self.spread[:, :2] - self.camera.in_view(self.head.neutral)[:, :2]) * self.scale
        change, parting = fixed, AJAR * (parting - parting.mean(0)) * self.on_mouth
        for reach in reaches:
            ajar = parting * max(reach - 2, 0) / reaches[0]
            loose = (handles.pixels + moves[:count] + ajar)[: count - len(known)]
            goals, weights = matched(loose, targets, reach) if len(loose) else (loose, np.zeros(0))
            goals, weights = np.r_[goals, known], np.r_[weights, np.full(len(known), SIGN_WEIGHT)]
            wanted = np.r_[goals - handles.pixels, np.zeros((len(held.pixels), 2))].ravel() - by_key @ fixed
            noise = np.r_[(NOISE + 0.5 * reach) ** 2 / weights, np.full(len(held.pixels), (2 * NOISE) ** 2)]
            forces = np.linalg.solve(response + (by_key * spreads**2) @ by_key.T + np.diag(noise.repeat(2)), wanted)
            change = fixed + spreads**2 * (forces @ by_key)
            moves = (response @ forces + by_key @ change).reshape(-1, 2)
            # A shape that runs into the end of its range stays there.
            allowed = np.clip(change, -expression[self.keys], (self.most - expression)[self.keys])
            stuck = (allowed != change) & (reach < reaches[len(reaches) // 3])
            fixed, spreads = np.where(stuck, allowed, fixed), spreads * ~stuck
            change = allowed
        changes = np.zeros_like(expression)
        changes[self.keys] = change
        return fields @ (forces.reshape(-1, 2) * stiffness[:, None]) @ self.across / self.scale, changes


def _round_the_teeth(head: Head, camera: Camera, offsets: Array) -> Array:
    """Lips that widen draw back, as far as a view from the front leaves that open."""
    x, away = head.vertices[:, :1], camera.view_from_head[2, :3]
    back = (np.square(x + offsets[:, :1]) - np.square(x)) / (2 * np.maximum(ARCH, np.abs(x)))
    return back * away * smoothstep(0.7, 1, -away[2])


def _mirrored(head: Head, offsets: Array) -> Array:
    """`offsets` on both sides. Where they meet their own mirror image, the larger counts for more."""
    other = offsets[head.model.twins] * (-1, 1, 1)
    ours, theirs = (lengths(own)[:, None] ** 2 for own in (offsets, other))
    return (offsets * ours + other * theirs) / (ours + theirs + 1e-20)


def _sound(head: Head, offsets: Array) -> tuple[Array, Array]:
    """The neutral head and its keys after `offsets`, with eyes and teeth that go along and no folds."""
    model, moved = head.model, lengths(offsets) > 1e-6
    neutral, keys = make_sound(model, head.neutral + offsets)
    seated = interior.seat(model, head.neutral)
    # Seating is not quite repeatable, so only the difference that the edit makes to it is kept.
    neutral, shape_keys = head.neutral + (neutral - seated) * (moved | ~model.regions["skin"])[:, None], head.shape_keys
    if moved[model.regions["left_lids"] | model.regions["right_lids"]].any():
        eyes = np.char.startswith(model.expression_names, "eye")
        shape_keys = shape_keys.copy()
        shape_keys[eyes] += (keys - interior.refit_keys(model, seated))[eyes]
    return neutral.astype(np.float32), shape_keys


def _lit_as_before(old: Head, new: Head, reachable: Array) -> Head:
    """A moved vertex turns the normals of those round it, but the light baked outside the edit must not change."""
    if new.groom is None:
        return new
    before, after = (studio.irradiance(vertex_normals(head.vertices, head.model.quads)) for head in (old, new))
    shade = (new.groom.shade + studio.THROUGH_HAIR) * (before / after) ** (
        1 - smoothstep(0, 0.3, reachable)
    ) - studio.THROUGH_HAIR
    return replace(new, groom=replace(new.groom, shade=shade.astype(np.float32)))


def _running_into(lines: Lines, replaced: Array, strokes: Array) -> Array:
    """Lines that join the edit look unchanged, but may have to slide along themselves, as a lip does in a smile."""
    old = within(lines.drawn(kinds=(OUTLINE, FEATURE)) < 150, 2) & within(replaced | strokes, RUN_ON)
    count, pieces = cv2.connectedComponents(old.astype(np.uint8))
    return old & (np.bincount(pieces[replaced], minlength=count) > 0)[pieces]


def reshape(head: Head, lines: Lines, redrawn: Redrawn, freedom: Array, mirror: bool, with_expression: bool) -> Head:
    """`freedom` is a picture of how far the skin may move: 1 within the edit, fading to 0."""
    model, camera, replaced, strokes = head.model, lines.camera, redrawn.replaced, redrawn.strokes
    samples = _samples(lines, replaced)
    samples = samples[~_left_out(head, samples, redrawn)]
    has_lines = samples.redrawn.sum() > 1 and strokes.any()
    if not (has_lines or redrawn.signs):
        return head
    joining = redrawn.ink & ~replaced & _running_into(lines, replaced, strokes)
    moving, targets = (samples.redrawn | _on(joining, samples.pixels)) & has_lines, middle_pixels(strokes | joining)
    loose, targets = samples[moving].at_most(MOST_HANDLES), targets[_evenly(len(targets), MOST_TARGETS)]
    handles = loose.before(redrawn.signs, head, camera)
    held = samples[~moving & (sample(freedom, samples.pixels) > 0.02)].at_most(MOST_HELD)

    reachable = sample(freedom, camera.project(head.vertices)[:, :2])
    # A vertex takes its quads along, so where those are large it must lie farther inside.
    a, b = model.outer_edges[0].T
    beside = sample(
        freedom,
        camera.project(
            np.r_[0.6 * head.vertices[a] + 0.4 * head.vertices[b], 0.4 * head.vertices[a] + 0.6 * head.vertices[b]]
        )[:, :2],
    )
    np.minimum.at(reachable, np.r_[a, b], 0.1 + 2 * beside)
    window = reachable * model.regions["skin"] * ~model.regions["neck_edge"]
    # An ear moves without the skull behind it, and the other way round.
    on_ears = handles.anchors.on(model.regions["ears"][:, None]).mean()
    window *= np.where(model.regions["ears"], smoothstep(0, 0.3, on_ears), 1 - 0.8 * smoothstep(0.5, 0.9, on_ears))
    with_expression &= all(sign.acted for sign in redrawn.signs)
    bending = _Bending(head, camera, window.astype(np.float32), handles, with_expression)
    farthest = lengths(targets[:, None] - loose.pixels).min(1).max() if has_lines else 0
    known = np.concatenate([np.zeros((0, 2)), *(sign.goals for sign in redrawn.signs)])
    offsets, changes = bending.fit(
        handles, held, targets, known, np.geomspace(max(1.5 * farthest, 6), 1, ROUNDS), head.expression
    )

    if bending.on_mouth:
        offsets += _round_the_teeth(head, camera, offsets)
    # In profile, the middle of the face stands for both its sides.
    central = np.median(np.abs(handles.anchors.on(head.neutral)[:, 0])) < 0.025
    if mirror or (central and abs(camera.view_from_head[2, 0]) > 0.95):
        twins = changes[model.expression_twins] * ~np.char.startswith(model.expression_names, "eyeLook")
        offsets, changes = _mirrored(head, offsets), np.where(np.abs(twins) > np.abs(changes), twins, changes)
        reachable = np.maximum(reachable, reachable[model.twins])
    expression = np.clip(head.expression + changes, 0, 1).astype(np.float32)
    # What an expression would move beyond the edit is taken back in the neutral head.
    offsets -= (
        blend(expression - head.expression, head.shape_keys)
        * ((1 - smoothstep(0, 0.5, reachable)) * model.regions["skin"])[:, None]
    )
    neutral, shape_keys = _sound(head, offsets)
    return _lit_as_before(head, replace(head, neutral=neutral, shape_keys=shape_keys, expression=expression), reachable)
