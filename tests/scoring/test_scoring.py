import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import spanwise
from support import ENTITIES, NAMES, PAIRS, TASKS, Failure, counts, load, run, save, texts_in


def scored(task, text, gold, predicted, given=None, **options):
    def documents(records):
        return [{"id": "a", "text": text, "given": given, "records": records}]

    return spanwise.score(task, gold=documents(gold), predictions=documents(predicted), **options)


def entities(*pairs):
    return [{"text": text, "type": label} for text, label in pairs]


def test_figures_overall_and_for_each_label():
    gold = entities(("Ann", "person"), ("Bo", "person"), ("Oslo", "city"))
    predicted = entities(("ANN", "person"), ("Bo", "city"), ("Oslo", "city"), ("met", "fruit"))
    result = scored(ENTITIES, "Ann met Bo in Oslo", gold, predicted).headline
    assert counts(result) == (2, 2, 1)
    assert (result.precision, result.recall, result.score) == pytest.approx((50, 200 / 3, 400 / 7))
    assert {label: counts(figures) for label, figures in result.labels["type"].items()} == {
        "person": (1, 0, 1),
        "city": (1, 1, 0),
        "fruit": (0, 1, 0),
    }


def test_hard_compares_words_and_span_compares_offsets():
    gold, predicted = [{"name": {"text": "Bo", "start": 7, "end": 9}}], [{"name": "Bo"}]
    assert counts(scored(NAMES, "Bo and Bo", gold, predicted).headline) == (1, 0, 0)
    assert counts(scored(NAMES, "Bo and Bo", gold, predicted, match="span").headline) == (0, 1, 1)


def test_repeats_count_each_or_once():
    task = NAMES | {"scores": [{"name": "each"}, {"name": "once", "repeats": "once"}]}
    results = scored(task, "Bo Bo", [{"name": "Bo"}] * 2, [{"name": "Bo"}] * 3).results
    assert [counts(result) for result in results] == [(2, 1, 0), (1, 0, 0)]


@given(*[st.lists(st.sampled_from("abc"), max_size=6)] * 2, st.randoms(use_true_random=False))
def test_matching_is_one_to_one_in_any_order(gold, predicted, rng):
    shared = sum(min(gold.count(word), predicted.count(word)) for word in "abc")
    rng.shuffle(predicted)
    records = ([{"name": word} for word in words] for words in (gold, predicted))
    result = scored(NAMES, "a b c " * 6, *records).headline
    assert counts(result) == (shared, len(predicted) - shared, len(gold) - shared)


def test_a_score_with_nothing_to_count_is_undefined():
    result = scored(NAMES, "x", [], []).headline
    assert (result.score, result.precision, result.interval) == (None, None, None)


def test_unordered_fields_and_mention_lists():
    pair, swapped = [{"drug": "a", "effect": "b"}], [{"drug": "b", "effect": "a"}]
    assert scored(PAIRS, "a b", pair, swapped).headline.tp == 0
    assert scored(PAIRS | {"unordered": ["drug", "effect"]}, "a b", pair, swapped).headline.tp == 1
    lists = NAMES | {"fields": {"names": {"kind": "mention", "list": True}}}
    predicted = [{"names": ["b", "a"]}, {"names": ["a"]}]
    assert counts(scored(lists, "a b", [{"names": ["a", "b"]}], predicted).headline) == (1, 1, 0)


def test_a_path_through_a_group_list_scores_each_member():
    def event(trigger, *arguments):
        members = [{"text": text, "role": role} for text, role in arguments]
        return {"trigger": trigger, "type": "hire", "arguments": members}

    gold = [event("hired", ("Acme", "employer"), ("Ann", "employee"))]
    predicted = [event("Acme hired", ("Acme", "employer"), ("Ann", "employer")), event("hired")]
    arguments, triggers = scored(TASKS / "events.yaml", "Acme hired Ann", gold, predicted).results
    assert (counts(arguments), counts(triggers)) == ((1, 1, 1), (1, 1, 0))
    assert counts(arguments.labels["role"]["employee"]) == (0, 0, 1)


def test_negative_labels_earn_nothing_and_symmetric_ones_have_no_direction():
    def relations(*rows):
        return [
            dict(zip(("subject", "relation", "object"), row.split(), strict=True)) for row in rows
        ]

    gold = relations("a married b", "b none a", "a owns c", "c none a", "b none c")
    predicted = relations("a none b", "b married a", "a none c", "c owns a", "b none c")
    items = [{"subject": record["subject"], "object": record["object"]} for record in gold]
    result = scored(TASKS / "classify-relations.yaml", "a b c", gold, predicted, items).headline
    assert counts(result) == (1, 1, 1)


def test_accuracy_and_macro_f1_count_an_unanswered_question_as_a_miss():
    def answers(*words):
        return [
            {"id": number, "text": "x", "given": {"question": "?"}, "records": [{"answer": word}]}
            for number, word in enumerate(words)
        ]

    gold, predicted = answers("yes", "yes", "no", "no"), answers("yes", "yes", "yes")
    accuracy, macro = spanwise.score(
        TASKS / "questions.yaml", gold=gold, predictions=predicted
    ).results
    assert (accuracy.score, macro.score) == pytest.approx((50, (80 + 0) / 2))


def test_the_interval_is_scipys_and_ignores_the_order_of_documents():
    rng = random.Random(0)
    rows = np.array([[rng.randrange(4) for _ in range(3)] for _ in range(200)])

    def side(wrong, column):
        return [
            {
                "id": number,
                "text": "a b c " * 9,
                "records": [{"name": "a"}] * row[0] + [{"name": wrong}] * row[column],
            }
            for number, row in enumerate(rows.tolist())
        ]

    gold, predicted = side("b", 2), side("c", 1)
    result = spanwise.score(NAMES, gold=gold, predictions=predicted).headline
    expected = stats.bootstrap(
        tuple(rows.T),
        lambda tp, fp, fn, axis: 200 * tp.sum(axis) / (2 * tp + fp + fn).sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    )
    assert result.interval == pytest.approx(tuple(expected.confidence_interval), abs=0.5)
    assert spanwise.score(NAMES, gold=gold[::-1], predictions=predicted).headline == result


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"text": "x"}, 'no list of "records"'),
        ({"id": "a", "text": "x", "records": []}, "the id 'a' is also at gold.jsonl:1"),
        ({"text": "x", "records": [{"text": "x"}]}, 'record 1: "type" is missing'),
        ({"text": "x", "records": entities(("x", "ctiy"))}, "did you mean 'city'"),
        (
            {"text": "a x", "records": entities(({"text": "x", "start": 1, "end": 2}, "city"))},
            r'text\[1:2\] is " ", not "x"',
        ),
        ({"version": 2, "text": "x", "records": []}, "upgrade spanwise"),
    ],
)
def test_gold_that_does_not_fit_is_reported_before_any_request(endpoint, line, message):
    gold = save("gold.jsonl", {"id": "a", "text": "x", "records": []}, line)
    with pytest.raises(spanwise.UsageError, match=f"gold.jsonl:2: .*{message}"):
        spanwise.evaluate(ENTITIES, gold=gold, model=endpoint.model())
    assert endpoint.requests == []


@pytest.fixture
def labelled():
    """A task, and ten texts that each hold one name."""
    rows = (
        {"id": number, "text": f"To Town{number}.", "records": [{"name": f"Town{number}"}]}
        for number in range(10)
    )
    return [save("task.yaml", NAMES), "--gold", save("gold.jsonl", *rows)]


def test_one_file_serves_as_gold_and_demonstrations_without_leaks(endpoint, labelled):
    endpoint.answer = lambda request: [texts_in(request)[-1][3:-1]]
    done = run("eval", *labelled, *endpoint.options, "--shots", 3, "--json", "--out", "run")
    (result,) = json.loads(done.stdout)["results"]
    assert (result["score"], result["documents"]) == (100, 10)
    assert all(part in result["signature"] for part in ("shots=3", "3*gold", "openai:scripted"))
    for request in endpoint.requests:
        *shown, asked = texts_in(request)
        assert len(shown) == 3
        assert asked[3:-1] not in json.dumps(request["messages"][:-1])

    assert result.pop("model") == "scripted"
    assert json.loads(Path("run/run.json").read_text())["results"] == [result]
    requests = load(Path("run/requests.jsonl"))
    assert requests[0]["messages"] in [request["messages"] for request in endpoint.requests]
    again = spanwise.score(
        "run/task.json", gold="run/gold.jsonl", predictions="run/predictions.jsonl"
    )
    assert counts(again.headline) == (10, 0, 0)


def test_an_unusable_reply_is_a_result_and_a_transport_failure_is_not(endpoint, labelled):
    endpoint.says("Sorry.")
    for _ in range(2):
        done = run("eval", *labelled, *endpoint.options, "--corrections", 0)
        assert ("10 failed" in done.stderr, len(endpoint.requests)) == (True, 10)
    endpoint.says(Failure(500))
    done = run("eval", *labelled, *endpoint.options, "--no-cache", status=1)
    assert "10 documents lack a reply" in done.stderr


def test_an_evaluation_that_is_stopped_writes_what_it_finished(endpoint, labelled):
    endpoint.says([], [], Failure(401))
    run("eval", *labelled, *endpoint.options, "--concurrency", 1, "--out", "run", status=1)
    assert len(load(Path("run/predictions.jsonl"))) == 2
    assert json.loads(Path("run/run.json").read_text())["finished"] is False


def test_a_run_is_never_written_over_other_files(labelled):
    before = Path("gold.jsonl").read_text()
    done = run("score", *labelled, "--predictions", "gold.jsonl", "--out", ".", status=2)
    assert ("would be lost" in done.stderr, Path("gold.jsonl").read_text()) == (True, before)


def test_documents_without_a_line_are_misses_unless_left_out(labelled):
    replies = [
        "--replies",
        save("r.jsonl", {"id": 1, "reply": '["Town1"]'}, {"id": "x", "reply": ""}),
    ]
    done = run("score", *labelled, *replies)
    assert "9 of 10 documents have no line" in done.stderr
    assert "such as 'x', are not in the gold" in done.stderr
    assert done.stdout.splitlines()[2].split()[-5:] == ["100.0", "10.0", "1", "0", "9"]
    (result,) = json.loads(run("score", *labelled, *replies, "--answered-only", "--json").stdout)[
        "results"
    ]
    assert (result["score"], result["documents"]) == (100, 1)


def test_a_limit_is_a_seeded_sample(labelled):
    seeds = iter(range(9))

    def sample(limit, seed):
        options = {"gold": "gold.jsonl", "limit": limit, "sample_seed": seed}
        options["recipe"] = spanwise.Recipe(seed=next(seeds))  # It must not change the sample.
        return {
            document.id
            for document in spanwise.score(NAMES, predictions="gold.jsonl", **options).gold
        }

    assert sample(3, 0) == sample(3, 0) != sample(3, 1)
    assert sample(3, 0) < sample(6, 0)


def test_a_mention_nested_where_one_value_belongs_is_explained():
    gold = [{"text": "Oslo", "records": [{"name": [{"text": "Oslo", "start": 0, "end": 4}]}]}]
    with pytest.raises(spanwise.UsageError, match="should be a single value"):
        spanwise.score(NAMES, gold=gold, predictions=gold)
