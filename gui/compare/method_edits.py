"""Changes to a study's methods. Each keeps every result that it does not outdate."""

import re

from backvalley.core.evaluation.methods import MethodEntry, new_entry
from backvalley.core.model.errors import InputError
from backvalley.core.study.study import Study


def added(study: Study, text: str) -> Study:
    return study.with_methods([*study.methods, new_entry(text, study.methods)])


def removed(study: Study, key: str) -> Study:
    return study.with_methods(_others(study, key))


def renamed(study: Study, key: str, name: str) -> Study:
    name = " ".join(name.split())
    if not name:
        raise InputError("A method needs a name.")
    if any(other.label == name for other in _others(study, key)):
        raise InputError(f"Another method is called '{name}'.", "Give each its own name.")
    return _changed(study, key, label=name)


def recoloured(study: Study, key: str, colour: str) -> Study:
    return _changed(study, key, colour=colour.upper())


def reset(study: Study, key: str, text: str) -> Study:
    """With other settings. A name that the user never chose follows them."""
    method = study.method(key)
    automatic = re.fullmatch(rf"{re.escape(new_entry(method.text).label)}( \d+)?", method.label)
    name = new_entry(text, _others(study, key)).label if automatic else method.label
    return _changed(study, key, text=text, label=name)


def _others(study: Study, key: str) -> list[MethodEntry]:
    return [method for method in study.methods if method.key != key]


def _changed(study: Study, key: str, **fields: str) -> Study:
    methods = tuple(m.model_copy(update=fields) if m.key == key else m for m in study.methods)
    return study if methods == study.methods else study.with_methods(methods)
