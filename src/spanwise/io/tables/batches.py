"""Cut a long table into batches of whole documents, however its rows were sorted."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter

from spanwise.io.located import Located
from spanwise.io.tables.columns import NamedRow

_ROWS_IN_BATCH = 2000


def batch_rows_by_document(rows: Iterable[NamedRow], id_column: str) -> Iterator[list[NamedRow]]:
    """Yield the rows with each id together, in the order in which the ids first appear.

    They wait in a temporary database. A row without an id belongs with the one above it.
    """
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE rows (id, location, cells)")
        document_id = None
        for row in rows:
            if (stated := row.value.get(id_column)) is not None:
                document_id = repr(str(stated))
            values = document_id, json.dumps(row.location), json.dumps(row.value)
            database.execute("INSERT INTO rows VALUES (?, ?, ?)", values)
        ordered = database.execute(
            "SELECT min(rowid) OVER (PARTITION BY id) AS first, location, cells FROM rows "
            "ORDER BY first, rowid"
        )
        batch: list[NamedRow] = []
        for _, group in groupby(ordered, itemgetter(0)):
            if len(batch) >= _ROWS_IN_BATCH:
                yield batch
                batch = []
            batch += (Located(json.loads(where), json.loads(cells)) for _, where, cells in group)
        yield batch
