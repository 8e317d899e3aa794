"""A curator's verdicts on facts teach a model, as partial labels beside a model's output."""

from pathlib import Path

import spanwise
import toy
from support import run, save


def test_rejected_evidence_outweighs_the_silver_that_has_it(train, network_only, monkeypatch):
    """The silver pairs drugs with gout. A curator has rejected that in two thirds of the texts."""
    monkeypatch.setattr("spanwise.training.neural.student.teach", lambda *_: [])
    silver = toy.documents("pairs", 300, seed=2)
    rows = [
        f"{record['drug']},gout,{document['id']},rejected"
        for number, document in enumerate(silver)
        for record in document["records"]
        if record["effect"] == "gout" and number % 3
    ]
    Path("verdicts.csv").write_text("\n".join(["drug,effect,document,verdict", *rows]))
    files = save("task.yaml", toy.TASK), save("silver.jsonl", *silver)
    run("facts", *files, "--verdicts", "verdicts.csv", "-o", "judged.jsonl")
    train("--silver", "silver.jsonl", "--gold", "judged.jsonl", gold=None, epochs=20)

    def count(documents, is_gout):
        return sum(
            (str(r["effect"]) == "gout") == is_gout for each in documents for r in each.records
        )

    unseen = spanwise.read(
        save("unseen.jsonl", *toy.documents("pairs", 200, seed=3)), task=toy.TASK
    )
    found = spanwise.extract(toy.TASK, [each.text for each in unseen], model="model")
    assert count(found, True) < 0.5 * count(unseen, True)
    assert count(found, False) > 0.85 * count(unseen, False)
