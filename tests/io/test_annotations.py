"""Annotation formats: as gold, as output, and there and back."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx
import pytest
from bioc import biocjson, biocxml
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
from spanwise import Document, Mention
from spanwise.core.record import replace_mentions
from spanwise.io.graphml import GraphMLBuilder
from support import ENTITIES, PAIRS, TASKS, run, save, spans

RELATING = ["out.brat", "out.xml", "out.bioc.json", "out.pubtator", "out.ls.json"]


def again(documents, name, task=None):
    with TemporaryDirectory() as folder:
        spanwise.write(documents, Path(folder, name), task=task)
        back = {
            str(document.id): document for document in spanwise.read(Path(folder, name), task=task)
        }
    return (
        list(back.values())
        if "conll" in name
        else [back[str(document.id)] for document in documents]
    )


def bare(records, describe=lambda mention: (mention.span, mention.words)):
    return sorted(repr(sorted(replace_mentions(record, describe).items())) for record in records)


def real(shared, name):
    return next((shared / "corpora").glob(f"*/*/*/**/{name}"))


def file(name, content):
    Path(name).write_bytes(content.encode())
    return name


@st.composite
def texts(draw, breaks):
    """A text, and a way to draw its mentions."""
    words = draw(
        st.lists(
            st.sampled_from(["a", "β.", "🙂", "<&>", "=1", "e\u0301", "Zq"]), min_size=2, max_size=8
        )
    )
    gaps = [draw(st.sampled_from(breaks)) for _ in words[1:]]
    text, edges = words[0], [(0, len(words[0]))]
    for gap, word in zip(gaps, words[1:], strict=True):
        text += gap + word
        edges.append((len(text) - len(word), len(text)))
    pairs = st.lists(st.sampled_from(edges), min_size=2, max_size=2).map(sorted)
    return text, pairs.map(lambda pair: Mention.at(text, (pair[0][0], pair[1][1])))


LINKS = {
    "instruction": "Relate.",
    "fields": {
        "a": "mention",
        "b": "mention",
        "how": {"kind": "label", "labels": ["owns", "is near"]},
    },
}


@pytest.mark.parametrize("name", [*RELATING, "out.csv", "out.xlsx", "out.parquet", "out.json"])
@settings(max_examples=25)
@given(data=st.data())
def test_relations_survive_a_round_trip(name, data):
    text, mentions = data.draw(texts([" "] if "pubtator" in name else [" ", "\n", "\r\n", "\t"]))
    record = st.fixed_dictionaries(
        {"a": mentions, "b": mentions, "how": st.sampled_from(["owns", "is near"])}
    )
    document = Document(
        id="a/b c",
        text=text,
        records=data.draw(st.lists(record, max_size=3, unique_by=lambda record: bare([record])[0])),
    )
    (back,) = again([document], name, LINKS)
    assert (back.text, bare(back.records)) == (text, bare(document.records))


@pytest.mark.parametrize("name", [*RELATING, "out.conll"])
@settings(max_examples=25)
@given(data=st.data())
def test_entities_survive_a_round_trip(name, data):
    text, mentions = data.draw(texts([" "]))
    record = st.fixed_dictionaries({"text": mentions, "type": st.sampled_from(["person", "city"])})
    records = data.draw(
        st.lists(
            record, max_size=1 if "conll" in name else 4, unique_by=lambda record: bare([record])[0]
        )
    )
    (back,) = again([Document(text=text, records=records)], name)
    assert (back.text, bare(back.records)) == (text, bare(records))


@pytest.mark.parametrize("name", [*RELATING, "out.csv"])
def test_events_and_combinations_survive_with_their_task(name):
    def marked(task, *records):
        text = "Acme hired Bo and Cy , who flew ."
        return spanwise.read(save("own.jsonl", {"text": text, "records": records}), task=task)

    hired = [("Acme", "employer"), ("Bo", "employee"), ("Cy", "employee")]
    hire = {
        "trigger": "hired",
        "type": "hire",
        "arguments": [{"text": text, "role": role} for text, role in hired],
    }
    events = marked(
        TASKS / "events.yaml", hire, {"trigger": "flew", "type": "travel", "arguments": []}
    )
    assert bare(again(events, name, TASKS / "events.yaml")[0].records) == bare(events[0].records)
    if name not in ("out.pubtator", "out.ls.json"):
        drugs = marked("dce", {"drugs": ["Acme", "Bo", "Cy"], "relation": "positive combination"})
        assert bare(again(drugs, name, "dce")[0].records) == bare(drugs[0].records)


@pytest.mark.parametrize("name", RELATING)
@pytest.mark.parametrize(
    ("task", "source"), [("cdr", "CDR_TestSet.PubTator.txt"), ("biored", "Test.PubTator")]
)
def test_real_relations_survive_a_round_trip(shared, task, source, name, size):
    def concepts(document):
        placed = (
            (entity.type, entity.ids, mention)
            for entity in document.entities
            for mention in entity.mentions
            if mention.span
        )
        return {
            (*key, mention.span, name == "out.ls.json" or mention.words) for *key, mention in placed
        }

    def relations(document):
        kept = (
            {key: value for key, value in record.items() if key != "novel" or name != "out.ls.json"}
            for record in document.records
        )
        return bare(kept, lambda mention: (mention.span, mention.ids))

    documents = spanwise.read(real(shared, source))[:size]
    for before, after in zip(documents, again(documents, name), strict=True):
        assert (after.text, relations(after)) == (before.text, relations(before))
        assert concepts(after) == concepts(before)
    spanwise.write(documents, name)
    result = spanwise.score(task, predictions=name, answered_only=True).headline
    assert (result.documents, result.fp, result.fn) == (len(documents), 0, 0)


@pytest.mark.parametrize(
    "name", ["out.conll", "out.brat", "out.xml", "out.pubtator", "out.ls.json"]
)
def test_conll03_survives_a_round_trip(shared, name, size):
    documents = spanwise.read(real(shared, "eng.testb"))
    assert sum(len(document.records) for document in documents) == 5648
    documents = documents[: size and 10 * size]
    for before, after in zip(documents, again(documents, name), strict=True):
        assert (after.text, bare(after.records)) == (before.text, bare(before.records))


def test_the_two_forms_of_cdr_are_the_same_documents(shared):
    pubtator, xml = (
        spanwise.read(real(shared, f"CDR_TestSet.{form}")) for form in ("PubTator.txt", "BioC.xml")
    )
    assert len(pubtator) == 500
    assert [(document.id, document.text, document.records) for document in pubtator] == [
        (document.id, document.text, document.records) for document in xml
    ]


def test_real_brat_entities_and_events(shared):
    folder = real(shared, "BioNLP-ST_2011_EPI")
    documents = spanwise.read(folder)
    assert sum(len(document.records) for document in documents) == 14
    for before, after in zip(documents, again(documents, "out.brat"), strict=True):
        assert (bare(after.records), after.entities) == (bare(before.records), before.entities)
    task = {
        "instruction": "x",
        "fields": {"name": "mention", "category": {"kind": "text", "optional": True}},
    }
    diseases = spanwise.read(folder.parent.parent / "NCBI-disease", task=task)
    assert all(spans(document) for document in diseases)
    assert "SpecificDisease" in {
        record["category"] for document in diseases for record in document.records
    }


def test_brat_keeps_crlf_and_fragments():
    file("a.txt", "Go.\r\nleft or right arm")
    line = "T1\tPart 5 9;19 22\tleft arm\n"
    run("convert", file("a.ann", line), "out")
    assert Path("out/a.txt").read_bytes() == Path("a.txt").read_bytes()
    assert Path("out/a.ann").read_text() == line
    assert "would be lost" in run("convert", "a.ann", "out", status=2).stderr


@pytest.mark.parametrize(("passage", "offset"), [(0, 10), (0, 11), (3, 13), (3, 14), (3, 10)])
def test_bioc_offsets_in_characters_or_bytes_of_the_document_or_the_passage(
    passage, offset, caplog
):
    annotation = {"id": "1", "infons": {"type": "Species"}, "text": "mice"}
    annotation["locations"] = [{"offset": offset, "length": 4}]
    split_into_passages = [
        {"offset": passage, "text": "β-test in mice", "annotations": [annotation]}
    ]
    (document,) = spanwise.read(
        save("own.json", {"documents": [{"id": "1", "passages": split_into_passages}]})
    )
    assert (spans(document), caplog.text) == ([(passage + 10, passage + 14)], "")


def test_a_pubtator_id_with_a_bar_stays_whole():
    lines = [
        "1|t|β-test in mice",
        "1|a|",
        "1\t0\t6\tβ-test\tVariant\tA1|B2",
        "1\t11\t15\tmice\tSpecies\t9",
    ]
    (document,) = spanwise.read(file("own.txt", "\n".join([*lines, "1\tIn\tA1|B2\t9\tNovel"])))
    (record,) = document.records
    assert (record["subject"].ids, record["object"].span, record["novel"]) == (
        ("A1|B2",),
        (10, 14),
        "Novel",
    )


@pytest.mark.parametrize(
    "tags", ["O B-city I-city B-city", "O I-city I-city B-city", "O B-city E-city S-city"]
)
def test_each_tagging_scheme(tags):
    lines = map(" ".join, zip(["in", "New", "York", "Oslo"], tags.split(), strict=True))
    (document,) = spanwise.read(file("own.txt", "\n".join(lines)), task=ENTITIES)
    assert spans(document) == [(3, 11), (12, 16)]


def test_lines_that_end_in_a_carriage_return_alone():
    (document,) = spanwise.read(file("own.conll", "in O\rOslo B-LOC\r"))
    assert (document.text, spans(document)) == ("in Oslo", [(3, 7)])


def test_the_rules_for_tags_are_named():
    assert "conlleval" in run("convert", file("own.conll", "in O\nOslo I-LOC"), "out.jsonl").stderr


def test_a_label_studio_export():
    def region(name, start, end, label):
        value = {
            "start": start,
            "end": end,
            "text": "🙂 flu from zinc"[start:end],
            "labels": [label],
        }
        return {
            "id": name,
            "type": "labels",
            "from_name": "label",
            "to_name": "text",
            "value": value,
        }

    link = {"type": "relation", "from_id": "x", "to_id": "y", "direction": "right"}
    annotations = [
        {"result": [region("x", 2, 5, "Effect"), region("y", 11, 15, "Drug"), link]},
        {"result": [], "was_cancelled": True},
    ]
    tasks = [
        {
            "id": number,
            "data": {"text": "🙂 flu from zinc"},
            "annotations": annotations[: 2 * number],
        }
        for number in (0, 1)
    ]
    (document,) = spanwise.read(save("export.json", tasks), task=PAIRS)
    assert replace_mentions(document.records, str) == [{"drug": "zinc", "effect": "flu"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.ann",
            "T1\tcity 0 3\tAnn\nT2\tplanet 7 11\tOslo",
            'a.ann:2: type "planet" is not an allowed',
        ),
        ("a.ann", "<annotations/>", "a.ann:1: expected a brat line"),
        ("a.conll", "Ann B-person\n\nin O\nOslo B-planet", 'a.conll:4: type "planet"'),
        ("a.pubtator", "1|t|Ann\n1\t0\t3\tAnn\tplanet\t-", 'a.pubtator:2: type "planet"'),
        ("a.csv", "note,text,type\nAnn,Ann,person\nAnn,Ann,planet", 'a.csv:3: type "planet"'),
        ("a.csv", "note,text\nAnn,Ann", "no column 'type'"),
        (
            "a.csv",
            "id,note,text,type\n1,Ann,Ann,city\n1,Bo,Bo,city",
            "a.csv:3: this document has another text",
        ),
        ("a.csv", "note,text,text_start,type\nAnn,Ann,1,city", "a.csv:2: text[1:4]"),
    ],
)
def test_gold_that_does_not_fit_is_reported_by_line_before_any_request(
    endpoint, name, content, message
):
    file("a.txt", "Ann in Oslo")
    with pytest.raises(spanwise.UsageError) as error:
        spanwise.evaluate(ENTITIES, gold=file(name, content), model=endpoint.model())
    assert (message in str(error.value), endpoint.requests) == (True, []), error.value


def test_convert_says_what_the_target_cannot_hold():
    record = {"drug": "zinc", "effect": "zinc flu"}
    save("in.jsonl", {"text": "zinc flu.", "records": [record], "year": 1})
    told = run("convert", "in.jsonl", "out.conll", "--task", save("task.yaml", PAIRS)).stderr
    for loss in (
        "mentions that overlap another (1)",
        "relations, events and labels (1)",
        "spacing",
    ):
        assert loss in told
    assert "also an input" in run("convert", "in.jsonl", "in.jsonl", status=2).stderr


def test_other_programs_read_our_bioc_and_graphml(corpora):
    for name in ("out.xml", "out.bioc.json", "out.graphml", "out.jsonl"):
        run("export", "cdr", "--limit", 5, "-o", name)
    documents = spanwise.read("out.jsonl")
    for module, name in ((biocxml, "out.xml"), (biocjson, "out.bioc.json")):
        collection = module.loads(Path(name).read_text("utf-8"))
        assert [len(document.relations) for document in collection.documents] == [
            len(document.records) for document in documents
        ]
    graph = networkx.read_graphml("out.graphml", force_multigraph=True)
    assert graph.number_of_edges() == sum(len(document.records) for document in documents)
    for source, _, edge in graph.edges(data=True):
        assert graph.nodes[source]["type"] == "Chemical"
        assert edge["evidence"][:20] in next(
            document.text for document in documents if document.id == edge["document"]
        )
    assert json.loads(Path("out.bioc.json").read_bytes())["documents"]


def test_a_graph_holds_awkward_values_and_gives_each_edge_an_id_of_its_own():
    graph = GraphMLBuilder()
    first, second = (graph.add_node(label, {"label": label}) for label in ("a\x01<b>", "c\r\nd"))
    graph.add_edge(first, second, {"key": 1, "dose": 2, "size": 2**40, "note": ""})
    graph.add_edge(second, first, {"key": "x", "dose": 2.5, "size": 1, "note": None})
    graph.write(Path("out.graphml"))

    back = networkx.read_graphml("out.graphml")
    assert [label for _, label in back.nodes(data="label")] == ["a <b>", "c\r\nd"]
    assert [edge for *_, edge in back.edges(data=True)] == [
        {"id": "e0", "key": "1", "dose": 2.0, "size": 2**40},
        {"id": "e1", "key": "x", "dose": 2.5, "size": 1},
    ]
