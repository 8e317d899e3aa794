"""The report, in a real browser."""

import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import expect

import spanwise
from pages import EVIL, evaluated
from support import NAMES, capitals, run, save


def test_the_report_filters_and_opens_documents(endpoint, page):
    evaluated(endpoint)
    evaluated(endpoint, "again")
    run("report", "run", "again")
    page.goto(Path("report.html").resolve().as_uri())
    expect(page.locator(".score")).to_have_text("60.0")
    titles = page.locator("h3").all_inner_texts()
    assert {"Runs", "Score against cost", "Label confusion", "Hard against soft"} <= {*titles}
    cards = page.locator("article")
    assert cards.nth(0).locator("mark").all_inner_texts() == ["Ann", "Bo"]
    assert cards.nth(1).locator(".text").first.locator("mark").all_text_contents() == [
        "New ",
        "York",
        " City",
    ]
    assert (
        cards.nth(2).locator(".text").first.evaluate("e => getComputedStyle(e).direction") == "rtl"
    )

    page.get_by_role("button", name="incorrect type").press("Enter")
    expect(cards).to_have_count(1)
    shown = cards.locator(".records li:visible .notes")
    expect(shown).to_have_text(["gold✗ missed", "model✗ wrongincorrect type"])
    page.go_back()
    expect(cards).to_have_count(3)
    page.go_forward()
    page.reload()
    assert page.locator("a[download]").first.get_attribute("download").endswith("-results.md")
    cards.get_by_text("Prompt and reply").click()
    expect(cards.locator("pre").last).to_contain_text(EVIL)
    expect(cards.locator("pre").first).to_contain_text("Find the names.")
    page.get_by_label("error").select_option("")
    page.get_by_label("search").fill("york")
    expect(cards).to_contain_text(["✗ missed"])
    page.get_by_label("search").fill("")
    page.get_by_label("label").select_option(f"label:{EVIL}")
    expect(cards).to_have_count(1)
    assert (page.locator("img").count(), page.title()) == (0, EVIL)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_study_an_extraction_and_a_notebook(endpoint, page):
    endpoint.answer = capitals
    task, gold = (
        save("t.yaml", NAMES),
        save(
            "g.jsonl",
            *({"text": f"to {name}", "records": [{"name": name}]} for name in ("Oslo", "Lima")),
        ),
    )
    run(
        "study",
        task,
        "--gold",
        gold,
        "--skip",
        "chain-of-thought",
        "--out",
        "study",
        *endpoint.options,
    )
    run("report", "study")
    page.goto(Path("report.html").resolve().as_uri())
    assert {"Prompt settings", "Irrelevant context"} <= {*page.locator("h3").all_inner_texts()}

    run("extract", task, gold, "-o", "out.html", *endpoint.options)
    page.goto(Path("out.html").resolve().as_uri())
    assert (page.locator("mark").all_inner_texts(), page.locator(".score").count()) == (
        ["Oslo", "Lima"],
        0,
    )

    Path("cell.html").write_text(
        f"<meta charset=utf-8>{evaluated(endpoint)._repr_html_()}", "utf-8"
    )
    page.goto(Path("cell.html").resolve().as_uri())
    expect(page.frame_locator("iframe").locator(".score")).to_have_text("60.0")


def test_the_marks_on_records_agree_with_the_score(shared, corpora):
    """BioRED's mentions are often ambiguous, and its relations symmetric."""
    replies = shared / "replies" / "biored.gpt-4.explicit.jsonl"
    evaluation = spanwise.score("biored", replies=replies, recipe=spanwise.Recipe(base="paper"))
    content = re.search(r'id="data">(.*)</script>', spanwise.show(evaluation).html)[1]
    documents = json.loads(content)["runs"][0]["documents"]
    records = next(document for document in documents if document["id"] == "18257781")["records"]
    words = [" ".join(part["text"] for part in record["parts"]) for record in records]
    wrong = [
        record
        for record, text in zip(records, words, strict=True)
        if re.match("c.1445T > G.*PKD2", text)
    ]
    assert {record["verdict"] for record in wrong} == {"false"}
    verdicts = Counter(
        record.get("verdict") for document in documents for record in document["records"]
    )
    assert verdicts["false"] >= evaluation.headline.fp


def test_a_whole_paper_is_searched_by_several_words_and_fills_the_window(page):
    names = [f"drug{number}" for number in range(60)]
    text = "\n".join(f"{name} gave a skin\nrash." for name in names)
    records = [{"drug": name, "effect": "rash"} for name in names]
    task = {"instruction": "Find them.", "fields": dict.fromkeys(records[0], "mention")}
    save("found.jsonl", *({"text": each, "records": records} for each in (text, f"{text}!")))
    run("convert", "found.jsonl", "paper.html", "--task", save("t.yaml", task))
    page.set_viewport_size({"width": 1200, "height": 1000})
    page.goto(Path("paper.html").resolve().as_uri())
    page.get_by_label("search").fill("skin rash")
    expect(page.locator("article")).to_have_count(2)
    paper = page.locator("article").first
    paper.get_by_label("find a record").fill("rash drug59")
    expect(paper.locator(".records li:visible")).to_have_count(1)
    assert paper.locator(".text").bounding_box()["height"] > 800


def test_facts_fit_a_phone_and_each_label_has_a_colour_of_its_own(page):
    labels = [f"kind_of_thing_{number}" for number in range(8)]
    task = NAMES | {"fields": {"name": "mention", "type": {"kind": "label", "labels": labels}}}
    names = [f"Methylprednisolone{number}" for number in range(8)]
    records = [{"name": name, "type": label} for name, label in zip(names, labels, strict=True)]
    found = save("found.jsonl", {"text": ", ".join(names), "records": records})
    run("facts", save("t.yaml", task), found, "-o", "facts.html")
    run("convert", found, "texts.html", "--task", "t.yaml")
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(Path("facts.html").resolve().as_uri())
    page.locator("tr.fact").first.click()
    assert page.locator(".scroll").evaluate("e => e.scrollWidth - e.clientWidth") == 0
    page.goto(Path("texts.html").resolve().as_uri())
    hues = page.locator("mark").evaluate_all(
        "all => all.map(e => e.style.getPropertyValue('--hue'))"
    )
    assert min(second - first for first, second in pairwise(sorted(map(float, hues)))) >= 30
