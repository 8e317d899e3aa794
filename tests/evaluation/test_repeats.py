"""A run folder repeats elsewhere, and says what differs there."""

import re
import shutil
from pathlib import Path

from support import NAMES, STORED_MODEL, run, save
from toy import GOLD

RULES = """
class Rules:
    revision = "{}"

    def extract(self, documents):
        return [[{{"name": "Oslo"}}] for _ in documents]

rules = Rules()
"""


def test_a_moved_run_names_the_data_and_the_revision_that_changed():
    for name, revision in {"old": "r1", "new": "r2"}.items():
        Path(f"{name}_rules.py").write_text(RULES.format(revision))
    gold = save("gold.jsonl", {"text": "Oslo or Lima", "records": [{"name": "Oslo"}]})
    task = save("task.yaml", NAMES)
    run("eval", task, "--gold", gold, "-m", "python:old_rules:rules", "--out", "run")
    shutil.move("run", "moved")
    gold.unlink()
    same = run("eval", "--config", "moved/config.yaml").stderr
    assert "scored 100.0, and this one 100.0. Their signatures are the same" in same
    save("moved/gold.jsonl", {"text": "Oslo or Lima", "records": [{"name": "Lima"}]})
    other = run("eval", "--config", "moved/config.yaml", "-m", "python:new_rules:rules").stderr
    assert re.search(r"this one 0.0. What differs: data \w+ → \w+; .*revision r1 → r2", other)


def test_a_model_or_a_vocabulary_that_is_missing_there_is_named_anew():
    shutil.copytree(STORED_MODEL, "model")
    Path("drugs.tsv").write_text("id\tname\nD1\taspirin\n")
    files = "model/task.json", "--gold", save("gold.jsonl", *GOLD[:3]), "--out", "run"
    run("eval", *files, "-m", "model", "--vocabulary", "drug=drugs.tsv")
    Path("model").rename("copy")
    Path("drugs.tsv").rename("copy.tsv")
    repeat = "eval", "--config", "run/config.yaml"
    assert "name its folder with --model" in run(*repeat, status=2).stderr
    assert "--vocabulary drug=FILE" in run(*repeat, "-m", "copy", status=2).stderr
    done = run(*repeat, "-m", "copy", "--vocabulary", "drug=copy.tsv")
    assert re.search(r"differs: model trained:model@(\w+) → trained:copy@\1\.", done.stderr)
