"""Read YAML files in a way that lets every error name its line."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from spanwise.core.errors import UsageError
from spanwise.core.settings import KeyPath, format_error_with_key_path, list_validation_problems
from spanwise.io.text import read_text

_Model = TypeVar("_Model", bound=BaseModel)

_NULLS = ("", "~", "null")
_MOST_VALUES = 1_000_000
_DEEPEST = 50


@dataclass
class YamlFile:
    """A parsed YAML file that remembers each value's line number, for error messages.

    Scalars stay strings, so `yes` and `1` can be labels.
    """

    path: Path
    folder: Path
    """The absolute path of the file's folder, from which the paths in it start."""
    data: Any = None
    _lines: dict[KeyPath, int] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "YamlFile":
        file = cls(path, path.parent.absolute())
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
        file.data = {} if root is None else file._read_node(root, ())
        return file

    def validate_as(self, model: type[_Model], **defaults: Any) -> _Model:
        """Validate a YAML file as a Pydantic model, with `defaults` for missing keys."""
        data = defaults | self.data if isinstance(self.data, dict) else self.data
        return self.validate_part(model, data)

    def validate_part(self, model: type[_Model], part: Any, at: KeyPath = ()) -> _Model:
        """Validate the part of a YAML file under the key path `at` as a Pydantic model."""
        try:
            return model.model_validate(part, context={"folder": self.folder})
        except ValidationError as error:
            key_path, message = next(list_validation_problems(error))
            raise self.error(
                at + key_path, format_error_with_key_path(at + key_path, message)
            ) from None

    def error(self, key_path: KeyPath, message: str) -> UsageError:
        """Return an error that names the YAML file and the line of the value at `key_path`."""
        while key_path and key_path not in self._lines:
            key_path = key_path[:-1]
        return UsageError(f"{self.path}:{self._lines.get(key_path, 1)}: {message}")

    def _read_node(self, node: yaml.Node, key_path: KeyPath) -> Any:
        self._lines.setdefault(key_path, node.start_mark.line + 1)
        if len(key_path) > _DEEPEST or len(self._lines) > _MOST_VALUES:
            raise self.error(key_path[:1], "too large or too deeply nested; check its aliases")
        if isinstance(node, yaml.SequenceNode):
            members = enumerate(node.value)
            return [self._read_node(member, (*key_path, index)) for index, member in members]
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, key_path)
        is_label = key_path[-2:-1] == ("labels",) and isinstance(key_path[-1], int)
        is_plain = isinstance(node, yaml.ScalarNode) and not node.style
        return None if is_plain and node.value in _NULLS and not is_label else node.value

    def _read_mapping(self, node: yaml.MappingNode, key_path: KeyPath) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        values: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(key_path, "a key must be a word; quote it")
            inner = (*key_path, key.value)
            self._lines[inner] = key.start_mark.line + 1
            if key.value in values:
                raise self.error(inner, f"'{key.value}' is given twice; remove one")
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self._read_mapping(value, inner)
            else:
                values[key.value] = self._read_node(value, inner)
        return merged | values
