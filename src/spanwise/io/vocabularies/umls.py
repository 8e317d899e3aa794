"""Read the UMLS Metathesaurus: its names from MRCONSO.RRF, and their types from MRSTY.RRF."""

from collections import namedtuple
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.syntax.rows import read_delimited_lines
from spanwise.io.vocabularies.entry import Scope, VocabularyEntry

_Atom = namedtuple(
    "_Atom", "cui lat ts lui stt sui ispref aui saui scui sdui sab tty code str srl suppress cvf"
)
_TYPE_COLUMNS = 6
_SCOPE_OF_SUPPRESSION = {"O": Scope.NARROW, "E": Scope.BROAD, "Y": Scope.BROAD}
"""UMLS suppresses a name that is obsolete (O), or that misleads outside its source."""
_LANGUAGES = {"de": "GER", "es": "SPA", "et": "EST", "ja": "JPN", "nl": "DUT", "pt": "POR"}
_LANGUAGES |= {"cs": "CZE", "el": "GRE", "pl": "POL", "sv": "SWE", "tr": "TUR", "zh": "CHI"}
"""UMLS's codes for some languages. Those of the others, such as ENG, start with their own."""


def read_umls_names(path: Path, language: str) -> Iterator[VocabularyEntry]:
    code = _LANGUAGES.get(language, language.upper())

    def rank(atom: _Atom) -> tuple[bool, ...]:
        is_foreign = not atom.lat.startswith(code), atom.lat != "ENG"
        return *is_foreign, atom.suppress != "N", atom.ts != "P", atom.stt != "PF"

    atoms = map(_Atom._make, _read_rows(path, len(_Atom._fields)))
    for concept_id, group in groupby(atoms, lambda atom: atom.cui):
        ranked = sorted(group, key=rank)
        names = [
            (each.str, _SCOPE_OF_SUPPRESSION.get(each.suppress, Scope.EXACT)) for each in ranked
        ]
        is_obsolete = all(atom.suppress == "O" for atom in ranked)
        yield VocabularyEntry(concept_id, ranked[0].str, names, is_obsolete=is_obsolete)


def read_umls_types(path: Path, language: str) -> Iterator[VocabularyEntry]:
    for concept_id, type_id, _, type_name, *_ in _read_rows(path, _TYPE_COLUMNS):
        yield VocabularyEntry(concept_id, types=[type_id, type_name])


def _read_rows(path: Path, width: int) -> Iterator[list[str]]:
    for row in read_delimited_lines(path, "|"):
        if len(cells := row.value[:-1]) != width:  # A bar also ends the line.
            raise UsageError(
                f"{row.location}: {len(cells)} cells, where UMLS has {width}; "
                "check that the file is whole"
            )
        yield cells
