"""The exports of labelling tools, and the forms in which people keep training data."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import spanwise
from files import marked, text_of, written
from support import ENTITIES, NAMES, PAIRS, load, run, save

TEXT = "Ann left New York"
FOUND = [("Ann", "person"), ("New York", "city")]
TRIPLES = [[0, 3, "person"], [9, 17, "city"]]
SPANS = [{"start": start, "end": end, "label": label} for start, end, label in TRIPLES]
DOCCANO = [
    {"id": start, "start_offset": start, "end_offset": end, "label": label}
    for start, end, label in TRIPLES
]
STUDIO = [{"start": start, "end": end, "labels": [label]} for start, end, label in TRIPLES]
TAGS = ["B-person", "O", "B-city", "I-city"]
SPACY_TOKENS = [{"orth": word, "ner": tag} for word, tag in zip(TEXT.split(), TAGS, strict=True)]


def task(*results, data=None, key="annotations"):
    return {"id": 1, "data": data or {"text": TEXT}, key: [{"result": list(results)}]}


FORMS = {
    "doccano": {"text": TEXT, "label": TRIPLES, "Comments": []},
    "doccano with ids": {"data": TEXT, "entities": DOCCANO, "relations": []},
    "Prodigy": {"text": TEXT, "spans": SPANS, "tokens": [{"text": "Ann"}], "answer": "accept"},
    "spaCy's pairs": [TEXT, {"entities": TRIPLES}],
    "spaCy's Doc": {"text": TEXT, "ents": SPANS, "tokens": [{"start": 0, "end": 3, "tag": "NNP"}]},
    "spaCy 2": {"id": 0, "paragraphs": [{"sentences": [{"tokens": SPACY_TOKENS}]}]},
    "GLiNER": {"tokenized_text": TEXT.split(), "ner": [[0, 0, "person"], [2, 3, "city"]]},
    "Hugging Face": {"id": "0", "tokens": TEXT.split(), "ner_tags": TAGS},
    "JSON-MIN": {"id": 1, "text": TEXT, "who": STUDIO, "annotation_id": 4},
    "Label Studio before 1.0": task(*({"value": span} for span in STUDIO), key="completions"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["own.json", "own.jsonl"])
def test_each_form_as_gold_and_as_input(endpoint, form, name, caplog):
    written(name, json.dumps([FORMS[form]] if name == "own.json" else FORMS[form]))
    assert marked(name) == marked(name, task=ENTITIES) == FOUND
    assert not caplog.text
    endpoint.says([])
    (document,) = load(run("extract", save("task.yaml", NAMES), name, *endpoint.options).stdout)
    assert document["text"] == TEXT


def test_label_studio_csv_keeps_one_annotator(caplog):
    cell = json.dumps(STUDIO).replace('"', '""')
    rows = ["annotation_id,id,label,text", f"3,1,,{TEXT}", f'4,1,"{cell}",{TEXT}', ",2,,Not yet"]
    assert marked(written("own.csv", "\n".join(rows))) == FOUND
    assert "other annotators' versions of a task are passed over (1)" in caplog.text
    assert "nobody has labelled are left out (1)" in caplog.text


@pytest.mark.parametrize(
    "export",
    [
        {"entities": DOCCANO, "relations": [{"from_id": 0, "to_id": 9, "type": "left"}]},
        {
            "spans": SPANS,
            "relations": [{"head_span": SPANS[0], "child_span": SPANS[1], "label": "left"}],
        },
    ],
)
def test_relations_between_spans(export):
    assert marked(save("own.jsonl", {"text": TEXT} | export)) == [("Ann", "left", "New York")]


def test_prodigy_keeps_texts_without_spans_and_leaves_out_rejected_ones(caplog):
    lines = [{"text": "No one", "answer": "accept"}, FORMS["Prodigy"]]
    documents = spanwise.read(
        save("own.jsonl", *lines, lines[1] | {"answer": "reject"}), task=ENTITIES
    )
    assert [len(document.records) for document in documents] == [0, 2]
    assert "own.jsonl:3: texts that were not accepted are left out (1)" in caplog.text


def test_numbered_tags_need_their_names():
    row = {"tokens": TEXT.split(), "ner_tags": [1, 0, 2, 3]}
    with pytest.raises(spanwise.UsageError, match="holds numbers, and the file does not name them"):
        spanwise.read(save("own.jsonl", row))
    names = {"ner_tags": {"feature": {"names": ["O", "B-person", "B-city", "I-city"]}}}
    metadata = {"huggingface": json.dumps({"info": {"features": names}})}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row], metadata=metadata), "own.parquet")
    assert marked("own.parquet") == FOUND


def test_tokens_keep_the_spacing_of_their_text():
    row = {"text": "Ann's  dog", "tokens": ["Ann", "'s", "dog"], "tags": ["O", "O", "B-pet"]}
    (document,) = spanwise.read(save("own.jsonl", row))
    assert (document.text, document.records[0]["text"].span) == ("Ann's  dog", (7, 10))


@pytest.mark.parametrize(
    ("data", "value", "words"),
    [
        ({"text": TEXT}, {"start": 9, "end": 17, "taxonomy": [["place", "city"]]}, "New York"),
        (
            {"html": "<p>York &amp; <b>New</b> York</p>"},
            {
                "start": "/p[1]",
                "globalOffsets": {"start": 7, "end": 15},
                "hypertextlabels": ["city"],
            },
            "New</b> York",
        ),
        (
            {
                "dialogue": [
                    {"author": "a", "text": "Where to?"},
                    {"author": "b", "text": "To New York"},
                ]
            },
            {
                "start": "1",
                "end": "1",
                "startOffset": 3,
                "endOffset": 11,
                "paragraphlabels": ["city"],
            },
            "New York",
        ),
    ],
)
def test_each_kind_of_label_studio_span(data, value, words, caplog):
    result = {"from_name": "a", "value": {"end": "", "text": "New York"} | value}
    assert (marked(save("own.json", [task(result, data=data)])), caplog.text) == (
        [(words, "city")],
        "",
    )


def test_a_relation_to_a_region_without_labels():
    regions = [{"id": "a", "value": STUDIO[0]}, {"id": "b", "value": {"start": 9, "end": 17}}]
    export = [task(*regions, {"type": "relation", "from_id": "a", "to_id": "b"})]
    assert marked(save("own.json", export)) == [("Ann", "related", "New York")]


@pytest.mark.parametrize(
    "content",
    [
        "# text = Ann\n1\tAnn\tB-person\t-\n2\tleft\tO\t-\n3\tNew\tB-city\t-\n4\tYork\tI-city\t-",
        "# a b c\nAnn NP B-NP B-person\nleft V B-VP O\nNew NP B-NP B-city\nYork NP I-NP I-city",
        "word\ttag\nAnn\tB-person\nleft\tO\nNew York\tB-city",
        "Ann  B-person \nleft  O\nNew York B-city",
        "B-person\tAnn\nO\tleft\nB-city\tNew\nI-city\tYork",
        "d1 0 Ann person\nd1 1 left O\nd1 2 New city\nd1 3 York city",
        "Ann\t0\t3\tS-person\nleft\t4\t8\tO\nNew\t9\t12\tB-city\nYork\t13\t17\tE-city",
    ],
    ids=["index", "comment", "header", "spaces", "tag first", "no prefixes", "offsets"],
)
def test_conll_columns(content, caplog):
    assert (text_of(written("own.conll", content)), marked("own.conll")) == (TEXT, FOUND)
    assert "WARNING" not in caplog.text


def test_conll_labels_may_have_spaces_and_tokens_may_start_with_a_hash():
    written("own.conll", "# O\n#flu B-Topic tag\n1 O\n")
    assert (text_of("own.conll"), marked("own.conll")) == ("# #flu 1", [("#flu", "Topic tag")])


@pytest.mark.parametrize(
    "text",
    ["Take vitamin B", "Blood group O\nHepatitis B\n", "Plan B\nTeam O", "It is a B-cell tumour."],
)
def test_prose_is_not_taken_for_conll(text):
    assert text_of(written("note.txt", text)) == text


def bioc(annotations=(), relations=(), **keys):
    passage = {"offset": 0, "text": TEXT, "annotations": list(annotations)}
    return {"id": "1", "passages": [passage], "relations": list(relations)} | keys


def bioc_mention(name, start, end, kind):
    located = [{"offset": start, "length": end - start}]
    infons = {"type": kind, "identifier": name}
    return {"id": name, "infons": infons, "text": TEXT[start:end], "locations": located}


MENTIONS = [bioc_mention(name, *triple) for name, triple in zip("AB", TRIPLES, strict=True)]


@pytest.mark.parametrize(
    "ends", [[{"identifier": "A"}, {"identifier": "B"}], ["person|A", "city|B"]]
)
def test_pubtator3_relations(ends):
    relation = {
        "infons": {"type": "left", "role1": ends[0], "role2": ends[1]},
        "nodes": [{"refid": "0"}],
    }
    save("own.json", {"PubTator3": [bioc(MENTIONS, [relation], pmid=55)]})
    assert marked("own.json") == [("Ann", "left", "New York")]
    assert spanwise.read("own.json")[0].meta == {"pmid": "55"}


BRAT = "T1\tperson 0 3\tAnn\nT2\tcity 9 17\tNew York\n"
PUBTATOR = f"1|t|{TEXT}\n1\t0\t3\tAnn\tperson\t-\n1\t9\t17\tNew York\tcity\t-\n"
UNREADABLE = "annotations that cannot be read are passed over (1)"
ODD = [
    ("a.ann", BRAT + "R1\tin Arg1:T1 Arg2:T9", f"a.ann:3: {UNREADABLE}"),
    ("a.ann", BRAT + "T1\tcity 4 8\tleft", f"a.ann:3: {UNREADABLE}"),
    ("a.ann", BRAT.replace("New York", "Rome"), "holds 'New York', not 'Rome'"),
    ("a.ann", BRAT.replace("9 17", "8 16"), "wrong offsets are moved to their words (1)"),
    ("a.ann", BRAT + "#1\tAnnotatorNotes T1\tWho?", "values of 'note' that fit in no record"),
    ("a.ann", BRAT + "R1\tleft Arg1:T1 Arg2:T2", "relations and labels that fit in no record"),
    ("a.pubtator", PUBTATOR + "1\t4\tx\tleft\tverb", f"a.pubtator:4: {UNREADABLE}"),
    ("a.pubtator", PUBTATOR + "1\tCID\tD1\tD2", "D1, which no mention has"),
    ("a.json", bioc([*MENTIONS, {"id": "C", "infons": {}}]), f"annotation C: {UNREADABLE}"),
    ("a.json", bioc(MENTIONS, [{"infons": {"type": "x"}, "nodes": [{"refid": "R1"}]}]), UNREADABLE),
    (
        "a.json",
        task(*({"value": value} for value in [*STUDIO, {"text": ["Why?"]}])),
        "no labels of this",
    ),
    (
        "a.json",
        task(*({"value": value} for value in [*STUDIO, {"start": 4, "end": 8}])),
        "without a label",
    ),
    ("a.json", {"text": TEXT, "label": [*TRIPLES, [20, 24, "city"]]}, f"span 3: {UNREADABLE}"),
    ("a.conll", "Ann B-person\nleft\nNew B-city\nYork I-city", "a.conll:2: lines without"),
    (
        "a.conll",
        "Ann\tB-person\tO\nleft\tO\tO\nNew\tB-city\tO\nYork\tI-city\tB-city",
        "entities in column 3",
    ),
]


@pytest.mark.parametrize(("name", "content", "warning"), ODD, ids=range(len(ODD)))
def test_an_odd_annotation_is_counted_and_the_rest_are_read(name, content, warning, caplog):
    written("a.txt", TEXT)
    written(name, content if isinstance(content, str) else json.dumps(content))
    assert marked(name, task=ENTITIES) == FOUND
    assert warning in caplog.text


def test_words_that_a_tool_wrote_another_way_do_not_move_a_span():
    spans = [{"start": 4, "end": 9, "text": "Ida", "labels": ["city"]}]
    spans += [{"start": 10, "end": 13, "text": "a\\nb", "labels": ["city"]}]
    export = task(*({"value": span} for span in spans), data={"text": "Ida Idaho a\nb"})
    assert marked(save("own.json", [export])) == [("Idaho", "city"), ("a\nb", "city")]


def test_the_attributes_of_related_entities_are_counted(caplog):
    written("a.txt", TEXT)
    spanwise.read(written("a.ann", BRAT + "A1\tNegated T2\nR1\tleft Arg1:T1 Arg2:T2"))
    assert "a.ann:2: values of 'Negated' that fit in no record" in caplog.text


def test_a_space_at_the_edge_of_a_gold_span_fails_no_answer():
    gold = save("gold.jsonl", {"id": 1, "text": TEXT, "label": [[0, 4, "person"], [8, 17, "city"]]})
    records = [{"text": words, "type": kind} for words, kind in FOUND]
    answers = save("answers.jsonl", {"id": 1, "text": TEXT, "records": records})
    for match in ("hard", "span"):
        for predictions in (answers, gold):
            scored = spanwise.score(ENTITIES, gold=gold, predictions=predictions, match=match)
            assert scored.headline.score == 100


def test_brat_gets_names_that_it_takes_and_we_get_the_labels_back():
    mention = {"text": "Ann", "start": 0, "end": 3}
    records = [
        {"drug": mention, "effect": mention, "type": kind, "how": "a, b"} for kind in ("C:4", "C_4")
    ]
    spanwise.write([spanwise.Document(id="a", text=TEXT, records=records)], "out.brat")
    lines = Path("out.brat/annotation.conf").read_text("utf-8").splitlines()
    assert {"C_4", "C_4-2"} <= {line.split("\t")[0] for line in lines}
    assert "how\tArg:<ANY>, Value:a__b" in lines
    assert marked("out.brat") == [("Ann", "Ann", kind, "a, b") for kind in ("C:4", "C_4")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("own.tsv", "#FORMAT=WebAnno TSV 3.3\n", "cannot read WebAnno TSV files; export"),
        ("own.conllu", "1\tAnn\t_", "cannot read CoNLL-U files; save"),
        ("own.conll", "1\tAnn\tAnn\tPROPN\t_\n2\tleft\tleave\tVERB\t_", "if this is CoNLL-U"),
        (
            "own.json",
            json.dumps(task(data={"text": "s3://a/b.txt"})),
            "holds the path s3://a/b.txt",
        ),
    ],
)
def test_what_is_not_read_is_named(name, content, message):
    with pytest.raises(spanwise.UsageError, match=message):
        spanwise.read(written(name, content), task=PAIRS)


@pytest.mark.parametrize(
    "keys",
    [
        {"tokens": ["ann", "left"], "tags": ["news", "travel"]},
        {"entities": {"hashtags": [{"start": 0, "end": 3, "tag": "ann"}]}},
        {"segments": [{"start": 0, "end": 4, "type": "speech"}], "answer": "reject"},
        {"passages": ["one", "two"], "data": {"n": 1}},
    ],
)
def test_an_ordinary_object_is_not_taken_for_an_export(keys):
    (document,) = spanwise.read(save("own.jsonl", {"abstract": TEXT} | keys))
    assert (document.text, document.records, document.meta) == (TEXT, [], keys)


def test_offsets_that_count_an_emoji_twice():
    export = {
        "text": f"🙂 {TEXT}",
        "label": [[start + 3, end + 3, label] for start, end, label in TRIPLES],
    }
    assert marked(save("own.jsonl", export)) == FOUND


@pytest.mark.parametrize(
    "tags", ["S-person O B-city E-city", "person-B 0 city-B city-I", "B_person o B_city M-city"]
)
def test_rarer_spellings_of_tags(tags):
    lines = map("\t".join, zip(TEXT.split(), tags.split(), strict=True))
    assert marked(written("own.conll", "\n".join(lines))) == FOUND


def test_one_span_shows_how_a_whole_file_counts_emoji():
    first = {"text": "🙂🙂🙂 Bo is at home", "label": [[7, 9, "PER"]]}
    chinese = {"text": "🙂王明在北京工作", "label": [[2, 4, "PER"]]}
    telling = {"text": "🙂 in Lima", "label": [[6, 10, "LOC"]]}
    assert marked(save("own.jsonl", first, chinese, telling)) == [
        ("Bo", "PER"),
        ("王明", "PER"),
        ("Lima", "LOC"),
    ]
    (alone,) = spanwise.read(save("own.jsonl", chinese))
    assert (alone.status, alone.records) == ("partial", [])


def test_label_studio_gets_a_confidence_as_the_score():
    record = {"text": "Bo", "type": "person", "confidence": 0.64}
    source = save("own.jsonl", {"text": "Bo", "records": [record]})
    run("convert", source, "own.ls.json", "--task", save("task.yaml", ENTITIES))
    (result,) = json.loads(Path("own.ls.json").read_bytes())[0]["predictions"][0]["result"]
    assert (result["from_name"], result["score"]) == ("label", 0.64)
    assert spanwise.read("own.ls.json")[0].records[0]["confidence"] == 0.64
