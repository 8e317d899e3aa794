"""The examples in the docs run, with the small model standing in for the default one."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import spanwise
from spanwise.pipeline.settings import DEFAULT_MODEL
from support import NAMES, ROOT, run, save

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(manual_page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", manual_page.read_text("utf-8"), re.S | re.M)


def pages_with(language):
    pages = [manual_page for manual_page in PAGES if blocks(manual_page, language)]
    return pytest.mark.parametrize("manual_page", pages, ids=lambda manual_page: manual_page.name)


@pytest.fixture
def checkout(home, small_weights):
    shutil.copytree(ROOT / "examples", "examples")
    folder = home / "models" / DEFAULT_MODEL.removeprefix("local:").replace("/", "--")
    folder.mkdir(parents=True)
    shutil.copy(small_weights, folder)


@pytest.fixture
def corpora_if_needed(manual_page, request):
    if manual_page.name in ("benchmarks.md", "measure.md"):
        request.getfixturevalue("shared")


@pages_with("yaml")
def test_task_files_and_configurations_load(manual_page):
    shutil.copytree(ROOT / "examples", "examples")
    for block in blocks(manual_page, "yaml"):
        Path("file.yaml").write_text(block, encoding="utf-8")
        if "instruction:" in block:
            assert spanwise.load_task("file.yaml").fields
        else:
            run("extract", "--config", "file.yaml", "--dry-run", stdin="A rash.")


def test_the_generated_pages_are_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["generate_pages"]()
    stale = [path.name for path, page in pages.items() if path.read_text("utf-8") != page]
    assert not stale, "run ./dev docs"


@pytest.mark.slow
def test_an_extractor_is_one_file_and_one_line():
    """Follow the contributors' page in a copy of the source."""
    for folder in ("src", "docs"):
        shutil.copytree(ROOT / folder, folder)
    (example,) = blocks(ROOT / "docs" / "contributing.md", "python extractor")
    Path("src/spanwise/extractors/pattern.py").write_text(example)
    registry = Path("src/spanwise/extractors/registry.py")
    listed = (
        "from spanwise.extractors.pattern import PatternConfig\nEXTRACTORS.append(PatternConfig)"
    )
    registry.write_text(f"{registry.read_text()}\n{listed}\n")
    save("task.yaml", NAMES)
    save("gold.jsonl", {"text": "To OSLO.", "records": [{"name": "OSLO"}]})
    script = """
        export PYTHONPATH=src
        spanwise extract --help
        spanwise eval task.yaml=gold.jsonl -m 'pattern:(?P<name>oslo)' --ignore-case --out run
        cat run/config.yaml
        spanwise eval --config run/config.yaml --json
        spanwise extract task.yaml gold.jsonl --ignore-case 2>&1 || python docs/generate.py
        cat docs/reference/configuration.md
    """
    expected = ["--ignore-case  Match letters", "ignore_case: true", "+ignore_case=True", '"tp": 1']
    expected += ["--ignore-case is for a model named as pattern:REGEX", "| `ignore_case` |"]
    check(["bash", "-ec", script], expected)


def examples(manual_page, language):
    """Return the page's examples as one program, and the `output` blocks that follow them."""
    fenced = re.findall(r"^```([\w ]*)\n(.*?)^```", manual_page.read_text("utf-8"), re.S | re.M)
    outputs = [b[1] for a, b in pairwise(fenced) if (a[0], b[0]) == (language, "output")]
    return "\n".join(blocks(manual_page, language)), outputs


def check(command, outputs):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert [each for each in outputs if each not in done.stdout] == [], done.stdout


@pages_with("python")
def test_python_examples_run(manual_page, checkout):
    program, outputs = examples(manual_page, "python")
    check([sys.executable, "-c", program], outputs)


@pages_with("sh")
def test_commands_run_and_write_what_they_name(manual_page, checkout, corpora_if_needed):
    script, outputs = examples(manual_page, "sh")
    script = script.replace("./dev spanwise", "spanwise")
    check(["bash", "-ec", script.replace("./dev test", "")], outputs)  # That is what runs this.
    for written in map(Path, re.findall(r" (?:-o|--out) (\S+)", script)):
        assert any(written.iterdir()) if written.is_dir() else written.stat().st_size


def test_the_program_that_mypy_checks_runs():
    shutil.copytree(ROOT / "examples", "examples")
    check([sys.executable, "examples/typed.py"], ["True 100.0"])


def test_the_custom_extractor_in_the_manual_is_the_example_file():
    shown = blocks(ROOT / "docs" / "reference" / "own-models.md", "python")[0]
    assert shown == (ROOT / "examples" / "wordlist.py").read_text("utf-8")


def test_the_files_that_contributors_are_sent_to_exist():
    text = "".join(
        (ROOT / "docs" / n).read_text("utf-8") for n in ("architecture.md", "contributing.md")
    )
    paths = {each for each in re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", text) if "NAME" not in each}
    source = ROOT / "src" / "spanwise"
    assert len(paths) > 20
    assert [
        each for each in paths if not ((source / each).exists() or (ROOT / each).exists())
    ] == []


@pytest.mark.parametrize("manual_page", PAGES, ids=lambda manual_page: manual_page.name)
def test_links_lead_somewhere(manual_page):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", manual_page.read_text("utf-8")
    ):
        target = (manual_page.parent / file if file else manual_page).read_text(
            "utf-8", errors="replace"
        )
        headings = re.findall(r"^#+ (.*)", target, re.M)
        anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
        assert anchor in ["", *anchors]
