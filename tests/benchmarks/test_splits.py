"""Documents for training and tuning share nothing with those that are scored."""

import pytest

from spanwise.benchmarks.dataset import Dataset

pytestmark = pytest.mark.usefixtures("corpora")


def texts(documents):
    return {"".join(document.text.lower().split()) for document in documents}


def test_training_texts_are_in_neither_the_test_split_nor_what_is_scored():
    dataset = Dataset.load("conll03")
    train, dev, test = (dataset.split(name) for name in ("train", "dev", "test"))
    assert texts(train) & texts(test)  # The published splits do share sentences.
    name, documents = dataset.training_split(dev)
    assert (name, len(documents) > 0.9 * len(train)) == ("train", True)
    assert texts(documents).isdisjoint(texts(test) | texts(dev))


def test_training_texts_come_from_other_articles():
    def sources(documents):
        return {source for document in documents for source in document.meta["sources"] if source}

    dataset = Dataset.load("dce")
    scored = dataset.split("train")[:50]
    _, documents = dataset.training_split(scored)
    assert sources(documents).isdisjoint(sources(dataset.split("test")) | sources(scored))
    assert len(documents) > 1000


@pytest.mark.parametrize("name", ["ade", "gda"])
def test_a_test_split_may_supply_demonstrations_but_is_never_for_training(name):
    dataset = Dataset.load(name)
    assert (bool(dataset.demonstration_split().documents), dataset.training_split()) == (True, None)
