"""Lay out the models' results as one table, in the form that the source papers use."""

from collections.abc import Iterator

from spanwise.display.formatting import format_interval, format_metric, format_score, percent
from spanwise.display.table import Column, Marked, TextTable
from spanwise.evaluation.result import SAMPLED
from spanwise.evaluation.results_table import ResultRow, ResultsTable, Section

_UNLIKE = "The models were scored on different documents or gold, or by different matchers."
_STUDY = "A study is shown by the mean of its zero-shot runs, one for each wording."
_SEEN = "* The model was trained or tuned on some of the scored texts."


def format_results(results: ResultsTable) -> TextTable:
    return _Layout(results).make_table()


class _Layout:
    def __init__(self, results: ResultsTable) -> None:
        self._standings = results
        self._models = results.models
        self._suites = [each.suite for each in results.sections if each.suite]
        self._lines = [line for each in results.sections for line in each.lines]
        self._results = [result for line in self._lines for result in line.results.values()]
        self._is_all_f1 = all(each.metric.endswith("f1") for each in self._results)
        self._footnotes: dict[str, int] = {}
        self._marked: Marked = {}
        self._has_parts = any(each.precision_and_recall for each in self._suites) or (
            not self._suites and any(each.precision is not None for each in self._results)
        )
        self._has_supervised = any(line.row.supervised for line in self._lines)
        self._has_baseline = any(each.baseline for each in self._suites)

    def make_table(self) -> TextTable:
        table = TextTable(list(self._list_columns()), caption=self._write_caption())
        for section in self._standings.sections:
            for lines in (section.lines, [*section.groups, *section.means, *_printed(section)]):
                if lines and table.rows:
                    table.rules.append(len(table.rows))
                for line in lines:
                    best = _find_best(line)
                    own = (
                        n for n, e in enumerate(table.columns) if n and e.title in best and e.group
                    )
                    table.bold += [(len(table.rows), column) for column in own]
                    table.rows.append(list(self._list_cells(section, line)))
        for note, mark in self._footnotes.items():
            table.notes.append(f"[{mark}] {note}")
            self._marked[table.notes[-1]] = "", mark, f" {note}"
        table.marked = self._marked
        table.notes += [_SEEN] if any(each.seen for each in self._results) else []
        table.notes += self._describe_departures()
        if any(SAMPLED in each for each in self._standings.departures.values()):
            most = max(each.documents for each in self._results)
            table.notes.append(f"No score is of more than {most:,} documents.")
        table.notes += self._describe_other_tasks()
        table.notes += [_STUDY] if self._standings.has_study else []
        return table

    def _list_columns(self) -> Iterator[Column]:
        yield Column(", ".join(each.name for each in self._suites) or "task")
        metric = "F1" if self._is_all_f1 else "score"
        for name in self._models:
            for part in "PR" if self._has_parts else ():
                yield Column(f"{name} {part}", name, part)
            yield Column(name, name, metric)
            yield Column(f"{name} 95% interval", name, "95% interval", is_aside=True)
        for suite in self._suites:
            yield from (Column(self._mark(*each)) for each in suite.systems.items())
        if self._has_supervised:
            yield Column(
                self._mark("supervised", " ".join(e.supervised_caveat for e in self._suites))
            )
        if self._has_baseline:
            yield Column(self._mark("base", "Always giving the gold's commonest answer."))

    def _list_cells(self, section: Section, line: ResultRow) -> Iterator[str]:
        row = line.row
        title = self._mark(row.title or row.benchmark, row.caveat)
        yield title if line.is_alike else self._mark(title, _UNLIKE)
        for result in map(line.results.get, self._models):
            if self._has_parts:
                yield from map(
                    percent, (result.precision, result.recall) if result else (None, None)
                )
            yield format_score(result) if result else percent(None)
            yield format_interval(result.interval if result else None)
        for suite in self._suites:
            published = row.published if suite is section.suite else ()
            yield from (
                percent(e, suite.decimals) for e in published or [None] * len(suite.systems)
            )
        if self._has_supervised:
            yield row.supervised or percent(None)
        if self._has_baseline:
            yield percent(line.baseline)

    def _mark(self, title: str, note: str | None) -> str:
        if not (note := note and note.strip()):
            return title
        mark = self._footnotes.setdefault(note, len(self._footnotes) + 1)
        self._marked[marked := f"{title} [{mark}]"] = title, mark, ""
        return marked

    def _write_caption(self) -> str:
        metric = "F1" if self._is_all_f1 else "the score by each task's own metric"
        parts = "precision (P), recall (R) and " if self._has_parts else ""
        sentences = [f"The table gives {parts}{metric} in percent, with 95% bootstrap intervals."]
        if len(self._models) > 1:
            sentences.append(f"The best of the {len(self._models)} measured models is in bold.")
        if papers := " and ".join(f"“{each.paper}”" for each in self._suites):
            sentences.append(f"The published figures on the right are from {papers}.")
        return " ".join(sentences)

    def _describe_other_tasks(self) -> Iterator[str]:
        """Say how each line that is in no paper was measured."""
        for section in (each for each in self._standings.sections if not each.suite):
            for line in (each for each in section.lines if each.is_alike):
                result = next(iter(line.results.values()))
                sample = f"{result.documents:,} documents"
                yield f"{line.row.title}: {format_metric(result)}, on {sample}."

    def _describe_departures(self) -> Iterator[str]:
        models: dict[str, list[str]] = {}
        for name, departures in self._standings.departures.items():
            if departures and self._suites:
                models.setdefault(", ".join(departures), []).append(name)
        for why, names in models.items():
            yield f"Not comparable with the paper ({', '.join(names)}): {why}."


def _printed(section: Section) -> list[ResultRow]:
    printed = section.suite.printed if section.suite and section.is_whole else None
    return [ResultRow(printed, {})] if printed else []


def _find_best(line: ResultRow) -> list[str]:
    """Name the models with the best score as it is printed, if there are several to compare."""
    scores = {
        name: round(each.score, 1) * (-1 if each.is_lower_better else 1)
        for name, each in line.results.items()
        if each.score is not None
    }
    if len(scores) < 2 or not line.is_alike:
        return []
    return [name for name, score in scores.items() if score == max(scores.values())]
