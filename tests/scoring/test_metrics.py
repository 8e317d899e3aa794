"""Each metric, on a task of one's own, against scikit-learn or SciPy."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import spanwise

LABELS = ["a", "b", "none"]
LABEL = st.sampled_from(LABELS)
FIELD = {"kind": "label", "labels": LABELS}
quick = settings(max_examples=30)


def results(task, wanted, said, texts=None):
    def documents(answers):
        return [
            {"id": index, "text": texts[index] if texts else "x", "records": records}
            for index, records in enumerate(answers)
        ]

    task = {"instruction": "Answer."} | task
    return spanwise.score(task, gold=documents(wanted), predictions=documents(said)).results


def ones(values):
    return [[] if value is None else [{"answer": value}] for value in values]


def pairs_of(wanted, said):
    return st.lists(st.tuples(wanted, said), min_size=2, max_size=12)


@quick
@given(pairs_of(LABEL, LABEL | st.none()))
def test_classification(pairs):
    wanted, said = zip(*pairs, ("a", "b"), ("none", "none"), strict=True)
    scores = [
        {"ignore": ["none"]},
        {"metric": "accuracy"},
        {"metric": "false_positive_rate", "ignore": ["none"]},
    ]
    task = {"many": False, "fields": {"answer": FIELD}, "scores": scores}
    actual = results(task, ones(wanted), ones(said))
    said = [answer or "unanswered" for answer in said]
    (tn, fp), _ = confusion_matrix(
        [label in "ab" for label in wanted], [label in "ab" for label in said]
    )
    expected = [
        f1_score(wanted, said, labels=["a", "b"], average="micro"),
        accuracy_score(wanted, said),
    ]
    assert [result.score / 100 for result in actual] == pytest.approx([*expected, fp / (fp + tn)])
    assert all(0 <= result.interval[0] <= result.interval[1] <= 100 for result in actual)


@quick
@given(pairs_of(st.sets(LABEL), st.sets(LABEL)))
def test_labels_of_documents(pairs):
    sides = list(zip(*pairs, ({"a"}, set()), strict=True))
    records = ([[{"answer": label} for label in labels] for labels in side] for side in sides)
    (result,) = results({"fields": {"answer": FIELD}}, *records)
    binary = map(MultiLabelBinarizer(classes=LABELS).fit_transform, sides)
    assert result.score / 100 == pytest.approx(f1_score(*binary, average="micro"))


SIMILARITY = {"many": False, "fields": {"answer": "number"}, "scores": [{"metric": "pearson"}]}
RATING = st.integers(0, 20).map(lambda fifths: fifths / 5)


@quick
@given(pairs_of(RATING, RATING | st.none()))
def test_pearson_takes_an_unanswered_item_for_the_mean_answer(pairs):
    wanted, said = zip(*pairs, (0.2, 1), (3, 2.2), strict=True)
    (result,) = results(SIMILARITY, ones(wanted), ones(said))
    answered = [answer for answer in said if answer is not None]
    filled = [sum(answered) / len(answered) if answer is None else answer for answer in said]
    assert result.score / 100 == pytest.approx(pearsonr(wanted, filled).statistic, abs=1e-9)
    assert result.interval


def test_pearson_is_undefined_for_a_constant_answer():
    (result,) = results(SIMILARITY, ones([0, 1, 3]), ones([2.2] * 3))
    assert (result.score, result.interval) == (None, None)


WORDS = {"fields": {"text": "mention", "type": FIELD}}
TAGS = st.lists(LABEL, min_size=6, max_size=6)


def runs_of(tags):
    """Over the text "w w w w w w", a record for each run of one label."""
    edges = [i for i in range(7) if i in (0, 6) or tags[i] != tags[i - 1]]
    return [
        {
            "text": {"text": " ".join("w" * (end - start)), "start": 2 * start, "end": 2 * end - 1},
            "type": tags[start],
        }
        for start, end in zip(edges, edges[1:], strict=False)  # noqa: RUF007
        if tags[start] != "none"
    ]


@quick
@given(pairs_of(TAGS, TAGS))
def test_macro_f1_of_words(pairs):
    sides = list(zip(*pairs, (list("aaabbb"), list("abbbbb")), strict=True))
    task = WORDS | {"scores": [{"average": "macro", "unit": "word", "match": "span"}]}
    records = ([runs_of(tags) for tags in side] for side in sides)
    (result,) = results(task, *records, texts=["w w w w w w"] * len(sides[0]))
    flat = ([tag for tags in side for tag in tags] for side in sides)
    assert result.score / 100 == pytest.approx(f1_score(*flat, labels=["a", "b"], average="macro"))


def test_a_word_weighted_by_its_occurrences():
    task = WORDS | {"scores": [{"unit": "occurrence", "match": "span"}]}
    records = [[{"text": "men , of Oslo", "type": "a"}]]
    (result,) = results(task, records, records, texts=["most of the men , of Oslo"])
    assert (result.tp, result.fp, result.fn, result.metric) == (3, 1, 0, "occurrence-f1")


@pytest.mark.parametrize(
    ("score", "message"),
    [
        ({"metric": "pearson"}, "one number field"),
        ({"metric": "false_positive_rate"}, "negative label"),
        ({"unit": "word"}, "one mention field"),
    ],
)
def test_a_metric_that_does_not_fit_the_task_is_explained(score, message):
    task = {"instruction": "x", "many": False, "fields": {"answer": FIELD}, "scores": [score]}
    with pytest.raises(spanwise.UsageError, match=message):
        spanwise.load_task(task)
