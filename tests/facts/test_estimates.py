"""A gold sample turns a model's counts into estimates whose intervals hold the truth."""

import random
from pathlib import Path

import numpy as np
import pytest

import spanwise
from reviews import ask, review
from spanwise.facts.estimates import FactTally, SampleDesign
from spanwise.scoring.proportions import bound_count
from support import NAMES, run, save


def make_corpus(size=1500, **meta):
    """The model finds most of A and B and invents many an A. It never finds C."""
    chance, found, gold = random.Random(0), [], []
    for number in range(size):
        true = [
            name
            for name, share in {"A": 0.2, "B": 0.4, "C": 0.05}.items()
            if chance.random() < share
        ]
        said = {name for name in true if name != "C" and chance.random() < 0.9}
        said |= {"A"} if chance.random() < 0.1 else set()
        document = {"id": number, "text": f"A B C {number}"} | {
            key: make(number) for key, make in meta.items()
        }
        gold.append(document | {"records": [{"name": name} for name in true]})
        found.append(
            document
            | {"records": [{"name": name, "confidence": chance.random()} for name in sorted(said)]}
        )
    return found, gold


def count(documents, name=None):
    return np.array([sum(name in (None, each["name"]) for each in d["records"]) for d in documents])


def test_the_estimates_are_those_of_ppi_py():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    found, gold = make_corpus(6000)
    drawn = np.isin(np.arange(6000), random.Random(1).sample(range(6000), 300))
    facts = spanwise.count_facts(NAMES, found, gold=[gold[n] for n in np.flatnonzero(drawn)])
    estimates = {fact.record["name"].text: fact.estimate for fact in facts} | {None: facts.total}
    for name in ("A", "B", None):
        arrays = count(gold, name)[drawn], count(found, name)[drawn], count(found, name)[~drawn]
        value, low, high = estimates[name]
        bounds = 6000 * np.ravel(ppi_mean_ci(*map(np.float64, arrays), alpha=0.05))
        exact = {"rel": 0.02} if name else {"abs": 0.1}
        assert value == pytest.approx(6000 * ppi_mean_pointestimate(*arrays).item(), **exact)
        assert high - low == pytest.approx(bounds[1] - bounds[0], rel=0.1)
        assert low < count(gold, name).sum() < high
    assert not estimates["A"].low < count(found, "A").sum() < estimates["A"].high
    assert (
        facts[2].documents,
        estimates["C"].low < count(gold, "C").sum() < estimates["C"].high,
    ) == (0, True)


@pytest.mark.parametrize(
    ("right", "invented", "missed"), [(1, 0, 0), (0, 3, 2), (3, 1, 12), (80, 40, 20)]
)
def test_the_interval_holds_the_truth_however_rare_the_fact(right, invented, missed):
    design, kinds = SampleDesign(2000, 100, 0.6), [right, invented, missed]
    draws = np.random.default_rng(0).multivariate_hypergeometric(
        [*kinds, 2000 - sum(kinds)], 100, 1000
    )
    estimates = [
        design.estimate(FactTally(right + invented, a + b, a, c)) for a, b, c, _ in draws.tolist()
    ]
    assert np.mean([low <= right + missed <= high for _, low, high in estimates]) >= 0.93


def test_a_sample_without_the_fact_does_not_rule_it_out():
    assert (bound_count(0, 100, 10_000), bound_count(7, 50, 50)) == ((0, 293), (7, 7))


def test_the_command_writes_estimates_and_says_what_would_halve_them():
    found, gold = make_corpus()
    sample = save("gold.jsonl", *gold[::10])
    inputs = save("t.yaml", NAMES), save("found.jsonl", *found)
    done = run("facts", *inputs, "--gold", sample, "-o", "facts.csv")
    assert ",documents,estimate,low,high," in Path("facts.csv").read_text("utf-8")
    assert "About 312 more documents would halve" in " ".join(done.stderr.split())
    narrower = spanwise.count_facts(
        NAMES, found, gold=random.Random(0).sample(gold, 150 + 312)
    ).total
    wider = spanwise.count_facts(NAMES, found, gold=sample).total
    assert (narrower.high - narrower.low) / (wider.high - wider.low) == pytest.approx(0.5, abs=0.06)
    everything = spanwise.count_facts(NAMES, found, gold=gold)
    assert {fact.estimate for fact in everything} == {
        (count(gold, name).sum(),) * 3 for name in "ABC"
    }


def test_corrected_copies_in_the_input_change_the_counts_but_not_the_estimates():
    found, gold = make_corpus()
    sample = [each | {"confirmed_in_review": True} for each in gold[::10]]
    alone, both = (
        spanwise.count_facts(NAMES, each, gold=sample) for each in (found, found + sample)
    )
    assert (alone.total, alone[0].estimate) == (both.total, both[0].estimate)
    assert alone[0].documents != both[0].documents
    with pytest.raises(spanwise.UsageError, match="only as it was corrected"):
        spanwise.count_facts(NAMES, found[1::10] + sample, gold=sample)
    with pytest.raises(spanwise.UsageError, match="not among those that are counted"):
        spanwise.count_facts(NAMES, found[1:], gold=sample)


def review_some(found, **options):
    with review(NAMES, *found, **options) as session:
        for _ in range(50):
            ask(session, "confirm")
    return spanwise.count_facts(NAMES, "found.jsonl", gold="found.gold.jsonl").store.sample


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({"order": "random"}, 50),
        ({"order": "confidence"}, 10),
        ({"order": "confidence", "hold_out": 0}, "picked by confidence"),
        ({}, "in the file's order"),
    ],
)
def test_only_the_random_part_of_a_review_is_used(options, outcome):
    found, _ = make_corpus(400)
    if isinstance(outcome, int):
        assert review_some(found, **options).design.size == outcome
    else:
        with pytest.raises(spanwise.UsageError, match=outcome):
            review_some(found, **options)


def test_papers_are_the_unit_if_the_sample_has_them_whole(caplog):
    found, gold = make_corpus(400, pmid=lambda number: 1 + number // 4)
    sample = review_some(found, order="random")
    assert (sample.unit, sample.design.population, sample.design.size) == ("paper", 100, 12)
    assert spanwise.count_facts(NAMES, found, gold=gold[::5]).store.sample.design.population == 400
    assert "count texts, not papers" in caplog.text


def test_gold_without_dates_is_counted_in_the_months_of_its_texts():
    found, gold = make_corpus(300, date=lambda number: f"2020-0{number % 3 + 1}-05")
    dated = random.Random(0).sample(gold, 60)
    undated = [{"text": each["text"], "records": each["records"]} for each in dated]
    first, second = (
        [fact.estimate for fact in spanwise.count_facts(NAMES, found, by="month", gold=sample)]
        for sample in (dated, undated)
    )
    assert first == second
    assert [each.value > 30 for each in first] == [True] * 3
