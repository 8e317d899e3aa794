"""Lay out the details behind the table of scores, as the source papers' further tables do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from spanwise.benchmarks.catalogue import Suite
from spanwise.core.errors import UsageError
from spanwise.core.record import mentions_with_paths
from spanwise.display.formatting import format_metric_name
from spanwise.display.results_table import describe_comparability
from spanwise.display.table import Row, TextTable, ungrouped
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import ResultRow, build_results_table, group_runs_by_model

_BOUNDARY_EXAMPLES = 3
_Runs = Sequence[Evaluation]
_Blocks = Iterator[list[Row]]
"""The rows of a table, in blocks between which a line is drawn."""


def _list_lines(runs: _Runs) -> Iterator[tuple[str, ResultRow, Suite | None]]:
    """Yield the title, the scores and the suite of each row in the table of scores."""
    for section in build_results_table(runs).sections:
        for line in section.lines:
            yield _name_line(line), line, section.suite


def _name_line(line: ResultRow) -> str:
    row = line.row
    return (
        f"{row.benchmark}, {row.title.strip()}"
        if row.title[:1] == " "
        else row.title or row.benchmark
    )


def _list_published_systems(suite: Suite | None) -> list[str]:
    return [f"{system} (published)" for system in suite.systems] if suite else []


def _group_scores(system: str, *scores: float | None) -> Row:
    return {(system, name): score for name, score in zip(("P", "R", "F1"), scores, strict=True)}


def _list_precision(runs: _Runs) -> _Blocks:
    rows = []
    for title, line, suite in _list_lines(runs):
        cells: Row = {}
        for model, result in line.results.items():
            if result.metric.endswith("f1"):
                cells |= _group_scores(model, result.precision, result.recall, result.score)
        paper = line.row.precision, line.row.recall, line.row.published
        for system, *scores in zip(_list_published_systems(suite), *paper, strict=False):
            cells |= _group_scores(system, *scores)
        rows += [ungrouped({"task": title}) | cells] * bool(cells)
    yield rows


def _list_labels(runs: _Runs) -> _Blocks:
    for title, line, suite in _list_lines(runs):
        rows: dict[str, Row] = {}
        for model, result in line.results.items():
            for field, scores in result.labels.items():
                for label, score in scores.items():
                    name = f"{field}: {label}" if len(result.labels) > 1 else label
                    own = _group_scores(model, score.precision, score.recall, score.f1)
                    rows.setdefault(name, {}).update(
                        {(model, "gold"): str(score.tp + score.fn)} | own
                    )
        for label, (count, *figures) in line.row.labels.items():
            system = _list_published_systems(suite)[0]
            paper = {(system, "gold"): str(count)} | _group_scores(system, *figures)
            rows.setdefault(label, {}).update(paper)
        yield [ungrouped({"task": title, "label": label}) | row for label, row in rows.items()]


def _list_supervised(runs: _Runs) -> _Blocks:
    supervised, published, measured = blocks = [dict[str, Row]() for _ in range(3)]
    for title, line, suite in _list_lines(runs):
        for block, scores in (
            (supervised, line.row.supervised_systems.items()),
            (published, zip(_list_published_systems(suite), line.row.published, strict=False)),
            (measured, ((model, result.score) for model, result in line.results.items())),
        ):
            for system, score in scores if line.row.published else ():
                block.setdefault(system, ungrouped({"system": system}))["", title] = score
    columns: Row = dict.fromkeys(heading for row in published.values() for heading in row)
    for block in blocks if supervised else ():
        yield [columns | row for row in block.values()]


def _list_sizes(runs: _Runs) -> _Blocks:
    rows = []
    for title, line, _ in _list_lines(runs):
        result = next(iter(line.results.values()))
        gold = None if result.tp is None else str(result.tp + (result.fn or 0))
        row = ungrouped({"task": title, "metric": format_metric_name(result)})
        row |= {("scored", "documents"): str(result.documents), ("scored", "gold"): gold}
        rows.append(row | {("published", split): str(n) for split, n in line.row.sizes.items()})
    yield rows


def _list_boundaries(runs: _Runs) -> _Blocks:
    for model, own in group_runs_by_model(runs).items():
        for run in own:
            named = {"task": run.headline.benchmark, "model": model}
            pairs = islice(dict.fromkeys(_find_boundary_errors(run)), _BOUNDARY_EXAMPLES)
            yield [ungrouped(named | {"gold": gold, "predicted": said}) for gold, said in pairs]


def _find_boundary_errors(run: Evaluation) -> Iterator[tuple[str, str]]:
    """Yield the words of gold mentions, with those that a model gave in their place."""
    for mistake in run.analysis.mistakes:
        if mistake.type == "incorrect_offsets" and mistake.missed and mistake.predicted:
            for path, gold in mentions_with_paths(mistake.missed):
                for own, said in mentions_with_paths(mistake.predicted):
                    shorter, longer = sorted((gold.text, said.text), key=len)
                    if own == path and shorter != longer and shorter in longer:
                        yield gold.text, said.text


def _list_caveats(runs: _Runs) -> Iterator[str]:
    for title, line, _ in _list_lines(runs):
        if line.row.caveat and line.row.published:
            yield f"{title}: {line.row.caveat}"
        for model, result in line.results.items():
            if result.seen:
                yield f"{title}: {model} was trained or tuned on {result.seen:,} of the texts."
    yield from describe_comparability(build_results_table(runs))


def _list_supervised_caveats(runs: _Runs) -> Iterator[str]:
    caveats = (suite.supervised_caveat for *_, suite in _list_lines(runs) if suite)
    yield from dict.fromkeys(filter(None, caveats))
    yield from _list_caveats(runs)


class _Layout(NamedTuple):
    list_blocks: Callable[[_Runs], _Blocks]
    caption: str
    needs: str
    list_notes: Callable[[_Runs], Iterable[str]] = _list_caveats


DETAIL_TABLES = {
    "precision": _Layout(_list_precision, "Precision (P), recall (R) and F1, in percent.", "an F1"),
    "labels": _Layout(
        _list_labels,
        "The gold count of each label, with precision (P), recall (R) and F1 in percent.",
        "a scored field of labels",
    ),
    "supervised": _Layout(
        _list_supervised,
        "Scores in percent: of supervised systems, of the paper's prompted ones, and as measured.",
        "a benchmark of biore or ie with a supervised score",
        _list_supervised_caveats,
    ),
    "sizes": _Layout(
        _list_sizes,
        "The documents and gold records that were scored, and the sizes that the paper gives.",
        "a score",
        lambda _: (),
    ),
    "boundaries": _Layout(
        _list_boundaries,
        "The first mentions that differ from the gold only in their boundaries.",
        "a mention with wrong boundaries",
        lambda _: (),
    ),
}


def format_detail_table(name: str, runs: _Runs) -> TextTable:
    layout, rows, rules = DETAIL_TABLES[name], list[Row](), list[int]()
    for block in filter(None, layout.list_blocks(runs)):
        rules += [len(rows)] * bool(rows)
        rows += block
    if not rows:
        raise UsageError(f"the table '{name}' needs {layout.needs}, which none of these runs has")
    return TextTable.from_rows(rows, layout.caption, [*layout.list_notes(runs)], rules)
