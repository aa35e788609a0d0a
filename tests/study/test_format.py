"""What format 1 holds, and no migration touches, must keep its name and meaning."""

from pathlib import Path
from typing import get_type_hints

from pydantic import create_model

from backvalley.core.learn.registry import METHODS
from backvalley.core.study.file.records import StudyRecord
from backvalley.core.study.results import TaskResults

KEPT = ("settings", "methods", "analyses", "figures")
FROZEN = {
    name
    for name in Path(__file__).with_name("format-1.txt").read_text().splitlines()
    if not name.startswith("study.") or name.startswith(tuple(f"study.{part}" for part in KEPT))
}
TYPES = get_type_hints(TaskResults, include_extras=True) | get_type_hints(StudyRecord)
PARTS = {part: (TYPES[part], ...) for part in KEPT}
SCHEMA = create_model("Kept", **PARTS).model_json_schema()


def fields(schema, path="study"):
    """Each field's path, and whether a file must have it."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
    properties = schema.get("properties", {})
    if kind := properties.get("kind", {}).get("const"):
        path += f"({kind})"
    for name, inner in properties.items():
        yield f"{path}.{name}", name in schema.get("required", ())
        yield from fields(inner, f"{path}.{name}")
    parts = [schema.get("items"), schema.get("additionalProperties")]
    for part in (*parts, *schema.get("anyOf", ()), *schema.get("oneOf", ())):
        if isinstance(part, dict):
            yield from fields(part, path)


def stored_names():
    yield from dict(fields(SCHEMA))
    for name, method in METHODS.items():
        yield name
        yield from (f"state.{part}" for part in ("features", *method.state))
        yield from (f"{name}:{key}={value}" for key, value in method.settings)


def test_no_stored_name_or_default_has_changed():
    assert FROZEN - set(stored_names()) == set()


def test_nothing_is_required_that_format_1_lacks():
    required = {path for path, needed in fields(SCHEMA) if needed}
    assert {path for path in required - FROZEN if path.rpartition(".")[0] in FROZEN} == set()
    assert {f"study.{name}" for name in SCHEMA["required"]} <= FROZEN
