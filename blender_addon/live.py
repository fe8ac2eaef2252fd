"""Live mode: whenever the pen is up and the active lines differ from what the head shows, edit the head."""

from dataclasses import dataclass
from typing import Any

import bpy

from . import backend
from .errors import UserError
from .preferences import worker_for
from .scene import EDITED
from .session import Edit
from .waiting import BUSY_MODES, is_busy, redraw

WATCHING, RESTING = 0.015, 0.25  # seconds between looks, with lines to watch and without
UNDER_WAY = ("GREASE_PENCIL", "TRANSFORM")  # in the names of operators that are still changing strokes


@dataclass
class State:
    pending: tuple[Edit, backend.Worker, int] | None = None
    failed: str = ""  # the state of the strokes that could not be followed
    problem: str = ""
    travelling: str = ""  # "undo" or "redo", just after one


state = State()


def _in_a_window(context: Any) -> Any:
    return context.temp_override(window=context.window_manager.windows[0])


def _travel_on(context: Any) -> bool:
    """A stroke and its result are two of Blender's undo steps. Passing over the first makes them one."""
    way, state.travelling = state.travelling, ""
    if not way or bpy.app.background:
        return False
    with _in_a_window(context):
        operator = getattr(bpy.ops.ed, way)
        return bool(operator.poll() and operator() == {"FINISHED"})


def _follow(context: Any, lines: Any, edit: Edit) -> None:
    if state.pending:
        asked, worker, number = state.pending
        if (asked.lines_uid, asked.token, asked.state, number) == (edit.lines_uid, edit.token, edit.state, worker.sent):
            if reply := worker.reply():
                state.pending, state.failed, state.problem = None, "", ""
                edit.apply(context, lines, reply)
                # Undo crashes on data that has come or gone since the last step.
                if not bpy.app.background:
                    with _in_a_window(context):
                        bpy.ops.ed.undo_push(message="Edit Head")
                redraw(context)
            return
    # The newest stroke wins: any earlier request is dropped.
    worker = worker_for(context)
    state.pending = edit, worker, worker.send(*edit.message(context, lines))


def watch() -> float:
    context = bpy.context
    lines = context.view_layer and context.view_layer.objects.active
    if not (lines and lines.get(EDITED) and context.scene.sketchhead.live):
        state.travelling = ""
        return RESTING
    running = [op.bl_idname for window in context.window_manager.windows for op in window.modal_operators if op]
    drawing = any(word in name for name in running for word in UNDER_WAY)
    if drawing or is_busy(context) or lines[EDITED].mode in BUSY_MODES or bpy.app.is_job_running("RENDER"):
        return WATCHING
    edit = None
    try:
        edit = Edit.of(context, lines)
        if edit.is_shown(lines) or edit.state == state.failed:
            state.pending, state.travelling = None, ""
        elif not _travel_on(context):
            _follow(context, lines, edit)
    except (UserError, OSError) as error:
        if str(error) != state.problem:
            redraw(context)
        state.pending, state.failed, state.problem = None, edit.state if edit else "", str(error)
    return WATCHING


@bpy.app.handlers.persistent
def _undone(*_: Any) -> None:
    state.travelling = "undo"


@bpy.app.handlers.persistent
def _redone(*_: Any) -> None:
    state.travelling = "redo"


def register() -> None:
    bpy.app.timers.register(watch, persistent=True)
    bpy.app.handlers.undo_post.append(_undone)
    bpy.app.handlers.redo_post.append(_redone)


def unregister() -> None:
    if bpy.app.timers.is_registered(watch):
        bpy.app.timers.unregister(watch)
    bpy.app.handlers.undo_post.remove(_undone)
    bpy.app.handlers.redo_post.remove(_redone)
