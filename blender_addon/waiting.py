"""What every operator that asks the backend shares: it waits in a script, and lets the window go on in a click."""

import time
from collections.abc import Callable
from typing import Any

from . import backend, scene
from .errors import UserError
from .preferences import worker_for

POLL_SECONDS, SCRIPT_POLL_SECONDS = 0.01, 0.004
REDRAW_SECONDS = 0.2  # of the progress bar; more often would take time from the backend
USUAL_SECONDS = 1.2
BUSY_MODES = ("EDIT", "SCULPT")  # these keep a copy of the mesh, which would undo any change to it
_status: dict[str, Any] = {"started": 0.0, "drawn": 0.0, "note": ""}


def attempt(operator: Any, action: Callable[[], set[str]], *also: type[Exception]) -> set[str]:
    expected: tuple[type[Exception], ...] = (UserError, OSError, *also)
    try:
        return action()
    except expected as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def is_busy(context: Any) -> bool:
    windows = context.window_manager.windows
    return any(op.bl_idname.startswith("SKETCHHEAD_OT_") for window in windows for op in window.modal_operators if op)


def progress() -> tuple[float, str]:
    """How far along the request is, and in words."""
    done, _, total = str(_status["note"]).partition("/")
    if total:
        return int(done) / int(total), f"{done} of {total}."
    return 1 - 0.5 ** ((time.monotonic() - float(_status["started"])) / (USUAL_SECONDS / 2)), done or "Working."


def redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for region in (region for area in window.screen.areas for region in area.regions if region.type == "UI"):
            region.tag_redraw()


class OnAHead:
    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a generated head")  # type: ignore[attr-defined]
        return scene.selected_head(context) is not None and not is_busy(context)


class AsksBackend:
    bl_idname: str
    bl_options = {"UNDO"}
    _uids: list[int | None]

    def ask(self, context: Any) -> backend.Message:
        raise NotImplementedError

    def meanwhile(self) -> None:
        """Do whatever `use` needs that does not depend on the reply. The backend has said that a core is free."""

    def use(self, context: Any, reply: backend.Message) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not is_busy(context)

    def remember(self, *objects: Any) -> None:
        """Undo frees Blender's objects, so only numbers are kept until the reply comes. The first is the head."""
        self._uids = [member and member.session_uid for member in objects]

    def recall(self, context: Any) -> list[Any]:
        objects = {member.session_uid: member for member in context.view_layer.objects if member}
        if context.scene.session_uid != self._scene or any(uid and uid not in objects for uid in self._uids[:1]):
            raise UserError("The scene changed, or the head was deleted, while the backend was working.")
        return [objects.get(uid) for uid in self._uids]

    def editable_head(self, context: Any) -> Any:
        head = scene.selected_head(context)
        if head.mode == "EDIT":
            raise UserError("Leave Edit mode first.")
        if obstacle := scene.obstacle_to_editing(head):
            raise UserError(f'"{head.name}" {obstacle}, so SketchHead cannot work on it.')
        self.remember(head)
        return head

    def _send(self, context: Any) -> None:
        self._scene, self._uids = context.scene.session_uid, []
        message = self.ask(context)
        self._worker = worker_for(context)
        self._worker.send(*message)

    def _finish(self, context: Any) -> bool:
        """Use the reply, if it has come."""
        if reply := self._worker.reply():
            self.use(context, reply)
        elif self._worker.progress:
            self.meanwhile()
        return bool(reply)

    def execute(self, context: Any) -> set[str]:
        def wait() -> set[str]:
            self._send(context)
            while not self._finish(context):
                time.sleep(SCRIPT_POLL_SECONDS)
            return {"FINISHED"}

        return attempt(self, wait)

    def invoke(self, context: Any, event: Any) -> set[str]:
        return self.start(context)

    def start(self, context: Any) -> set[str]:
        def begin() -> set[str]:
            self._send(context)
            self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
            context.window_manager.modal_handler_add(self)
            _status.update(started=time.monotonic(), note="")
            return {"RUNNING_MODAL"}

        return attempt(self, begin)

    def modal(self, context: Any, event: Any) -> set[str]:
        def check() -> set[str]:
            if event.type == "ESC":
                self.give_up()
                return {"CANCELLED"}
            if event.type != "TIMER":
                return {"PASS_THROUGH"}
            if time.monotonic() > _status["drawn"] + REDRAW_SECONDS:
                _status.update(note=self._worker.progress, drawn=time.monotonic())
                redraw(context)
            # The result waits for a stroke or a move that is under way, and for the head to leave Edit or Sculpt mode.
            head = next(iter(self.recall(context)), None)
            if context.window.modal_operators[0].bl_idname != self.bl_idname or (head and head.mode in BUSY_MODES):
                return {"PASS_THROUGH"}
            return {"FINISHED" if self._finish(context) else "PASS_THROUGH"}

        result = {"CANCELLED"}
        try:
            result = attempt(self, check)
        finally:
            if "PASS_THROUGH" not in result:
                self.cancel(context)
        return result

    def give_up(self) -> None:
        """A short request just finishes unheard."""

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        redraw(context)
