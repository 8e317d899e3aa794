"""`spanwise study`, with scripted models whose scores can be worked out by hand."""

import json
import re
from pathlib import Path

import pytest

import spanwise
from support import ENTITIES, NAMES, capitals, load, run, save, texts_in

WORDINGS = ["Wording 2.", "Wording 3.", "Wording 4.", "Wording 5."]
TASK = ENTITIES | {"instruction": "Wording 1.", "wordings": WORDINGS}
PEOPLE = ["Ann", "Bo", "Cy", "Di"]
ONLY_ZERO_SHOT = ["--skip", "few-shot", "--skip", "chain-of-thought"]


def visit(person, city):
    records = [{"text": person, "type": "person"}, {"text": city, "type": "city"}]
    return {"id": person, "text": f"{person} saw {city}.", "records": records}


def wording_of(request):
    return int(re.search(r"Wording (\d)", request["messages"][0]["content"])[1])


def right(request):
    person, city = re.search(r"(\w+) saw (\w+)", texts_in(request)[-1]).groups()
    return [[person, "person"], [city, "city"]]


@pytest.fixture
def study(endpoint):
    """Four gold texts with two entities each, and thirty others to learn from."""
    save("gold.jsonl", *(visit(person, "Oslo") for person in PEOPLE))
    save("demos.jsonl", *(visit(f"P{n}", "Lima") for n in range(30)))
    save("task.yaml", TASK)

    def studied(*options, printed=False):
        files = ["task.yaml", "--gold", "gold.jsonl", "--out", "study"]
        done = run("study", *files, *endpoint.options, *options, *["--json"] * (not printed))
        return done.stdout if printed else json.loads(done.stdout)

    return studied


def test_an_estimate_from_a_sample_explains_the_demonstrations_only_once(study):
    save("gold.jsonl", *(visit(f"G{n}", "Oslo") for n in range(100)))
    planned = study("--demos", "demos.jsonl", "--dry-run")
    assert planned["estimate"]["extrapolated"] > 0
    requests = sum(planned["requests"]["task"].values())
    assert planned["estimate"]["requests"] == pytest.approx(requests, rel=0.02)


def test_the_grid_its_spread_and_its_choice_of_wording(endpoint, study):
    def answer(request):
        if "The right answer is" in request["messages"][0]["content"]:
            return "One saw a city."
        shown, wording = len(texts_in(request)) - 1, wording_of(request)
        best = 3 if "Lima" in texts_in(request)[-1] else 1  # The test set would choose wording 1.
        return right(request)[: 2 if shown or wording == best else 1]

    endpoint.answer = answer
    planned = study("--demos", "demos.jsonl", "--dry-run")["requests"]["task"]
    assert not endpoint.requests
    printed = study("--demos", "demos.jsonl")
    assert len(endpoint.requests) == sum(planned.values())
    (found,) = printed["studies"]

    # One run finds all 8, and four find 4: F1 100 and 200/3.
    spread = found["settings"]["zero-shot"]["score"]
    figures = [spread[name] for name in ("max", "min", "mean", "deviation")]
    assert figures == pytest.approx([100, 200 / 3, 220 / 3, 40 / 3])
    assert [(r["name"], round(r["score"])) for r in printed["results"]] == [
        ("zero-shot", 73),
        ("few-shot", 100),
        ("chain-of-thought", 100),
    ]
    assert (found["wording"]["number"], found["wording"]["chosen_on"]) == (3, "demos")

    with_demos = [each for each in endpoint.requests if len(texts_in(each)) > 1]
    groups = {tuple(texts_in(each)[:-1]) for each in with_demos}
    assert {wording_of(each) for each in with_demos} == {3}
    assert [len(group) for group in groups] == [5] * 5
    pleas = [each for each in endpoint.requests if "The right answer is" in str(each)]
    assert len(pleas) == len({text for group in groups for text in group})
    assert not any("Oslo" in str(each) for each in pleas)
    (request, *_) = load(Path("study/chain-of-thought-1/requests.jsonl"))
    assert json.loads(request["messages"][2]["content"])["explanation"] == "One saw a city."

    Path("study/study.json").unlink()
    assert study("--demos", "demos.jsonl")["studies"] == [found]
    assert len(endpoint.requests) == sum(planned.values())
    assert json.loads(Path("study/study.json").read_bytes())["settings"] == found["settings"]


def test_no_wording_is_chosen_on_the_gold_that_is_scored(study):
    assert "wording 1: not chosen by score" in study("--skip", "chain-of-thought", printed=True)


def test_an_examples_own_explanation_is_shown(endpoint):
    example = {"text": "Ed saw Rome.", "records": [], "explanation": "Because I say so."}
    task = save("task.yaml", TASK | {"examples": [example]})
    options = ["--chain-of-thought", "--wording", 2, "--show-prompt", *endpoint.options]
    prompt = run("extract", task, *options, stdin="Bo saw Oslo.").stdout
    parts = ["Wording 2.", '"city"', "Reply with JSON", "Because I say so.", "Bo saw Oslo."]
    assert sorted(parts, key=prompt.index) == parts
    assert not endpoint.requests


def test_invalid_answers_before_and_after_correction(endpoint, study):
    def answer(request):
        text, corrected = texts_in(request)[-1], len(request["messages"]) > 2
        return "Hm." if "Ann" in text or ("Bo" in text and not corrected) else right(request)

    endpoint.answer = answer
    (found,) = study(*ONLY_ZERO_SHOT)["studies"]
    assert found["invalid"] == {"answers": 20, "before_correction": 10, "after_correction": 5}
    assert found["error_types"]["other"] == 10 == sum(found["error_types"].values())


def test_irrelevant_context(endpoint, study):
    def answer(request):  # Takes the text's first word for a person, whatever it is.
        return [[texts_in(request)[-1].split()[0], "person"], ["Oslo", "city"]]

    endpoint.answer = answer
    context = study(*ONLY_ZERO_SHOT, "--match", "span")["studies"][0]["irrelevant_context"]
    assert context["origin"] == "our own neutral sentences"
    assert (context["score"]["mean"], context["change"]["mean"]) == (50, -50)
    assert context["change"]["interval"] == [-50, -50]


def test_irrelevant_context_comes_from_training_texts_without_targets(endpoint, study):
    free = [
        {"id": n, "text": f"Nothing at all happened {n} times.", "records": []} for n in range(12)
    ]
    save("demos.jsonl", *free, visit("Then one day Ed", "Rome"))
    study(*ONLY_ZERO_SHOT, "--demos", "demos.jsonl")
    for each in load(Path("study/irrelevant-context-1/gold.jsonl")):
        before, after = each["text"].split(f" {each['id']} saw Oslo. ")
        assert before != after
        assert {before, after} <= {one["text"] for one in free}


def test_head_and_tail(endpoint, study):
    crowd = {
        "id": "x",
        "text": "Ed, Flo",
        "records": [{"text": t, "type": "person"} for t in ("Ed", "Flo")],
    }
    save("demos.jsonl", visit("Gil", "Rome"), crowd)  # Three persons, and one city.
    endpoint.answer = lambda request: right(request)[: 2 if "Ann" in str(request) else 1]
    options = [*ONLY_ZERO_SHOT, "--skip", "irrelevant-context", "--demos", "demos.jsonl"]
    split = study(*options, "--head", 1)["studies"][0]["head_and_tail"]
    assert split["head"]["types"] == ["person"]
    assert split["head"]["f1"]["interval"] == pytest.approx([51, 100], abs=0.1)
    # One of four cities is found: 2 * 1 / (1 + 4).
    assert (split["head"]["f1"]["mean"], split["tail"]["f1"]["mean"], split["ratio"]) == (
        100,
        40,
        40,
    )
    assert study(*options, "--head", 3)["studies"][0]["head_and_tail"]["ratio"] is None


def test_swapping_subject_and_object(endpoint, study):
    labels = {"owns": None, "likes": None, "wed": {"symmetric": True}, "none": None}
    task = {
        "instruction": "Relate them.",
        "given": {"subject": "mention", "object": "mention"},
        "many": False,
        "fields": {"relation": {"kind": "label", "labels": labels}},
        "scores": [{"ignore": ["none"]}],
    }
    facts = ["A owns B", "A owns C", "A owns D", "A owns E", "A owns F"]
    facts += ["A wed G", "A none H", "A likes I", "I likes A"]  # None of these may be swapped.
    records = [dict(zip(("subject", "relation", "object"), f.split(), strict=True)) for f in facts]
    pairs = [{side: each[side] for side in ("subject", "object")} for each in records]
    save("task.yaml", task)
    save("gold.jsonl", {"text": "A B C D E F G H I", "given": pairs, "records": records})

    def answer(request):
        verdicts = {"B": "none", "C": "none", "D": "owns", "E": "likes"}
        items = map(json.loads, texts_in(request)[-1].partition("Items:\n")[2].splitlines())
        return [
            {"item": i["item"], "relation": verdicts[i["subject"]]}
            for i in items
            if i["subject"] in verdicts
        ]

    endpoint.answer = answer
    swap = study(*ONLY_ZERO_SHOT, "--corrections", 0)["studies"][0]["swap"]
    shares = {fate: share["mean"] for fate, share in swap["shares"].items()}
    assert swap["pairs"] == 5
    assert shares == {"to_no_relation": 40, "stays": 20, "to_another": 20, "unanswered": 20}


def test_a_benchmark_stands_beside_its_paper(corpora, endpoint):
    endpoint.says([["food", "great", "positive"]])
    done = run("study", "d20b-14res", "--limit", 3, "--skip", "chain-of-thought", *endpoint.options)
    for words in ("41.5", "% of record", "3 documents of train", "d17-14res train", "a sample"):
        assert words in done.stdout


def test_another_file_is_not_overwritten(study):
    Path("study").mkdir()
    Path("study/study.json").write_text("mine")
    done = run("study", "task.yaml", "--gold", "gold.jsonl", "--out", "study", status=2)
    assert "would be lost" in done.stderr


def test_a_study_stands_for_the_mean_of_its_wordings(endpoint):
    task = NAMES | {"wordings": ["Do nothing.", "Do less."]}
    endpoint.answer = lambda body: [] if "Do " in str(body["messages"][0]) else capitals(body)
    gold = [{"text": f"Town{n}", "records": [{"name": f"Town{n}"}]} for n in range(4)]
    skip = ["few-shot", "chain-of-thought", "irrelevant-context"]
    spanwise.study([(task, gold)], endpoint.model(), skip=skip, out="study")
    run("report", "study", "-o", "table.md")
    assert "| 33.3 |" in Path("table.md").read_text("utf-8")
    best = spanwise.evaluate(task, gold=gold, model=endpoint.model())
    (result,) = spanwise.compare("study", best)["results"]
    assert (result["a"], result["b"]) == pytest.approx((100 / 3, 100))
