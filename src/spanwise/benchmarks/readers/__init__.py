"""The readers of the built-in corpora, in a module for each suite and one for shared layouts.

A reader takes each mention's text from the document, and repairs offsets that are wrong.
"""

from collections.abc import Callable
from pathlib import Path

from spanwise.benchmarks.readers import ade, biore, blurb, ie
from spanwise.core.document import Document
from spanwise.io.labelling import layouts

READERS: dict[str, Callable[[list[Path], str], list[Document]]] = {
    "ade": ade.read_ade_corpus,
    "ade_folds": ade.read_ade_corpus_fold,
    "ade_mixed": ade.read_ade_with_negatives,
    "bioasq": blurb.read_bioasq,
    "biored": biore.read_biored_corpus,
    "biosses": blurb.read_biosses_corpus,
    "casie": ie.read_casie_corpus,
    "cdr": biore.read_cdr_corpus,
    "chemprot": biore.read_chemprot_corpus,
    "concept_pairs": ie.read_disease_pair_corpus,
    "conll": ie.read_conll_entities,
    "cpr": ie.read_chemprot_by_sentence,
    "dce": biore.read_drug_combination_corpus,
    "ddi": biore.read_ddi_corpus,
    "gda": biore.read_gda_corpus,
    "hoc": blurb.read_hallmarks_of_cancer_corpus,
    "layouts": layouts.read_json_corpus,
    "masked": blurb.read_masked_relation_corpus,
    "pgr": ie.read_phenotype_gene_corpus,
    "pico": blurb.read_ebm_pico_corpus,
    "pubmedqa": blurb.read_pubmedqa,
    "retacred": ie.read_retacred_corpus,
    "semeval": ie.read_semeval_corpus,
}
"""The function for each `reader` that a corpus may name. It takes a split's files and its name."""
