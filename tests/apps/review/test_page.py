"""People label in a real browser, by keyboard and by mouse. The server is always killed."""

import http.client
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

import spanwise
from pages import EVIL, SAID, TASK, evaluated
from reviews import Curator, gold, reviewing, start
from spanwise.core.record import replace_mentions
from support import ENTITIES, NAMES, PAIRS, STORED_MODEL, TASKS, load, run, save


def test_entities_are_corrected_and_added_and_survive_a_kill_and_a_reload(page):
    text = "🙂 No rash. Ann had a severe rash in Oslo, said Bo."
    proposed = [["Ann", "city"], ["severe rash", "drug"], ["said", "person"]]
    first = {"text": text, "records": [{"text": words, "type": kind} for words, kind in proposed]}
    documents = first, {"text": "Cy left.", "records": []}
    with start(ENTITIES, *documents) as url:
        curator = Curator(page, url)
        curator.press("j 1 j e")
        curator.select("as", skipped=1)  # This snaps to "rash", and not to the first one.
        curator.press("Enter j x")
        curator.select("Osl")
        curator.press("3")
        page.reload()
        curator.wait()
        expect(page.locator(".records li.dropped")).to_have_count(1)
        assert not Path("found.gold.jsonl").exists()
    with start(ENTITIES, documents[1], {"text": "New."}, first) as url:
        curator = Curator(page, url)
        curator.press("] ]")
        page.keyboard.down("Alt")
        curator.select("B")
        page.keyboard.up("Alt")
        curator.press("Enter")
        curator.sees("still needs its type", "alert")
        curator.click("person")
        curator.select("Oslo")  # It is there already, and is not written twice.
        curator.press("3")
        expect(page.locator(".primary")).to_have_attribute("aria-disabled", "false")
        page.locator(".primary").dblclick()
        curator.sees("1 confirmed · 2 left")
        page.go_back()
        expect(page.locator(".text")).to_contain_text("Ann")
    wanted = {"Ann@11": "person", "rash@28": "drug", "Oslo@36": "city", "B@47": "person"}
    assert gold() == [[{"text": words, "type": kind} for words, kind in wanted.items()]]
    assert [line["text"] for line in load(Path("found.gold.model-labelled.jsonl"))] == ["Cy left."]


def test_relations_are_made_from_plain_text_without_typing(page):
    Path("terms.csv").write_text("id,name,synonyms\nD1,Aspirin,\nD2,Exanthema,\nD3,Fever,\n")
    effect = {"kind": "mention", "vocabulary": "terms.csv"}
    task = save("task.yaml", PAIRS | {"fields": {"drug": "mention", "effect": effect}})
    Path("note.txt").write_text("Aspirin gave mild fever and a rash.")
    with reviewing("note.txt", "--task", task) as url:
        curator = Curator(page, url)
        curator.press("ArrowRight Space ArrowRight ArrowRight Shift+ArrowRight Space n")
        page.locator("mark").first.click()
        curator.select("rash")
        curator.press("c")
        page.get_by_label("concept").fill("exanth")
        expect(page.locator(".choices .chosen")).to_have_text("Exanthema D2")
        curator.press("Enter")
        curator.confirm()
        expect(page.locator("pre")).to_have_text(
            "spanwise train task.yaml --gold note.gold.jsonl -o model"
        )
    effects = ("mild fever@13", "rash@30")
    assert gold("note.gold.jsonl") == [
        [{"drug": "Aspirin@0", "effect": effect} for effect in effects]
    ]
    (document,) = spanwise.read("note.gold.jsonl")
    assert [record["effect"].ids for record in document.records] == [("D3",), ("D2",)]


def test_an_event_gains_and_loses_arguments(page):
    source = save("found.jsonl", {"text": "Acme hired Ann and Bo today."})
    with reviewing(source, "--task", TASKS / "events.yaml") as url:
        curator = Curator(page, url)
        curator.select("hired")
        curator.click("hire")
        for words, role in {"Acme": "1", "today": "2", "Ann": "2"}.items():
            curator.select(words)
            expect(page.locator(".choices button")).to_have_count(2)  # A hire allows two roles.
            curator.press(role)
        curator.press("Enter")
        page.locator(".part", has_text="today").click()
        curator.wait()
        curator.press("Delete Enter")
        curator.sees("0 confirmed")  # That Enter only saved the event.
        curator.confirm()
    arguments = [{"text": "Acme@0", "role": "employer"}, {"text": "Ann@11", "role": "employee"}]
    assert gold() == [[{"trigger": "hired@5", "type": "hire", "arguments": arguments}]]


def test_a_text_gets_exactly_one_label_and_a_failure_is_not_empty_gold(page):
    mood = {"mood": {"kind": "label", "labels": ["glad", "sad"]}}
    failed = {"status": "failed", "reason": "the server is down", "records": []}
    documents = [{"text": "Hurray", "records": [{"mood": "sad"}]}, {"text": "Alas"} | failed]
    with start(NAMES | {"many": False, "fields": mood}, *documents, {"text": "Hm"}) as url:
        curator = Curator(page, url)
        curator.press("x")
        curator.confirm()
        curator.sees("the text has no answer", "alert")
        curator.press("x n 1")
        curator.confirm()
        expect(page.locator(".banner")).to_contain_text("the server is down")
        curator.click("sad")
        curator.confirm()
        curator.press("f")
        page.get_by_label("note").fill(EVIL)
        curator.press("Enter l")
        page.get_by_label("state").select_option("flagged")
        expect(page.locator(".listing > button")).to_have_text([f"found.jsonl:3Hm{EVIL}skipped"])
    assert gold() == [[{"mood": "glad"}], [{"mood": "sad"}]]


def test_an_optional_group_of_labels_is_kept_added_and_removed(page):
    labels = {"polarity": ["yes", "no"], "certainty": ["sure", "unsure"]}
    inner = {name: {"kind": "label", "labels": choices} for name, choices in labels.items()}
    group = {"kind": "group", "optional": True, "fields": inner}
    claim = {"polarity": "no", "certainty": "sure"}
    records = [
        {"name": "bad rash", "claim": claim},
        {"name": "fever"},
        {"name": "pain", "claim": claim},
    ]
    task = NAMES | {"fields": {"name": "mention", "claim": group}}
    with start(task, {"text": "No bad rash, fever or pain.", "records": records}) as url:
        curator = Curator(page, url)
        page.locator(".part", has_text="bad rash").click()
        expect(page.locator(".slot")).to_have_count(0)  # The first click only goes to the record.
        page.locator(".part", has_text="bad rash").click()
        curator.select("rash")
        curator.press("Enter j e Tab 1 2 Enter j e Tab Delete Enter")
        curator.confirm()
    added = {"polarity": "yes", "certainty": "unsure"}
    assert gold() == [
        [
            {"name": "rash@7", "claim": claim},
            {"name": "fever@13", "claim": added},
            {"name": "pain@22"},
        ]
    ]


def test_what_is_typed_is_kept_however_its_box_is_left(page):
    fields = {"name": "mention", "dose": "number", "why": {"kind": "text", "optional": True}}
    document = {"text": "Ann", "records": [{"name": "Ann", "dose": 5}]}
    with start(NAMES | {"fields": fields}, document) as url:
        curator = Curator(page, url)
        curator.press("j e Tab x Enter")
        curator.sees("is not a number", "alert")
        curator.press("6 0 Tab o k")
        curator.click("Save")
        curator.confirm()
    assert gold() == [[{"name": "Ann@0", "dose": 60, "why": "ok"}]]


def test_each_given_item_is_answered_with_one_key(page):
    given = [{"subject": "Ann", "object": name} for name in ("Bo", "Rex")]
    task = {"instruction": "Relate them.", "given": dict.fromkeys(given[0], "mention")}
    task |= {"many": False, "fields": {"how": {"kind": "label", "labels": [*"abcdefghijk"]}}}
    with start(task, {"text": "Ann, Bo and Rex", "given": given}) as url:
        curator = Curator(page, url)
        curator.press("0 2 1 1")
        curator.confirm()
    answers = [(record["object"], record["how"]) for record in gold()[0]]
    assert answers == [("Bo@5", "b"), ("Rex@12", "k")]


def test_a_record_and_its_mention_lead_to_each_other_in_a_long_text(page):
    names = [f"Town{number}" for number in range(200)]
    text = " ".join(f"Then we went a long way on to {name}." for name in names)
    with start(
        NAMES, {"id": "/a/b.pdf", "text": text, "records": [{"name": name} for name in names]}
    ) as url:
        Curator(page, url).press("k")
        expect(page.locator("mark.lit")).to_be_in_viewport()
        expect(page.locator(".focused blockquote")).to_have_text(
            "Then we went a long way on to Town199."
        )
        page.locator("mark").nth(100).click()
        expect(page.locator(".focused")).to_be_in_viewport()
        for dropped in (["Town100"], []):
            page.keyboard.press("x")
            expect(page.locator("mark.unmarked")).to_have_text(dropped)
            expect(page.locator("li.dropped .keep.off")).to_have_count(len(dropped))
        page.get_by_label("find a record").fill("town77")
        expect(page.locator(".records li:visible")).to_have_count(1)
        expect(page.locator("h2").first).to_have_text("b.pdf")
        page.set_viewport_size({"width": 390, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_review_of_an_evaluation(endpoint, page):
    evaluated(endpoint)
    old = Path("run/gold.jsonl").read_bytes()
    with reviewing("run", "--order", "file") as url:
        curator = Curator(page, url)
        expect(page.locator(".records .badge")).to_have_text(["gold", "model", "agreed"])
        curator.press("g u m")
        curator.confirm()
    with reviewing("run") as url:
        curator = Curator(page, url)
        curator.sees("1 confirmed · 2 left")
        for _ in range(2):
            curator.click("The model is right")
            curator.confirm()
        expect(page.locator("main")).to_contain_text("60.0 before, 100.0")
        expect(page.locator("main")).to_contain_text("Corrected precision: about 100.0")
    new = spanwise.read("run/reviewed.jsonl")
    records = [
        sorted([*replace_mentions(record, str).values()] for record in document.records)
        for document in new
    ]
    assert records == list(map(sorted, SAID))
    assert new[2].meta["review"]["confirmed"][0]["type"] == "person"
    assert Path("run/gold.jsonl").read_bytes() == old
    assert "never writes over gold" in run("review", "run", "-o", "run/gold.jsonl", status=2).stderr


def test_the_review_refuses_strangers_and_a_second_server():
    with start(TASK, {"text": "Ann"}) as url:
        address, token = urlsplit(url), url.partition("=")[2]

        def status(method, path, body="{}", **headers):
            with closing(http.client.HTTPConnection(address.netloc)) as connection:
                connection.request(method, path, body * (method == "POST"), headers)
                return connection.getresponse().status

        assert status("GET", "/") == status("GET", f"/?token={token}", Host="other.example") == 403
        assert status("POST", "/decide") == 403
        assert status("GET", "/web/review/main.js", Host="other.example") == 403
        assert status("GET", "/web/review/..%2fbase.js") == 403
        assert status("POST", "/decide", Authorization=token, Origin="http://other.example") == 403
        assert status("POST", "/decide", Authorization=token) == 200
        assert status("POST", "/decide", "[", Authorization=token) == 400
        second = run("review", "found.jsonl", "--task", "task.yaml", status=2)
        assert "another job is writing found.gold.jsonl" in second.stderr


def test_two_people_correct_an_extraction_and_a_third_settles_their_differences(page):
    drugs = {"folic acid": "rash", "lithium": "gout", "warfarin": "dry cough"}
    texts = [f"{n}: On {drug} she had {drugs[drug]}." for n in (1000, 1002) for drug in drugs]
    Path("notes.txt").write_text("\n".join(texts))
    task = STORED_MODEL / "task.json"
    run("extract", task, "notes.txt", "--lines", "-m", STORED_MODEL, "-o", "found.jsonl")
    team = ["--task", task, "--team", "bo,ann", "--overlap", "0.34"]
    for name, keys in {
        "ann": "",
        "bo": "j e Tab H Shift+ArrowRight Shift+ArrowRight Space Enter",
    }.items():
        with reviewing("found.jsonl", *team, "--annotator", name) as url:
            curator = Curator(page, url)
            curator.sees("4 left")
            for _ in range(4):
                curator.press(keys)
                curator.confirm()
            expect(page.locator(".end")).to_contain_text("4 of 4 documents are confirmed")
    files = "found.ann.gold.jsonl", "found.bo.gold.jsonl"
    (agreement,) = load(run("agreement", task, *files, "--json").stdout.replace("\n", ""))
    assert (agreement["documents"], agreement["f1"]) == (2, 0)
    with reviewing(*files, "--task", task, "--adjudicate", "--annotator", "cy") as url:
        curator = Curator(page, url)
        assert len(gold("adjudicated.jsonl")) == 4
        expect(page.locator(".sides > div")).to_have_count(2)
        expect(page.locator(".sides > div").last).to_contain_text(
            re.compile("bo is right.*effecthad")
        )
        curator.confirm()
        curator.sees("who is right", "alert")
        for key in "qw":
            curator.press(key)
            curator.confirm()
        expect(page.locator(".end")).to_contain_text("6 of all 6 are gold")
    settled = [each for each in spanwise.read("adjudicated.jsonl") if "review" in each.meta]
    assert [each.records[0]["effect"].text.startswith("had") for each in settled] == [False, True]
    assert settled[0].meta["labelled_by"] == "ann|bo"
    notes = [each.meta["review"] for each in settled]
    assert [(e["decided_by"], e["confirmed"][0]["by"], e["removed"][0]["by"]) for e in notes] == [
        ("cy", ["ann"], ["bo"]),
        ("cy", ["bo"], ["ann"]),
    ]


def test_a_new_required_field_is_asked_for_and_nothing_else(page):
    texts = {"Aspirin gave a rash and gout.": ["rash", "gout"], "Aspirin did well.": []}
    documents = [
        {"text": text, "records": [{"drug": "Aspirin", "effect": each} for each in effects]}
        for text, effects in texts.items()
    ]
    with start(PAIRS, *documents) as url:
        curator = Curator(page, url)
        curator.confirm()
        curator.confirm()
    severity = {"severity": {"kind": "label", "labels": ["mild", "severe"]}}
    with start(PAIRS | {"fields": PAIRS["fields"] | severity}, *documents) as url:
        curator = Curator(page, url)
        curator.sees("1 confirmed · 1 left")
        expect(page.locator(".title")).to_contain_text("but for severity")
        curator.press("2 1")
        curator.confirm()
        expect(page.locator(".end h2")).to_have_text("All done")
    assert [record["severity"] for record in gold()[0]] == ["severe", "mild"]
    assert "unlabelled_fields" not in Path("found.gold.jsonl").read_text()


def test_two_new_lists_get_the_words_and_the_labels(page):
    document = {"text": "Acme in Paris", "records": [{"text": "Acme", "type": "drug"}]}
    with start(ENTITIES, document) as url:
        Curator(page, url).confirm()
    lists = {"where": {"kind": "mention"}, "tags": {"kind": "label", "labels": ["a", "b"]}}
    fields = ENTITIES["fields"] | {name: each | {"list": True} for name, each in lists.items()}
    with start(ENTITIES | {"fields": fields}, document) as url:
        curator = Curator(page, url)
        curator.select("Paris")
        curator.press("1 2 Enter")
    assert gold() == [
        [{"text": "Acme@0", "type": "drug", "where": ["Paris@8"], "tags": ["a", "b"]}]
    ]
