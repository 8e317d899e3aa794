"""`spanwise compare`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import explained


def command(
    a: Annotated[Path, typer.Argument(help="The folder of a run, or of a suite's runs.")],
    b: Annotated[Path, typer.Argument(help="Another, of the same documents.")],
    as_json: options.Json = False,
) -> None:
    """Tell whether two runs differ by more than noise, and where."""
    from spanwise.core.errors import UsageError
    from spanwise.evaluation.comparison import compare
    from spanwise.evaluation.stored import Run, folders_in
    from spanwise.report.terminal.comparison import show_comparison
    from spanwise.report.terminal.console import console

    with explained():
        first, second = (list(folders_in([path])) for path in (a, b))
        if len(first) + len(second) > 2 and [f.name for f in first] != [f.name for f in second]:
            raise UsageError(f"{a} and {b} hold different runs; name one run of each")
        found = [compare(Run.read(x), Run.read(y)) for x, y in zip(first, second, strict=True)]
        if as_json:
            results = [contrast.to_dict() for each in found for contrast in each.contrasts]
            runs = [
                {"settings": each.settings, "changed": [*map(asdict, each.changed)]}
                for each in found
            ]
            print(json.dumps({"results": results, "runs": runs}, ensure_ascii=False))
        else:
            for each in found:
                console().print(show_comparison(each), "")
