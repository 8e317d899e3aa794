"""`spanwise study` measures how much a score depends on the prompt."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import INCOMPLETE, running_command

_Stage = StrEnum("_Stage", ["few-shot", "chain-of-thought", "irrelevant-context", "swap"])


def command(
    names: options.Names,
    *,
    scoring: options.ScoringFlags,
    skip: Annotated[
        list[_Stage] | None, typer.Option(help="A stage to leave out. May be repeated.")
    ] = None,
    head: Annotated[
        int | None,
        typer.Option(min=0, metavar="K", help="A head type has more than K training instances."),
    ] = None,
    dry_run: options.DryRun = False,
    folder: options.Out = None,
    as_json: options.Json = False,
    model: options.ModelFlags,
    recipe: options.ConversationFlags,
) -> None:
    """Measure a model under every wording, with demonstrations, and with probes of robustness."""
    from spanwise.api.options import to_options
    from spanwise.cli.results import tell_skipped
    from spanwise.report.formatting import describe_estimate
    from spanwise.report.terminal.console import progress
    from spanwise.report.terminal.study import show_findings, show_requests
    from spanwise.studies.series import Series
    from spanwise.studies.study import Study, estimate_all

    findings = []
    with running_command() as out:
        chosen = to_options(model.settings(), recipe.recipe(), recipe.demos)
        series = Series.load(names, scoring.selection(), chosen, folder)
        studies = [Study(each, chosen, skip=skip or (), head=head) for each in series.evaluators]
        requests = {study.name: study.count_requests() for study in studies}
        skipped = [corpus.name for corpus in series.skipped]
        if dry_run and as_json:
            estimate = asdict(estimate_all(studies))
            out.show_json({"requests": requests, "estimate": estimate, "skipped": skipped})
        elif dry_run:
            out.show(show_requests(requests), "", describe_estimate(estimate_all(studies)))
        else:
            series.check_folders()
            total = sum(sum(each.values()) for each in requests.values())
            out.tell(f"{total:,} first requests in all")
            for study in studies:
                findings.append(study.run(progress))
                if not as_json:
                    out.show(show_findings(findings[-1]), "")
                out.tell(f"The runs are in {study.folder}")
            if as_json:
                means = [mean.to_dict() for each in findings for mean in each.means]
                details = [each.to_dict() for each in findings]
                out.show_json({"results": means, "studies": details, "skipped": skipped})
        tell_skipped(out, series.skipped)
    if any(each.unreached for each in findings):
        raise typer.Exit(INCOMPLETE)
