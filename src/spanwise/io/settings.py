"""The settings that say how input files are read."""

from typing import Annotated

from spanwise.core.settings import COMMA_SEPARATED, Flag, Settings


class InputSettings(Settings):
    heading = "Input"
    section = "input"

    text_column: Annotated[str | None, Flag("NAME")] = None
    """The column or key that holds the text."""
    id_column: Annotated[str | None, Flag("NAME")] = None
    """The column or key that holds the id."""
    encoding: Annotated[str | None, Flag("NAME")] = None
    """The encoding of text files, such as windows-1251. Default: detected."""
    sections: Annotated[tuple[str, ...], Flag("NAMES"), COMMA_SEPARATED] = ()
    """Read only these sections of articles, as in abstract,results."""
    lines: bool = False
    """Make each line of plain text a document of its own."""
