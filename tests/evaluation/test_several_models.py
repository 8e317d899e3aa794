"""Several models on several tasks: their folders, their table, their figures and comparisons."""

import csv
import itertools
import json
import re
import shutil
from pathlib import Path

import pytest

import spanwise
from support import (
    NAMES,
    STORED_MODEL,
    Endpoint,
    Said,
    as_replies,
    capitals,
    counts,
    load,
    run,
    save,
    texts_in,
)

GOLD = [
    {"id": n, "text": f"from Town{n} to Port{n}", "records": [{"name": f"{w}{n}"} for w in words]}
    for n, words in enumerate([["Town", "Port"]] * 6 + [["Town"]] * 2)
]


def answer(request):
    """The model `all` finds every name, `first` one of them, and `none` nothing."""
    return capitals(request)["records"][: {"all": 9, "first": 1, "none": 0}[request["model"]]]


@pytest.fixture
def own(endpoint):
    endpoint.answer = answer
    return [
        save("towns.yaml", NAMES),
        "--gold",
        save("gold.jsonl", *GOLD),
        "--base-url",
        endpoint.url,
    ]


def table_of(*folders):
    run("report", *folders, "-o", "table.csv")
    return list(csv.DictReader(Path("table.csv").read_text("utf-8").splitlines()))


def test_each_model_has_a_name_a_server_a_folder_and_its_columns(own, endpoint):
    with Endpoint() as other:
        other.answer = answer
        models = [
            "-m",
            "openai:first",
            "-m",
            f"Big_1 & co=openai:all@{other.url}",
            "-m",
            "openai:none",
        ]
        printed = load(run("eval", *own, *models, "--out", "runs", "--json").stdout)[0]
    assert {e["model"] for e in endpoint.requests} == {"first", "none"}
    assert {e["model"] for e in other.requests} == {"all"}
    assert [(each["model"], each["tp"]) for each in printed["results"]] == [
        ("first", 8),
        ("Big_1 & co", 14),
        ("none", 0),
    ]
    assert sorted(each.name for each in Path("runs").iterdir()) == ["Big_1-co", "first", "none"]

    assert spanwise.compare("runs")["runs"][0]["settings"]["server"][1] in other.url
    rescored = run("score", *own[:3], "--predictions", "runs/first", "--json").stdout
    assert load(rescored)[0]["results"][0]["tp"] == 8

    row, note = table_of("runs")
    assert note["task"] == "towns: hard F1, on 8 documents."
    scores = [(name, cell) for name, cell in row.items() if name in ("first", "Big_1 & co", "none")]
    assert scores == [("first", "72.7"), ("Big_1 & co", "93.3"), ("none", "0.0")]
    assert (row["task"], row["first P"], row["first R"]) == ("towns", "100.0", "57.1")
    for name, bold in (("t.md", r"\*\*(.*?)\*\*"), ("t.tex", r"\\textbf\{(.*?)\}")):
        run("report", "runs", "-o", name)
        assert re.findall(bold, Path(name).read_text("utf-8")) == ["93.3"]
    latex = Path("t.tex").read_text("utf-8")
    assert (latex.count(r"\toprule"), r"{c}{Big\_1 \& co}" in latex, r"\caption" in latex) == (
        1,
        True,
        True,
    )


def test_later_commands_add_their_columns_and_never_mix_them(own):
    for first, second in (("B", "C"), ("A:1", "D")):
        run(
            "eval", *own, "-m", f"{first}=openai:all", "-m", f"{second}=openai:all", "--out", "runs"
        )
    assert spanwise.compare("runs")["first"] == "B"
    run("eval", *own, "-m", "openai:all", "--out", "runs")
    assert "runs within it, such as runs/A-1, are left out" in run("report", "runs").stderr

    run("eval", *own, "-m", "openai:all", "--out", "one")
    run("eval", save("more.yaml", NAMES), *own, "-m", "openai:all", "--out", "two")
    rows = table_of("one", "two")[:2]
    assert [(e["task"], e["all (one)"], e["all (two)"]) for e in rows] == [
        ("towns", "93.3", "93.3"),
        ("more", "–", "93.3"),
    ]


@pytest.mark.parametrize(
    ("tasks", "fault"),
    [
        (["a.yaml=gold.jsonl", "a.yaml=other.jsonl"], "same file name"),
        (["a.yaml=gold.jsonl", "--gold", "other.jsonl"], "no task takes --gold"),
        (["a.yaml", "b.yaml", "--gold", "gold.jsonl"], "the same name"),
    ],
)
def test_no_task_or_gold_is_dropped_in_silence(own, endpoint, tasks, fault):
    for name in ("a.yaml", "b.yaml"):
        save(name, NAMES | {"name": "names"})
    assert fault in run("eval", *tasks, *endpoint.options, status=2).stderr


def test_tasks_on_the_same_documents_are_no_further_evidence(endpoint):
    endpoint.answer = answer
    tasks = [(NAMES | {"name": name}, GOLD[:3]) for name in "ab"]
    sides = [spanwise.evaluate_all(tasks, endpoint.model(name)) for name in ("first", "all")]
    found = spanwise.compare(*sides)
    assert found["averages"][0]["p"] == found["results"][0]["p"] == 0.25
    assert found["runs"][0]["settings"] == {"model": ("openai:first", "openai:all")}


def test_the_models_share_one_budget(own, endpoint):
    endpoint.answer = lambda request: Said(json.dumps(answer(request)), tokens=(10, 1000))
    limits = ["--price", 0, 100, "--max-tokens", 1000, "--max-cost", 1.05]
    run("eval", *own, "-m", "openai:all", "-m", "openai:first", *limits, status=1)
    assert len(endpoint.requests) == 10


def test_a_trained_model_stands_beside_a_prompted_one_and_ignores_its_options(endpoint):
    gold = ["--gold", STORED_MODEL / "found.jsonl", "--limit", 4, "--shots", 1]
    models = [*endpoint.options, "-m", f"small={STORED_MODEL}"]
    shown = run("eval", STORED_MODEL / "task.json", *gold, *models).stdout
    assert re.search(r"scripted .* small", shown)
    assert len(texts_in(endpoint.requests[0])) == 2


def test_runs_of_one_model_are_told_apart_and_unlike_ones_are_not_ranked(own):
    run("eval", *own, "-m", "openai:first", "--out", "whole")
    run("eval", *own, "-m", "openai:first", "--limit", 3, "--out", "part")
    row, note = table_of("whole", "part")
    assert {"first (whole)", "first (part)"} < row.keys()
    assert "different documents" in note["task"]
    run("report", "whole", "part", "-o", "t.md")
    assert "**" not in Path("t.md").read_text("utf-8")
    refused = run("eval", *own, "-m", "openai:all", "-m", "openai:none", "--out", "whole", status=2)
    assert "holds the run of a single model" in refused.stderr


def test_an_own_task_stands_beside_benchmarks(own, endpoint, corpora):
    endpoint.answer = lambda request: []
    models = ["-m", "openai:all", "-m", "openai:none", "--limit", 2, "--out", "runs"]
    run("eval", "cdr", "dce", *own, f"{save('more.yaml', NAMES)}=gold.jsonl", *models)
    rows = table_of("runs")
    titles = [re.sub(r" \[\d\]", "", each["biore"]) for each in rows[:6]]
    assert titles == ["DCE positive", "DCE any", "CDR", "partial mean", "more", "towns"]
    averages = spanwise.compare("runs")["averages"]
    assert [(e["name"], e["benchmarks"]) for e in averages] == [("partial mean", ["dce", "cdr"])]
    (supervised,) = (name for name in rows[0] if name.startswith("supervised"))
    assert (rows[2][supervised], rows[2]["GPT-OSS"]) == ("46.2, 40.2/52.4", "50.2")
    assert float(rows[3]["GPT-OSS"]) == pytest.approx((50.2 + (68.8 + 73.7) / 2) / 2, abs=0.05)


@pytest.mark.parametrize(
    ("figure", "words"),
    [("density", "Recall (%)"), ("errors", "missing span"), ("cost", "Tokens for a document")],
)
def test_figures(own, figure, words):
    run("eval", *own, "-m", r"$\bad$ <b>=openai:first", "-m", "openai:all", "--out", "runs")
    for ending, start in (("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")):
        run("report", "runs", "--figure", figure, "-o", f"figure.{ending}")
        assert Path(f"figure.{ending}").read_bytes().startswith(start)
    drawn = Path("figure.svg").read_text("utf-8")
    assert all(f">{each}</text>" in drawn for each in (words, r"$\bad$ &lt;b&gt;", "all", "towns"))
    assert "--figure" in run("report", "runs", "-o", "x.pdf", status=2).stderr
    assert ".pdf" in run("report", "runs", "--figure", figure, status=2).stderr


def test_predictions_from_elsewhere_are_not_drawn_as_free(own):
    run("eval", *own, "-m", "openai:all", "--out", "asked")
    run("score", *own[:3], "--predictions", "gold.jsonl", "--name", "theirs", "--out", "given")
    cost = ["--figure", "cost", "-o", "cost.svg"]
    assert "cost: theirs on towns" in run("report", "asked", "given", *cost).stderr
    drawn = Path("cost.svg").read_text("utf-8")
    assert ">all</text>" in drawn
    assert "theirs" not in drawn
    assert "needs a known cost" in run("report", "given", *cost, status=2).stderr


def test_each_run_is_compared_with_the_first_and_adjusted_for_their_number(own):
    models = [word for name in ("none", "first", "all") for word in ("-m", f"openai:{name}")]
    run("eval", *own, *models, "--out", "runs")
    (found,) = load(run("compare", "runs/none", "runs/first", "runs/all", "--json").stdout)
    assert [(e["model"], e["p"], e["p_adjusted"]) for e in found["results"]] == [
        ("first", 2 / 2**8, 4 / 2**8),
        ("all", 2 / 2**8, 4 / 2**8),
    ]
    assert json.loads(json.dumps(spanwise.compare("runs"))) == found
    assert "A is none, and B is all" in run("compare", "runs").stdout
    assert "name a second" in run("compare", "runs/all", status=2).stderr


def test_the_average_of_several_tasks_has_an_exact_paired_test(endpoint):
    endpoint.answer = answer
    tasks = [(NAMES | {"name": "a"}, GOLD[:3]), (NAMES | {"name": "b"}, GOLD[4:])]
    models = {name: endpoint.model(name) for name in ("first", "all")}
    evaluations = spanwise.evaluate_all(tasks, models)
    assert [(e.model, e.task.name) for e in evaluations] == list(itertools.product(models, "ab"))
    assert "| first | " in repr(evaluations) and "<table>" in evaluations._repr_html_()

    def f1(rows):
        tp, errors = map(sum, zip(*rows, strict=True))
        return 100 * 2 * tp / (2 * tp + errors)

    def gap(swaps):
        """A row holds a document's true positives and errors, for each of the two models."""
        rows = [((1, 1), (2, 0))] * 5 + [((1, 0), (1, 1))] * 2
        swapped = [row[::-1] if swap else row for row, swap in zip(rows, swaps, strict=True)]
        sides = ([*zip(*task, strict=True)] for task in (swapped[:3], swapped[3:]))
        return sum(f1(b) - f1(a) for a, b in sides) / 2

    gaps = [gap(swaps) for swaps in itertools.product([False, True], repeat=7)]
    (average,) = spanwise.compare(evaluations)["averages"]
    assert average["difference"] == pytest.approx(gaps[0])
    assert average["p"] == sum(abs(each) >= gaps[0] - 1e-9 for each in gaps) / len(gaps)
    assert average["interval"][0] < gaps[0] < average["interval"][1]
    spanwise.write_report(evaluations, "table.md")
    assert Path("table.md").read_text("utf-8") == repr(evaluations)


def test_a_suite_is_exported_answered_elsewhere_scored_and_compared(samples):
    sample = ["--limit", 3]
    run("export", "biore", *sample, "--prompts", "-o", "prompts")
    run("export", "cdr", "dce", "biored", "ddi", *sample, "-o", "Oracle")
    names = sorted(each.stem for each in Path("prompts").iterdir())
    assert names == ["ade", "biored", "cdr", "chemprot", "dce", "ddi", "gda"]
    Path("replies").mkdir()
    for name in ("cdr", "dce"):
        asked = [each["id"] for each in load(Path(f"prompts/{name}.jsonl"))]
        gold = spanwise.read(f"Oracle/{name}.jsonl", task=name)
        assert asked == [each.id for each in gold]
        as_replies(name, gold[:1]).rename(f"replies/{name}.mine.jsonl")

    done = run("score", "biore", *sample, "--predictions", "Oracle", "--out", "a", "--json")
    mean = load(done.stdout)[0]["results"][0]
    assert (mean["model"], mean["name"], mean["score"]) == ("Oracle", "partial mean", 100)
    done = run("score", "biore", *sample, "--replies", "replies", "--name", "Mine", "--out", "b")
    assert "for want of a file: ade, chemprot, ddi, gda, biored" in done.stderr

    means = [each for each in table_of("a", "b") if each["biore"].startswith("partial mean")]
    assert [(each["Oracle"], each["Mine"] == "–") for each in means] == [
        ("100.0", True),
        ("100.0", False),
    ]
    (average,) = spanwise.compare("a", "b")["averages"]
    assert (f"{average['b']:.1f}", average["name"]) == (means[1]["Mine"], "partial mean")
    assert (
        "no replies/ade.jsonl"
        in run("score", "ade", "cdr", "--replies", "replies", status=2).stderr
    )


def test_a_study_takes_several_models_also_in_python(own, endpoint):
    stages = ["few-shot", "chain-of-thought", "irrelevant-context"]
    skipping = [word for stage in stages for word in ("--skip", stage)]
    models = ["-m", "openai:first", "-m", "openai:all"]
    printed = load(run("study", *own, *models, *skipping, "--out", "s", "--json").stdout)[0]
    assert [(e["model"], round(e["score"])) for e in printed["results"]] == [
        ("first", 73),
        ("all", 93),
    ]
    assert [table_of("s")[0][name] for name in ("first", "all")] == ["72.7", "93.3"]
    shown = run("study", *own, *models, *skipping).stdout
    assert shown.split()[-6:] == ["72.7", "±", "0.0", "93.3", "±", "0.0"]
    (found,) = spanwise.study("towns.yaml", f"openai:all@{endpoint.url}", gold=GOLD, skip=stages)
    assert found["settings"]["zero-shot"]["score"]["mean"] == printed["results"][1]["score"]


def test_a_sample_of_a_benchmark_scores_against_its_own_conll_columns(corpora):
    sample = ["--limit", 900]
    run("export", "conll03", *sample, "-o", "x.conll")
    done = run("score", "conll03", *sample, "--predictions", "x.conll", "--json")
    assert (load(done.stdout)[0]["results"][0]["score"], "warning" in done.stderr) == (100, False)


def test_conll_columns_join_repeated_texts_in_turn_and_whatever_their_spacing():
    texts = [("Oslo,  Lima.", "Lima"), ("Oslo,  Lima.", "Oslo"), (" To Rome!", "Rome")]
    gold = save("gold.jsonl", *({"text": text, "records": [{"name": n}]} for text, n in texts))
    spanwise.write(spanwise.read(gold, task=NAMES), "x.conll", task=NAMES)
    scored = spanwise.score(NAMES, gold=gold, predictions="x.conll", match="span", out="run")
    assert counts(scored.headline) == (3, 0, 0)
    assert table_of("run")[0]["run"] == "100.0"


def test_a_suite_is_trained_resumably_and_scored(corpora, tiny_encoder):
    options = ["-o", "models", "--encoder", tiny_encoder, "--limit", 8, "--epochs", 1]
    for name in ("chemprot", "cdr", "biored"):  # An earlier call has finished these.
        shutil.copytree(STORED_MODEL, f"models/{name}")
    done = run("train", "biore", *options)
    assert "for want of a split to train on: ade, gda" in done.stderr
    assert done.stderr.count("already trained") == 3
    for name in ("chemprot", "cdr", "biored"):
        shutil.rmtree(f"models/{name}")

    done = run("eval", "biore", "-m", "models", "--limit", 2, "--json")
    assert "for want of a trained model: ade, chemprot, cdr, gda, biored" in done.stderr
    (printed,) = load(done.stdout)
    assert [(each["benchmark"], each["model"]) for each in printed["runs"]] == [
        ("dce", "models"),
        ("ddi", "models"),
    ]
    assert {each.get("seen") for each in printed["results"][1:]} == {0}
    assert "has no model for ade" in run("eval", "ade", "-m", "models", status=2).stderr
    assert "is for one task" in run("train", "biore", "--gold", "x", *options, status=2).stderr


def test_tables_show_names_as_they_were_written():
    Path("tagging.py").write_text(
        "class Tagger:\n name = 'tagger 2.1'\n def extract(self, texts): return [[]] * len(texts)"
    )
    task = save("task.yaml", NAMES | {"name": "Lee [7] &amp; ~set~"})
    gold = save("gold.jsonl", {"text": "Oslo", "records": [{"name": "Oslo"}]})
    run("eval", task, "--gold", gold, "-m", "python:tagging:Tagger", "--out", "run")
    for ending, name in (("tex", r"Lee [7] \&amp;"), ("md", r"Lee \[7\] \&amp; \~set\~")):
        run("report", "run", "-o", f"table.{ending}")
        table = Path(f"table.{ending}").read_text("utf-8")
        assert (name in table, "tagger 2.1" in table) == (True, True)
