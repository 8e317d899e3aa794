"""Build the report page: scores, charts, tables, and every document with its records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.display.formatting import (
    SEEN_NOTE,
    describe_training_overlap,
    format_interval,
    format_metric_name,
    format_percent,
    format_run_summary,
    format_score_and_deviation,
)
from spanwise.display.pages.charts import (
    build_evaluation_charts,
    build_prompt_study_charts,
    chart_headline_scores,
    chart_score_against_cost,
    make_record_count_filter_tag,
)
from spanwise.display.pages.cutouts import Cutouts
from spanwise.display.pages.page import render_html_page
from spanwise.display.pages.views import (
    NO_LABEL,
    View,
    collect_labels,
    list_label_fields,
    view_document,
    view_scored_document,
)
from spanwise.display.results_table import format_results_table
from spanwise.display.table import TABLE_WRITERS, TableColumn, TextTable
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import build_results_table
from spanwise.evaluation.stored import read_llm_request_log
from spanwise.scoring.align import Aligner

_Messages = dict[tuple[str, str], int]
"""The number of each distinct (role, content) message, so that a page holds it only once."""


def render_documents_page(documents: Iterable[Document], task: Task | None) -> str:
    fields = list_label_fields(task) if task else None
    title = task.name if task else "documents"
    cutouts = Cutouts()
    views = [view_document(document, fields, cutouts) for document in documents]
    run = {"name": title, "charts": [], "documents": views, "messages": []}
    data = {"title": title, "runs": [run], "charts": [], "tables": [], "studies": []}
    return render_html_page(title, ["report"], data | {"pictures": cutouts.pictures})


def render_evaluation_report(
    runs: Sequence[Evaluation], studies: Sequence[Mapping[str, Any]] = ()
) -> str:
    benchmarks = list(dict.fromkeys(run.headline.benchmark for run in runs))
    title = ", ".join(benchmarks[:3])
    if len(benchmarks) > 3:
        title += f" and {len(benchmarks) - 3} more"
    data = {
        "title": title,
        "runs": [_build_run_report_section(run) for run in runs],
        "charts": chart_headline_scores(runs)
        + chart_score_against_cost(runs if len(benchmarks) == 1 else ()),
        "studies": list(map(_build_study_report_section, studies)),
        "tables": [
            _report_table_to_json(name, table) for name, table in _build_report_tables(runs).items()
        ],
    }
    return render_html_page(title, ["report"], data)


def _build_study_report_section(study: Mapping[str, Any]) -> View:
    model = study.get("system", {}).get("name")
    name = f"{study['benchmark']} with {model}" if model else str(study["benchmark"])
    return {"name": name, "charts": list(build_prompt_study_charts(study))}


def _build_report_tables(runs: Sequence[Evaluation]) -> dict[str, TextTable]:
    """Build a report's model comparison and all-scores tables, unless they add nothing.

    A table adds nothing if it would only repeat the main score.
    """
    results = build_results_table(runs)
    tables = {"results": format_results_table(results)} if results.is_telling else {}
    scores = _tabulate_scores(runs)
    return tables | ({"scores": scores} if len(scores.rows) > 1 else {})


def _report_table_to_json(name: str, table: TextTable) -> View:
    forms = {ending: write(table) for ending, write in TABLE_WRITERS.items()}
    return {"name": name, "groups": table.list_groups(), "forms": forms} | asdict(table)


def _tabulate_scores(runs: Sequence[Evaluation]) -> TextTable:
    titles = ("run", "score", "metric", "figure", "95% interval", "P", "R", "documents")
    table = TextTable(
        list(map(TableColumn, titles)), caption="Every score of each run, in percent."
    )
    for run in runs:
        for result in run.results:
            names = run.title, result.name, format_metric_name(result)
            score = format_score_and_deviation(result), format_interval(result.interval)
            parts = format_percent(result.precision), format_percent(result.recall)
            table.rows.append([*names, *score, *parts, f"{result.documents:,}"])
    if any(run.headline.seen for run in runs):
        table.notes.append(SEEN_NOTE)
    return table


def _build_run_report_section(evaluation: Evaluation) -> View:
    requests = read_llm_request_log(evaluation.folder)
    aligner = Aligner(evaluation.task, evaluation.scores[0])
    fields = list_label_fields(evaluation.task)
    confusion_fields = list(evaluation.headline.labels)[:1]
    mistakes = defaultdict(list)
    confusions = Counter[tuple[str, str]]()
    messages = _Messages()
    for mistake in evaluation.analysis.mistakes:
        mistakes[mistake.id].append(mistake)

    def find_label(record: Any) -> str:
        return min(collect_labels([record or {}], confusion_fields), default=NO_LABEL)

    views = []
    for gold, predicted in zip(evaluation.gold, evaluation.predictions, strict=True):
        alignment = aligner.align(gold, predicted)
        errors = mistakes[gold.id]
        view = view_scored_document(aligner, alignment, gold, predicted, errors, fields)
        pairs = [(find_label(unit.record),) * 2 for unit in alignment.hits]
        pairs += [(find_label(error.missed), find_label(error.predicted)) for error in errors]
        confusions.update(pairs)
        size = len(alignment.hits) + len(alignment.missed)
        view["tags"] += {f"confusion:{wanted} → {got}" for wanted, got in pairs if confusion_fields}
        view["tags"] += {f"cause:{error.cause}" for error in errors if error.cause}
        bands = evaluation.analysis.by_density
        view["tags"] += [
            make_record_count_filter_tag(band) for band in bands if band.least <= size <= band.most
        ]
        exchanges = requests.get(str(gold.id), ())
        view["requests"] = [_llm_request_to_json(request, messages) for request in exchanges]
        views.append(view)

    headline = evaluation.headline
    return {
        "name": evaluation.title,
        "verdict": {
            "score": format_score_and_deviation(headline),
            "metric": format_metric_name(headline),
            "interval": format_interval(headline.interval),
            "model": evaluation.provenance.model,
            "facts": [
                *format_run_summary(evaluation.summary).splitlines(),
                *describe_training_overlap(headline),
            ],
            "signature": headline.signature,
            "isRecorded": evaluation.provenance.model.startswith("replies:"),
        },
        "charts": list(build_evaluation_charts(evaluation, confusions)),
        "documents": views,
        "messages": list(messages),
    }


def _llm_request_to_json(stored: Mapping[str, Any], messages: _Messages) -> View:
    turns = ((message["role"], message["content"]) for message in stored["messages"])
    numbers = [messages.setdefault(turn, len(messages)) for turn in turns]
    return {"messages": numbers, "reply": stored["reply"], "finish": stored["finish_reason"]}
