"""Build a vocabulary's index once, and keep it under the hash of its files' content."""

import hashlib
import logging
import sqlite3
import weakref
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from filelock import FileLock

from spanwise.core import hooks
from spanwise.core.concepts import split_id
from spanwise.core.errors import UsageError
from spanwise.core.home import cache_home, make_private_folder
from spanwise.io.text import open_binary_file
from spanwise.io.vocabularies.entry import Scope, VocabularyEntry
from spanwise.io.vocabularies.read import read_vocabulary
from spanwise.steps.linking import index
from spanwise.steps.linking.index import VERSION, ConceptIndex, compute_idf
from spanwise.steps.linking.names import make_character_trigrams, make_name_lookup_key, split_words
from spanwise.steps.linking.substitutes import learn_interchangeable_words

log = logging.getLogger(__name__)


MAX_CONCEPTS = 4_000_000
"""The most concepts in one vocabulary, which leaves room for the whole of UMLS."""
_MAX_REPLACEMENTS = 20
"""The longest chain of obsolete concepts that replace each other. A longer one is a cycle."""
_SLOW_SIZE = 1_000_000
"""The bytes of vocabulary above which indexing takes long enough that the user is told."""
_NAMES_BETWEEN_REPORTS = 10_000
_PASSES = 4
"""How often the names are gone through after they have been read."""

_ShowProgress = Callable[[int, int | None], None]
"""A function of the names that are done, and of how many there are, if that is known."""


def build_vocabulary_index(
    database: sqlite3.Connection,
    files: Iterable[tuple[str, Iterable[VocabularyEntry]]],
    *,
    is_slow: bool = False,
) -> None:
    """Fill an empty SQLite database with the search index of a vocabulary, for entity linking.

    Each file's entries come with the file's name, for error messages. If it `is_slow`, its
    progress is shown.
    """
    database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {index.SCHEMA}")

    def show_progress(title: str) -> AbstractContextManager[_ShowProgress]:
        return (
            hooks.load_display().show_progress(title) if is_slow else nullcontext(lambda *_: None)
        )

    with show_progress("reading names") as show:
        count = _insert_vocabulary_entries(database, files, show)
    database.executescript(
        "CREATE INDEX by_local ON ids (local); CREATE INDEX by_key ON names (key);"
        "CREATE INDEX by_concept ON names (concept); CREATE INDEX by_owner ON ids (concept);"
    )
    database.execute("UPDATE concepts SET name = id WHERE name = ''")
    _redirect_obsolete_concepts(database)
    _note_habits_of_files(database)
    with show_progress("indexing names") as show:
        done = 0

        def read_names(query: str) -> Iterator[tuple[int, list[str]]]:
            nonlocal done
            for number, words in database.execute(query):
                yield number, words.split()
                if not (done := done + 1) % _NAMES_BETWEEN_REPORTS:
                    show(done // _PASSES, count)

        by_concept = partial(read_names, "SELECT concept, words FROM names ORDER BY concept")
        _index_word_statistics(database, by_concept)
        _build_trigram_index(database, read_names("SELECT number, words FROM names"), count)
    _index_concept_types(database)
    database.commit()


class _ConceptIdNumbering:
    """A map from a vocabulary's concept ids to integers, which unifies spellings of one id.

    D001241 is MESH:D001241, but a bare 25 may be any vocabulary's, and so is kept apart.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._count = 0

    def look_up(self, concept_id: str) -> tuple[int, bool]:
        """Return the integer assigned to a concept id, and whether it was assigned just now."""
        prefix, local = split_id(concept_id)
        key, twin = (f"{prefix}:{local}", f":{local}") if prefix else (f":{local}", f"*:{local}")
        known = self._numbers.get(key, None if local.isdigit() else self._numbers.get(twin))
        number = self._numbers[key] = self._count if known is None else known
        if prefix:
            self._numbers.setdefault(f"*:{local}", number)
        self._count += known is None
        return number, known is None


def _insert_vocabulary_entries(
    database: sqlite3.Connection,
    files: Iterable[tuple[str, Iterable[VocabularyEntry]]],
    show: _ShowProgress,
) -> int:
    """Store each entry's concept, ids and names, and return the number of names."""
    numbers = _ConceptIdNumbering()
    count = reported = 0
    for position, (file, entries) in enumerate(files):
        for entry in entries:
            concept, is_new = numbers.look_up(entry.id)
            if concept >= MAX_CONCEPTS:
                raise UsageError(
                    f"{file} has more than {MAX_CONCEPTS:,} concepts; keep only those that you "
                    "need, such as the genes of one species"
                )
            is_first_name = _merge_concept_row(database, concept, entry, is_new)
            ids = [entry.id, *entry.other_ids]
            database.executemany(
                "INSERT INTO ids VALUES (?, ?, ?, ?)",
                [(split_id(id_)[1], id_, concept, id_ == entry.id) for id_ in ids],
            )
            for text, scope in _list_names(entry, is_first_name).items():
                if words := split_words(text):
                    name = make_name_lookup_key(words), " ".join(words), text
                    row = count, *name, concept, scope, position
                    database.execute("INSERT INTO names VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                    count += 1
            if count - reported > _NAMES_BETWEEN_REPORTS:
                show(reported := count, None)
    return count


def _merge_concept_row(
    database: sqlite3.Connection, number: int, entry: VocabularyEntry, is_new: bool
) -> bool:
    """Store an entry's concept or add to it, and tell whether the entry is the first to name it."""
    name = types = ""
    if is_new:
        heir = entry.replacements[0] if len(entry.replacements) == 1 else None
        row = number, entry.id, name, types, entry.is_obsolete, heir
        database.execute("INSERT INTO concepts VALUES (?, ?, ?, ?, ?, ?)", row)
    else:
        query = "SELECT name, types FROM concepts WHERE number = ?"
        name, types = database.execute(query, [number]).fetchone()
    types = "|".join(sorted({*map(str.casefold, entry.types), *types.split("|")} - {""}))
    update = "UPDATE concepts SET name = ?, types = ? WHERE number = ?"
    database.execute(update, [name or entry.name, types, number])
    return not name


def _list_names(entry: VocabularyEntry, is_first_name: bool) -> dict[str, Scope]:
    """Return each of an entry's distinct names with its closest scope."""
    name = entry.name.removeprefix("obsolete ") if entry.is_obsolete else entry.name
    names = [(name, Scope.PREFERRED if is_first_name else Scope.EXACT), *entry.synonyms]
    return dict(sorted(names, key=itemgetter(1), reverse=True))


def _redirect_obsolete_concepts(database: sqlite3.Connection) -> None:
    """Give the names and the ids of each obsolete concept to the concept that replaces it."""
    query = "SELECT number, replaced_by FROM concepts WHERE is_obsolete AND replaced_by NOT NULL"
    waiting = database.execute(query).fetchall()
    concepts = ConceptIndex(database)
    for _ in range(_MAX_REPLACEMENTS):
        pending, waiting = waiting, []
        for number, replaced_by in pending:
            heirs = concepts.find_concepts(replaced_by)
            if len(heirs) != 1 or heirs[0].is_obsolete:
                waiting.append((number, replaced_by))
                continue
            query = "SELECT concept FROM ids WHERE local = ? AND id = ? AND is_main"
            (heir,) = database.execute(query, [split_id(heirs[0].id)[1], heirs[0].id]).fetchone()
            database.execute(
                "UPDATE ids SET concept = ?, is_main = 0 WHERE concept = ?", [heir, number]
            )
            database.execute(
                "UPDATE names SET concept = ?, scope = max(scope, ?) WHERE concept = ?",
                [heir, Scope.NARROW, number],
            )
        if len(waiting) == len(pending):
            return


def _note_habits_of_files(database: sqlite3.Connection) -> None:
    """Find the marks that a file puts on nearly all of its names, and that so tell nothing.

    Some files write in capitals. Others, such as ChEBI, call almost every synonym only related.
    """
    database.executescript(
        f"""
        INSERT INTO files_in_capitals SELECT file FROM names
        WHERE text GLOB '*{"[A-Za-z]" * 7}*' GROUP BY file HAVING avg(text = upper(text)) > 0.5;

        UPDATE names SET scope = {Scope.NARROW} WHERE scope = {Scope.RELATED} AND file IN (
            SELECT file FROM names WHERE scope != {Scope.PREFERRED}
            GROUP BY file HAVING avg(scope = {Scope.RELATED}) > 0.75
        );
        """
    )


def _index_word_statistics(
    database: sqlite3.Connection, read_names: Callable[[], Iterator[tuple[int, list[str]]]]
) -> None:
    def read_concepts() -> Iterator[list[list[str]]]:
        for _, names in groupby(read_names(), itemgetter(0)):
            yield [words for _, words in names]

    counts = Counter[str]()
    for names in read_concepts():
        counts.update({word for words in names for word in words})
    database.executemany("INSERT INTO words VALUES (?, ?)", sorted(counts.items()))
    substitutes = learn_interchangeable_words(read_concepts)
    database.executemany("INSERT INTO substitutes VALUES (?, ?, ?)", substitutes)


def _build_trigram_index(
    database: sqlite3.Connection, names: Iterable[tuple[int, list[str]]], count: int
) -> None:
    postings: dict[str, array[int]] = defaultdict(partial(array, "i"))
    for number, words in names:
        for trigram in make_character_trigrams(words):
            postings[trigram].append(number)
    squares = np.zeros(count)
    for trigram, numbers in sorted(postings.items()):
        squares[np.frombuffer(numbers, np.int32)] += compute_idf(len(numbers), count) ** 2
        database.execute("INSERT INTO trigrams VALUES (?, ?, ?)", [trigram, len(numbers), numbers])
    norms = np.sqrt(squares).astype(np.float32)
    database.execute("INSERT INTO arrays VALUES ('norms', ?)", [norms.tobytes()])


def _index_concept_types(database: sqlite3.Connection) -> None:
    rows = database.execute(
        "SELECT types FROM names JOIN concepts ON concepts.number = concept ORDER BY names.number"
    )
    numbers: dict[str, int] = {}
    of_names = array("i", (numbers.setdefault(types, len(numbers)) for (types,) in rows))
    database.executemany("INSERT INTO type_sets VALUES (?, ?)", enumerate(numbers))
    database.execute("INSERT INTO arrays VALUES ('type_sets', ?)", [of_names.tobytes()])


def hash_vocabulary_files(paths: Sequence[Path]) -> str:
    """Hash the content of a vocabulary's files, regardless of their names and of gzipping."""
    whole = hashlib.sha256()
    for path in paths:
        with open_binary_file(path) as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def open_vocabulary_index(paths: Sequence[Path], digest: str, language: str) -> ConceptIndex:
    """Open a vocabulary's cached search index, building it first if it is missing or damaged."""
    folder = cache_home() / "vocabularies"
    cached = folder / f"{digest[:32]}-{language}-{VERSION}.sqlite"
    with suppress(sqlite3.Error):
        return _open_sqlite_index_read_only(cached)
    try:
        make_private_folder(folder.name)
        with FileLock(cached.with_suffix(".lock")):
            with suppress(sqlite3.Error):
                return _open_sqlite_index_read_only(cached)  # Another process has just built it.
            _write_vocabulary_index_file(paths, language, cached)
            return _open_sqlite_index_read_only(cached)
    except (OSError, sqlite3.Error) as error:
        raise UsageError(
            f"cannot keep the vocabulary's index in {folder}: {error}; "
            "make room there, or point SPANWISE_HOME at another folder"
        ) from None


def _write_vocabulary_index_file(paths: Sequence[Path], language: str, cached: Path) -> None:
    if is_slow := sum(path.stat().st_size for path in paths) > _SLOW_SIZE:
        log.info("Indexing %s (once)", ", ".join(path.name for path in paths))
    temporary = cached.with_suffix(".part")
    temporary.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(temporary)) as database:
            files = ((str(path), read_vocabulary(path, language)) for path in paths)
            build_vocabulary_index(database, files, is_slow=is_slow)
        temporary.replace(cached)
    finally:
        temporary.unlink(missing_ok=True)


def _open_sqlite_index_read_only(cached: Path) -> ConceptIndex:
    address = f"{cached.absolute().as_uri()}?mode=ro&immutable=1"
    index = ConceptIndex(database := sqlite3.connect(address, uri=True, check_same_thread=False))
    weakref.finalize(index, database.close)
    index.weigh_trigram("")  # This reads from the end of the file, and so finds one that was cut.
    return index
