"""`spanwise study`"""

import json
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import IN_PART, explained

_Stage = StrEnum("_Stage", ["few-shot", "chain-of-thought", "irrelevant-context", "swap"])


def command(
    names: options.Names,
    *,
    scoring: options.Scoring,
    skip: Annotated[
        list[_Stage] | None, typer.Option(help="A stage to leave out. May be repeated.")
    ] = None,
    head: Annotated[
        int | None,
        typer.Option(min=0, metavar="K", help="A head type has more than K training instances."),
    ] = None,
    dry_run: options.DryRun = False,
    out: options.Out = None,
    as_json: options.Json = False,
    asked: options.Model,
    how: options.Asking,
) -> None:
    """Measure a model under every wording, with demonstrations, and with probes of robustness."""
    from spanwise.cli import results
    from spanwise.evaluation.folder import new_folder
    from spanwise.llm.estimate import Estimate
    from spanwise.report.formatting import describe_estimate
    from spanwise.report.terminal.console import console, print_message, progress
    from spanwise.report.terminal.study import show_findings, show_requests
    from spanwise.runs.streams import wait_for
    from spanwise.studies.series import Series
    from spanwise.studies.study import Study

    with explained():
        series = Series.of(names, scoring.selection(), how.recipe(), how.demos, out or new_folder())
        studies = [Study(trial, how.demos, skip=skip or (), head=head) for trial in series.trials]
        requests = {study.name: study.requests() for study in studies}
        skipped = [corpus.name for corpus in series.skipped]
        found = []
        model = asked.settings()
        estimate = Estimate()
        if dry_run:
            for trial, shown in (run for study in studies for run in study.runs()):
                estimate.add_by_sample(trial.job(model, shown), trial.asked)
            if as_json:
                print(
                    json.dumps(
                        {"requests": requests, "estimate": asdict(estimate), "skipped": skipped}
                    )
                )
            else:
                console().print(show_requests(requests), "", describe_estimate(estimate), sep="\n")
        else:
            print_message(
                f"{sum(sum(each.values()) for each in requests.values()):,} first requests in all"
            )
            for study in studies:
                found.append(wait_for(study.run(model, progress)))
                if not as_json:
                    console().print(show_findings(found[-1]), "")
                print_message(f"The runs are in {study.folder}")
            if as_json:
                means = [mean.to_dict() for each in found for mean in each.means]
                figures = {"results": means, "studies": [each.to_dict() for each in found]}
                print(json.dumps(figures | {"skipped": skipped}, ensure_ascii=False))
        results.print_skipped(series.skipped)
    if any(each.unreached for each in found):
        raise typer.Exit(IN_PART)
