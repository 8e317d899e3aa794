"""Build a page as one self-contained HTML file. Its script shows all the data as text."""

import base64
import hashlib
import html
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from spanwise.core.document import Document
from spanwise.core.fields import leaf_fields
from spanwise.core.task import Task
from spanwise.display.formatting import (
    describe_seen,
    describe_summary,
    format_interval,
    format_metric,
    format_score,
    percent,
)
from spanwise.display.pages import charts
from spanwise.display.pages.views import NONE, View, document_view, labels_of, scored_view
from spanwise.display.results_table import format_results
from spanwise.display.table import Column, TextTable, to_csv, to_latex, to_markdown
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import tabulate
from spanwise.evaluation.stored import read_requests
from spanwise.scoring.align import Aligner

TABLE_FORMS = {"md": to_markdown, "csv": to_csv, "tex": to_latex}

_Messages = dict[tuple[str, str], int]
"""A page holds each distinct message once, and requests refer to it by its number."""


def page(title: str, scripts: Sequence[str], data: Any) -> str:
    """Return a page with these scripts and this data.

    It can run no other script and reach no other host.
    """
    web = files("spanwise.display.pages") / "web"
    code = "\n".join((web / f"{name}.js").read_text("utf-8") for name in ("base", "view", *scripts))
    sheets = (web / f"{name}.css" for name in ("base", "view", *scripts))
    style = "\n".join(each.read_text("utf-8") for each in sheets if each.is_file())
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; "
        "style-src 'unsafe-inline'; img-src data:; connect-src 'self'"
    )
    payload = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<style>{style}</style>
<main></main>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">{payload}</script>
<script>{code}</script>
</html>
"""


def documents_page(documents: Iterable[Document], task: Task | None) -> str:
    fields = _label_fields(task) if task else None
    title = task.name if task else "documents"
    views = [document_view(each, fields) for each in documents]
    run = {"name": title, "charts": [], "documents": views, "messages": []}
    return page(
        title,
        ["report"],
        {"title": title, "runs": [run], "charts": [], "tables": [], "studies": []},
    )


def report_page(runs: Sequence[Evaluation], studies: Sequence[Mapping[str, Any]] = ()) -> str:
    names = list(dict.fromkeys(run.headline.benchmark for run in runs))
    title = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    alike = [(run.title, run) for run in runs] if len(names) == 1 else []
    ranked = [
        charts.result_bar(run.title, run.headline, run=index) for index, run in enumerate(runs)
    ]
    data = {
        "title": title,
        "runs": [_run_view(run) for run in runs],
        "charts": [
            *charts.bars("Runs", "The line is the 95% interval.", ranked if len(runs) > 1 else ()),
            *charts.cost_chart(alike),
        ],
        "studies": [
            {"name": _name_study(each), "charts": [*charts.study_charts(each)]} for each in studies
        ],
        "tables": [_table_view(name, table) for name, table in _list_tables(runs).items()],
    }
    return page(title, ["report"], data)


def _name_study(study: Mapping[str, Any]) -> str:
    model = study.get("system", {}).get("name")
    return f"{study['benchmark']} with {model}" if model else str(study["benchmark"])


def _list_tables(runs: Sequence[Evaluation]) -> dict[str, TextTable]:
    """Return the table of the models, and that of every score, where they say something new."""
    results = tabulate(runs)
    tables = {"results": format_results(results)} if results.is_telling else {}
    scores = _score_table(runs)
    return tables | ({"scores": scores} if len(scores.rows) > 1 else {})


def _table_view(name: str, table: TextTable) -> View:
    forms = {ending: write(table) for ending, write in TABLE_FORMS.items()}
    return {"name": name, "groups": table.list_groups(), "forms": forms} | asdict(table)


def _score_table(runs: Sequence[Evaluation]) -> TextTable:
    titles = ("run", "score", "metric", "figure", "95% interval", "P", "R", "documents")
    table = TextTable(list(map(Column, titles)), caption="Every score of each run, in percent.")
    for run in runs:
        for each in run.results:
            names = run.title, each.name, format_metric(each)
            score = format_score(each), format_interval(each.interval)
            parts = percent(each.precision), percent(each.recall)
            table.rows.append([*names, *score, *parts, f"{each.documents:,}"])
    if any(run.headline.seen for run in runs):
        table.notes.append("* The model was trained or tuned on some of the scored texts.")
    return table


def _run_view(evaluation: Evaluation) -> View:
    requests = read_requests(evaluation.folder)
    aligner = Aligner(evaluation.task, evaluation.scores[0])
    fields = _label_fields(evaluation.task)
    confused = list(evaluation.headline.labels)[:1]
    mistakes = defaultdict(list)
    confusions = Counter[tuple[str, str]]()
    messages = _Messages()
    for mistake in evaluation.analysis.mistakes:
        mistakes[mistake.id].append(mistake)

    def label(record: Any) -> str:
        return min(labels_of([record or {}], confused), default=NONE)

    views = []
    for gold, said in zip(evaluation.gold, evaluation.predictions, strict=True):
        alignment = aligner.align(gold, said)
        its = mistakes[gold.id]
        view = scored_view(aligner, alignment, gold, said, its, fields)
        pairs = [(label(unit.record),) * 2 for unit in alignment.hits]
        pairs += [(label(each.missed), label(each.predicted)) for each in its]
        confusions.update(pairs)
        size = len(alignment.hits) + len(alignment.missed)
        view["tags"] += {f"confusion:{wanted} → {got}" for wanted, got in pairs if confused}
        view["tags"] += {f"cause:{each.cause}" for each in its if each.cause}
        view["tags"] += [
            charts.band_tag(b) for b in evaluation.analysis.by_density if b.least <= size <= b.most
        ]
        view["requests"] = [
            _request_view(each, messages) for each in requests.get(str(gold.id), ())
        ]
        views.append(view)

    headline = evaluation.headline
    return {
        "name": evaluation.title,
        "verdict": {
            "score": format_score(headline),
            "metric": format_metric(headline),
            "interval": format_interval(headline.interval),
            "model": evaluation.provenance.model,
            "facts": [*describe_summary(evaluation.summary).splitlines(), *describe_seen(headline)],
            "signature": headline.signature,
            "isRecorded": evaluation.provenance.model.startswith("replies:"),
        },
        "charts": list(charts.run_charts(evaluation, confusions)),
        "documents": views,
        "messages": list(messages),
    }


def _request_view(stored: Mapping[str, Any], messages: _Messages) -> View:
    turns = ((each["role"], each["content"]) for each in stored["messages"])
    numbers = [messages.setdefault(turn, len(messages)) for turn in turns]
    return {"messages": numbers, "reply": stored["reply"], "finish": stored["finish_reason"]}


def _label_fields(task: Task) -> list[str]:
    return [path.rpartition(".")[2] for path, field in leaf_fields(task.all_fields) if field.labels]
