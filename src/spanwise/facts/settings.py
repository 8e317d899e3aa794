"""The settings that say what is counted, and what is known of its errors."""

from typing import Annotated

from spanwise.core.settings import COMMA_SEPARATED, DocumentSource, FilePath, Flag, Settings


class FactSettings(Settings):
    heading = "Counting"
    section = "facts"

    by: Annotated[tuple[str, ...], Flag("FIELD,FIELD"), COMMA_SEPARATED] = ()
    """The fields that make a fact. `month` and `year` are those of the document's date, and
    FIELD:month is that of a date field. Default: all fields but free text."""
    verdicts: Annotated[FilePath | None, Flag("FILE")] = None
    """A table of facts with a column `verdict`. Rejected facts are left out."""
    accepted_only: bool = False
    """Also leave out the facts that have no verdict yet."""
    gold: DocumentSource = None
    """A random sample of the documents as people corrected them, from which each fact gets an
    estimate of its true count, with a 95% interval."""
