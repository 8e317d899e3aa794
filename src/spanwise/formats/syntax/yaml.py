"""YAML files that declare something, read so that every error can name its line."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from spanwise.core.errors import UsageError
from spanwise.core.spec import Place, describe, misfits
from spanwise.formats.text import read_text

_Model = TypeVar("_Model", bound=BaseModel)

_NULLS = ("", "~", "null")
_MOST_VALUES = 1_000_000
_DEEPEST = 50


@dataclass
class Declaration:
    """A YAML file's values. Scalars stay words, so `yes`, `no` and `1` can be labels."""

    path: Path
    data: Any = None
    _lines: dict[Place, int] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Declaration":
        declaration = cls(path)
        try:
            root = yaml.compose(read_text(path), Loader=yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise UsageError(
                f"{path}:{line}: not valid YAML ({error.problem}). "
                "Indent with spaces, and quote any text that holds ': ' or '#'"
            ) from None
        except (yaml.YAMLError, RecursionError):
            raise UsageError(f"{path} is not a YAML file; check the path") from None
        declaration.data = {} if root is None else declaration._value(root, ())
        return declaration

    def as_a(self, model: type[_Model], **defaults: Any) -> _Model:
        try:
            data = defaults | self.data if isinstance(self.data, dict) else self.data
            return model.model_validate(data)
        except ValidationError as error:
            place, message = next(misfits(error))
            raise self.error(place, describe(place, message)) from None

    def error(self, place: Place, message: str) -> UsageError:
        while place and place not in self._lines:
            place = place[:-1]
        return UsageError(f"{self.path}:{self._lines.get(place, 1)}: {message}")

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(place) > _DEEPEST or len(self._lines) > _MOST_VALUES:
            raise self.error(place[:1], "too large or too deeply nested; check its aliases")
        if isinstance(node, yaml.SequenceNode):
            members = enumerate(node.value)
            return [self._value(member, (*place, index)) for index, member in members]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        is_label = place[-2:-1] == ("labels",) and isinstance(place[-1], int)
        is_plain = isinstance(node, yaml.ScalarNode) and not node.style
        return None if is_plain and node.value in _NULLS and not is_label else node.value

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        values: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(place, "a key must be a word; quote it")
            inner = (*place, key.value)
            self._lines[inner] = key.start_mark.line + 1
            if key.value in values:
                raise self.error(inner, f"'{key.value}' is given twice; remove one")
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self._mapping(value, inner)
            else:
                values[key.value] = self._value(value, inner)
        return merged | values
