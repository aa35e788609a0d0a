"""Panels from words, as a command line gives them."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from ..model.errors import InputError
from ..study.saved_figures import MAX_PANELS, Panel
from .kind import FigureKind
from .kinds import kind_named, options_of, panel_of


def typed_panels(kinds: str, settings: Sequence[str]) -> tuple[Panel, ...]:
    """From "overlay,polar" and settings such as "units=mm", or "b.units=mm" for one panel."""
    chosen = [kind_named(name.strip().lower()) for name in kinds.split(",")]
    if len(chosen) > MAX_PANELS:
        raise InputError(f"A figure holds at most {MAX_PANELS} panels.", "Make two figures.")
    values: list[dict[str, Any]] = [{} for _ in chosen]
    for setting in settings:
        target, equals, text = setting.partition("=")
        letter, _, name = target.strip().lower().replace("-", "_").rpartition(".")
        places = [at for at in range(len(chosen)) if letter in ("", ascii_lowercase[at])]
        if not equals or not places:
            raise InputError(
                f"'{setting}' sets nothing.", "Write it as in units=mm, or b.units=mm for panel b."
            )
        # An option that no panel has goes to the first, whose refusal lists those that it has.
        for at in [at for at in places if name in chosen[at].options.model_fields] or places[:1]:
            values[at][name] = _value(chosen[at], name, text.strip())
    given = (Panel(kind=kind.name, options=each) for kind, each in zip(chosen, values, strict=True))
    return tuple(panel_of(panel.kind, options_of(panel)) for panel in given)


def option_lines(kind: FigureKind) -> list[str]:
    lines = []
    for name, field in kind.options.model_json_schema()["properties"].items():
        schema = field.get("anyOf", [field])[0]
        takes = "|".join(map(str, schema.get("enum", ()))) or field.get("role", "").upper()
        takes = takes or {"boolean": "true|false", "string": "TEXT"}.get(schema["type"], "NUMBER")
        takes += ",..." * (schema["type"] == "array")
        default = field.get("default")
        usual = "" if default in (None, []) else f" (default: {str(default).lower()})"
        lines.append(f"{name}={takes}{usual}  {field.get('description', field['title'] + '.')}")
    return lines


def _value(kind: FigureKind, name: str, text: str) -> Any:
    field = kind.options.model_fields.get(name)
    if field and isinstance(field.default, tuple):
        return [part.strip() for part in text.split(",") if part.strip()]
    return text or None
