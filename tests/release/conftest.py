"""What a release promised is kept in `pinned/`. Files there are added, and never edited."""

import json
from pathlib import Path

import pytest

PINNED = Path(__file__).parent / "pinned"


@pytest.fixture
def pinned(request):
    """Return the pinned value of this name. With `--pin`, a missing one is first written."""

    def load(name, observed):
        file = PINNED / f"{name}.json"
        if request.config.getoption("--pin") and not file.exists():
            file.write_text(json.dumps(observed, ensure_ascii=False) + "\n", "utf-8")
        return json.loads(file.read_bytes())

    return load
