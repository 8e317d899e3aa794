"""List the names that got no id, so that a curator can add them as synonyms."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from spanwise.core.document import Document
from spanwise.core.fields import mentions_by_field
from spanwise.core.task import Task
from spanwise.core.text.search import caseless
from spanwise.io.tables.sheet import Sheet

_COLUMNS = ("name", "id", "field", "mentions", "link", "candidates")


def list_unlinked(task: Task, documents: Iterable[Document]) -> Sheet:
    """Return a row for each name, the commonest first. Its `id` is left for a person to fill in."""
    found = defaultdict(list)
    for document in documents:
        for path, _, mention, _ in mentions_by_field(document.records, task.all_fields):
            if mention.link and not mention.ids:
                words = " ".join(mention.words.split())
                found[path, caseless(words)].append((words, mention.link))
    rows = []
    for (path, _), uses in sorted(found.items(), key=lambda each: (-len(each[1]), each[0])):
        (((words, link), _),) = Counter(uses).most_common(1)
        candidates = "; ".join(f"{each.id} {each.name}" for each in link.candidates)
        rows.append([words, None, path, len(uses), link.method, candidates or None])
    return Sheet(_COLUMNS, rows)
