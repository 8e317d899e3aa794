"""Build a vocabulary's index once, and keep it under the hash of its files' content."""

import hashlib
import logging
import sqlite3
import weakref
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from filelock import FileLock

from spanwise.core.concepts import split_id
from spanwise.core.errors import UsageError
from spanwise.core.home import cache_home, make_private_folder
from spanwise.io.text import open_binary_file
from spanwise.io.vocabularies.entry import VocabularyEntry
from spanwise.io.vocabularies.read import read_vocabulary
from spanwise.steps.linking import index
from spanwise.steps.linking.index import VERSION, ConceptIndex, compute_idf
from spanwise.steps.linking.names import make_character_trigrams, make_name_lookup_key, split_words
from spanwise.steps.linking.similarity import learn_interchangeable_words

log = logging.getLogger(__name__)


MAX_CONCEPTS = 2_000_000
_MAX_REPLACEMENTS = 20
"""The longest chain of obsolete concepts that replace each other. A longer one is a cycle."""
_SLOW_SIZE = 1_000_000
"""The bytes of vocabulary above which indexing takes long enough that the user is told."""


def build_vocabulary_index(
    database: sqlite3.Connection, files: Iterable[tuple[str, Iterable[VocabularyEntry]]]
) -> None:
    """Fill an empty SQLite database with the search index of a vocabulary, for entity linking.

    Each file's entries come with the file's name, for error messages.
    """
    database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {index.SCHEMA}")
    _insert_vocabulary_entries(database, files)
    database.executescript(
        "CREATE INDEX by_local ON ids (local); CREATE INDEX by_key ON names (key);"
        "CREATE INDEX by_concept ON names (concept); CREATE INDEX by_owner ON ids (concept);"
    )
    _redirect_obsolete_concepts(database)
    _index_word_statistics(database)
    _build_trigram_index(database)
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
    database: sqlite3.Connection, files: Iterable[tuple[str, Iterable[VocabularyEntry]]]
) -> None:
    numbers = _ConceptIdNumbering()
    count = 0
    for position, (file, entries) in enumerate(files):
        for entry in entries:
            concept, is_new = numbers.look_up(entry.id)
            if is_new:
                _insert_concept_row(database, concept, entry)
            if concept >= MAX_CONCEPTS:
                raise UsageError(
                    f"{file} has more than {MAX_CONCEPTS:,} concepts; keep only those that you "
                    "need, such as the genes of one species"
                )
            ids = [entry.id, *entry.other_ids]
            database.executemany(
                "INSERT INTO ids VALUES (?, ?, ?, ?)",
                [(split_id(id_)[1], id_, concept, id_ == entry.id) for id_ in ids],
            )
            names = [
                (
                    number,
                    make_name_lookup_key(words),
                    " ".join(words),
                    text,
                    concept,
                    rank,
                    position,
                )
                for number, (words, text, rank) in enumerate(
                    _rank_concept_names(entry, is_new), count
                )
            ]
            database.executemany("INSERT INTO names VALUES (?, ?, ?, ?, ?, ?, ?)", names)
            count += len(names)


def _insert_concept_row(database: sqlite3.Connection, number: int, entry: VocabularyEntry) -> None:
    types = "|".join(sorted({name.casefold() for name in entry.types}))
    row = number, entry.id, entry.name or entry.id, types, entry.is_obsolete, entry.replaced_by
    database.execute("INSERT INTO concepts VALUES (?, ?, ?, ?, ?, ?)", row)


def _rank_concept_names(
    entry: VocabularyEntry, is_new: bool
) -> Iterator[tuple[list[str], str, int]]:
    ranks = dict.fromkeys(entry.related, index.RELATED)
    ranks |= dict.fromkeys(entry.synonyms, index.SYNONYM)
    name = entry.name.removeprefix("obsolete ") if entry.is_obsolete else entry.name
    ranks[name] = index.PREFERRED if is_new else index.SYNONYM
    for text, rank in ranks.items():
        if words := split_words(text):
            yield words, text, index.OBSOLETE if entry.is_obsolete else rank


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
                "UPDATE names SET concept = ?, rank = ? WHERE concept = ?",
                [heir, index.FORMER, number],
            )
        if len(waiting) == len(pending):
            return


def _read_concept_name_words(database: sqlite3.Connection) -> Iterator[list[list[str]]]:
    """Yield, for each concept in a vocabulary's index, all its names as lists of words."""
    rows = database.execute("SELECT concept, words FROM names ORDER BY concept")
    for _, names in groupby(rows, itemgetter(0)):
        yield [words.split() for _, words in names]


def _index_word_statistics(database: sqlite3.Connection) -> None:
    counts = Counter[str]()
    for names in _read_concept_name_words(database):
        counts.update({word for words in names for word in words})
    database.executemany("INSERT INTO words VALUES (?, ?)", sorted(counts.items()))
    substitutes = learn_interchangeable_words(partial(_read_concept_name_words, database))
    database.executemany("INSERT INTO substitutes VALUES (?, ?, ?)", substitutes)


def _build_trigram_index(database: sqlite3.Connection) -> None:
    postings: dict[str, array[int]] = defaultdict(partial(array, "i"))
    for number, words in database.execute("SELECT number, words FROM names ORDER BY number"):
        for trigram in make_character_trigrams(words.split()):
            postings[trigram].append(number)
    (count,) = database.execute("SELECT count(*) FROM names").fetchone()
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
                return _open_sqlite_index_read_only(
                    cached
                )  # Another process has built it meanwhile.
            _write_vocabulary_index_file(paths, language, cached)
            return _open_sqlite_index_read_only(cached)
    except (OSError, sqlite3.Error) as error:
        raise UsageError(
            f"cannot keep the vocabulary's index in {folder}: {error}; "
            "make room there, or point SPANWISE_HOME at another folder"
        ) from None


def _write_vocabulary_index_file(paths: Sequence[Path], language: str, cached: Path) -> None:
    if sum(path.stat().st_size for path in paths) > _SLOW_SIZE:
        log.info("Indexing %s (once)", ", ".join(path.name for path in paths))
    temporary = cached.with_suffix(".part")
    temporary.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(temporary)) as database:
            build_vocabulary_index(
                database, ((str(path), read_vocabulary(path, language)) for path in paths)
            )
        temporary.replace(cached)
    finally:
        temporary.unlink(missing_ok=True)


def _open_sqlite_index_read_only(cached: Path) -> ConceptIndex:
    address = f"{cached.absolute().as_uri()}?mode=ro&immutable=1"
    index = ConceptIndex(database := sqlite3.connect(address, uri=True, check_same_thread=False))
    weakref.finalize(index, database.close)
    index.weigh_trigram("")  # This reads from the end of the file, and so finds one that was cut.
    return index
