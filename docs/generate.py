"""Write the pages of the reference that follow from the code. `./dev docs` runs this."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from typing import Any

import click
from pydantic import BaseModel

import spanwise
from spanwise.cli import COMMANDS, app
from spanwise.cli.command import MAIN_HEADING, CliCommand
from spanwise.cli.flags import SettingCliOption, find_flag_help_heading, format_setting_help
from spanwise.cli.invocation import SECTION_SETTINGS
from spanwise.core.concepts import ConceptLink
from spanwise.core.document import Entity, Rejection, Usage
from spanwise.core.fields import Field, Label
from spanwise.core.settings import Flag
from spanwise.core.task import Example, Score
from spanwise.extractors.registry import EXTRACTORS
from spanwise.pipeline.settings import PIPELINE_SETTINGS
from spanwise.pipeline.summary import JobSummary, RunSummary

REFERENCE = Path(__file__).parent / "reference"
NOTICE = "<!-- Generated from the code by ./dev docs. Change the code, and not this page. -->"

PUBLIC_MEMBERS = {
    "Pipeline": "from_config extract aextract stream run estimate check close aclose",
    "Document": "records_as to_dict",
    "Mention": "at span words name",
    "Task": "to_dict",
    "Evaluation": "headline results soft summary analysis predictions gold model folder to_dict",
    "Result": "benchmark name metric match score interval documents signature precision recall "
    "tp fp fn labels to_dict",
}
"""The manual names these members, and so promises to keep them."""


def write_commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "`spanwise COMMAND --help` shows all the options of a command. Those that are only named "
        "here are [settings](configuration.md), which a file can hold too."
    )
    root = click.Context(app, info_name="spanwise")
    for name in COMMANDS:
        yield from _describe_command(app.get_command(root, name), name, root)


def _describe_command(command: Any, name: str, parent: click.Context) -> Iterator[str]:
    context = click.Context(command, info_name=name, parent=parent)
    yield f"## {context.command_path}"
    yield f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`"
    yield inspect.cleandoc(command.help).strip()
    if isinstance(command, CliCommand):
        sections = command.list_sections(context)
    else:
        sections = {MAIN_HEADING: [option.get_help_record(context) for option in command.params]}
    sections.pop("Models", None)
    rows = [(f"`{flags}`", words) for flags, words in sections.pop(MAIN_HEADING)]
    for heading, options in sections.items():
        flags = ", ".join(f"`{names.split()[0].rstrip(',')}`" for names, _ in options)
        rows.append((f"[{heading}](configuration.md#{_to_anchor(heading)})", flags))
    yield _format_table(("Option", "Meaning"), rows)
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from _describe_command(inner, inner_name, context)


def write_configuration() -> Iterator[str]:
    yield "# Configuration"
    yield dedent("""\
        A setting is a key of a YAML file that you give with `--config`, a flag, and a keyword in
        Python. [The guide](../guides/extract.md#keep-your-settings-in-a-file) has an example.

        - A flag or a keyword overrides the file. Every switch has a `--no-` form for that.
        - The file's paths start from its own folder, where a `python:` module is sought first.
        - A command ignores the settings that it has no use for, such as `eval` in `extract`. But an
          unknown key is an error, and so is a setting that the model cannot use, unless `--model`
          has replaced the file's model.
        - The file's `base_url` holds for another `--model` only if that has the same provider.
        - A key without a value, or with its default, is as if left out. With `recipe: paper`, the
          default of a setting that the paper fixes is the paper's value.
        - `--print-config` prints the model, and each setting that differs from its default.
        - The file never holds a key. Like a command, it can name Python code to run and a server to
          send your texts to, so read one that comes from someone else.
        - `version` is the version of the format. If it is absent, it is 1.""")
    yield "## Models"
    rows = [(f"`{kind.usage}`", inspect.cleandoc(kind.__doc__ or "")) for kind in EXTRACTORS]
    yield _format_table(("`model`", "What it runs"), rows)
    tables: dict[str, dict[str, tuple[str, ...]]] = {}
    for group in (*PIPELINE_SETTINGS, *SECTION_SETTINGS):
        for key, field in group.fields_by_key().items():
            path, flag = ".".join(filter(None, [group.section, key])), ""
            if Flag.of(field).exists:
                flag = f"`{SettingCliOption(group, key).get_help_record(click.Context(app))[0]}`"
            if not any(path in table for table in tables.values()):
                table = tables.setdefault(find_flag_help_heading(group, key), {})
                table[path] = f"`{path}`", flag, format_setting_help(field)
    for heading, table in tables.items():
        yield f"## {heading}"
        yield _format_table(("Key", "Flag", "Meaning"), table.values())


def write_tasks() -> Iterator[str]:
    yield "# Task files"
    yield dedent("""\
        A task file is YAML or JSON. [The guide](../guides/extract.md#write-a-task) has examples.
        `name: mention` is short for `name: {kind: mention}`, and a label's description is short for
        `{description: ...}`.""")
    parts = {"A task": spanwise.Task, "A field": Field, "A label": Label}
    yield from _describe_keys(parts | {"An example": Example, "A score": Score}, with_defaults=True)


def write_documents() -> Iterator[str]:
    yield "# Documents"
    yield dedent("""\
        Input, output, gold and demonstrations all use one format. An input document needs only
        `text`. In a file that you write yourself, a mention may be a bare string.

        ```json
        {"id": "a", "text": "She developed a rash on amoxicillin.", "status": "ok", "rejected": [],
         "records": [{"drug": {"text": "amoxicillin", "start": 24, "end": 35},
                      "effect": {"text": "rash", "start": 16, "end": 20}}]}
        ```""")
    parts = {"A document": spanwise.Document, "A mention": spanwise.Mention, "A link": ConceptLink}
    parts |= {"A rejection": Rejection, "Usage": Usage, "An entity": Entity}
    parts |= {"The summary of a run": RunSummary, "The summary of `extract`": JobSummary}
    yield from _describe_keys(parts, with_defaults=False)


def _describe_keys(classes: dict[str, Any], *, with_defaults: bool) -> Iterator[str]:
    for heading, described in classes.items():
        rows = []
        for name, words in _read_attribute_docstrings(described).items():
            field = described.model_fields[name] if issubclass(described, BaseModel) else None
            default = field and field.default
            if field and with_defaults and field.is_required():
                words += " Required."
            elif (
                with_defaults
                and default
                and isinstance(default, str | int | float)
                and "default" not in words
            ):
                words += f" Default: `{str(default).lower()}`."
            rows.append((f"`{(field and field.alias) or name}`", words))
        yield f"## {heading}"
        yield _format_table(("Key", "Meaning"), rows)


def write_python() -> Iterator[str]:
    yield "# Python"
    yield dedent("""\
        These names are the public API. They stay compatible from release to release, together with
        the attributes that this manual names. Every module within the package is internal. A
        function's `settings` are the keys of a [configuration](configuration.md). The examples run
        in a clone, after `import spanwise` and `from spanwise import *`.""")
    for name in sorted(set(spanwise.__all__) - {"__version__"}, key=str.swapcase):
        public = getattr(spanwise, name)
        yield f"## `{name}`"
        yield from _describe_callable(
            name, public, inspect.isfunction(public) or name == "Pipeline"
        )
        attributes = _read_attribute_docstrings(public) if name in PUBLIC_MEMBERS else {}
        rows, methods = [], []
        for member in PUBLIC_MEMBERS.get(name, "").split():
            value = getattr(public, member, None)
            if callable(value):
                methods.append(member)
            else:
                words = (attributes.get(member) or inspect.getdoc(value)).removeprefix("Return ")
                rows.append((f"`{member}`", words[0].upper() + words[1:]))
        if rows:
            yield _format_table(("Attribute", "Meaning"), rows)
        for method in methods:
            yield f"### `{name}.{method}`"
            yield from _describe_callable(method, getattr(public, method), with_signature=True)


def _describe_callable(name: str, public: Any, with_signature: bool) -> Iterator[str]:
    if with_signature:
        signature = inspect.signature(public)
        parameters = [
            parameter.replace(annotation=parameter.empty)
            for parameter in signature.parameters.values()
            if parameter.name != "self"
        ]
        bare = signature.replace(parameters=parameters, return_annotation=signature.empty)
        yield f"`{'await ' * inspect.iscoroutinefunction(public)}{name}{bare}`"
    for paragraph in (inspect.getdoc(public) or "").split("\n\n"):
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith("Args:"):
            yield re.sub(r"^(\w+):", r"- `\1`:", dedent(paragraph[6:]), flags=re.MULTILINE)
        else:
            yield paragraph


def _read_attribute_docstrings(described: type) -> dict[str, str]:
    """Return the docstring of each public attribute that a class declares."""
    (definition,) = ast.parse(inspect.getsource(described)).body
    return {
        declared.target.id: " ".join(following.value.value.split())
        for declared, following in pairwise(definition.body)
        if isinstance(declared, ast.AnnAssign) and isinstance(following, ast.Expr)
        if not declared.target.id.startswith("_")
    }


def _format_table(titles: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    lines = [titles, ["---"] * len(titles), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _to_anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def generate_pages() -> dict[Path, str]:
    writers = write_commands, write_configuration, write_tasks, write_documents, write_python
    return {
        REFERENCE / f"{write.__name__.removeprefix('write_')}.md": "\n\n".join([NOTICE, *write()])
        + "\n"
        for write in writers
    }


if __name__ == "__main__":
    for path, page in generate_pages().items():
        path.write_text(page, encoding="utf-8")
