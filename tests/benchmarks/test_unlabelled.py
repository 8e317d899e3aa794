"""What nobody labelled is never gold, a demonstration, or a lesson in saying nothing."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import spanwise
from support import ENTITIES, NAMES, PAIRS, TASKS, counts, load, run, save, texts_in

TOPICS = {"instruction": "What about?", "fields": {"topic": {"kind": "label", "labels": [*"abc"]}}}
QUESTIONS = TASKS / "questions.yaml"
FAULTLESS = SimpleNamespace(
    extract=lambda texts: [
        [{"text": document.text.split()[0], "type": "person"}] for document in texts
    ]
)
ANN = {"text": "Ann left", "records": [{"text": "Ann", "type": "person"}]}
TOKENS = {"tokens": ["Ann", "left"], "tags": ["B-person", "O"]}
SPANS = {"text": "Ann left", "label": [[0, 3, "person"]]}


@pytest.mark.parametrize(
    ("labelled", "unlabelled"),
    [
        (ANN, {"text": "Bo came", "records": [], "status": "failed"}),
        (ANN, {"text": "Bo came", "records": [], "status": "partial"}),
        (TOKENS, {"tokens": ["Bo", "came"], "tags": None}),
        (TOKENS, {"tokens": ["Bo", "came"], "tags": [-1, -1]}),
        (TOKENS, {"tokens": ["Bo", "came"]}),
        (SPANS, {"text": "Bo came", "label": None}),
        (SPANS, {"text": "Bo came"}),
        (SPANS, {"text": "Bo came", "label": [[0, 99, "person"]]}),
    ],
)
def test_it_is_neither_scored_nor_shown(labelled, unlabelled, endpoint):
    gold = save("gold.jsonl", labelled, unlabelled)
    result = spanwise.evaluate(ENTITIES, gold=gold, model=FAULTLESS).headline
    assert (result.score, result.documents) == (100, 1)
    spanwise.extract(ENTITIES, "Cy", demos=gold, model=endpoint.model())
    assert texts_in(endpoint.requests[0]) == ["Ann left", "Cy"]


def test_an_empty_list_is_a_label():
    gold = save("gold.jsonl", SPANS, {"text": "Bo came", "label": []})
    assert counts(spanwise.evaluate(ENTITIES, gold=gold, model=FAULTLESS).headline) == (1, 1, 0)


def test_label_studios_predictions_are_no_gold_but_still_predictions():
    spanwise.write(spanwise.extract(ENTITIES, [ANN], model=FAULTLESS), file := "found.ls.json")
    task = save("task.yaml", ENTITIES)
    for command in (["eval", task, "--gold", file], ["train", task, "--gold", file, "-o", "model"]):
        assert "only a model has labelled" in run(*command, status=2).stderr
    assert spanwise.score(ENTITIES, gold=[ANN], predictions=file).headline.score == 100
    assert len(load(run("convert", file, "-").stdout)[0]["records"]) == 1


def test_an_item_without_an_answer_is_neither_scored_nor_shown(endpoint):
    asked = [{"question": "Known?"}, {"question": "Open?"}]
    gold = [{"id": 1, "text": "So.", "given": asked, "records": [asked[0] | {"answer": "yes"}]}]
    said = [gold[0] | {"records": [item | {"answer": "yes"} for item in asked]}]
    assert counts(spanwise.score(QUESTIONS, gold=gold, predictions=said).headline) == (1, 0, 0)
    endpoint.says([{"item": 1, "answer": "no"}])
    text = {"text": "Else.", "given": [{"question": "New?"}]}
    spanwise.extract(QUESTIONS, text, demos=gold, model=endpoint.model())
    prompt = str(endpoint.requests[0]["messages"])
    assert ("Known?" in prompt, "Open?" in prompt) == (True, False)


def test_a_row_without_the_label_that_every_text_needs_is_left_out():
    Path("gold.csv").write_text("text,topic\nOne,a\nTwo,\n")
    model = SimpleNamespace(extract=lambda texts: [[{"topic": "a"}] for _ in texts])
    result = spanwise.evaluate(TOPICS | {"many": False}, gold="gold.csv", model=model).headline
    assert (result.score, result.documents) == (100, 1)


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_label_studios_table_of_choices(ending):
    rows = [
        {"annotation_id": 1, "annotator": 1, "id": 1, "topic": "c", "text": "One"},
        {"annotation_id": 2, "annotator": 2, "id": 1, "topic": {"choices": [*"ab"]}, "text": "One"},
        {"annotation_id": 3, "annotator": 1, "id": 2, "topic": "", "text": "Two"},
        {"annotation_id": "", "annotator": "", "id": 3, "topic": "", "text": "Three"},
    ]
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    table = "\n".join(lines).replace("{'choices': ['a', 'b']}", '"{""choices"":[""a"",""b""]}"')
    Path(file := f"export.{ending}").write_text(table if ending == "csv" else json.dumps(rows))
    topics = {
        document.text: [record["topic"] for record in document.records]
        for document in spanwise.read(file, task=TOPICS)
    }
    assert topics == {"One": ["a", "b"], "Two": []}


def test_a_gold_record_that_is_there_twice_counts_once_but_two_places_count_twice():
    Path("gold.csv").write_text("id,text,drug,effect\n" + "1,Zinc gave pain.,Zinc,pain\n" * 2)
    said = [{"id": 1, "text": "Zinc gave pain.", "records": [{"drug": "Zinc", "effect": "pain"}]}]
    assert spanwise.score(PAIRS, gold="gold.csv", predictions=said).headline.score == 100
    gold = [{"text": "Bo met Bo", "records": [{"name": "Bo"}] * 3}]
    said = [{"text": "Bo met Bo", "records": [{"name": "Bo"}]}]
    assert counts(spanwise.score(NAMES, gold=gold, predictions=said).headline) == (1, 0, 1)
