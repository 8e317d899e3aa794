"""Say which field costs a score, from the records that differ from the gold in that field alone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from spanwise.core.record import Record, as_list
from spanwise.core.record_key import Matcher, RecordKeyBuilder
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.metrics import compute_precision_recall_f1, nan_to_none
from spanwise.scoring.result import FieldScore, compute_per_document_counts
from spanwise.scoring.soft import SoftMentionMatcher
from spanwise.scoring.units import ScoringUnit


def score_fields(aligner: Aligner, alignments: Sequence[Alignment]) -> dict[str, FieldScore]:
    """Score each field of a task of several, if its score counts records."""
    score = aligner.score
    if (
        len(aligner.task.fields) < 2
        or score.unit != "record"
        or score.metric not in ("f1", "accuracy")
    ):
        return {}
    return {
        name: _score_field(aligner, alignments, name) for name in aligner.scored.answered_fields
    }


def _score_field(aligner: Aligner, alignments: Sequence[Alignment], name: str) -> FieldScore:
    counts, mended = np.zeros(3), []
    for alignment in alignments:
        counts[0] += sum(len(as_list(unit.record.get(name))) for unit in alignment.hits)
        pairs = dict(_pair_by_other_fields(aligner, alignment, name))
        for said, wanted in pairs.items():
            ours, theirs = (
                _list_members(aligner, alignment.matcher, each.record, name)
                for each in (said, wanted)
            )
            shared = min(sum(any(keys & other for other in theirs) for keys in ours), len(theirs))
            counts += shared, len(ours) - shared, len(theirs) - shared
        found = set(pairs.values())
        mended.append(
            replace(
                alignment,
                hits=[*alignment.hits, *found],
                false=[unit for unit in alignment.false if unit not in pairs],
                missed=[unit for unit in alignment.missed if unit not in found],
            )
        )
    sums, formula = compute_per_document_counts(aligner, mended)
    return FieldScore(*compute_precision_recall_f1(counts), nan_to_none(formula(sums.sum(axis=0))))


def _pair_by_other_fields(
    aligner: Aligner, alignment: Alignment, name: str
) -> Iterator[tuple[ScoringUnit, ScoringUnit]]:
    """Pair false positives one to one with the misses that they equal in all fields but one."""
    if not (alignment.false and alignment.missed):
        return
    waiting: dict[Hashable, list[ScoringUnit]] = defaultdict(list)
    for unit in alignment.missed:
        for key in aligner.scored.keys(unit.record, alignment.matcher, without=[name]):
            waiting[key].append(unit)
    records = [unit.record for unit in alignment.false]
    if aligner.score.match == "soft":
        soft = SoftMentionMatcher(aligner.task, alignment.gold, aligner.score.threshold)
        records = soft.snap_to_gold(records)
    taken: set[ScoringUnit] = set()
    for unit, record in zip(alignment.false, records, strict=True):
        keys = aligner.scored.keys(record, alignment.matcher, without=[name])
        if miss := next((each for key in keys for each in waiting[key] if each not in taken), None):
            taken.add(miss)
            yield unit, miss


def _list_members(
    aligner: Aligner, matcher: Matcher, record: Record, name: str
) -> list[set[Hashable]]:
    """Return the keys of each of a field's values: none, one, or those of a list."""
    single = aligner.scored.fields[name].model_copy(update={"is_list": False})
    builder = RecordKeyBuilder({name: single}, matcher, ignore_case=True)
    return [set(builder.keys(record | {name: each}, ())) for each in as_list(record.get(name))]
