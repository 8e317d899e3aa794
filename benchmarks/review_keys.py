"""How many key presses does it take to label a gold sentence from nothing?

python benchmarks/review_keys.py                  # with all of today's keys
python benchmarks/review_keys.py --arrows-only    # with those of 0.2, which has no others

For each sentence, it finds the shortest keys over all orders of the records and of their arguments,
presses them in Chromium, and checks that the gold comes out. It needs Playwright.
"""

import heapq
import json
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from peers import SPANWISE
from playwright.sync_api import Page, sync_playwright

import spanwise
from spanwise.core.fields import Fields, restrict_fields_for_label
from spanwise.core.mention import Mention, Span
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import record_key

BENCHMARKS = "conll03", "ade", "commodity-news:joint"
SENTENCES = 50
LIST_WORDS = """(text) => [...new Intl.Segmenter("en", {granularity: "word"}).segment(text)]
    .filter((word) => word.segment.trim())
    .map((word) => [word.index, word.index + word.segment.length])"""

Keys = tuple[str, ...]
Ways = dict[Span, Keys]
"""The shortest keys so far, for each place at which they leave the selection."""


class Planner:
    """A finder of the shortest keys that label one sentence."""

    def __init__(self, task: spanwise.Task, text: str, words: list[Span], *, jumps: bool) -> None:
        self._task, self._text, self._words, self._jumps = task, text, words, jumps
        self._find_routes = cache(self._search_routes)

    def plan(self, records: Sequence[Record]) -> Keys:
        steps = [partial(self._add_record, record) for record in records]
        return (*min(take_in_best_order(steps, {(0, 0): ()}).values(), key=len), "Enter")

    def _add_record(self, record: Record, ways: Ways) -> Ways:
        fields = self._task.fields
        if "arguments" not in fields:
            return self._fill(fields, record, ways)
        allowed = restrict_fields_for_label(fields["type"].labels[record["type"]], fields)
        inner = allowed["arguments"].fields
        steps = [partial(self._fill, inner, argument) for argument in record["arguments"]]
        ways = take_in_best_order(steps, self._fill(fields, record, ways))
        return {span: (*keys, "Enter") for span, keys in ways.items()}

    def _fill(self, fields: Fields, values: Record, ways: Ways) -> Ways:
        """Give each single field its value, in order. Today a label's key needs no Space first."""
        for name, field in fields.items():
            if field.kind == "mention":
                span = values[name].span
                options = ((*keys, *self._select(at, span), "Space") for at, keys in ways.items())
                ways = {span: min(options, key=len)}
            elif field.kind == "label":
                number = list(field.labels).index(values[name]) + 1
                digits = str(number).zfill(len(str(len(field.labels))))
                kept = slice(-1 if self._jumps else None)
                ways = {span: (*keys[kept], *digits) for span, keys in ways.items()}
        return ways

    def _select(self, caret: Span, span: Span) -> Keys:
        def count_ends(start: int, end: int) -> int:
            return sum(start < word[1] <= end for word in self._words)

        first = next(word for word in self._words if word[0] == span[0])
        longer = ("Shift+ArrowRight",) * count_ends(first[1], span[1])
        options = [(*self._find_routes(caret)[first], *longer)] if len(self._words) > 1 else []
        if caret[0] == span[0] and caret[1]:  # Moving its end selects the last words again.
            more, fewer = count_ends(caret[1], span[1]), count_ends(span[1], caret[1])
            again = (
                ("Shift+ArrowLeft",) if caret == first else ("Shift+ArrowLeft", "Shift+ArrowRight")
            )
            options.append(("Shift+ArrowRight",) * more + ("Shift+ArrowLeft",) * fewer or again)
        return min(options, key=len, default=("ArrowRight",))

    def _search_routes(self, caret: Span) -> Ways:
        """Find the shortest keys from the last selection to each word, as Dijkstra does."""
        routes: Ways = {}
        waiting = [(len(keys), keys, word) for keys, word in self._list_moves(caret, may_jump=True)]
        heapq.heapify(waiting)
        while waiting:
            _, keys, word = heapq.heappop(waiting)
            if word not in routes:
                routes[word] = keys
                # A letter straight after a jump would only narrow it.
                for more, other in self._list_moves(word, may_jump="Arrow" in keys[-1]):
                    heapq.heappush(waiting, (len(keys) + len(more), (*keys, *more), other))
        return routes

    def _list_moves(self, caret: Span, *, may_jump: bool) -> Iterator[tuple[Keys, Span]]:
        after = [word for word in self._words if word[0] >= caret[1]]
        before = [word for word in self._words if word[0] < caret[0]]
        yield from ((("ArrowRight",), word) for word in after[:1])
        yield from ((("ArrowLeft",), word) for word in before[-1:])
        in_turn = dict.fromkeys([*after, *self._words]) if self._jumps and may_jump else ()
        seen: list[str] = []
        for word in in_turn:
            letters = re.match(r"[a-z]*", self._text[slice(*word)].lower())[0]
            for size in range(1, len(letters) + 1):
                if not any(other.startswith(letters[:size]) for other in seen):
                    yield (letters[0].upper(), *letters[1:size]), word
                    break
            if letters and not re.search(rf"(?i)\b{letters[0] * 2}", self._text):
                repeats = sum(other[:1] == letters[0] for other in seen)
                yield (letters[0].upper(), *letters[0] * repeats), word
            seen.append(letters)


def take_in_best_order(steps: Sequence[Callable[[Ways], Ways]], ways: Ways) -> Ways:
    """Take all of some steps in whichever order is shortest, as Held and Karp do."""
    by_taken = {frozenset[int](): ways}
    for _ in steps:
        further: dict[frozenset[int], Ways] = {}
        for taken, so_far in by_taken.items():
            for number in set(range(len(steps))) - taken:
                best = further.setdefault(taken | {number}, {})
                for span, keys in steps[number](so_far).items():
                    best[span] = min(best.get(span, keys), keys, key=len)
        by_taken = further
    return by_taken.popitem()[1]


def count_with_shift(keys: Keys) -> int:
    """Count the keys, and also each time that Shift goes down."""
    runs = groupby(keys, lambda key: key.startswith("Shift") or (len(key) == 1 and key.isupper()))
    return len(keys) + sum(is_shifted for is_shifted, _ in runs)


def measure(page: Page, benchmark: str, *, jumps: bool) -> None:
    task = spanwise.load_task(benchmark)
    with TemporaryDirectory() as folder:
        subprocess.run([*SPANWISE, "export", benchmark, "-o", "all.jsonl"], cwd=folder, check=True)
        labelled = {
            each.text: each for each in spanwise.read(Path(folder, "all.jsonl")) if each.records
        }
        plans, passed_over = {}, 0
        for text in random.Random(0).sample(list(labelled), len(labelled)):
            words = list(map(tuple, page.evaluate(LIST_WORDS, text)))
            distinct = {record_key(task, record): record for record in labelled[text].records}
            if all(is_whole_words(mention, words) for mention in mentions_in([*distinct.values()])):
                plans[text] = Planner(task, text, words, jumps=jumps).plan([*distinct.values()])
            else:
                passed_over += 1
            if len(plans) == SENTENCES:
                break
        for document in press_all(page, benchmark, plans, Path(folder)):
            made, wanted = (
                {record_key(task, r) for r in d.records}
                for d in (document, labelled[document.text])
            )
            assert made == wanted, (document.text, plans[document.text])
    print(f"{benchmark}: {passed_over} sentences were passed over, since 0.2 cannot mark them")
    for name, count in {"presses": len, "counting Shift": count_with_shift}.items():
        counts = np.array(list(map(count, plans.values())))
        means = np.random.default_rng(0).choice(counts, (1000, len(counts))).mean(1)
        low, high = np.percentile(means, [2.5, 97.5])
        print(f"  {name}: {counts.mean():.1f} ({low:.1f} to {high:.1f}) for a sentence")


def is_whole_words(mention: Mention, words: Sequence[Span]) -> bool:
    starts, ends = zip(*words, strict=True)
    return mention.start in starts and mention.end in ends and not mention.fragments


def press_all(
    page: Page, task: str, plans: dict[str, Keys], folder: Path
) -> list[spanwise.Document]:
    (folder / "texts.jsonl").write_text(
        "".join(json.dumps({"text": text}) + "\n" for text in plans)
    )
    command = [*SPANWISE, "review", "texts.jsonl", "--task", task]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.search(r"http\S+", server.stderr.readline())[0])
            for number, keys in enumerate(plans.values()):
                page.get_by_text(re.compile(f"^{number} confirmed")).wait_for()
                for key in keys[:-1]:
                    page.keyboard.press(key, delay=30)
                page.wait_for_selector(".primary[aria-disabled=false]")
                page.keyboard.press(keys[-1])
            page.get_by_text("All done").wait_for()
        finally:
            server.kill()
    return list(spanwise.read(folder / "texts.gold.jsonl"))


if __name__ == "__main__":
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name in BENCHMARKS:
            measure(browser.new_page(), name, jumps="--arrows-only" not in sys.argv)
