"""The examples in the docs run, with the small model standing in for the default one."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spanwise
from spanwise.models.settings import DEFAULT_MODEL
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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


@pages_with("yaml")
def test_task_files_load(manual_page):
    for block in blocks(manual_page, "yaml"):
        Path("task.yaml").write_text(block, encoding="utf-8")
        assert spanwise.load_task("task.yaml").fields


@pages_with("python")
def test_python_examples_run(manual_page, checkout):
    done = subprocess.run([sys.executable, "-c", "\n".join(blocks(manual_page, "python"))])
    assert done.returncode == 0


@pages_with("sh")
def test_commands_run(manual_page, checkout, request):
    if manual_page.name in ("benchmarks.md", "studies.md"):
        request.getfixturevalue("shared")
    script = "\n".join(blocks(manual_page, "sh")).replace("./dev spanwise", "spanwise")
    script = script.replace("./dev test", "")  # That is what runs this.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-ec", script], env=os.environ | {"PATH": path})
    assert done.returncode == 0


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
