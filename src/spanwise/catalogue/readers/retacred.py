"""Read Re-TACRED from TACRED's file, and a patch with the new label of each pair that is kept."""

from pathlib import Path

from spanwise.catalogue.readers import layouts
from spanwise.core.document import Document
from spanwise.formats.located import Located
from spanwise.formats.syntax.json import read_objects, read_value
from spanwise.formats.syntax.rows import expecting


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
