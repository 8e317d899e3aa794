"""Display results in a notebook."""

import html
from collections.abc import Iterable
from dataclasses import dataclass

from spanwise.core.document import Document
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.stored import Run
from spanwise.report.pages.page import documents_page, report_page


@dataclass(frozen=True, repr=False)
class Display:
    html: str
    """This is a whole page, which can also be saved as a file."""
    height: int = 700

    def _repr_html_(self) -> str:
        """Wrap the page in a frame, so that its styles and the notebook's cannot clash."""
        style = f"width:100%;height:{self.height}px;border:0"
        frame = f'sandbox="allow-scripts allow-downloads" style="{style}"'
        return f'<iframe title="spanwise" {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def display(shown: Evaluation | Document | Iterable[Document]) -> Display:
    if isinstance(shown, Evaluation):
        return Display(report_page([Run(shown)]))
    if isinstance(shown, Document):
        return Display(documents_page([shown], None), 300)
    return Display(documents_page(shown, None))
