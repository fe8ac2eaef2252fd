"""Geometry nodes that carry splats and hair along with a head's mesh, since neither can have shape keys."""

from typing import Any

import bpy
import numpy as np

from .axes import Array, to_blender

GROUP = "SketchHead Follow"
# On the mesh: where it was when they were bound, and its own order.
REST, NUMBER = "sketchhead_rest", "sketchhead_vertex"
AT_REST = 1e-5  # metres
FOR_AGX, AGX_NUMBER = "sketchhead_agx", 4  # the colours for that view transform, and its place in Blender's list
KINDS = {
    "FLOAT": "value",
    "INT": "value",
    "FLOAT_VECTOR": "vector",
    "QUATERNION": "value",
    "FLOAT4": "vector",
    "FLOAT_COLOR": "color",
}


def set_attribute(data: Any, name: str, kind: str, values: Array, domain: str = "POINT") -> None:
    attribute = data.attributes.get(name) or data.attributes.new(name, kind, domain)
    attribute.data.foreach_set(
        KINDS[kind], np.ascontiguousarray(values, np.int32 if kind == "INT" else np.float32).ravel()
    )


class _Builder:
    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def node(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        """Each of `inputs` is a socket, a value, or None to leave that input alone."""
        node = self.tree.nodes.new(kind)
        node.location = 190 * (len(self.tree.nodes) // 9), -170 * (len(self.tree.nodes) % 9)
        for name, value in settings.items():
            setattr(node, name, value)
        for socket, value in zip((s for s in node.inputs if s.enabled), inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node

    def __call__(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        return next(socket for socket in self.node(kind, *inputs, **settings).outputs if socket.enabled)

    def attribute(self, name: str, kind: str) -> Any:
        return self("GeometryNodeInputNamedAttribute", name, data_type=kind)

    def scalar(self, operation: str, *inputs: Any) -> Any:
        return self("ShaderNodeMath", *inputs, operation=operation)

    def vector(self, operation: str, *inputs: Any) -> Any:
        return self("ShaderNodeVectorMath", *inputs, operation=operation)


def _new_group(for_splats: bool, name: str) -> Any:
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree.is_modifier = True
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    for label, kind in (("Geometry", "Geometry"), ("Head", "Object"), ("For AgX", "Bool"))[: 2 + for_splats]:
        tree.interface.new_socket(label, socket_type=f"NodeSocket{kind}")
    make = _Builder(tree)
    given = make.node("NodeGroupInput").outputs
    mesh = make.node("GeometryNodeObjectInfo", given["Head"], transform_space="RELATIVE").outputs["Geometry"]
    position, rest = make("GeometryNodeInputPosition"), make.attribute(REST, "FLOAT_VECTOR")

    def sampled(field: Any, index: Any, kind: str = "FLOAT_VECTOR") -> Any:
        return make("GeometryNodeSampleIndex", mesh, field, index, data_type=kind)

    def frame(field: Any) -> Any:
        a, b, c = (sampled(field, hinge) for hinge in hinges)
        along = make.vector("SUBTRACT", b, a)
        normal = make.vector("CROSS_PRODUCT", along, make.vector("SUBTRACT", c, a))
        return make("FunctionNodeAxesToRotation", along, normal, primary_axis="X", secondary_axis="Z")

    corners, hinges = ([make.attribute(f"{own}_{n}", "INT") for n in range(3)] for own in ("corner", "hinge"))
    weights = make.node("ShaderNodeSeparateXYZ", make.attribute("weights", "FLOAT_VECTOR")).outputs

    def anchor(field: Any) -> Any:
        total = (0, 0, 0)
        for corner, weight in zip(corners, weights, strict=True):
            total = make.vector("MULTIPLY_ADD", sampled(field, corner), weight, total)
        return total

    def per_element(field: Any, kind: str = "FLOAT_VECTOR") -> Any:
        """All the points of a hair move together."""
        return field if for_splats else make("GeometryNodeFieldOnDomain", field, domain="CURVE", data_type=kind)

    turn = make("FunctionNodeRotateRotation", make("FunctionNodeInvertRotation", frame(rest)), frame(position))
    turn, before, after = per_element(turn, "QUATERNION"), per_element(anchor(rest)), per_element(anchor(position))
    arm = make("FunctionNodeRotateVector", make.vector("SUBTRACT", position, before), turn)
    # After a remesh or a deletion the numbers mean other vertices, and it is better to stay put.
    number = make.attribute(NUMBER, "INT")
    last, farthest = (
        make.node("GeometryNodeAttributeStatistic", mesh, None, field).outputs["Max"]
        for field in (number, make.vector("DISTANCE", position, rest))
    )
    intact = make.scalar("MINIMUM", make.scalar("COMPARE", sampled(number, last, "INT"), last, 0.5), last)
    needed = make.scalar("MINIMUM", intact, make.scalar("GREATER_THAN", farthest, AT_REST))
    result = make("GeometryNodeSetPosition", given["Geometry"], None, make.vector("ADD", after, arm))
    if for_splats:
        turned = make("FunctionNodeRotateRotation", make.attribute("rotation", "QUATERNION"), turn)
        result = make("GeometryNodeStoreNamedAttribute", result, None, "rotation", turned, data_type="QUATERNION")
    # Unlike an empty selection, a switch spares Blender the work.
    result = make("GeometryNodeSwitch", needed, given["Geometry"], result, input_type="GEOMETRY")
    if for_splats:
        swapped = make.node("GeometryNodeRenameAttribute", result)
        for name, value in (("Old", FOR_AGX), ("New", "radiance:base"), ("Overwrite", True)):
            swapped.inputs[name].default_value = value
        result = make("GeometryNodeSwitch", given["For AgX"], result, swapped.outputs[0], input_type="GEOMETRY")
    make.node("NodeGroupOutput", result)
    return tree


def group(for_splats: bool) -> Any:
    name = f"{GROUP} ({'Splats' if for_splats else 'Hair'})"
    return bpy.data.node_groups.get(name) or _new_group(for_splats, name)


def _input(modifier: Any, name: str) -> tuple[Any, str]:
    """The owner and the path of one of a modifier's inputs."""
    identifier = modifier.node_group.interface.items_tree[name].identifier
    return (
        (getattr(modifier.properties.inputs, identifier), "value")
        if hasattr(modifier, "properties")
        else (modifier, f'["{identifier}"]')
    )


def _set_input(modifier: Any, name: str, value: Any) -> None:
    owner, path = _input(modifier, name)
    if path == "value":
        owner.value = value
    else:
        owner[path[2:-2]] = value


def follow(follower: Any, head: Any) -> None:
    """Make `follower`, a child of `head`, move with its mesh."""
    for_splats = follower.type == "POINTCLOUD"
    modifier = follower.modifiers.get(GROUP)
    if modifier is None:
        modifier = follower.modifiers.new(GROUP, "NODES")
        modifier.node_group = group(for_splats)
        if for_splats:
            _drive_by_view_transform(modifier)
    _set_input(modifier, "Head", head)


def _drive_by_view_transform(modifier: Any) -> None:
    """Splats hold finished colours, which AgX would wash out, so they switch to a set made for it."""
    owner, path = _input(modifier, "For AgX")
    driver = owner.driver_add(path).driver
    variable = driver.variables.new()
    variable.name, variable.type = "view", "CONTEXT_PROP"
    variable.targets[0].context_property, variable.targets[0].data_path = "ACTIVE_SCENE", "view_settings.view_transform"
    driver.expression = f"view == {AGX_NUMBER}"


def bind(data: Any, head: Any, arrays: dict[str, Array], prefix: str, domain: str) -> None:
    """Store on `data` which vertices of `head` each of its elements follows."""
    set_attribute(head.data, REST, "FLOAT_VECTOR", to_blender(arrays[f"{prefix}.rest"]))
    set_attribute(head.data, NUMBER, "INT", np.arange(len(head.data.vertices)))
    set_attribute(data, "weights", "FLOAT_VECTOR", arrays[f"{prefix}.weights"], domain)
    for name in ("corner", "hinge"):
        for number, column in enumerate(arrays[f"{prefix}.{name}s"].T):
            set_attribute(data, f"{name}_{number}", "INT", column, domain)
