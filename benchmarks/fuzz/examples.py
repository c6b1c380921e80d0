"""An instance of a JSON Schema with every field filled in, so that each wire type has a seed, new ones too."""

import re
from typing import Any

_TEXTS = ("a", "0" * 64, "0" * 32, "0" * 40, "0" * 128, "a.md", "2030-01-02")
_TIMES = {"date": "2030-01-02", "date-time": "2030-01-02T03:04:05Z"}
_PLAIN = {"boolean": True, "null": None}


def example(schema: dict[str, Any], root: dict[str, Any], depth: int = 0) -> Any:
    if "$ref" in schema:
        return example(root["$defs"][schema["$ref"].rpartition("/")[2]], root, depth + 1)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return example(choices[0 if depth < 4 else -1], root, depth)
    if "const" in schema or "enum" in schema:
        return schema.get("enum", [schema.get("const")])[-1]
    match schema.get("type"):
        case "object" if schema.get("minProperties"):
            return {"a": example(next(iter(schema.get("patternProperties", {}).values()), {}), root, depth)}
        case "object":
            return {name: example(field, root, depth) for name, field in schema.get("properties", {}).items()}
        case "array":
            items = schema.get("prefixItems") or [schema.get("items", {})] * schema.get("minItems", depth < 4)
            return [example(item, root, depth) for item in items]
        case "string" if schema.get("format") in _TIMES:
            return _TIMES[schema["format"]]
        case "string":
            fits = (text for text in _TEXTS if re.search(schema.get("pattern", ""), text))
            return next((text for text in fits if len(text) >= schema.get("minLength", 0)), "a")
        case "integer" | "number":
            return schema.get("minimum", 1)
    return _PLAIN.get(schema.get("type", ""), {"any": [1.5, "a"]})
