"""Write task.yaml and config.yaml, from a named shape or from labelled texts."""

import json
import logging
import os
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.settings import Settings
from spanwise.io.labelled import read_gold_documents
from spanwise.io.saving.files import writing_atomically
from spanwise.io.settings import InputSettings
from spanwise.pipeline.config import Config
from spanwise.pipeline.config_writer import format_config_as_yaml
from spanwise.pipeline.starting.infer import InferredTask, infer_task

log = logging.getLogger(__name__)

TASK, CONFIG = "task.yaml", "config.yaml"
_SHAPES = files("spanwise.pipeline.starting") / "shapes"
_EXAMPLE_HINT = """
# A few texts with their right records help a small model a great deal:
# examples:
#   - text: A text that has nothing to find.
#     records: []
"""
_CONFIG_HINTS = """
# The model may also be openai:NAME, anthropic:NAME, or the folder that `spanwise train` wrote.
# Keys go in the environment, such as OPENAI_API_KEY, and never in this file.
# Any option of a command can stand here. `--print-config` shows how, as in:
# facts: {verdicts: verdicts.csv}
"""


def list_shapes() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _SHAPES.iterdir())


def write_starting_files(
    source: str, folder: Path, config: Config, groups: tuple[type[Settings], ...]
) -> Iterator[str]:
    """Write a task, and a configuration with the settings in some `groups`. Yield what to tell."""
    task_file, config_file = folder / TASK, folder / CONFIG
    if taken := next(filter(os.path.lexists, (task_file, config_file)), None):
        raise UsageError(f"{taken} exists, and is never written over; name another folder with -o")
    is_shape = source in list_shapes()
    if is_shape:
        task = (_SHAPES / f"{source}.yaml").read_text("utf-8")
    elif Path(source).exists() or not source.isalpha():
        task = _format_task(infer_task(Path(source), config[InputSettings]))
    else:
        raise UsageError(
            f"there is no shape or file '{source}'; {suggest_spelling(source, list_shapes())}"
        )
    loaded = config.with_settings(task=yaml.safe_load(task)).load_dataset().task
    settings = format_config_as_yaml(config.with_settings(task=TASK), groups, {"task": TASK})
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in {
        task_file: task + _EXAMPLE_HINT,
        config_file: settings + _CONFIG_HINTS,
    }.items():
        with writing_atomically(file) as temporary:
            temporary.write_text(text, "utf-8")
    yield f"Wrote {task_file} and {config_file}. Edit the task, starting with its instruction."
    if not is_shape:
        try:
            gold = read_gold_documents(loaded, source)
        except UsageError as error:
            hint = ". In gold, call the column of texts 'text'" * config.states("text_column")
            log.warning("The task does not read your labels yet: %s%s", error, hint)
        else:
            records = sum(len(document.records) for document in gold)
            yield f"It reads {records:,} records in {len(gold):,} texts from {source}."
    yield f"Then run: spanwise extract --config {config_file} TEXTS"


def _format_task(inferred: InferredTask) -> str:
    names = " and ".join(", ".join(inferred.fields).rsplit(", ", 1))
    instruction = f"Find each {names}." if inferred.many else f"Give the text's {names}."
    lines = [
        "# Say what to find, as you would to a colleague. This is only a start.",
        f"instruction: {_quote(instruction)}",
        *["# Each text gets exactly one record.", "many: false"] * (not inferred.many),
        "# A mention is words of the text, and a label is one of a fixed set. Describe any that a",
        "# newcomer would not understand, since the model is shown each description.",
        *_format_fields(inferred.fields, ""),
    ]
    if inferred.left_out:
        lines += ["  # These columns were left out. Remove a # to have the model write one:"]
        lines += [
            f"  # {_quote(name)}: {{kind: text, optional: true}}" for name in inferred.left_out
        ]
    return "\n".join([*lines, ""])


def _format_fields(fields: dict[str, Any], indent: str) -> Iterator[str]:
    yield f"{indent}fields:"
    for name, field in fields.items():
        yield f"{indent}  {_quote(name)}:"
        for key in (key for key in field if key not in ("fields", "labels")):
            yield f"{indent}    {key}: {str(field[key]).lower()}"
        if "labels" in field:
            yield f"{indent}    labels:"
            yield from (f'{indent}      {_quote(label)}: ""' for label in field["labels"])
        else:
            yield f'{indent}    description: ""'
        if "fields" in field:
            yield from _format_fields(field["fields"], f"{indent}    ")


def _quote(text: str) -> str:
    """Write any text as one line of YAML, with quotes only where they are needed."""
    plain = yaml.safe_dump(text, allow_unicode=True, width=10**6).removesuffix("...\n").strip()
    return json.dumps(text) if "\n" in plain else plain
