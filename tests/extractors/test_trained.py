"""A trained model's folder is an extractor like any other. None of this needs PyTorch."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
import toy
from spanwise.core.record import mentions_in
from support import STORED_MODEL, load, run, save, spans

TASK = toy.task("pairs")
UNSEEN = toy.documents("pairs", 60, seed=1)
EXTRACT = ["extract", STORED_MODEL / "task.json", "--model"]


@pytest.fixture(scope="module")
def pipeline():
    with spanwise.Pipeline(TASK, model=STORED_MODEL) as opened:
        yield opened


def pairs(document):
    return [(record["drug"].text, record["effect"].text) for record in document.records]


def test_a_texts_records_do_not_depend_on_its_neighbours(pipeline):
    texts = [document["text"] for document in UNSEEN]
    together = pipeline.extract(texts)
    assert [document.records for document in together] == [
        pipeline.extract(text).records for text in texts
    ]
    assert any(document.records for document in together)


@pytest.mark.parametrize("between", ["\n\n", "\r\n", " \n\t"])
def test_a_long_text_has_the_records_of_its_parts_once_each(pipeline, between):
    texts = [document["text"] for document in UNSEEN]
    whole = pipeline.extract(between.join(texts))
    assert pairs(whole) == [pair for part in pipeline.extract(texts) for pair in pairs(part)]
    assert len(set(spans(whole))) == len(spans(whole))


def test_a_text_without_sentences_goes_through_overlapping_windows(pipeline):
    whole = pipeline.extract("on aspirin she had fever , " * 200)
    places = [(record["drug"].span, record["effect"].span) for record in whole.records]
    assert (len(set(places)), len(spans(whole))) == (len(places), 2 * len(places))
    assert max(places)[0][0] > len(whole.text) - 500


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["On aspirin", " she had gout.", "[SEP]", "é", "𝐀"]) | st.text()))
def test_offsets_fit_any_text(pipeline, parts):
    document = pipeline.extract("".join(parts))
    assert document.status != "failed" and len(spans(document)) == 2 * len(document.records)


def test_the_minimum_confidence_moves_the_threshold_both_ways():
    def extract(**recipe):
        odd = [document["text"].replace("caused", "") for document in UNSEEN]
        texts = [*odd, *(f"Well, {text}" for text in odd), *(text[3:] for text in odd)]
        return spanwise.extract(TASK, texts, model=STORED_MODEL, recipe=spanwise.Recipe(**recipe))

    low, usual, high = extract(min_confidence=0.05), extract(), extract(min_confidence=0.99)
    kept = [
        sum(len(document.records) for document in documents) for documents in (low, usual, high)
    ]
    assert kept[0] > kept[1] > kept[2]
    assert sum(len(document.rejected) for document in high) == kept[1] - kept[2]


def test_a_score_on_texts_that_it_learned_is_marked():
    learned = [
        document | {"text": f"{document['text']} "} for document in toy.documents("pairs", 7)
    ]
    flags = [EXTRACT[1], "--gold", save("gold.jsonl", *learned, *UNSEEN), "--model", STORED_MODEL]
    shown = run("eval", *flags, "--out", "first").stdout
    assert ("* The model was trained or tuned on 7 of these 67" in shown, "|seen:7|" in shown) == (
        True,
        True,
    )
    (result,) = load(run("eval", *flags, "--json", "--out", "second").stdout)[0]["results"]
    assert result["seen"] == 7
    assert "trained on 7 of the scored texts" in run("compare", "first", "second").stderr
    run("report", "first")
    assert "tuned on 7 of these 67" in Path("report.html").read_text("utf-8")
    save("gold.jsonl", *UNSEEN)
    assert load(run("eval", *flags, "--json").stdout)[0]["results"][0]["seen"] == 0


def test_the_task_may_be_worded_anew_but_must_keep_its_shape():
    def extract(**changes):
        return spanwise.extract(TASK | changes, UNSEEN[0]["text"], model=STORED_MODEL)

    assert extract(name="other", instruction="Find harms.") == extract()
    for fields, message in (
        ({"drug": "mention", "harm": "mention"}, "the model has drug, effect"),
        ({"drug": "mention", "effect": toy.mention(list=True)}, "the field 'effect'"),
    ):
        with pytest.raises(spanwise.UsageError, match=message):
            extract(fields=fields)


@pytest.mark.parametrize("option", [["--shots", 2], ["--votes", 3], ["--batch"], ["--show-prompt"]])
def test_a_prompt_option_is_refused(option):
    assert option[0] in run(*EXTRACT, STORED_MODEL, *option, stdin="Hello.", status=2).stderr


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("reader.onnx", lambda contents: contents[:1000], "reader.onnx is damaged"),
        ("tokenizer.json", None, "tokenizer.json is missing"),
        ("task.json", lambda _: b"{}", "task.json is damaged"),
        ("model.json", None, "is not a trained model"),
        ("model.json", lambda contents: contents[:100], "model.json is damaged"),
        ("model.json", lambda _: b"[1]", "model.json is damaged"),
        ("model.json", lambda old: old.replace(b'"window"', b'"door"'), "model.json is damaged"),
        ("model.json", lambda _: json.dumps({"version": 99}).encode(), "upgrade spanwise"),
    ],
)
def test_a_damaged_folder_is_named(name, damage, message):
    file = Path(shutil.copytree(STORED_MODEL, "model"), name)
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    assert message in run(*EXTRACT, "model", stdin="Hello.", status=2).stderr


def test_a_text_in_a_script_that_it_cannot_read_is_not_ok():
    (document,) = load(run(*EXTRACT, STORED_MODEL, stdin="Появилась сыпь.", status=1).stdout)
    assert (document["status"], "multilingual" in document["reason"]) == ("partial", True)
    assert "script" not in run(*EXTRACT, STORED_MODEL, stdin="She had gout – again.").stderr


@pytest.mark.slow
def test_running_imports_no_pytorch():
    program = f"""
import sys, spanwise
spanwise.extract({TASK!r}, "On aspirin she had gout.", model={str(STORED_MODEL)!r})
print(sorted({{"onnxruntime", "torch", "transformers"}} & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True) == "['onnxruntime']\n"
    )


@pytest.mark.parametrize("is_newer", [True, False])
def test_a_short_name_ends_a_sentence_unless_the_model_learned_otherwise(is_newer):
    manifest = Path(shutil.copytree(STORED_MODEL, "model"), "model.json")
    stored = json.loads(manifest.read_bytes())
    stored["profile"] |= {"input_version": 2} if is_newer else {}
    manifest.write_text(json.dumps(stored))

    def describe(documents):
        records = (record for document in documents for record in document.records)
        return [
            (*map(str, mentions_in(record)), round(record["confidence"], 1)) for record in records
        ]

    texts = (document["text"] for document in toy.documents("pairs", 30, seed=2))
    sentences = [f"A{text[1:-1]} Eva." for text in texts]
    together, *apart = spanwise.extract(TASK, [" ".join(sentences), *sentences], model="model")
    assert (describe([together]) == describe(apart) != []) == is_newer


def test_a_window_that_does_not_fit_an_older_model_is_named_as_damage():
    manifest = Path(shutil.copytree(STORED_MODEL, "model"), "model.json")
    stored = json.loads(manifest.read_bytes())
    stored["profile"]["window"] *= 4
    manifest.write_text(json.dumps(stored))
    assert "model.json is damaged" in run(*EXTRACT, "model", stdin="gout " * 250, status=2).stderr
