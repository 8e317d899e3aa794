"""Read Re-TACRED from TACRED's file, and a patch with the new label of each pair that is kept."""

from pathlib import Path

from spanwise.benchmarks.readers import layouts
from spanwise.core.document import Document
from spanwise.io.located import Located
from spanwise.io.syntax.json import read_objects, read_value
from spanwise.io.syntax.rows import expecting


def read(files: list[Path], split: str) -> list[Document]:
    pairs, patch = files
    with expecting(patch, "one object, from each id to its label"):
        labels = dict(read_value(patch).items())
    kept = []
    for row in read_objects(pairs):
        with expecting(row.location, "the TACRED layout"):
            if label := labels.get(row.value["id"]):
                kept.append(Located(row.location, row.value | {"relation": label}))
    return layouts.convert(kept, split)
