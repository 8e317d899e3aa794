"""Lay out studies as the tables of Han et al. (2023), with a row for each task and model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

from spanwise.core.errors import UsageError
from spanwise.display.table import Row, TextTable, ungrouped
from spanwise.evaluation.folder import ZERO_SHOT
from spanwise.evaluation.studies.figures import Spread, StudyFigures
from spanwise.scoring.analysis.errors import ErrorType


def _divide(part: float | None, whole: float | None) -> float | None:
    return 100 * part / whole if part is not None and whole else None


def _list_prompts(figures: StudyFigures) -> Iterator[Row]:
    zero_shot = figures.hard[ZERO_SHOT]
    row: Row = {("", "supervised"): figures.supervised}
    row["", "ratio"] = _divide(zero_shot.mean, figures.supervised)
    row[ZERO_SHOT, "max"] = zero_shot.max
    for stage, spread in figures.hard.items():
        row |= {(stage, "mean"): spread.mean, (stage, "SD"): spread.deviation}
    yield row


def _list_spread(figures: StudyFigures) -> Iterator[Row]:
    for match, stages in {"hard": figures.hard, "soft": figures.soft}.items():
        row: Row = {("", "match"): match}
        for stage, spread in stages.items():
            row |= {
                (stage, name): each
                for name, each in zip(("max", "min", "mean", "SD"), spread, strict=True)
            }
        yield from [row] * bool(stages)


def _compare(figures: StudyFigures, before: str, after: str, score: float | None) -> Iterator[Row]:
    if score is not None and (plain := figures.hard[ZERO_SHOT].mean) is not None:
        change = score - plain
        cells = {
            before: plain,
            after: score,
            "change": change,
            "change (%)": _divide(change, plain),
        }
        yield ungrouped(cells)


def _list_soft(figures: StudyFigures) -> Iterator[Row]:
    return _compare(figures, "hard", "soft", figures.soft.get(ZERO_SHOT, Spread()).mean)


def _list_context(figures: StudyFigures) -> Iterator[Row]:
    return _compare(figures, "without", "with", next(iter(figures.context), None))


def _list_invalid(figures: StudyFigures) -> Iterator[Row]:
    for texts, share in filter(None, [figures.invalid]):
        yield ungrouped({"texts": f"{texts:.0f}", "invalid (%)": share})


def _list_types(figures: StudyFigures) -> Iterator[Row]:
    for head, tail, *counts in filter(None, [figures.types]):
        sizes = zip(("K", "head types", "tail types"), map(str, counts), strict=True)
        yield ungrouped({"head": head, "tail": tail, "ratio": _divide(tail, head), **dict(sizes)})


def _list_swap(figures: StudyFigures) -> Iterator[Row]:
    for pairs, changed in filter(None, [figures.swap]):
        yield ungrouped({"pairs": f"{pairs:.0f}", "changed (%)": changed})


def _list_errors(figures: StudyFigures) -> Iterator[Row]:
    if total := sum(filter(None, figures.errors)):
        counts = zip(get_args(ErrorType), figures.errors, strict=True)
        shares = {kind.replace("_", " "): _divide(count, total) for kind, count in counts}
        yield ungrouped({"errors": f"{total:.0f}", **shares})


class _Layout(NamedTuple):
    list_rows: Callable[[StudyFigures], Iterator[Row]]
    caption: str


STUDY_TABLES = {
    "prompts": _Layout(
        _list_prompts,
        "Scores over wordings (zero-shot) or draws of demonstrations. The ratio is the zero-shot "
        "mean as a percentage of the best supervised score.",
    ),
    "soft": _Layout(_list_soft, "Mean zero-shot scores with hard and with soft matching."),
    "invalid": _Layout(_list_invalid, "The share of texts whose first zero-shot reply is invalid."),
    "context": _Layout(_list_context, "Mean zero-shot scores without and with irrelevant context."),
    "types": _Layout(
        _list_types,
        "Mean zero-shot scores of frequent (head) and rare (tail) types. The ratio is the tail's "
        "as a percentage of the head's. A head type has more than K training records.",
    ),
    "swap": _Layout(
        _list_swap, "The share of related pairs that become “no relation” when they are swapped."
    ),
    "errors": _Layout(
        _list_errors, "The errors of all zero-shot runs, and each type's percentage."
    ),
    "spread": _Layout(_list_spread, "Scores over wordings (zero-shot) or draws of demonstrations."),
}


def format_study_table(name: str, studies: Sequence[Mapping[str, Any]]) -> TextTable:
    """Make one of the tables from the contents of some study.json files."""
    layout, by_task = STUDY_TABLES[name], defaultdict(list)
    for study in studies:
        by_task[study["benchmark"]].append(study)
    rows: list[Row] = []
    rules: list[int] = []
    notes: list[str] = []
    departures: dict[str, dict[str, None]] = defaultdict(dict)
    for task, own in by_task.items():
        measured = [
            each for each in map(StudyFigures.from_study, own) if any(layout.list_rows(each))
        ]
        published = next(filter(None, map(StudyFigures.from_paper, own)), None)
        rules += [len(rows)] * bool(rows and measured)
        for figures in filter(None, [*measured, published] if measured else ()):
            named = ungrouped({"task": task, "model": figures.model})
            rows += [named | row for row in layout.list_rows(figures)]
            departures[figures.model] |= dict.fromkeys(figures.departures)
            notes += [f"{task}: {figures.caveat}"] * bool(figures.caveat)
    if not rows:
        raise UsageError(f"no study here has the figures of the table '{name}'; run spanwise study")
    most = max(study["documents"] for study in studies)
    notes += [
        f"Not comparable with the paper ({model}): {', '.join(reasons)}."
        for model, reasons in departures.items()
        if reasons
    ]
    notes.append(f"No measured figure is of more than {most:,} documents.")
    return TextTable.from_rows(rows, layout.caption, notes, rules)
