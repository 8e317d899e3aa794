"""Show a study's findings on the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType

from spanwise.display.formatting import MISSING, format_interval, format_percent
from spanwise.display.terminal.console import make_table, to_plain_text
from spanwise.evaluation.studies.findings import PromptStudyResults
from spanwise.scoring.means import ScoreStatistics

_SPREAD_HEADINGS = ("mean", "95% interval", "max", "min", "std")


def render_study_request_counts(requests: Mapping[str, Mapping[str, int]]) -> RenderableType:
    stages = list(dict.fromkeys(stage for by_stage in requests.values() for stage in by_stage))
    table = make_table(["requests"], [*(stage.replace("-", " ") for stage in stages), "all"])
    rows = {
        name: [by_stage.get(stage, 0) for stage in stages] for name, by_stage in requests.items()
    }
    if len(rows) > 1:
        rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    for name, counts in rows.items():
        table.add_row(to_plain_text(name), *(f"{count:,}" for count in [*counts, sum(counts)]))
    return table


def render_model_studies_side_by_side(studies: Sequence[PromptStudyResults]) -> RenderableType:
    """Tabulate each model's mean ± deviation in each prompting setup, such as few-shot."""
    models = list(dict.fromkeys(study.system.name for study in studies))
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for study in studies:
        for stage, setting in study.settings.items():
            figures = " ± ".join(map(format_percent, (setting.score.mean, setting.score.deviation)))
            cells.setdefault((study.benchmark, stage), {})[study.system.name] = figures
    table = make_table(["mean ± std", "stage"], models)
    for names, by_model in cells.items():
        table.add_row(
            *map(to_plain_text, names), *(by_model.get(model, MISSING) for model in models)
        )
    return table


def render_prompt_study_results(findings: PromptStudyResults) -> RenderableType:
    notes = (to_plain_text(note, "dim") for note in _list_study_footnotes(findings))
    tables = (
        _render_study_stage_scores(findings),
        "",
        *_render_robustness_probe_scores(findings),
        _render_study_error_counts(findings),
    )
    return Group(*tables, "", *notes)


def _render_study_stage_scores(findings: PromptStudyResults) -> RenderableType:
    published = any(setting.published is not None for setting in findings.settings.values())
    headings = list(_SPREAD_HEADINGS)
    if published:
        headings.append("paper")
    if findings.record:
        headings.append("% of record")
    table = make_table([f"{findings.benchmark} with {findings.system.name}"], headings)
    for stage, setting in findings.settings.items():
        beside = [format_percent(setting.published)] if published else []
        if findings.record:
            beside.append(format_percent(setting.ratio))
        table.add_row(
            to_plain_text(stage, "bold"), *_format_score_statistics(setting.score), *beside
        )
        if setting.soft and setting.gain:
            beside = [format_percent(setting.published_soft)] if published else []
            table.add_row("  soft", *_format_score_statistics(setting.soft), *beside)
            table.add_row("  gain", *_format_score_statistics(setting.gain))
    return table


def _render_robustness_probe_scores(findings: PromptStudyResults) -> list[RenderableType]:
    table = make_table(["zero-shot probes"], _SPREAD_HEADINGS)
    if context := findings.irrelevant_context:
        table.add_row("with irrelevant context", *_format_score_statistics(context.score))
        table.add_row("  change", *_format_score_statistics(context.change))
    if split := findings.head_and_tail:
        for name, side in (("head", split.head), ("tail", split.tail)):
            title = f"{name} ({len(side.types)} types, {side.gold:,} gold)"
            table.add_row(title, *_format_score_statistics(side.f1))
        table.add_row("  tail as % of head", format_percent(split.ratio))
    if swap := findings.swap:
        table.add_row(f"{swap.pairs:,} swapped pairs, %")
        for fate, share in swap.shares.items():
            table.add_row(f"  {fate.replace('_', ' ')}", *_format_score_statistics(share))
    return [table, ""] if table.row_count else []


def _render_study_error_counts(findings: PromptStudyResults) -> RenderableType:
    invalid = findings.invalid
    errors = sum(findings.error_types.values())
    shares = [
        ("invalid answers, before correction", invalid.before_correction, invalid.answers),
        ("invalid answers, after correction", invalid.after_correction, invalid.answers),
    ]
    for kind, count in findings.error_types.items():
        shares.append((f"errors: {kind.replace('_', ' ')}", count, errors))
    table = make_table(["all zero-shot runs"], ["count", "of", "%"])
    for title, count, total in shares:
        share = 100 * count / total if total else None
        table.add_row(title, f"{count:,}", f"{total:,}", format_percent(share))
    return table


def _list_study_footnotes(findings: PromptStudyResults) -> Iterator[str]:
    yield f"{findings.documents:,} documents. Intervals are over these; max, min and std over runs."
    wording = findings.wording
    if findings.demonstrations:
        how = f"the best on {wording.documents} documents of {wording.chosen_on}"
        groups = f"Groups of {findings.shots} from {findings.demonstrations}"
        how = how if wording.chosen_on else "not chosen by score"
        yield f"{groups}, with wording {wording.number}: {how}."
    if findings.demonstrations and any(setting.published for setting in findings.settings.values()):
        yield "The paper chose its wording on the test set."
    if context := findings.irrelevant_context:
        yield f"Irrelevant context: a pool of {context.sentences:,} from {context.origin}."
    if split := findings.head_and_tail:
        yield f"A head {split.field} has more than {split.k:,} instances in {split.counted_in}."
    if findings.record:
        yield f"The supervised record is {findings.record}."
    if findings.departures:
        yield f"Not comparable with the paper: {', '.join(findings.departures)}."


def _format_score_statistics(spread: ScoreStatistics) -> list[str]:
    others = map(format_percent, (spread.max, spread.min, spread.deviation))
    return [format_percent(spread.mean), format_interval(spread.interval), *others]
