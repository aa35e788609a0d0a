"""Every kind of figure, by name. Importing this loads neither matplotlib nor VTK."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from ..model.errors import InputError
from ..study.saved_figures import Panel
from .kind import FigureKind, Options, Role
from .patient.kinds import KINDS as PATIENT_KINDS
from .plots.kinds import KINDS as PLOT_KINDS
from .rendered.kinds import KINDS as RENDERED_KINDS

GROUPS = {"Patients": (*RENDERED_KINDS, *PATIENT_KINDS), "Methods": PLOT_KINDS}
KINDS = {kind.name: kind for kinds in GROUPS.values() for kind in kinds}


def kind_named(name: str) -> FigureKind:
    if name not in KINDS:
        raise InputError(f"There is no figure kind '{name}'.", f"Choose from {', '.join(KINDS)}.")
    return KINDS[name]


def options_of(panel: Panel) -> Options:
    kind = kind_named(panel.kind)
    try:
        return kind.options.model_validate(panel.options)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else ""
        if problem["type"] == "extra_forbidden":
            known = ", ".join(kind.options.model_fields) or "none"
            raise InputError(
                f"The figure {kind.name} has no option '{name}'.", f"It has: {known}."
            ) from None
        raise InputError(
            f"The option {name} of {kind.name} cannot be {problem['input']!r}.",
            f"{problem['msg']}.",
        ) from None


def panel_of(kind: str, options: Options) -> Panel:
    """Every option is stored, so that a saved figure outlasts a change of defaults."""
    return Panel(kind=kind, options=options.model_dump(mode="json"))


def aspect_of(panel: Panel) -> float:
    kind = kind_named(panel.kind)
    return kind.aspect_for(options_of(panel)) if kind.aspect_for else kind.aspect


def references(options: Options, role: Role) -> Iterator[tuple[str, Any]]:
    """The name and value of each option that refers to such things in the study."""
    for name, field in type(options).model_fields.items():
        extra = field.json_schema_extra
        if isinstance(extra, dict) and extra.get("role") == role:
            yield name, getattr(options, name)
