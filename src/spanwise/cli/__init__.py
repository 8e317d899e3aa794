"""The command line. A command's module is imported only when it is used, to keep --help quick."""

import atexit
import gc
from importlib import import_module
from inspect import cleandoc

import click

from spanwise.core.version import __version__

COMMANDS = {
    "init": "Write a task and a configuration to edit, from a shape or from your labels.",
    "extract": "Find a task's records in text, with their offsets.",
    "review": "Label texts, or correct a model's records, in your browser.",
    "agreement": "Measure how far several people's labels of the same texts agree.",
    "train": "Train a small, fast model on your labels, on a model's output, or on both.",
    "link": "Link records to the concepts of a vocabulary, without a model.",
    "facts": "Count the documents that state each fact, with their evidence.",
    "serve": "Serve a task over HTTP: POST documents to /extract.",
    "eval": "Measure one model or several, on benchmarks or on your own labels.",
    "score": "Score replies or predictions that were made elsewhere.",
    "study": "Measure how a score depends on the wording, the demonstrations and noise.",
    "compare": "Tell whether runs differ from the first by more than noise, and where.",
    "report": "Write a page that shows the scores of runs, and why they are wrong.",
    "list": "Show the built-in benchmarks, with their terms of use.",
    "export": "Write a benchmark's gold, or its prompts for a model that runs elsewhere.",
    "convert": "Write documents in another format, and say what it cannot hold.",
    "cache": "Show the stored replies, weights and corpora, or prune the replies.",
}
"""The summary of each command. Its module in `commands` has the same name, and the rest."""


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.commands.{cmd_name}").command
        if not (details := command.help or "").startswith(COMMANDS[cmd_name]):
            command.help = f"{COMMANDS[cmd_name]}\n\n{cleandoc(details)}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=_LazyCommandGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="spanwise %(version)s")
def app() -> None:
    """Say what to extract, run any model, and get every mention back with its offsets."""


def main() -> None:
    gc.set_threshold(100_000)  # Collect rarely, as documents are many objects without cycles.
    atexit.register(gc.freeze)  # The last collection would walk every module, for nothing.
    app(prog_name="spanwise")
