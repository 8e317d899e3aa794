"""Show a study's findings on the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType

from spanwise.display.formatting import format_interval, percent
from spanwise.display.terminal.console import plain
from spanwise.display.terminal.scores import table
from spanwise.evaluation.means import Spread
from spanwise.evaluation.studies.findings import Findings

_SPREAD = ("mean", "95% interval", "max", "min", "std")


def show_requests(requests: Mapping[str, Mapping[str, int]]) -> RenderableType:
    stages = list(dict.fromkeys(stage for each in requests.values() for stage in each))
    made = table(["requests"], [*(stage.replace("-", " ") for stage in stages), "all"])
    rows = {name: [each.get(stage, 0) for stage in stages] for name, each in requests.items()}
    if len(rows) > 1:
        rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    for name, counts in rows.items():
        made.add_row(plain(name), *(f"{count:,}" for count in [*counts, sum(counts)]))
    return made


def show_side_by_side(studies: Sequence[Findings]) -> RenderableType:
    """Show each stage's mean and standard deviation, with a column for each model."""
    models = list(dict.fromkeys(each.system.name for each in studies))
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for study in studies:
        for stage, each in study.settings.items():
            figures = f"{percent(each.score.mean)} ± {percent(each.score.deviation)}"
            cells.setdefault((study.benchmark, stage), {})[study.system.name] = figures
    made = table(["mean ± std", "stage"], models)
    for names, own in cells.items():
        made.add_row(*map(plain, names), *(own.get(model, percent(None)) for model in models))
    return made


def show_findings(found: Findings) -> RenderableType:
    notes = (plain(note, "dim") for note in _notes(found))
    return Group(_settings(found), "", *_probes(found), _counts(found), "", *notes)


def _settings(found: Findings) -> RenderableType:
    published = any(each.published is not None for each in found.settings.values())
    headings = list(_SPREAD)
    if published:
        headings.append("paper")
    if found.record:
        headings.append("% of record")
    made = table([f"{found.benchmark} with {found.system.name}"], headings)
    for stage, each in found.settings.items():
        beside = [percent(each.published)] if published else []
        if found.record:
            beside.append(percent(each.ratio))
        made.add_row(plain(stage, "bold"), *_spread(each.score), *beside)
        if each.soft and each.gain:
            beside = [percent(each.published_soft)] if published else []
            made.add_row("  soft", *_spread(each.soft), *beside)
            made.add_row("  gain", *_spread(each.gain))
    return made


def _probes(found: Findings) -> list[RenderableType]:
    made = table(["zero-shot probes"], _SPREAD)
    if context := found.irrelevant_context:
        made.add_row("with irrelevant context", *_spread(context.score))
        made.add_row("  change", *_spread(context.change))
    if split := found.head_and_tail:
        for name, side in (("head", split.head), ("tail", split.tail)):
            made.add_row(f"{name} ({len(side.types)} types, {side.gold:,} gold)", *_spread(side.f1))
        made.add_row("  tail as % of head", percent(split.ratio))
    if swap := found.swap:
        made.add_row(f"{swap.pairs:,} swapped pairs, %")
        for fate, share in swap.shares.items():
            made.add_row(f"  {fate.replace('_', ' ')}", *_spread(share))
    return [made, ""] if made.row_count else []


def _counts(found: Findings) -> RenderableType:
    invalid = found.invalid
    errors = sum(found.error_types.values())
    shares = [
        ("invalid answers, before correction", invalid.before_correction, invalid.answers),
        ("invalid answers, after correction", invalid.after_correction, invalid.answers),
        *((f"errors: {k.replace('_', ' ')}", n, errors) for k, n in found.error_types.items()),
    ]
    made = table(["all zero-shot runs"], ["count", "of", "%"])
    for title, count, total in shares:
        made.add_row(
            title, f"{count:,}", f"{total:,}", percent(100 * count / total if total else None)
        )
    return made


def _notes(found: Findings) -> Iterator[str]:
    yield f"{found.documents:,} documents. Intervals are over these; max, min and std over runs."
    wording = found.wording
    if found.demonstrations:
        how = f"the best on {wording.documents} documents of {wording.chosen_on}"
        yield (
            f"Groups of {found.shots} from {found.demonstrations}, with wording {wording.number}: "
            f"{how if wording.chosen_on else 'not chosen by score'}."
        )
    if found.demonstrations and any(each.published for each in found.settings.values()):
        yield "The paper chose its wording on the test set."
    if context := found.irrelevant_context:
        yield f"Irrelevant context: a pool of {context.sentences:,} from {context.origin}."
    if split := found.head_and_tail:
        yield f"A head {split.field} has more than {split.k:,} instances in {split.counted_in}."
    if found.record:
        yield f"The supervised record is {found.record}."
    if found.departures:
        yield f"Not comparable with the paper: {', '.join(found.departures)}."


def _spread(spread: Spread) -> list[str]:
    others = map(percent, (spread.max, spread.min, spread.deviation))
    return [percent(spread.mean), format_interval(spread.interval), *others]
