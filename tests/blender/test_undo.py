"""Blender's undo keeps a block whose bytes are unchanged, pointers and all, even if what they point to was replaced."""

import bpy
import pytest

from conftest import example_head, generate, needs_splats

OPERATORS = bpy.ops.sketchhead
STEPS = {
    "update": lambda number: generate(),
    "lines": lambda number: OPERATORS.draw_on_head(side="FRONT"),
    "done": lambda number: OPERATORS.finish_edit() if number % 2 else OPERATORS.draw_on_head(side="FRONT"),
    "show": lambda number: OPERATORS.show(splats=not number % 2),
}


def addresses(blocks):
    return {block.as_pointer() for block in blocks}


def holdings():
    """The address and identity of each object, and of the head's displacement and stored file."""
    head = bpy.data.objects["Head"]
    blocks = [*bpy.data.objects, head["sketchhead_displacement"], head.data["sketchhead_file"]]
    return {(block.id_type, block.as_pointer()): block.session_uid for block in blocks}


@pytest.mark.parametrize("step", ["update", "lines", "done", pytest.param("show", marks=needs_splats)])
def test_undoing_a_repeated_step_leaves_nothing_pointing_at_freed_data(settings, step):
    bpy.ops.ed.undo_push()
    example_head(settings)
    settings.drawing, history = bpy.data.objects["Sketch"], []
    for number in range(5):
        STEPS[step](number)
        bpy.ops.ed.undo_push()
        history.append(holdings())
        assert all(history[-1].get(address, own) == own for address, own in history[number - 1].items())
    for earlier in history[-2::-1]:
        bpy.ops.ed.undo()
        assert bpy.data.objects["Head"]["sketchhead_displacement"].as_pointer() in addresses(bpy.data.images)
        assert bpy.data.objects["Head"].data["sketchhead_file"].as_pointer() in addresses(bpy.data.hair_curves)
        assert addresses(bpy.context.scene.objects) <= addresses(bpy.data.objects)
        assert set(holdings().values()) == set(earlier.values())
