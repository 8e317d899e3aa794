"""How long does a decision take, from the key press to the next frame, in a real browser?

python benchmarks/review.py

It needs Playwright and Chromium. The texts are made up.
"""

import json
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import SPANWISE
from playwright.sync_api import Page, sync_playwright

import spanwise

DECISIONS = 60
TASK = {
    "instruction": "Find drugs and effects.",
    "fields": {"drug": "mention", "effect": "mention"},
}
PRESS = """async (key) => {
    const began = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    await new Promise((done) => {
        const main = document.querySelector("main");
        const observer = new MutationObserver(() => (observer.disconnect(), done()));
        observer.observe(main, {attributeFilter: ["aria-busy"]});
    });
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - began;
}"""


def make_document(number: int, records: int) -> dict[str, object]:
    text, found = f"Report {number}. ", []
    for each in range(records):
        drug, effect = f"drug{each}", f"effect{each}"
        text += f"In this part of the study, {drug} was given, and it was followed by {effect}. "
        text += (
            "Nothing else that we measured in these patients had changed by the end of the week. "
        )
        found.append({"drug": drug, "effect": effect, "confidence": 0.5})
    return {"id": number, "text": text, "records": found}


def measure(page: Page, documents: int, records: int, keys: str, *, scored: bool = False) -> None:
    with TemporaryDirectory() as folder:
        lines = (json.dumps(make_document(number, records)) for number in range(documents))
        Path(folder, "found.jsonl").write_text("\n".join(lines))
        Path(folder, "task.json").write_text(json.dumps(TASK))
        command = [*SPANWISE, "review", "found.jsonl", "--task", "task.json"]
        if scored:  # The model has missed each document's first record.
            gold = [make_document(number, records) for number in range(documents)]
            said = [each | {"records": each["records"][1:]} for each in gold]
            spanwise.score(TASK, gold=gold, predictions=said, out=Path(folder, "run"))
            command = [*SPANWISE, "review", "run"]
        began = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                page.goto(re.search(r"http\S+", server.stderr.readline())[0])
                page.wait_for_selector(".records li")
                print(f"{documents:,} documents of {records} records", "scored" * scored, end=" | ")
                print(f"open after {time.perf_counter() - began:.1f} s")
                times: dict[str, list[float]] = {key: [] for key in keys.split()}
                for _ in range(DECISIONS):
                    page.wait_for_selector(".primary[aria-disabled=false]")
                    for key, its in times.items():
                        its.append(page.evaluate(PRESS, key))
            finally:
                server.kill()
    for key, its in times.items():
        slow = statistics.quantiles(its, n=20)[-1]
        print(f"  {key}: median {statistics.median(its):.0f} ms, 95th percentile {slow:.0f}")


if __name__ == "__main__":
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        measure(browser.new_page(), 10_000, 3, "j x Enter")
        measure(browser.new_page(), 1, 500, "j x")
        measure(browser.new_page(), 10_000, 3, "m Enter", scored=True)
