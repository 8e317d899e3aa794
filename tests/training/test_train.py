"""What `spanwise train` learns from, what it says, and what it leaves on the disk."""

import json
import shutil
from collections import Counter
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

import spanwise
import toy
from spanwise.training import schedule
from spanwise.training.neural.pretrained import load_pretrained_encoder
from spanwise.training.schedule import TrainingPhase, downsample_majority_class
from spanwise.training.tuning import choose_confidence_threshold
from support import STORED_MODEL, load, run, save
from toy import GOLD, TASK, UNSEEN, read_facts, read_files

pytestmark = pytest.mark.usefixtures("network_only")

PAIR = {"drug": "aspirin", "effect": "rash"}


def headline(gold=UNSEEN):
    return spanwise.evaluate(TASK, gold=gold, model="model").headline


def test_it_ends_with_a_score_and_says_when_that_means_little(train):
    done = train()
    assert "On 10 held-out texts, hard F1 is" in done.stdout
    assert ("95% interval" in done.stdout, "too little data" in done.stdout) == (True, True)
    done = train("--dev", save("dev.jsonl", *UNSEEN), "--json", epochs=None)
    (printed,) = load(done.stdout)
    (result,) = printed["results"]
    assert (result["documents"], result["score"] > 90, printed["caveats"]) == (60, True, [])
    assert (read_facts()["gold"], result["score"]) == (100, pytest.approx(headline().score))


@pytest.mark.parametrize("is_learnable", [True, False])
def test_it_says_when_the_commonest_answer_would_do_as_well(tiny_encoder, is_learnable):
    gold = toy.documents("one label", 200)
    if not is_learnable:
        results = Random(0).choices(["good", "bad"], [3, 1], k=len(gold))
        gold = [
            document | {"records": [{"result": result}]}
            for document, result in zip(gold, results, strict=True)
        ]
    options = {"gold": gold[:100], "dev": gold[100:], "encoder": tiny_encoder, "epochs": 12}
    model = spanwise.train(toy.task("one label"), "model", **options)
    assert any("commonest answer" in caveat for caveat in model.caveats) != is_learnable


def test_the_folder_describes_itself_and_holds_no_text_or_pickle(train):
    example = {"text": "A secret example.", "records": []}
    train(task=TASK | {"examples": [example]})
    files = read_files("model")
    assert {Path(name).suffix for name in files} == {".json", ".onnx", ".md", ".txt"}
    for document in (example, *GOLD):
        assert not any(
            document["text"].partition(" ")[2].encode() in content for content in files.values()
        )
    assert spanwise.load_task("model/task.json").fields == spanwise.load_task(TASK).fields
    assert b"90 texts with gold labels" in files["README.md"]


def test_a_seed_decides_the_model(train):
    for out, seed in (("first", 1), ("again", 1), ("other", 2)):
        train("--seed", seed, out=out)
    assert read_files("first") == read_files("again")
    assert read_files("first")["reader.onnx"] != read_files("other")["reader.onnx"]


def test_gold_is_learned_after_silver_and_corrects_it(train):
    def swapped(document):
        records = [
            {"drug": record["effect"], "effect": record["drug"]} for record in document["records"]
        ]
        return document | {"records": records}

    silver = save("silver.jsonl", *map(swapped, toy.documents("pairs", 100, seed=2)))
    done = train("--silver", silver, gold=None, epochs=25)
    assert (headline().score < 10, "agreement with that model" in done.stdout) == (True, True)
    train("--silver", silver, epochs=25)
    assert (headline().score > 90, read_facts()["silver"], read_facts()["gold"]) == (True, 100, 90)


@pytest.mark.parametrize(
    ("status", "is_learned"), [("ok", True), ("failed", False), ("partial", False)]
)
def test_only_a_complete_document_teaches_that_there_is_nothing(
    train, monkeypatch, status, is_learned
):
    """Most of the texts about gout lack its record. Some of them have another."""

    def without_gout(document):
        records = [record for record in document["records"] if record["effect"] != "gout"]
        return document | {"records": records, "status": status}

    lacking = [
        without_gout(document)
        for document in toy.documents("pairs", 900, seed=2)
        if "gout" in document["text"]
    ]
    monkeypatch.setattr("spanwise.training.neural.student.teach", lambda *_: [])
    train("--silver", save("silver.jsonl", *GOLD, *lacking), gold=None, epochs=30)
    extracted = spanwise.extract(TASK, [document["text"] for document in lacking], model="model")
    share = sum(
        record["effect"].text == "gout" for document in extracted for record in document.records
    ) / len(extracted)
    assert share < 0.2 if is_learned else share > 0.8


def test_the_held_out_texts_come_from_other_articles(train):
    gold = [document | {"meta": {"pmid": number // 7}} for number, document in enumerate(GOLD[:98])]
    train(gold=gold)
    assert (read_facts()["held_out"], read_facts()["gold"]) == (14, 84)


def test_texts_of_one_article_are_split_with_a_warning_and_an_unknown_source_is_none(train):
    assert (
        "too few values of pmid"
        in train(gold=[document | {"meta": {"pmid": 7}} for document in GOLD]).stderr
    )
    gold = [
        document | {"meta": {"doi": f"10/{number}" if number < 20 else None}}
        for number, document in enumerate(GOLD)
    ]
    train("--dev", save("dev.jsonl", *gold[90:]), gold=gold[:90])
    assert read_facts()["gold"] == 90


def test_a_little_gold_adds_to_the_silver(train):
    train("--silver", save("silver.jsonl", *GOLD), gold=GOLD[:3])
    assert [read_facts()[part] for part in ("gold", "silver", "held_out")] == [3, 87, 10]


def test_texts_that_are_in_dev_are_not_trained_on(train):
    done = train("--dev", save("dev.jsonl", *GOLD[:20]), "--silver", "dev.jsonl")
    assert "20 texts are left out of training" in done.stderr
    assert (read_facts()["gold"], read_facts()["silver"], headline(GOLD).seen) == (80, 0, 100)


def test_a_benchmarks_name_means_its_train_split(tiny_encoder, corpora):
    flags = ["-o", "model", "--encoder", tiny_encoder, "--epochs", 1, "--limit", 50]
    assert "train split" in run("train", "d20b-14res", *flags).stderr
    for split, seen in (("train", 50), ("test", 0)):
        assert spanwise.evaluate("d20b-14res", split=split, model="model").headline.seen == seen
    assert "never" in run("train", "d20b-14res", "--split", "test", *flags, status=2).stderr
    assert "no split to train on" in run("train", "ade", *flags, status=2).stderr


def test_it_says_which_labels_it_cannot_give(train):
    inside = {"id": "x", "text": "On lithium she had backache.", "records": [{"drug": "lithium"}]}
    inside["records"][0]["effect"] = {"text": "ache", "start": 23, "end": 27}
    done = train("--dev", save("dev.jsonl", *UNSEEN), gold=[inside, *GOLD])
    total = 1 + sum(len(document["records"]) for document in GOLD)
    assert f"can represent {total - 1} of {total} labelled records" in done.stderr
    assert '"effect": "ache"} in document x' in done.stderr


def test_free_text_is_left_out_if_optional_and_refused_otherwise(train):
    def with_note(**more):
        return TASK | {"fields": TASK["fields"] | {"note": {"kind": "text", **more}}}

    assert "'note' is free text" in train(task=with_note(), status=2).stderr
    assert "leaves out note" in train(task=with_note(optional=True)).stderr


def test_it_warns_of_a_script_that_the_encoder_cannot_read(train):
    record = {"drug": "аспирина", "effect": "сыпь"}
    gold = [
        {"text": f"{number}: После аспирина появилась сыпь.", "records": [record]}
        for number in range(9)
    ]
    assert "cannot read the script" in train(gold=gold).stderr
    assert "cannot read the script" not in train().stderr


@pytest.mark.parametrize(
    ("gold", "arguments", "message"),
    [
        (None, [], "give labelled texts with --gold FILE"),
        (GOLD[:3], [], "give at least 4"),
        ([document | {"records": []} for document in GOLD], [], "no record to learn from"),
        (GOLD, ["--max-minutes", 0], "Invalid value for '--max-minutes'"),
        (GOLD, ["--encoder", "."], "cannot load the encoder"),
        (GOLD, ["-o", "gold.jsonl"], "exists and is not a trained model"),
        (GOLD, ["-o", "."], "exists and is not a trained model"),
        (GOLD, ["-o", "gold.jsonl/model"], "cannot write"),
    ],
)
def test_what_cannot_work_is_refused_before_training(train, gold, arguments, message):
    assert message in train(*arguments, gold=gold, status=2).stderr
    assert not Path("model").exists()


def test_a_time_limit_shortens_the_schedule_and_still_gives_a_model(train):
    assert "There was time for" in train("--max-minutes", 0.02, epochs=100_000).stderr
    assert (read_facts()["steps"] < 100_000, headline().documents) == (True, 60)


@pytest.mark.training
@pytest.mark.parametrize(("throughput", "is_short"), [(1e-3, True), (1e9, False)])
def test_if_time_is_short_a_model_has_fewer_layers_and_reads_by_sentence(
    monkeypatch, throughput, is_short
):
    monkeypatch.setattr(
        "spanwise.training.neural.setup.estimate_training_speed", lambda _: throughput
    )
    gold = [
        document | {"text": f"{document['text']} Nothing happened. That is all."}
        for document in GOLD
    ]
    encoder = toy.make_encoder(Path("encoder"), layers=3)
    model = spanwise.train(TASK, "model", gold=gold, encoder=encoder, max_minutes=60, epochs=25)
    assert any("lacks the encoder's top 2 layers" in caveat for caveat in model.caveats) == is_short
    assert (b"layer.1" in Path("model/reader.onnx").read_bytes()) != is_short
    assert json.loads(Path("model/model.json").read_bytes())["profile"]["by_sentence"] == is_short
    assert model.result.score > 50


def test_the_commonest_answer_is_thinned_to_half_of_the_examples():
    def thin(answers):
        lessons = [SimpleNamespace(answer=answer) for answer in answers]
        return Counter(lesson.answer for lesson in downsample_majority_class(lessons, Random(0)))

    assert thin("nnnnnaab" * 500) == {"n": 1500, "a": 1000, "b": 500}
    assert thin("nnnaabb" * 500) == Counter("nnnaabb" * 500)
    assert thin("n" * 2000 + "a") == {"n": 1000, "a": 1}


def test_texts_with_entities_but_no_record_are_thinned_too(train, monkeypatch):
    monkeypatch.setattr("spanwise.training.neural.setup.estimate_training_speed", lambda _: 1e-3)
    monkeypatch.setattr(schedule, "_MIN_COMMONEST", 0)

    def describe(text, records):
        entities = []
        for name, word in PAIR.items():
            start = text.index(word)
            mention = {"text": word, "start": start, "end": start + len(word)}
            entities.append({"type": name, "mentions": [mention]})
        return {"text": text, "records": records, "entities": entities}

    def count_steps(unrelated):
        gold = [describe(f"On day {day}, aspirin gave a rash.", [PAIR]) for day in range(40)]
        gold += [
            describe(f"{'so ' * (day % 9)}aspirin, {day} and {'a ' * (day % 7)}rash", [])
            for day in range(unrelated)
        ]
        task = {"instruction": "Find the effects.", "fields": dict.fromkeys(PAIR, "mention")}
        train("--max-minutes", 60, task=task, gold=gold, out=f"model{unrelated}")
        return read_facts(f"model{unrelated}")["steps"]

    assert count_steps(unrelated=600) < 2 * count_steps(unrelated=40)


def test_a_threshold_stays_near_its_default_unless_that_clearly_costs_score():
    assert choose_confidence_threshold([80, 82, 81, 80, 80, 79, 78, 70, 60, 50], 50) == 0.33
    assert choose_confidence_threshold([20, 25, 15, 2, 0, 0, 0, 0, 0, 0], 50) == 0.1


def test_a_time_limit_takes_its_steps_from_the_silver_first(monkeypatch):
    """Each step takes a second of a made-up clock, and there is time for 900 of the 10,300."""
    silver, gold = TrainingPhase([], 0, 0, 10_000), TrainingPhase([], 0, 0, 300)
    monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=lambda: len(taken)))
    taken = []
    limited = schedule.TrainingStepSchedule([silver, gold], deadline=900)
    for name, phase in (("silver", silver), ("gold", gold)):
        taken.extend((name, progress) for progress in limited.walk(phase))
    assert Counter(name for name, _ in taken) == pytest.approx({"silver": 600, "gold": 300}, abs=2)
    assert taken[-1] == ("gold", 1)


def test_the_folder_may_be_the_working_directory(tiny_encoder):
    Path(".DS_Store").touch()
    model = spanwise.train(TASK, ".", gold=GOLD, encoder=tiny_encoder, epochs=1)
    assert spanwise.extract(TASK, "All was well.", model=model).status == "ok"


def test_a_new_model_replaces_the_old_one_and_keeps_the_users_files(train):
    shutil.copytree(STORED_MODEL, "model")
    train()
    old, new = read_files(STORED_MODEL), read_files("model")
    assert (new["found.jsonl"], new["reader.onnx"] != old["reader.onnx"]) == (
        old["found.jsonl"],
        True,
    )
    assert [path.name for path in Path().iterdir() if path.is_dir()] == ["model"]


def test_a_damaged_manifest_is_refused_and_training_again_mends_it(train):
    train()
    manifest = Path("model/model.json")
    stored = json.loads(manifest.read_bytes())
    stored["profile"]["max_width"] += 1
    for content in (json.dumps(stored), ""):
        manifest.write_text(content)
        done = run("extract", "task.yaml", "--model", "model", stdin="Hello.", status=2)
        assert "model.json is damaged" in done.stderr
    train()
    assert headline().documents == 60


@pytest.fixture
def bare_encoder(tiny_encoder):
    """A copy of the encoder that has no tokenizer."""
    return Path(
        shutil.copytree(tiny_encoder, "encoder", ignore=shutil.ignore_patterns("tok*", "*.txt"))
    )


def test_a_cased_vocabulary_keeps_its_case_and_none_at_all_is_refused(bare_encoder):

    with pytest.raises(spanwise.UsageError, match="no vocabulary"):
        load_pretrained_encoder(str(bare_encoder))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Oslo", "oslo", "in"]
    (bare_encoder / "vocab.txt").write_text("\n".join(words))
    assert (
        load_pretrained_encoder(str(bare_encoder)).tokenizer.encode("in Oslo").tokens[2] == "Oslo"
    )


@pytest.mark.parametrize("renamed", ["pooler", "encoder"])
def test_weights_that_would_be_random_are_refused(tiny_encoder, renamed):
    from safetensors.torch import load_file, save_file

    weights = Path(shutil.copytree(tiny_encoder, "encoder"), "model.safetensors")
    tensors = {
        name.replace(renamed, "other"): tensor.clone()
        for name, tensor in load_file(weights).items()
    }
    save_file(tensors, weights, {"format": "pt"})
    if renamed == "pooler":
        assert load_pretrained_encoder("encoder").max_tokens == 64
    else:
        with pytest.raises(spanwise.UsageError, match=r"such as encoder\.layer\.0"):
            load_pretrained_encoder("encoder")
