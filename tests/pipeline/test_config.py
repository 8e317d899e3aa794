"""One configuration file serves every command, and a run folder's repeats its run."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import spanwise
import toy
from spanwise.benchmarks.catalogue import list_benchmark_suites, load_suite
from spanwise.extractors.llm.recipe import SET_BY_PAPERS
from support import NAMES, ROOT, STORED_MODEL, capitals, load, run, save

GOLD = [
    {"id": town, "text": f"to {town} by train", "records": [{"name": town}]}
    for town in ("Oslo", "Lima", "Pune", "bern", "Kyiv")
]
FINDER = """
class Finder:
    def extract(self, documents):
        return [[{"name": document.text.split()[1]}] for document in documents]
"""


TOWNS = """
import pydantic, spanwise
class Town(pydantic.BaseModel):
    "Find the towns."
    name: spanwise.Mention

    @pydantic.field_validator("name")
    def check(cls, name):
        assert name.text.istitle()
        return name
"""


def write_config(path="config.yaml", **settings):
    Path(path).write_text(yaml.safe_dump(settings), encoding="utf-8")
    return Path(path)


def headline(*arguments):
    result = load(run(*arguments, "--json").stdout)[0]["results"][0]
    return {key: result[key] for key in ("signature", "model", "tp", "fp", "fn")}


@pytest.fixture
def project(endpoint):
    """A curator's folder, which is not the working directory. Return its configuration."""
    endpoint.answer = capitals
    Path("project").mkdir()
    save("project/task.yaml", NAMES)
    save("project/gold.jsonl", *GOLD)
    Path("project/towns.tsv").write_text("id\tname\nT:1\tOslo\nT:2\tLima\n")
    return write_config(
        "project/config.yaml",
        task="task.yaml",
        model="openai:scripted",
        base_url=endpoint.url,
        max_tokens=300,
        vocabulary={"name": "towns.tsv"},
        eval={"gold": "gold.jsonl", "limit": 3},
    )


def test_a_whole_job_names_nothing_but_the_file(project, endpoint):
    run("extract", "--config", project, "project/gold.jsonl", "-o", "found.jsonl")
    found = load(Path("found.jsonl"))
    assert (len(found), found[0]["records"][0]["name"]["ids"]) == (5, ["T:1"])
    assert {request["max_tokens"] for request in endpoint.requests} == {300}

    linked = load(run("link", "--config", project, "project/gold.jsonl").stdout)
    assert linked[1]["records"][0]["name"]["ids"] == ["T:2"]
    run("facts", "--config", project, "project/gold.jsonl", "-o", "facts.csv")
    assert "T:2" in Path("facts.csv").read_text()
    evaluated = headline("eval", "--config", project)
    scored = headline("score", "--config", project, "--predictions", "found.jsonl")
    assert evaluated["tp"] + evaluated["fn"] == 3
    assert (scored["tp"], scored["fn"]) == (evaluated["tp"], evaluated["fn"])


def test_flags_and_a_task_override_the_file(project, endpoint):
    other = save("other.json", NAMES | {"instruction": "List the towns."})
    Path("more.tsv").write_text("id\tname\nX:9\tOslo\n")
    flags = "--max-tokens", 77, "--vocabulary", "name=more.tsv"
    done = run("extract", other, "--config", project, *flags, stdin="to Oslo")
    (request,) = endpoint.requests
    assert (request["max_tokens"], "List the towns." in str(request)) == (77, True)
    assert load(done.stdout)[0]["records"][0]["name"]["ids"] == ["X:9"]


def test_a_json_file_of_texts_is_not_taken_for_a_task(project):
    done = run("extract", "--config", project, save("texts.json", [{"text": "to Pune"}]))
    assert load(done.stdout)[0]["records"][0]["name"]["text"] == "Pune"


def test_a_switch_can_be_turned_off_again():
    config = write_config(task=NAMES, evidence=True)
    prompts = [
        run("extract", "--config", config, "--show-prompt", *flags, stdin="Oslo").stdout
        for flags in ([], ["--no-evidence"])
    ]
    assert ["evidence" in prompt for prompt in prompts] == [True, False]


def test_another_kind_of_model_leaves_the_files_prompt_settings_behind():
    config = write_config(task=toy.task("pairs"), model="openai:x@http://127.0.0.1:9/v1", votes=3)
    done = run("extract", "--config", config, "-m", STORED_MODEL, stdin="Hi.")
    assert load(done.stdout)[0]["status"] == "ok"
    refused = run("extract", "--config", config, "-m", STORED_MODEL, "--votes", 3, status=2)
    assert "--votes is for a language model" in refused.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task: ade\nshotz: 2", "c.yaml:2: unknown key 'shotz'; did you mean 'shots'?"),
        ("task: ade\ngold: a.jsonl", "unknown key 'gold'; put it under `eval:` or `train:`"),
        ("task: ade\ninput:\n  colum: a", "c.yaml:3: input.colum: unknown key 'colum'"),
        ("task: ade\neval:\n  limmit: 2", "c.yaml:3: eval.limmit: unknown key 'limmit'"),
        ("task: ade\napi_key: sk-secret", "never goes into a file"),
        ("task: ade\n\nvotes: none", "c.yaml:3: votes: expected a valid integer"),
        ("task:\n  instruction: Find.\n  fields: {a: mentoin}", "c.yaml:3: task.fields.a.kind"),
        ("task: [ade, cdr]", "name one task"),
        ("task: ade\nmodel: 'python:finder:Finder'\nshots: 1", "'shots' in the --config is for"),
        ("instruction: Find.\nfields: {a: mention}", "this is a task file"),
        ("version: 2\nnovelty: 1", "upgrade spanwise"),
        ("task: ade\nmax_token: 5", "did you mean 'max_tokens'"),
        ("task: ade\ndemos: [a.jsonl]", "c.yaml:2: demos: name one file"),
        ("- ade", "expected keys with values"),
        ("", "name a task"),
    ],
)
def test_a_wrong_file_is_explained(content, message):
    Path("c.yaml").write_text(content)
    Path("finder.py").write_text(FINDER)
    done = run("extract", "--config", "c.yaml", "--dry-run", stdin="A rash.", status=2)
    assert (message in done.stderr, "sk-secret" in done.stderr) == (True, False), done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "extract --shots 1 --demos project/gold.jsonl --text-column text --price 1 2 --no-cache",
        "eval --recipe paper --temperature 0 --match soft --synonyms project/gold.jsonl",
        "eval ade project/task.yaml=project/gold.jsonl -m a=openai:a -m openai:b@http://127.0.0.1:9",
        "serve --port 0 --allow-host a.example --min-confidence 0.25",
        "train --silver project/gold.jsonl --epochs 2",
    ],
)
def test_what_is_printed_means_the_same_from_any_folder(project, endpoint, monkeypatch, command):
    verb, *flags = command.split()
    printed = run(verb, *flags, "--config", project, "--print-config").stdout
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    Path("saved.yaml").write_text(printed)
    assert run(verb, "--config", "saved.yaml", "--print-config").stdout == printed
    values = (word for word in flags if not word.startswith("-"))
    assert [word for word in values if word.rpartition("=")[2] not in printed] == []
    assert not endpoint.requests


def test_no_key_is_printed_or_stored(project, endpoint, monkeypatch):
    monkeypatch.setenv("SPANWISE_API_KEY", "hidden-1")
    url = (
        endpoint.url.replace("http://", "HTTP://me:hidden-2@")
        + "?api-version=2024-08-01-preview&key=hidden-3"
    )
    printed = [
        run("eval", "--config", project, *flags, "--print-config").stdout
        for flags in (
            ["--base-url", url, "--ray", "ray://a:1?token=hidden-4"],
            ["-m", f"openai:a@{url}", "-m", "openai:b"],
        )
    ]
    run("eval", "--config", project, "--base-url", url, "--out", "run")
    for text in (*printed, Path("run/config.yaml").read_text()):
        assert ("hidden" in text, f"{endpoint.url[4:]}?api-version=2024-08-01-preview" in text) == (
            False,
            True,
        )


@pytest.mark.parametrize(
    "flags",
    [
        "--shots 2 --sample-seed 1",
        "--demos project/gold.jsonl --similar 1 --votes 2 --match span --limit 5",
        "-m mine=python:finder:Finder",
    ],
)
def test_a_run_folder_repeats_its_run_after_the_users_files_have_gone(
    project, endpoint, monkeypatch, flags
):
    Path("finder.py").write_text(FINDER)
    first = headline("eval", "--config", project, *flags.split(), "--out", "first")
    asked = len(endpoint.requests)
    for name in ("task.yaml", "gold.jsonl", "config.yaml"):
        Path("project", name).unlink()
    monkeypatch.chdir("project")
    shutil.move("../first", "moved")
    assert headline("eval", "--config", "moved/config.yaml", "--out", "second") == first
    assert headline("eval", "--config", "second/config.yaml") == first
    again = spanwise.evaluate(spanwise.Pipeline.from_config("moved/config.yaml")).headline
    assert (again.signature, len(endpoint.requests)) == (first["signature"], asked)


def test_runs_that_were_scored_or_made_in_python_repeat_too(project, endpoint):
    replies = save("replies.jsonl", {"id": "Oslo", "reply": {"records": [{"name": "Oslo"}]}})
    flags = "--replies", replies, "--answered-only", "--name", "theirs", "--limit", 5
    scored = headline("score", "--config", project, *flags, "--out", "scored")
    replies.unlink()
    assert headline("eval", "--config", "scored/config.yaml") == scored
    assert not endpoint.requests
    assert headline("eval", "--config", "scored/config.yaml", *endpoint.options)["tp"] > 1

    model = endpoint.model()
    made = spanwise.evaluate(NAMES, gold=iter(GOLD), demos=GOLD[:2], model=model, out="made")
    assert headline("eval", "--config", "made/config.yaml")["signature"] == made.headline.signature


def test_a_run_with_an_object_as_its_model_is_not_repeated_with_another():
    class Silent:
        def extract(self, documents):
            return [[]] * len(documents)

    spanwise.evaluate(NAMES, gold=GOLD, model=Silent(), out="run")
    assert (
        "Silent that was given in Python"
        in run("eval", "--config", "run/config.yaml", status=2).stderr
    )


def test_each_run_of_a_study_repeats(project):
    run("study", "--config", project, "--shots", 1, "--skip", "chain-of-thought", "--out", "study")
    for name in ("zero-shot-1", "few-shot-2", "irrelevant-context-1"):
        stored = json.loads(Path("study", name, "run.json").read_bytes())["results"][0]
        again = headline("eval", "--config", f"study/{name}/config.yaml")
        assert [again[count] for count in ("tp", "fp", "fn")] == [
            stored[count] for count in ("tp", "fp", "fn")
        ]


def test_a_configuration_is_never_overwritten_by_a_run(project):
    run("eval", "--config", project, "--out", "run")
    assert (
        "also an input"
        in run("eval", "--config", "run/config.yaml", "--out", "run", status=2).stderr
    )
    write_config("run/config.yaml", task="ade")
    assert "would be lost" in run("eval", "--config", project, "--out", "run", status=2).stderr


def test_a_pipeline_is_evaluated_as_it_extracts_and_within_its_budget(project, endpoint):
    pipeline = spanwise.Pipeline.from_config(project, price=(0, 1000), max_cost=0.36, cache=False)
    evaluation = spanwise.evaluate(pipeline, limit=5)
    extracted = pipeline.extract([document["text"] for document in GOLD])
    assert [one.records for one in evaluation.predictions] == [one.records for one in extracted]
    with pytest.raises(spanwise.ProviderError, match="max-cost"):
        spanwise.evaluate(pipeline, limit=5)


def test_a_pipeline_appends_as_the_command_does(project):
    pipeline = spanwise.Pipeline.from_config(project)
    save("monday.jsonl", *GOLD[:2])
    assert pipeline.run("monday.jsonl", "ours.jsonl", append=True).documents == 2
    assert pipeline.run(["project/gold.jsonl"], "ours.jsonl", append=True).documents == 3
    run("extract", "--config", project, "project/gold.jsonl", "-o", "theirs.jsonl", "--append")
    assert load(Path("ours.jsonl")) == load(Path("theirs.jsonl"))


@pytest.mark.parametrize("base", ["default", "paper"])
def test_stating_a_default_changes_nothing(endpoint, base):
    gold = [{"text": "A rash on codeine.", "records": [{"drug": "codeine", "ade": "rash"}]}]
    bare = spanwise.Recipe(base=base)
    stated = spanwise.Recipe(**bare.model_dump())
    model = endpoint.model(cache=False)
    runs = [spanwise.evaluate("ade", gold=gold, model=model, recipe=one) for one in (bare, stated)]
    assert (bare, runs[0].headline.signature) == (stated, runs[1].headline.signature)
    half = len(endpoint.requests) // 2
    assert endpoint.requests[:half] == endpoint.requests[half:] != []
    assert endpoint.requests[0]["temperature"] == (0.7 if base == "paper" else 0)


def test_any_value_that_a_paper_sets_can_be_overridden_and_left_to_it():
    unset = {name for name, value in spanwise.Recipe(base="paper") if value is None}
    by_papers = {name for suite in list_benchmark_suites() for name in load_suite(suite).recipe} - {
        "base"
    }
    assert set(SET_BY_PAPERS) <= by_papers <= unset


def test_the_stored_configuration_opens():
    pipeline = spanwise.Pipeline.from_config(
        ROOT / "tests" / "stored" / "0.3" / "run" / "config.yaml"
    )
    stored = json.loads((ROOT / "tests/stored/0.3/run/run.json").read_bytes())["results"][0]
    again = spanwise.evaluate(pipeline).headline
    assert (again.tp, again.fp, again.fn) == (stored["tp"], stored["fp"], stored["fn"])


def test_an_address_goes_with_its_model():
    def find_url(flags, **settings):
        config = write_config(task="ade", **settings)
        printed = run("extract", "--config", config, *flags.split(), "--print-config").stdout
        pipeline = spanwise.Pipeline.from_config(
            write_config("printed.yaml", **yaml.safe_load(printed))
        )
        return pipeline.config.extractor.base_url

    assert find_url("-m openai:b", model="openai:a@http://x/v1") is None
    assert find_url("--base-url http://y", model="openai:a@http://x/v1") == "http://y"
    assert find_url("-m anthropic:b", model="openai:a", base_url="http://x") is None
    assert find_url("-m openai:b", model="openai:a", base_url="http://x") == "http://x"


def test_what_flags_replace_in_the_file_is_no_error(project):
    Path("finder.py").write_text(FINDER)
    models = "-m", "a=python:finder:Finder", "-m", "b=python:finder:Finder"
    run("eval", "project/task.yaml=project/gold.jsonl", "--config", project, *models)


def test_empty_values_and_single_members_are_read_as_people_mean_them():
    Path("c.yaml").write_text(
        "task: ade\nmodel:\nsynonyms:\nseed:\nwithheld: maybe\neval:\n  limit:\n  models: openai:a"
    )
    printed = yaml.safe_load(run("eval", "--config", "c.yaml", "--print-config").stdout)
    assert printed == {
        "version": 1,
        "task": "ade",
        "withheld": ["maybe"],
        "eval": {"models": ["openai:a"]},
    }


def test_objects_of_settings_keep_the_files_budget_and_columns(endpoint):
    config = write_config(
        task=NAMES, max_cost=0, price=[1, 1], votes=2, input={"text_column": "note"}
    )
    model, recipe = endpoint.model(), spanwise.Recipe(temperature=0.5)
    pipeline = spanwise.Pipeline.from_config(config, model=model, recipe=recipe)
    assert pipeline.estimate([{"text": "", "note": "Oslo"}]).requests == 2
    with pytest.raises(spanwise.ProviderError, match="max-cost"):
        pipeline.extract("Oslo")


def test_a_run_of_a_pydantic_task_is_not_repeated_without_its_validators(monkeypatch):
    Path("finder.py").write_text(FINDER)
    Path("towns.py").write_text(TOWNS)
    monkeypatch.syspath_prepend(".")
    from towns import Town

    class Local(Town):
        """Find the towns."""

    for task, out in ((Town, "run"), (Local, "local")):
        made = spanwise.evaluate(task, gold=GOLD, model="python:finder:Finder", out=out)
    assert headline("eval", "--config", "run/config.yaml")["tp"] == made.headline.tp == 4
    assert "Local that was given" in run("eval", "--config", "local/config.yaml", status=2).stderr
