"""Show a command's options under headings that say what they are for."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

_HEADINGS = {
    "Input": "--text-column --id-column --encoding --sections --lines",
    "Which documents": "--gold --silver --dev --data --split --limit --sample-seed "
    "--order --label --hold-out",
    "What is scored": "--replies --predictions --name --answered-only --match --threshold",
    "Output": "--output --out --to --append --prompts --figure --unlinked --analysis --json",
    "The service": "--port --host --allow-host --max-body --max-queue --browser",
    "The model": "--model --base-url --no-cache --temperature --reasoning-effort --max-tokens",
    "Training": "--encoder --epochs --max-minutes",
    "The study": "--skip --head",
    "The prompt": "--recipe --wording --definitions --shots --similar --one-per-label --demos "
    "--reply-mode --layout --evidence --chain-of-thought --chunk-size",
    "Checking the answers": "--corrections --conventions --passes --votes --logprobs "
    "--min-confidence",
    "Linking": "--vocabulary --synonyms",
    "Pace and cost": "--concurrency --timeout --retries --requests-per-minute --tokens-per-minute "
    "--price --max-cost --batch --ray",
    "Before you run": "--show-prompt --dry-run",
}
_HEADING_OF = {flag: heading for heading, flags in _HEADINGS.items() for flag in flags.split()}
_MOST_IN_ONE_BLOCK = 10
_REMEDY = "Give it once. For several files, name their folder or a quoted pattern."


class GroupedCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that is given twice, of which the parser would keep only the last."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            is_plain_flag = getattr(option, "is_flag", False) and not option.secondary_opts
            if times > 1 and not (option.multiple or is_plain_flag):
                ctx.fail(f"{option.opts[0]} takes one value, and is given {times} times. {_REMEDY}")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        if len(parameters) <= _MOST_IN_ONE_BLOCK:
            super().format_options(ctx, formatter)
            return
        sections: dict[str, list[Any]] = {name: [] for name in ("Arguments", *_HEADINGS, "Other")}
        for each in parameters:
            heading = _HEADING_OF.get(each.opts[0], "Other")
            is_argument = each.param_type_name == "argument"
            sections["Arguments" if is_argument else heading].append(each.get_help_record(ctx))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
