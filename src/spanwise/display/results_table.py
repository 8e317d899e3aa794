"""Lay out the models' results as one table, in the form that the source papers use."""

from collections.abc import Iterator

from spanwise.display.formatting import (
    MISSING,
    SEEN_NOTE,
    format_interval,
    format_metric_name,
    format_percent,
    format_score,
)
from spanwise.display.table import FootnoteMarks, TableColumn, TextTable
from spanwise.evaluation.result import SAMPLED
from spanwise.evaluation.results_table import ResultRow, ResultsTable, ResultsTableSection

_UNLIKE_NOTE = "The models were scored on different documents or gold, or by different matchers."
_MEAN_NOTE = (
    "A score with a standard deviation (SD) is the mean of several runs: one for each seed, or in "
    "a study one for each zero-shot wording."
)


def format_results_table(results: ResultsTable) -> TextTable:
    return _ResultsTableFormatter(results).make_table()


class _ResultsTableFormatter:
    """A builder that lays out models' scores as a text table with a caption and footnotes."""

    def __init__(self, results: ResultsTable) -> None:
        self._results_table = results
        self._models = results.models
        self._suites = [section.suite for section in results.sections if section.suite]
        self._lines = [line for section in results.sections for line in section.lines]
        self._results = [result for line in self._lines for result in line.results.values()]
        self._is_all_f1 = all(result.metric.endswith("f1") for result in self._results)
        self._footnotes: dict[str, int] = {}
        self._marked: FootnoteMarks = {}
        self._has_precision = any(suite.precision_and_recall for suite in self._suites) or (
            not self._suites and any(result.precision is not None for result in self._results)
        )
        self._has_runs = any(result.runs for result in self._results)
        self._has_supervised = any(line.row.supervised for line in self._lines)
        self._has_baseline = any(suite.baseline for suite in self._suites)

    def make_table(self) -> TextTable:
        table = TextTable(list(self._list_columns()), caption=self._write_caption())
        for section in self._results_table.sections:
            averages = [*section.groups, *section.means, *_list_published_mean_row(section)]
            for lines in (section.lines, averages):
                if lines and table.rows:
                    table.rules.append(len(table.rows))
                for line in lines:
                    best = _find_best_models(line)
                    table.bold += [
                        (len(table.rows), number)
                        for number, column in enumerate(table.columns)
                        if column.group and column.title in best
                    ]
                    table.rows.append(list(self._list_cells(section, line)))
        table.notes = list(self._list_notes())
        table.marked = self._marked
        return table

    def _list_notes(self) -> Iterator[str]:
        for note, mark in self._footnotes.items():
            self._marked[footnote := f"[{mark}] {note}"] = "", mark, f" {note}"
            yield footnote
        if any(result.seen for result in self._results):
            yield SEEN_NOTE
        yield from describe_comparability(self._results_table)
        yield from self._describe_other_tasks()
        if self._has_runs:
            yield _MEAN_NOTE

    def _list_columns(self) -> Iterator[TableColumn]:
        yield TableColumn(", ".join(suite.name for suite in self._suites) or "task")
        metric = "F1" if self._is_all_f1 else "score"
        for name in self._models:
            for part in "PR" if self._has_precision else ():
                yield TableColumn(f"{name} {part}", name, part)
            yield TableColumn(name, name, metric)
            yield TableColumn(f"{name} 95% interval", name, "95% interval", is_aside=True)
            if self._has_runs:
                yield TableColumn(f"{name} SD", name, "SD")
        for suite in self._suites:
            for system, note in suite.systems.items():
                yield TableColumn(self._add_footnote(system, note))
        if self._has_supervised:
            caveats = " ".join(suite.supervised_caveat for suite in self._suites)
            yield TableColumn(self._add_footnote("supervised", caveats))
        if self._has_baseline:
            yield TableColumn(
                self._add_footnote("base", "Always giving the gold's commonest answer.")
            )

    def _list_cells(self, section: ResultsTableSection, line: ResultRow) -> Iterator[str]:
        row = line.row
        title = self._add_footnote(row.title or row.benchmark, row.caveat)
        yield title if line.is_alike else self._add_footnote(title, _UNLIKE_NOTE)
        for result in map(line.results.get, self._models):
            if self._has_precision:
                yield format_percent(result.precision if result else None)
                yield format_percent(result.recall if result else None)
            yield format_score(result) if result else MISSING
            yield format_interval(result.interval if result else None)
            if self._has_runs:
                yield format_percent(result.deviation if result else None)
        for suite in self._suites:
            published = row.published if suite is section.suite else ()
            for score in published or [None] * len(suite.systems):
                yield format_percent(score, suite.decimals)
        if self._has_supervised:
            yield ", ".join(row.supervised_systems.values()) or MISSING
        if self._has_baseline:
            yield format_percent(line.baseline)

    def _add_footnote(self, title: str, note: str | None) -> str:
        """Register a table footnote, and return `title` with its mark. Equal notes share one."""
        if not (note := note and note.strip()):
            return title
        mark = self._footnotes.setdefault(note, len(self._footnotes) + 1)
        self._marked[marked := f"{title} [{mark}]"] = title, mark, ""
        return marked

    def _write_caption(self) -> str:
        metric = "F1" if self._is_all_f1 else "the score by each task's own metric"
        parts = "precision (P), recall (R) and " if self._has_precision else ""
        sentences = [f"The table gives {parts}{metric} in percent, with 95% bootstrap intervals."]
        if len(self._models) > 1:
            sentences.append(f"The best of the {len(self._models)} measured models is in bold.")
        if papers := " and ".join(f"“{suite.paper}”" for suite in self._suites):
            sentences.append(f"The published figures on the right are from {papers}.")
        return " ".join(sentences)

    def _describe_other_tasks(self) -> Iterator[str]:
        """Yield a table note with the metric and sample size of each task not from a paper."""
        for section in self._results_table.sections:
            for line in section.lines:
                if line.is_alike and not section.suite:
                    result = next(iter(line.results.values()))
                    sample = f"{result.documents:,} documents"
                    yield f"{line.row.title}: {format_metric_name(result)}, on {sample}."


def describe_comparability(table: ResultsTable) -> Iterator[str]:
    """Yield the notes that say how the models' runs differ from those of the papers."""
    models: dict[str, list[str]] = {}
    for name, departures in table.departures.items():
        if departures and any(section.suite for section in table.sections):
            models.setdefault(", ".join(departures), []).append(name)
    for why, names in models.items():
        yield f"Not comparable with the paper ({', '.join(names)}): {why}."
    if any(SAMPLED in departures for departures in table.departures.values()):
        lines = (line for section in table.sections for line in section.lines)
        most = max(result.documents for line in lines for result in line.results.values())
        yield f"No score is of more than {most:,} documents."


def _list_published_mean_row(section: ResultsTableSection) -> list[ResultRow]:
    """Return a row of a paper's printed mean scores, if its own rows average to other figures."""
    printed = section.suite.printed if section.suite and section.is_whole else None
    return [ResultRow(printed, {})] if printed else []


def _find_best_models(line: ResultRow) -> list[str]:
    """Name the models with the best rounded score in a table row, if several are comparable."""
    scores = {
        name: round(result.score, 1) * (-1 if result.is_lower_better else 1)
        for name, result in line.results.items()
        if result.score is not None
    }
    if len(scores) < 2 or not line.is_alike:
        return []
    return [name for name, score in scores.items() if score == max(scores.values())]
