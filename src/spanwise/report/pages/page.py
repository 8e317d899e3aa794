"""One HTML file that needs nothing else. Its script gets the data, and sets all of it as text."""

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
from spanwise.core.fields import leaves
from spanwise.core.task import Task
from spanwise.evaluation.stored import Run
from spanwise.report.pages import charts
from spanwise.report.pages.views import NONE, View, document_view, labels_of, scored_view
from spanwise.report.paper_table import sheet_of
from spanwise.report.table import Sheet
from spanwise.report.terminal.scores import between, describe, metric_of, percent
from spanwise.scoring.align import Aligner
from spanwise.studies.paper_table import standings

_Messages = dict[tuple[str, str], int]
"""Each distinct message is on a page once, and requests refer to it by its number."""


def page(title: str, script: str, data: Any) -> str:
    """Its policy lets only its own script run, and fetch from nowhere but its own server."""
    web = files("spanwise.report.pages") / "web"
    code = "\n".join((web / f"{name}.js").read_text("utf-8") for name in ("view", script))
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
<style>{(web / "page.css").read_text("utf-8")}</style>
<main></main>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">{payload}</script>
<script>{code}</script>
</html>
"""


def documents_page(documents: Iterable[Document], task: Task | None) -> str:
    fields, title = _label_fields(task) if task else None, task.name if task else "documents"
    views = [document_view(each, fields) for each in documents]
    run = {"name": title, "charts": [], "documents": views, "messages": []}
    return page(
        title, "report", {"title": title, "runs": [run], "charts": [], "tables": [], "studies": []}
    )


def report_page(runs: Sequence[Run], studies: Sequence[Mapping[str, Any]] = ()) -> str:
    names = list(dict.fromkeys(run.evaluation.headline.benchmark for run in runs))
    title = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    alike = [(run.name, run.evaluation) for run in runs] if len(names) == 1 else []
    ranked = [
        charts.result_bar(run.name, run.evaluation.headline, run=index)
        for index, run in enumerate(runs)
    ]
    data = {
        "title": title,
        "runs": [_run(run) for run in runs],
        "charts": [
            *charts.bars("Runs", "The line is the 95% interval.", ranked if len(runs) > 1 else ()),
            *charts.cost_chart(alike),
        ],
        "studies": [
            {"name": each["benchmark"], "charts": [*charts.study_charts(each)]} for each in studies
        ],
        "tables": [asdict(sheet) | {"forms": sheet.forms()} for sheet in sheets(runs)],
    }
    return page(title, "report", data)


def sheets(runs: Sequence[Run]) -> list[Sheet]:
    """Each paper's table, then every score. A benchmark that was run again starts another table."""
    series: list[dict[str, Run]] = []
    for run in runs:
        name = run.evaluation.headline.benchmark
        if all(name in each for each in series):
            series.append({})
        next(each for each in series if name not in each)[name] = run
    papers = []
    for members in series:
        for standing in standings(run.evaluation for run in members.values()):
            papers.append(sheet := sheet_of(standing))
            if len(series) > 1:
                sheet.notes.append(f"Runs: {', '.join(run.name for run in members.values())}.")
    return [*papers, _scores(runs)]


def _scores(runs: Sequence[Run]) -> Sheet:
    sheet = Sheet(["run", "score", "metric", "figure", "95% interval", "P", "R", "documents"])
    for run in runs:
        for each in run.evaluation.results:
            names = run.name or each.benchmark, each.name, metric_of(each)
            score = percent(each.score), between(each.interval)
            parts = percent(each.precision), percent(each.recall)
            sheet.rows.append([*names, *score, *parts, f"{each.documents:,}"])
    return sheet


def _run(run: Run) -> View:
    evaluation, requests = run.evaluation, run.requests()
    aligner, fields = Aligner(evaluation.task, evaluation.scores[0]), _label_fields(evaluation.task)
    confused = list(evaluation.headline.labels)[:1]
    mistakes, confusions, messages = defaultdict(list), Counter[tuple[str, str]](), _Messages()
    for mistake in evaluation.analysis.mistakes:
        mistakes[mistake.id].append(mistake)

    def label(record: Any) -> str:
        return min(labels_of([record or {}], confused), default=NONE)

    views = []
    for gold, said in zip(evaluation.gold, evaluation.predictions, strict=True):
        alignment, its = aligner.align(gold, said), mistakes[gold.id]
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
        view["requests"] = [_request(each, messages) for each in requests.get(str(gold.id), ())]
        views.append(view)

    headline = evaluation.headline
    return {
        "name": run.name or headline.benchmark,
        "verdict": {
            "score": percent(headline.score),
            "metric": metric_of(headline),
            "interval": between(headline.interval),
            "model": run.record.get("model"),
            "facts": describe(evaluation.summary).splitlines(),
            "signature": headline.signature,
        },
        "charts": list(charts.run_charts(evaluation, confusions)),
        "documents": views,
        "messages": list(messages),
    }


def _request(stored: Mapping[str, Any], messages: _Messages) -> View:
    turns = ((each["role"], each["content"]) for each in stored["messages"])
    numbers = [messages.setdefault(turn, len(messages)) for turn in turns]
    return {"messages": numbers, "reply": stored["reply"], "finish": stored["finish_reason"]}


def _label_fields(task: Task) -> list[str]:
    return [path.rpartition(".")[2] for path, field in leaves(task.all_fields) if field.labels]
