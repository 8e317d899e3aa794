"""What all commands share: --config, the layout of their help, and their exit statuses."""

from collections import Counter
from collections.abc import Collection, Sequence
from inspect import cleandoc
from pathlib import Path
from typing import Any

import click

from spanwise.cli.flags import settings_to_cli_flags
from spanwise.core.settings import Settings
from spanwise.extractors.registry import EXTRACTORS
from spanwise.pipeline.settings import ModelChoice, TaskSettings

PATH = click.Path(path_type=Path, readable=False)
MAIN_HEADING = "Main options"
_RESUME = "Run the same command again to go on; cached replies are not paid for twice."

output_option = click.option(
    "--output", "-o", type=PATH, metavar="OUT", help="Its ending names the format, such as .xlsx."
)
format_option = click.option(
    "--to", "format", metavar="FORMAT", help="The format, whatever OUT's ending, such as brat."
)
run_folder_option = click.option(
    "--out", "-o", "folder", type=PATH, metavar="RUN", help="The run folder to write."
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object instead of tables."
)
analysis_option = click.option(
    "--analysis", is_flag=True, help="Also show the types of error, and recall by density."
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Estimate the requests, tokens, cost and time, and send none."
)
show_prompt_option = click.option(
    "--show-prompt", is_flag=True, help="Print the first document's exact prompt, and stop."
)
port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port to serve on. Default: any free one.",
)
browser_option = click.option(
    "--browser/--no-browser", default=True, help="Open the page, if this is a terminal."
)


class CliCommand(click.Command):
    """A Click command that makes flags from settings classes, and sets the exit status.

    Its function is given a terminal to print to and, if it has settings, its `invocation`. The
    function returns False if it left some of its work undone.

    Args:
        settings: The groups of settings that it reads. They give it flags, and --config.
        without: The keys that get no flag.
        main: The keys whose flags the help shows first, after the command's own options.
        advice: What to tell a user whose command was stopped.
    """

    def __init__(
        self,
        *arguments: Any,
        settings: Sequence[type[Settings]] = (),
        without: Collection[str] = (),
        main: Sequence[str] = (),
        advice: str = _RESUME,
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        self.settings = settings
        self._advice = advice
        self._flags = settings_to_cli_flags(settings, without)
        for flag in self._flags:
            flag.heading = MAIN_HEADING if flag.key in ("model", *main) else flag.heading
        if TaskSettings in settings:
            read = "Read the task and any settings from this YAML file. Flags override it."
            write = "Print the configuration as such a file, and stop."
            self.params += [
                click.Option(["--config", "config_file"], type=PATH, metavar="FILE", help=read),
                click.Option(["--print-config"], is_flag=True, help=write),
            ]
        if taken := {flag.name for flag in self._flags} & {option.name for option in self.params}:
            raise TypeError(f"a command has an option called '{taken.pop()}'; rename the setting")
        self.params += self._flags

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the command line. Refuse a repeated option, as Click keeps only the last."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            is_plain_flag = getattr(option, "is_flag", False) and not option.secondary_opts
            if times > 1 and not (option.multiple or is_plain_flag):
                ctx.fail(
                    f"{option.opts[0]} takes one value, and is given {times} times. "
                    "Give it once. For several files, name their folder or a quoted pattern."
                )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        from spanwise.cli.terminal import INCOMPLETE, handle_cli_output_and_errors

        assert self.callback
        arguments = dict(ctx.params)
        flags = {flag.key: arguments.pop(flag.key) for flag in self._flags}
        stated = {key: value for key, value in flags.items() if value is not None}
        file, prints = arguments.pop("config_file", None), arguments.pop("print_config", False)
        with handle_cli_output_and_errors(self._advice) as terminal:
            if self.settings:
                from spanwise.cli.invocation import CliConfigLoader

                printer = terminal.stream if prints else None
                arguments["invocation"] = CliConfigLoader(self.settings, file, stated, printer)
            is_complete = self.callback(terminal, **arguments) is not False
        ctx.exit(0 if is_complete else INCOMPLETE)

    def list_sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Group the rows of a command's --help under headings, with the main options first."""
        sections: dict[str, list[tuple[str, str]]] = {MAIN_HEADING: []}
        for parameter in sorted(self.params, key=lambda parameter: parameter.name != "model"):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "heading", MAIN_HEADING), []).append(row)
        if ModelChoice in self.settings:
            models = [
                (kind.usage, cleandoc(kind.__doc__ or "").split("\n\n")[0]) for kind in EXTRACTORS
            ]
            sections = {MAIN_HEADING: sections.pop(MAIN_HEADING), "Models": models, **sections}
        return {heading: rows for heading, rows in sections.items() if rows}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, rows in self.list_sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(rows)
