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
    from spanwise.cli.results import tell_skipped
    from spanwise.display.formatting import describe_estimate
    from spanwise.display.terminal.console import progress
    from spanwise.display.terminal.study import show_findings, show_requests, show_side_by_side
    from spanwise.evaluation.folder import new_folder
    from spanwise.evaluation.series import Series
    from spanwise.evaluation.studies.study import estimate_all, plan_studies

    findings = []
    with running_command() as out:
        members = scoring.list_members(names)
        models = recipe.for_models(model)
        series = Series.load(members, scoring.selection(), models, folder or new_folder())
        studies = plan_studies(series, skip=skip or (), head=head)
        requests = {study.title: study.count_requests() for study in studies}
        skipped = [corpus.name for corpus in members.skipped]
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
                means = [
                    mean.to_dict() | {"model": each.system.name}
                    for each in findings
                    for mean in each.means
                ]
                details = [each.to_dict() for each in findings]
                out.show_json({"results": means, "studies": details, "skipped": skipped})
            elif len(models) > 1:
                out.show(show_side_by_side(findings))
        tell_skipped(out, members.skipped)
    if any(each.unreached for each in findings):
        raise typer.Exit(INCOMPLETE)
