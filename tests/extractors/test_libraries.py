"""Models of Transformers, spaCy and GLiNER2 work wherever a model does. All are built here."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

import spanwise
import toy
from spanwise.extractors.libraries.tags import join_tags, split_into_words
from support import run, save

pytestmark = pytest.mark.training

PLACES = {"text": "mention", "type": toy.label("person", "city")}
MOOD = {"mood": toy.label("good", "bad")}
RENAMES = {"PER": "person", "LOC": "city"}


def extract(model, fields, texts, *, many=True, **settings):
    task = {"instruction": "Find them.", "fields": fields, "many": many}
    documents = spanwise.Pipeline(task, model=model, **settings).extract(texts)
    assert [each.status for each in documents] == ["ok"] * len(texts)
    assert {rejection.fault for each in documents for rejection in each.rejected} <= {"repeat"}
    return [each.records for each in documents]


def list_places(records):
    return [(each["text"].text, each["type"]) for each in records]


def teach(head, folder, labels, texts, answer):
    """Train the toy encoder until it gives `answer(tokens)` for each text."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(toy.make_encoder(folder))
    model = getattr(transformers, f"AutoModelFor{head}Classification").from_pretrained(
        folder, id2label=dict(enumerate(labels))
    )
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    wanted = torch.tensor([answer(batch.tokens(row)) for row in range(len(texts))])
    torch.nn.init.zeros_(model.bert.embeddings.position_embeddings.weight).requires_grad_(False)
    optimiser = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(60):
        optimiser.zero_grad()
        model(**batch, labels=wanted).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    return f"hf:{folder}"


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    tags = {"anna": 1, "elsa": 1, "berg": 2, "oslo": 3}
    texts = ["Anna flew to Oslo.", "Elsa Berg's (Oslo), it rained", "it rained, all was well. " * 6]
    return teach(
        "Token",
        tmp_path_factory.mktemp("tagger"),
        ["O", "B-PER", "I-PER", "B-LOC"],
        texts,
        lambda tokens: [tags.get(token, 0) for token in tokens],
    )


def test_a_tagger_reads_raw_text_to_its_end(tagger):
    sentence = "Elsa Berg's (Oslo), it rained, Anna flew, "
    short, long, blank = extract(
        tagger, PLACES, [sentence, sentence * 40, " "], rename_label=RENAMES
    )
    assert list_places(short) == [("Elsa Berg", "person"), ("Oslo", "city"), ("Anna", "person")]
    assert (list_places(long), blank) == (list_places(short) * 40, [])
    assert all(0.5 < each["confidence"] <= 1 for each in long)


def test_labels_that_do_not_match_get_the_flag_that_joins_them(tagger):
    task = save("task.yaml", {"instruction": "Find them.", "fields": PLACES})
    done = run("extract", task, "-m", tagger, stdin="Anna", status=2)
    assert re.search("no label for person, city.*PER, LOC.*--rename-label PER=person", done.stderr)
    done = run("extract", task, "-m", tagger, "--rename-label", "PER=person", stdin="Anna in Oslo")
    assert (len(json.loads(done.stdout)["records"]), "no label for city" in done.stderr) == (
        1,
        True,
    )
    done = run("extract", task, "-m", tagger, "--rename-label", "PER=persn", stdin="A", status=2)
    assert "no label 'persn'" in done.stderr


def test_a_task_that_a_model_cannot_serve_is_refused(tagger):
    shutil.copytree(tagger[3:], "bare", ignore=shutil.ignore_patterns("tokenizer*", "vocab*"))
    for model, fields, message in [
        ("hf:bare", {"text": "mention", "type": toy.label("PER")}, "has no vocabulary"),
        (tagger, {"drug": "mention", "effect": "mention"}, "cannot serve the task"),
        (tagger, MOOD, "needs a model ForSequenceClassification"),
        ("spacy:no_such_pipeline", PLACES, "spacy download no_such_pipeline"),
        ("gliner:any", {"pair": toy.TYPED}, "cannot serve the field 'pair'"),
    ]:
        task = save("task.yaml", {"instruction": "Find them.", "fields": fields})
        assert message in run("extract", task, "-m", model, stdin="Anna", status=2).stderr


def test_a_classifier_may_give_several_labels_for_one(tmp_path):
    words = ["helped", "failed", "rash"]
    model = teach(
        "Sequence",
        tmp_path / "m",
        ["GOOD", "poor", "awful"],
        words,
        lambda row: words.index(row[1]),
    )
    texts, renames = [*words, "failed " * 200], {"poor": "bad", "awful": "bad"}
    found = extract(model, MOOD, texts, many=False, rename_label=renames)
    assert [each["mood"] for (each,) in found] == ["good", "bad", "bad", "bad"]


def test_words_keep_their_own_punctuation_only():
    text = """Mr. Li (of Acme Corp., U.S.) met O'Neil's son in Oslo. "Oslo-based" firms—left."""
    assert [" ".join(text[slice(*word)] for word in each) for each in split_into_words(text)] == [
        "Mr. Li ( of Acme Corp. , U.S. ) met O'Neil 's son in Oslo .",
        '" Oslo-based " firms — left .',
    ]


@pytest.mark.parametrize("tags", ["B-X I-X B-X O Y", "B-X E-X S-X O I-Y", "I-X L-X U-X O B_Y"])
def test_any_scheme_of_tags_is_read(tags):
    spans = join_tags(((n, n + 1), tag, 1 - n / 10) for n, tag in enumerate(tags.split()))
    assert spans == [(0, 2, "X", 0.9), (2, 3, "X", 0.8), (4, 5, "Y", 0.6)]


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("spacy")
    nlp.add_pipe("ner")
    nlp.add_pipe("textcat")
    examples = [
        Example.from_dict(
            nlp.make_doc(f"Anna {verb} in Oslo"),
            {"entities": [(0, 4, "PERSON")], "cats": {"good": mood, "bad": 1 - mood}},
        )
        for mood, verb in enumerate(["failed", "helped"])
    ]
    optimiser = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimiser)
    nlp.add_pipe("span_ruler").add_patterns([{"label": "city", "pattern": "Oslo"}])
    rules = nlp.add_pipe("entity_ruler", before="ner")
    rules.add_patterns([{"label": "CITY", "pattern": "New York"}])
    nlp.to_disk(folder)
    return f"spacy:{folder}"


def test_a_spacy_pipeline_gives_entities_span_groups_and_categories(pipeline):
    texts = ["Anna failed in Oslo", "Anna helped in Oslo"]
    found, _, blank = extract(pipeline, PLACES, [*texts, ""])
    assert (list_places(found), blank) == ([("Anna", "person"), ("Oslo", "city")], [])
    assert 0.5 < found[0]["confidence"] <= found[1]["confidence"] == 1
    assert [each["mood"] for (each,) in extract(pipeline, MOOD, texts, many=False)] == [
        "bad",
        "good",
    ]
    assert [each["city"].text for each in extract(pipeline, {"city": "mention"}, texts)[0]] == [
        "Oslo"
    ]


def test_every_kind_of_model_meets_in_one_comparison(tagger, pipeline, endpoint, tiny_encoder):
    def label(*cities):
        person = {"text": "Anna", "type": "person"}
        return [
            {
                "text": f"Anna helped in {city} {n}",
                "records": [person, {"text": city, "type": "city"}],
            }
            for city in cities
            for n in range(4)
        ]

    task = save("mine.yaml", {"instruction": "Find them.", "fields": PLACES})
    training = "--gold", save("train.jsonl", *label("Lima", "Porto")), "--encoder", tiny_encoder
    run("train", task, *training, "--epochs", 1, "--seeds", 2, "-o", "models/mine")
    models = {
        "Chat": f"openai:a@{endpoint.url}",
        "BERT": tagger,
        "spaCy": pipeline,
        "Own": "models",
    }
    flags = [word for title, model in models.items() for word in ("-m", f"{title}={model}")]
    flags += [word for pair in RENAMES.items() for word in ("--rename-label", "=".join(pair))]
    gold = save("test.jsonl", *label("Oslo"))
    run("eval", f"{task}={gold}", "--seeds", 2, "--shots", 1, "--out", "runs", *flags)
    assert "trained:run-2" in Path("runs/Own/seeds/run-2/run.json").read_text("utf-8")
    run("report", "runs", "-o", "table.csv")
    row = next(csv.DictReader(Path("table.csv").read_text("utf-8").splitlines()))
    assert (row["Chat"], float(row["spaCy"]) > 80, row["BERT SD"]) == ("0.0", True, "0.0")
    tested = json.loads(run("compare", "runs", "--json").stdout)["results"]
    assert [each["model"] for each in tested] == ["BERT", "spaCy", "Own"]
    assert tested[1]["p"] == pytest.approx(2 / 2**4)


def test_what_a_rule_finds_before_the_recogniser_is_sure(pipeline):
    (found,) = extract(pipeline, PLACES, ["Anna helped in New York\n\n"])
    assert [each["confidence"] for each in found if each["text"].text == "New York"] == [1]


def test_two_libraries_are_measured_in_one_command(tagger, pipeline):
    records = [toy.typed("Anna", "person"), toy.typed("Oslo", "city")]
    gold = save("gold.jsonl", {"text": "Anna helped in Oslo", "records": records})
    task = save("task.yaml", {"instruction": "Find them.", "fields": PLACES})
    flags = "--rename-label", "PER=person", "--rename-label", "LOC=city", "--out", "runs"
    done = run("eval", task, "--gold", gold, "-m", f"A={tagger}", "-m", pipeline, *flags, "--json")
    assert [each["score"] for each in json.loads(done.stdout)["results"]] == [100, 100]
    again = run("eval", "--config", "runs/A/config.yaml", "--json")
    assert json.loads(again.stdout)["results"][0]["score"] == 100


@pytest.fixture(scope="module")
def gliner(tmp_path_factory):
    """The real library with random weights, which are set to find something in any text."""
    import torch
    from gliner2 import ExtractorConfig, GLiNER2

    folder = tmp_path_factory.mktemp("gliner")
    encoder = toy.make_encoder(folder / "encoder", positions=1024)
    model = GLiNER2(ExtractorConfig(model_name=str(encoder), max_width=2))
    with torch.no_grad():
        model.count_pred[-1].bias[2] = 9
    model.save_pretrained(str(folder / "model"))
    return folder / "model"


DESCRIBED = {"kind": "label", "labels": {"likes": "She is fond of it.", "left": ""}}


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        (PLACES, {"person", "city"}),
        ({"who": "mention"}, set()),
        ({"type": toy.label("person", "city")}, {"person", "city"}),
        ({"who": "mention", "what": "mention", "type": DESCRIBED}, {"likes", "left"}),
        (
            {"who": "mention", "what": toy.mention(list=True), "type": toy.label("person")},
            {"person"},
        ),
    ],
)
def test_gliner_is_asked_for_each_shape_of_task(gliner, fields, labels):
    settings = {"min_confidence": 0.01, "rename_label": {"anna": "person"}}
    for text in ("Anna", "Anna flew to Oslo."):
        (records,) = extract(f"gliner:{gliner}", fields, [text], **settings)
        assert all(each.keys() == {*fields, "confidence"} for each in records)
    assert records
    assert {each["type"] for each in records if "type" in each} == labels


def test_gliner_runs_no_code_from_a_models_files(gliner, tmp_path):
    config = Path(shutil.copytree(gliner, tmp_path / "own")) / "encoder_config" / "config.json"
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"auto_map": {"AutoModel": "a.B"}})
    )
    with pytest.raises(spanwise.UsageError, match="code of its own"):
        extract(f"gliner:{tmp_path / 'own'}", PLACES, ["Anna"])
