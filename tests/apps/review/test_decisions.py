"""What is decided lasts, and the gold holds just that. These tests ask as the page does."""

import random
from contextlib import ExitStack
from pathlib import Path

import pytest

import spanwise
from reviews import GOLD, ask, review
from spanwise.apps.review.session import ReviewPageRequest
from spanwise.apps.review.start import open_review_session
from spanwise.io.settings import InputSettings
from support import ENTITIES, NAMES, TASKS, counts, load, run, save


def names(text, *words, **more):
    return {"text": text, "records": [{"name": word} for word in words], **more}


def stored(file=GOLD):
    lines = load(file) if file.exists() else []
    return {
        line["text"]: sorted(record["name"]["text"] for record in line["records"]) for line in lines
    }


@pytest.mark.parametrize("seed", range(8))
def test_random_decisions_undos_and_restarts_give_the_gold_of_a_simple_model(seed):
    """The model has the names and the status of each text that was touched, and their history."""
    chance = random.Random(seed)
    texts = [f"A{i} B{i} C{i} D{i}" for i in range(6)]
    history, stack = [{}], ExitStack()

    def restart():
        """Another extraction, in another order, of some of the texts, after a crash or not."""
        stack.close()
        if (log := GOLD.with_suffix(".decisions.jsonl")).exists() and chance.random() < 0.5:
            log.write_bytes(log.read_bytes() + b'{"key": "half a li')
            GOLD.unlink(missing_ok=True)
        proposed = {text: set(chance.sample(text.split(), 2)) for text in chance.sample(texts, 4)}
        session = stack.enter_context(
            review(NAMES, *(names(text, *sorted(words)) for text, words in proposed.items()))
        )
        keys = {document.text: key for key, document in session.subject.documents.items()}
        return session, proposed, keys

    session, proposed, keys = restart()
    for _ in range(80):
        text, state = chance.choice(list(proposed)), history[-1]
        kept, status = state.get(text, (None, "open"))
        action = chance.choice(["write", "drop", "confirm", "reopen", "skip", "undo", "restart"])
        shown = session.answer(ReviewPageRequest(key=keys[text]))["document"]
        now, word = proposed[text] if kept is None else kept, chance.choice(text.split())
        rows = [row for row in shown["records"] if row.get("is_kept", True)]
        steps = len(session.store.log.history)
        if action == "restart":
            session, proposed, keys = restart()
        elif action == "undo" and history[1:]:
            session.answer(ReviewPageRequest(action="undo"))
            history.pop()
        elif action == "write":
            ask(session, action, keys[text], record={"name": word})
            kept = now | {word}
        elif action == "drop" and rows:
            ask(session, action, keys[text], row=rows[0]["row"])
            kept = now - {rows[0]["record"]["name"]["text"]}
        elif action == "confirm":
            ask(session, action, keys[text])
            kept, status = now, "confirmed"
        elif action == "reopen" or (action == "skip" and status != "confirmed"):
            ask(session, action, keys[text])
            status = "open" if action == "reopen" else "skipped"
        if len(session.store.log.history) > steps:
            history.append(state | {text: (kept, status)})
        confirmed = {
            text: sorted(words) for text, (words, how) in history[-1].items() if how == "confirmed"
        }
        assert stored() == confirmed
    stack.close()
    assert len({line["id"] for line in load(GOLD)}) == len(confirmed)


def test_a_gold_that_was_changed_by_hand_is_never_overwritten():
    documents = names("Ann", "Ann"), names("Bo", "Bo")
    with (
        pytest.raises(spanwise.UsageError, match="changed outside"),
        review(NAMES, *documents) as session,
    ):
        ask(session, "confirm")
        GOLD.write_text(changed := GOLD.read_text() + '{"text": "mine", "records": []}\n')
        ask(session, "confirm")
    with pytest.raises(spanwise.UsageError, match="changed outside"), review(NAMES, *documents):
        pass
    assert GOLD.read_text() == changed
    GOLD.rename("mine.jsonl")
    with review(NAMES, *documents) as session:
        assert stored() == {"Ann": ["Ann"]}
        GOLD.unlink()
        assert "1 of 2 documents are confirmed" in session.conclude()["findings"][0]
        assert GOLD.exists()


def test_a_crash_between_the_log_and_the_gold_loses_nothing():
    documents = names("Ann", "Ann"), names("Bo", "Bo")
    with review(NAMES, *documents) as session:
        ask(session, "confirm")
        earlier = GOLD.read_bytes()
        ask(session, "confirm")
    GOLD.write_bytes(earlier)
    with review(NAMES, *documents):
        assert stored() == {"Ann": ["Ann"], "Bo": ["Bo"]}
    with (
        pytest.raises(spanwise.UsageError, match="about another task"),
        review(ENTITIES, {"text": "Cy"}),
    ):
        pass


def test_what_does_not_fit_the_task_never_becomes_gold():
    failed = names("Bo", status="failed", reason="no reply")
    with review(NAMES, names("Ann", "Ann", "Ann", "Nobody"), failed) as session:
        for action, more, message in [
            ("keep", {"row": 2}, "is not in the text"),
            ("write", {"record": {"name": {"text": "Bo", "start": 0, "end": 2}}}, "text.0:2. is"),
            ("write", {"record": {}}, "is missing"),
        ]:
            with pytest.raises(spanwise.UsageError, match=message):
                ask(session, action, **more)
        key = session.answer(ReviewPageRequest())["document"]["key"]
        assert (
            "another tab"
            in session.answer(ReviewPageRequest(action="confirm", key=key, revision="old"))[
                "notice"
            ]
        )
        ask(session, "confirm")
        ask(session, "write", record={"name": "Bo"})
        ask(session, "drop", row=0)
        with pytest.raises(spanwise.UsageError, match="did not read all"):
            ask(session, "confirm")
        assert stored() == {"Ann": ["Ann"]}
        ask(session, "confirm", insist=True)
    assert stored() == {"Ann": ["Ann"], "Bo": []}


def test_confirmed_gold_cannot_lose_its_one_answer_and_other_gold_is_refused():
    task = NAMES | {"many": False}
    with review(task, names("Ann", "Ann")) as session:
        key = session.answer(ReviewPageRequest())["document"]["key"]
        ask(session, "confirm")
        with pytest.raises(spanwise.UsageError, match="the text has no answer"):
            ask(session, "drop", key, row=0)
    with pytest.raises(spanwise.UsageError, match="the text has 2 answers"):
        spanwise.score(task, gold=[names("Ann Bo", "Ann", "Bo")], predictions=[names("Ann Bo")])


def test_a_later_extraction_is_offered():
    with review(NAMES, names("Ann Bo Cy", "Ann", "Bo")) as session:
        ask(session, "drop", row=0)
    with review(NAMES, names("Ann Bo Cy", "Ann", "Cy")) as session:
        rows = session.answer(ReviewPageRequest())["document"]["records"]
        assert [row.get("is_kept", True) for row in rows] == [False, True, False]


def test_twins_keep_their_own_decisions_and_a_run_its_own_log():
    first, second = (names("Ann", "Ann", id=name) for name in "ab")
    with review(NAMES, first, second) as session:
        ask(session, "confirm")
    with review(NAMES, second, first):
        assert [line["id"] for line in load(GOLD)] == ["a"]
    spanwise.score(NAMES, gold=[first], predictions=[names("Ann", id="a")], out="run")
    with open_review_session(Path("run")) as session:
        ask(session, "confirm")
    spanwise.score(NAMES, gold=[names("Ann")], predictions=[first], out="run")
    with (
        pytest.raises(spanwise.UsageError, match="of another run"),
        open_review_session(Path("run")),
    ):
        pass


def test_an_added_name_is_marked_wherever_the_task_says_so():
    task = NAMES | {"fields": {"name": {"kind": "mention", "occurrences": "all"}}}
    with review(task, names("York, New York and York", "New York")) as session:
        ask(session, "write", record={"name": {"text": "York", "start": 19, "end": 23}})
        ask(session, "confirm")
    assert [record["name"]["start"] for record in load(GOLD)[0]["records"]] == [6, 19, 0]


def test_the_least_confident_come_first_and_a_random_share_is_kept_apart():
    documents = [
        {"text": f"T{i}", "records": [{"name": f"T{i}", "confidence": i / 200}]} for i in range(200)
    ]
    with review(NAMES, *reversed(documents), order="confidence") as session:
        for _ in range(40):
            ask(session, "confirm")
        train, measure = session.conclude()["commands"]
    chosen, apart = (
        [int(text[1:]) for text in stored(file)] for file in (GOLD, GOLD.with_suffix(".test.jsonl"))
    )
    assert (len(chosen), max(chosen) < 50, len(apart), max(apart) > 100) == (32, True, 8, True)
    assert "--gold found.gold.jsonl --silver found.gold.model-labelled.jsonl" in train
    assert "--gold found.gold.test.jsonl" in measure
    assert len(stored(GOLD.with_suffix(".model-labelled.jsonl"))) == 160


def test_only_documents_with_a_label_are_shown():
    types = {"Ann": "person", "Oslo": "city", "Bo": "person"}
    documents = [
        {"text": text, "records": [{"text": text, "type": kind}]} for text, kind in types.items()
    ]
    with review(ENTITIES, *documents, label="person", hold_out=0) as session:
        assert ask(session, "confirm")["document"]["text"] == "Bo"
    with (
        pytest.raises(spanwise.UsageError, match="did you mean 'city'"),
        review(ENTITIES, *documents, label="cty"),
    ):
        pass


def event(trigger, *arguments):
    listed = [{"text": argument, "role": "employee"} for argument in arguments]
    return {"trigger": trigger, "type": "hire", "arguments": listed}


def pair(label):
    return {"subject": "A", "object": "B", "relation": label}


def settle_all(session, side):
    while shown := session.answer(ReviewPageRequest()).get("document"):
        undecided = (
            row for row in shown["records"] if "dispute" in row and "is_settled" not in row
        )
        row = next(undecided, {}).get("row")
        ask(session, "confirm" if row is None else "settle", row=row, sides=[side])


@pytest.mark.parametrize(
    ("task", "wanted", "predicted"),
    [
        (TASKS / "events.yaml", [event("hired", "A", "B")], [event("hired", "A", "C")]),
        (TASKS / "events.yaml", [event("hired", "A")], [event("C", "A")]),
        (TASKS / "events.yaml", [event("hired", "A"), event("B")], [event("hired", "A")]),
        ("conll04:rc", [pair("no relation")], [pair("Kill")]),
        ("conll04:rc", [pair("Kill")], [pair("no relation")]),
        ("gad", [{"relation": "no"}], [{"relation": "yes"}]),
        ("gad", [{"relation": "yes"}], [{"relation": "no"}]),
    ],
)
def test_siding_with_the_model_leaves_no_disagreement_in_any_score(task, wanted, predicted):
    gold, predictions = (
        [{"text": "hired A B C", "records": records}] for records in (wanted, predicted)
    )
    spanwise.score(task, gold=gold, predictions=predictions, out="run")
    with open_review_session(Path("run")) as session:
        settle_all(session, "model")
    results = spanwise.score(task, gold="run/reviewed.jsonl", predictions=predictions).results
    assert {counts(result)[1:] for result in results if result.tp is not None} == {(0, 0)}
    assert len(load(Path("run/reviewed.jsonl"))[0]["records"]) == 1


def test_overruling_a_fact_removes_each_record_of_it():
    entities = [{"type": "x", "ids": ["1"], "mentions": ["Ann", "Annie"]}]
    gold = [names("Ann or Annie", "Ann", "Annie", entities=entities)]
    spanwise.score(NAMES, gold=gold, predictions=[names("Ann or Annie")], match="ids", out="run")
    with open_review_session(Path("run")) as session:
        ask(session, "settle", row=0, sides=["model"])
    assert stored(Path("run/reviewed.jsonl")) == {"Ann or Annie": []}


def test_corrected_precision_counts_a_fix_that_makes_the_model_right():
    gold = [names(f"A {i}", *"A" * (i < 100), id=i) for i in range(300)]
    predicted = [document | {"records": [{"name": "A"}]} for document in gold]
    spanwise.score(NAMES, gold=gold, predictions=predicted, out="run")
    with open_review_session(Path("run")) as session:
        for number in range(20):
            if number % 2:
                ask(session, "write", record={"name": "A"})
            ask(session, "confirm")
        # Half of 200 are right, with Wilson's 30.7 to 69.3 for 10 of 20 out of 200.
        assert "about 66.7 (95% interval 53.8–79.5)" in session.conclude()["findings"][1]


UNSURE = [{"name": "Ann", "confidence": 0.25}, {"name": "Bo", "confidence": 0.9}]


def confidences(path):
    return [record.get("confidence") for record in spanwise.read(path)[0].records]


def test_a_record_keeps_its_confidence_unless_it_is_changed():
    texts = ({"text": text, "records": UNSURE} for text in ("Ann met Bo Li.", "Ann and Bo"))
    with review(NAMES, *texts) as session:
        ask(session, "write", row=1, record={"name": {"text": "Bo Li", "start": 8, "end": 13}})
        ask(session, "confirm")
    assert confidences(GOLD) == [0.25, None]
    assert confidences("found.gold.model-labelled.jsonl") == [0.25, 0.9]


def test_a_confidence_in_reviewed_gold_changes_no_score():
    gold = [{"id": 1, "text": "Ann met Bo.", "records": UNSURE[1:]}]
    spanwise.score(NAMES, gold=gold, predictions=[gold[0] | {"records": UNSURE}], out="run")
    with open_review_session(Path("run")) as session:
        rows = session.answer(ReviewPageRequest())["document"]["records"]
        ask(session, "settle", row=rows[0]["row"], sides=["model"])
    assert sorted(confidences("run/reviewed.jsonl")) == [0.25, 0.9]
    surer = [gold[0] | {"records": [record | {"confidence": 1} for record in UNSURE]}]
    scored = spanwise.score(NAMES, gold="run/reviewed.jsonl", predictions=surer)
    assert counts(scored.headline) == (2, 0, 0)


def test_texts_are_read_as_extract_reads_them(caplog):
    task = str(save("task.yaml", NAMES))
    Path("two.csv").write_text("title,story\nAnn went far away,Bo stayed at home\n")
    save("out.jsonl", names("Ed ran.", "Ed", status="ok"))
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("Cy left.\nDi came.")
    Path("notes/empty.txt").touch()
    for source, reading, texts in [
        ("two.csv", InputSettings(text_column="story"), ["Bo stayed at home"]),
        ("notes/a.txt", InputSettings(lines=True), ["Cy left.", "Di came."]),
        ("out.jsonl", InputSettings(text_column="story", lines=True), ["Ed ran."]),
        ("notes", None, ["Cy left.\nDi came."]),
    ]:
        with open_review_session(Path(source), task, reading=reading) as session:
            assert [each.text for each in session.subject.documents.values()] == texts
    assert "empty.txt holds no text" in caplog.text
    assert (
        "no column 'tale'"
        in run("review", "two.csv", "--task", task, "--text-column", "tale", status=2).stderr
    )


def test_an_accepted_record_gets_the_ids_that_the_gold_or_the_vocabulary_knows():
    Path("terms.csv").write_text("id,name\nD2,Bo\n")
    task = NAMES | {"fields": {"name": {"kind": "mention", "vocabulary": "terms.csv"}}}
    entities = [{"type": "x", "ids": ["D1"], "mentions": ["Ann"]}]
    gold, said = [names("Ann, Bo", entities=entities)], [names("Ann, Bo", "Ann", "Bo")]
    spanwise.score(save("task.yaml", task), gold=gold, predictions=said, out="run")
    with open_review_session(Path("run")) as session:
        settle_all(session, "model")
    records = spanwise.read("run/reviewed.jsonl")[0].records
    assert [record["name"].ids for record in records] == [("D1",), ("D2",)]
