"""The readers of the built-in corpora, in a module for each suite and one for shared layouts.

A reader takes each mention's text from the document, and repairs offsets that are wrong.
"""

from collections.abc import Callable
from pathlib import Path

from spanwise.benchmarks.readers import ade, biore, blurb, ie, layouts
from spanwise.core.document import Document

READERS: dict[str, Callable[[list[Path], str], list[Document]]] = {
    "ade": ade.read_ade,
    "ade_folds": ade.read_folds,
    "ade_mixed": ade.read_mixed,
    "bioasq": blurb.read_bioasq,
    "biored": biore.read_biored,
    "biosses": blurb.read_biosses,
    "casie": ie.read_casie,
    "cdr": biore.read_cdr,
    "chemprot": biore.read_chemprot,
    "concept_pairs": ie.read_concept_pairs,
    "conll": ie.read_conll_entities,
    "cpr": ie.read_cpr,
    "dce": biore.read_dce,
    "ddi": biore.read_ddi,
    "gda": biore.read_gda,
    "hoc": blurb.read_hoc,
    "layouts": layouts.read_any_layout,
    "masked": blurb.read_masked_pairs,
    "pgr": ie.read_pgr,
    "pico": blurb.read_pico,
    "pubmedqa": blurb.read_pubmedqa,
    "retacred": ie.read_retacred,
    "semeval": ie.read_semeval,
}
"""The function for each `reader` that a corpus may name. It takes a split's files and its name."""
