"""JSON schemas that stand alone."""

from typing import Any

from pydantic import BaseModel


def inlined_schema(model: type[BaseModel], *, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """The model's schema with no `$ref`, and without these annotations."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inline(definitions[node["$ref"].rpartition("/")[2]])
        # An annotation is text, unlike a field of the same name.
        dropped = {name for name in without if isinstance(node.get(name), str)}
        return {name: inline(value) for name, value in node.items() if name not in dropped}

    return dict(inline(schema))
