"""A method, and a method with its settings chosen. Neither loads an estimator until it is built."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from ..model.errors import InputError
from .settings import Settings


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    summary: str
    settings: type[Settings]
    builder: str
    """`module.function` in this package: it takes `n_points` and the settings by name."""
    reads_length: bool = False
    """Whether the trunk's length joins the inputs, as their last column."""


@dataclass(frozen=True)
class MethodSpec:
    method: Method
    settings: Settings

    @property
    def text(self) -> str:
        """The name and the settings that differ from their defaults, as `lmnn:k=5`."""
        changed = self.settings.model_dump(exclude_defaults=True)
        return ":".join([self.method.name, *(f"{key}={value}" for key, value in changed.items())])

    def with_settings(self, /, **changes: object) -> "MethodSpec":
        """A copy with these settings changed. Values may be text, as a user types them."""
        name, fields = self.method.name, self.method.settings.model_fields
        for key in changes:
            if key not in fields:
                known = f"Its settings are {', '.join(fields)}." if fields else "It has none."
                raise InputError(f"The method {name} has no setting '{key}'.", known)
        values = self.settings.model_dump() | {key: _typed(v) for key, v in changes.items()}
        try:
            return MethodSpec(self.method, self.method.settings(**values))
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
            raise InputError(
                f"The setting {key} of {name} cannot be '{changes[key]}'.",
                f"Give {_allowed(self.method.settings, key)}.",
            ) from None

    def build(self, n_points: int) -> Any:
        """An unfitted estimator, for inputs that start with `n_points` points of x, y, z."""
        module, function = self.method.builder.split(".")
        builder = getattr(import_module(f".{module}", __package__), function)
        return builder(n_points, **self.settings.model_dump())


def parse_spec(text: str, methods: Mapping[str, Method]) -> MethodSpec:
    """Read `name:setting=value:setting=value`."""
    name, *parts = (part.strip() for part in text.split(":"))
    method = methods.get(name.lower())
    if method is None:
        raise InputError(f"There is no method '{name}'.", f"Choose from {', '.join(methods)}.")
    changes: dict[str, str] = {}
    for part in filter(None, parts):
        key, equals, value = part.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not equals:
            raise InputError(f"'{part}' in '{text}' has no value.", "Write it as in lmnn:k=5.")
        if key in changes:
            raise InputError(f"'{text}' sets {key} twice.", "Give each setting once.")
        changes[key] = value
    return MethodSpec(method, method.settings()).with_settings(**changes)


def _typed(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    return None if word == "none" else word


def _allowed(settings: type[Settings], key: str) -> str:
    schema = settings.model_json_schema()["properties"][key]
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    number, *optional = schema.get("anyOf", [schema])
    kind = "a whole number" if number["type"] == "integer" else "a number"
    return f"{kind} from {number['minimum']} to {number['maximum']}" + ", or none" * len(optional)
