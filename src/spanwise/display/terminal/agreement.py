"""Show on the terminal how far several people agree."""

from collections.abc import Mapping

from rich.console import Group, RenderableType

from spanwise.display.formatting import MISSING, format_interval, format_percent
from spanwise.display.terminal.console import make_table, to_plain_text
from spanwise.scoring.agreement import Agreement, Estimate, PairAgreement

_F1 = ("F1", "95% interval")


def render_agreement(agreement: Agreement) -> RenderableType:
    """Render a row for each pair of people and for all, and then for each label and field."""
    people = make_table(
        ["files"], ["documents", *_F1, *(["kappa", _F1[1]] if agreement.kappa else [])]
    )
    for pair in agreement.pairs:
        people.add_row(to_plain_text(" and ".join(pair.names)), *_format_figures(pair))
    if len(agreement.pairs) > 1:
        people.add_section()
        people.add_row(to_plain_text("all", "bold"), *_format_figures(agreement))
    parts: list[RenderableType] = [people]
    for title, estimates in (*agreement.labels.items(), ("field", agreement.fields)):
        parts += ["", _tabulate(title, estimates)] if estimates else []
    return Group(*parts)


def _tabulate(title: str, estimates: Mapping[str, Estimate]) -> RenderableType:
    table = make_table([title], _F1)
    for name, f1 in estimates.items():
        table.add_row(to_plain_text(name), format_percent(f1.value), format_interval(f1.interval))
    return table


def _format_figures(figures: Agreement | PairAgreement) -> list[str]:
    f1, kappa = figures.f1, figures.kappa
    cells = [f"{figures.documents:,}", format_percent(f1.value), format_interval(f1.interval)]
    if kappa:
        cells.append(MISSING if kappa.value is None else f"{kappa.value:.2f}")
        cells.append(" to ".join(f"{end:.2f}" for end in kappa.interval or ()) or MISSING)
    return cells
