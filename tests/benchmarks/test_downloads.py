"""Fetching corpus files, and reading a user's own copy."""

import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from spanwise.benchmarks.catalogue import find_benchmark
from support import load, run

(ADE,) = find_benchmark("ade").corpus.splits["test"].pinned


@pytest.fixture
def serve(monkeypatch):
    """Serves a folder on loopback as the mirror."""
    servers = []

    def start(folder):
        handler = partial(SimpleHTTPRequestHandler, directory=folder)
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SPANWISE_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}/")

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_file_is_fetched_once_and_again_if_it_is_damaged(shared, serve, home):
    serve(shared / "corpora")
    fetches = ["Fetching" in run("export", "ade", "--limit", 1).stderr for _ in range(2)]
    (home / "corpora" / ADE).write_text("damaged")
    fetches.append("Fetching" in run("export", "ade", "--limit", 1).stderr)
    assert fetches == [True, False, True]


@pytest.mark.parametrize("over_http", [False, True])
@pytest.mark.parametrize(("content", "message"), [(None, "cannot fetch"), ("x", "is corrupt")])
def test_a_failed_fetch_names_the_file_and_leaves_nothing(
    serve, home, monkeypatch, over_http, content, message
):
    file = Path("mirror", ADE).resolve()
    file.parent.mkdir(parents=True)
    if content:
        file.write_text(content)
    monkeypatch.setenv("SPANWISE_DATA_MIRROR", "mirror")
    if over_http:
        serve(Path("mirror").resolve())
    error = run("export", "ade", "-o", "gold.jsonl", status=2).stderr
    assert all(part in error for part in (message, "DRUG-AE.rel", "--data PATH"))
    assert [path for path in home.rglob("*") if path.is_file()] == []
    assert not Path("gold.jsonl").exists()


def test_a_folder_of_ones_own_is_searched_by_file_name():
    Path("copy/inner").mkdir(parents=True)
    Path("copy/inner/DRUG-AE.rel").write_text(
        "1|Zorbex, then rash on Zorbex.|rash|113|117|Zorbex|121|127\n"
    )
    done = run("export", "ade", "--data", "copy")
    assert load(done.stdout)[0]["records"] == [
        {
            "drug": {"text": "Zorbex", "start": 21, "end": 27},
            "ade": {"text": "rash", "start": 13, "end": 17},
        }
    ]
    assert "not the file that ade pins" in done.stderr
    assert (
        "holds abstracts.txt, anns.txt" in run("export", "gda", "--data", "copy", status=2).stderr
    )


def test_wrong_offsets_are_repaired():
    lines = ["1|t|β-Zorbex and rash", "1|a|", "1\t3\t9\tZorbex\tChemical\tC1"]
    lines += ["1\t14\t18\trash\tDisease\tD1", "1\tCID\tC1\tD1"]
    Path("own.txt").write_text("\r\n".join(lines), encoding="utf-8")
    (record,) = load(run("export", "cdr", "--data", "own.txt").stdout)[0]["records"]
    assert [(mention["start"], mention["end"]) for mention in record.values()] == [(2, 8), (13, 17)]


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("ade", "own.rel", "1|too few", "own.rel:1: expected PMID|sentence"),
        ("cdr", "own.txt", "1|t|A\n2\t0\t1\tA\tChemical\tC1", "own.txt:2: expected a PubTator"),
        ("cdr", "own.txt", "1|t|A\n1\tCID\tC1\tD1", "which no mention has"),
        ("cdr", "own.txt", "", "holds no documents"),
        ("cdr", "own.xml", "<collection>", "not valid XML"),
        ("cdr", "own.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "declares XML entities"),
        ("biored", "own.json", '{"documents": [{"id": 1}]}', "own.json, document 1: expected"),
        ("dce", "own.jsonl", '{"doc_id": 1}', "own.jsonl:1: expected doc_id"),
        ("ddi", "own.zip", "PK", "not a whole zip"),
    ],
)
def test_a_copy_that_cannot_be_read_is_explained(name, file, content, message):
    Path(file).write_text(content)
    assert message in run("export", name, "--data", file, status=2).stderr


def test_a_discontinuous_mention_keeps_its_fragments():
    xml = """<document><sentence text="See."/><sentence text="Zinc blocks red and blue salts.">
        <entity id="a" charOffset="0-3" type="drug" text="Zinc"/>
        <entity id="b" charOffset="12-14;25-29" type="group" text="red salts"/>
        <pair e1="a" e2="b" ddi="true" type="effect"/></sentence></document>"""
    with zipfile.ZipFile("own.zip", "w") as archive:
        archive.writestr("DDICorpus/Test/Some name.xml", xml)
    (document,) = load(run("export", "ddi", "--data", "own.zip").stdout)
    assert document["id"] == "Some name"
    assert document["records"][0]["entity2"]["text"] == {
        "text": "red and blue salts",
        "start": 17,
        "end": 35,
        "fragments": [
            {"text": "red", "start": 17, "end": 20},
            {"text": "salts", "start": 30, "end": 35},
        ],
    }


def test_a_download_is_retried(shared, serve, monkeypatch):
    def fail_at_first(handler):
        return handler.send_error(failures.pop()) if failures else answer(handler)

    failures, answer = [503, 429], SimpleHTTPRequestHandler.do_GET
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", fail_at_first)
    serve(shared / "corpora")
    assert (len(load(run("export", "ade", "--limit", 1).stdout)), failures) == (1, [])
