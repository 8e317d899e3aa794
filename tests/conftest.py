import gc
import os
import pickle
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import toy
from spanwise.benchmarks.load import load_corpus_split
from spanwise.core.hashing import sample_documents
from support import SHARED, Endpoint, find_program

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # The command does the same, since corpora are slow to parse otherwise.

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MARKER_OF_FIXTURE = {
    "small_weights": "model",
    "shared": "corpora",
    "page": "browser",
    "cluster": "ray",
    "tiny_encoder": "training",
}


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tmp_path, monkeypatch):
    """Each test has its own caches and working folder, no keys, and no way to the real corpora."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SPANWISE_HOME", str(folder))
    monkeypatch.setenv("SPANWISE_DATA_MIRROR", str(folder / "no-mirror"))
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        "SPANWISE_API_KEY",
        "FORCE_COLOR",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr("spanwise.io.pdf.pictures.find_spec", lambda _: None)


@pytest.fixture
def shared(monkeypatch):
    """The folder of public corpora and recorded replies, which are not ours to ship."""
    if not (SHARED / "corpora").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the corpora in {SHARED}")
    monkeypatch.setenv("SPANWISE_DATA_MIRROR", str(SHARED / "corpora"))
    return SHARED


@pytest.fixture
def corpora(shared, home, tmp_path_factory):
    """As `shared`, but what one test has fetched is there for the next."""
    fetched = tmp_path_factory.getbasetemp() / "corpora"
    fetched.mkdir(exist_ok=True)
    (home / "corpora").symlink_to(fetched)


@pytest.fixture
def samples(corpora, size, common, monkeypatch):
    """As `corpora`, but a benchmark's split is a seeded sample, so it is parsed only once."""

    def load_sample(corpus, split, copy):
        if copy or not size:
            return load_corpus_split(corpus, split, copy)
        kept = common / f"{corpus.name}.{split}.pickle"
        with FileLock(f"{kept}.lock"):
            if not kept.exists():
                kept.write_bytes(
                    pickle.dumps(
                        sample_documents(load_corpus_split(corpus, split), 2 * size, seed=0)
                    )
                )
        return pickle.loads(kept.read_bytes())

    monkeypatch.setattr("spanwise.benchmarks.dataset.load_corpus_split", load_sample)


@pytest.fixture
def page():
    """No test may leave a console error, or ask for anything but its own page."""
    from playwright.sync_api import expect, sync_playwright

    chromium = find_program("chromium", "google-chrome")
    faults, own = [], ("file:", "data:", "http://127.0.0.1:")
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=chromium)) as browser,
    ):
        page = browser.new_page()
        page.on(
            "console",
            lambda message: faults.append(message.text) if message.type == "error" else None,
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: None if request.url.startswith(own) else faults.append(request.url),
        )
        expect.set_options(timeout=20_000)
        yield page
    assert not faults


@pytest.fixture
def size(request):
    """How many documents of each benchmark to check. None is as many as its paper scores."""
    return None if request.config.getoption("--whole") else 60


def pytest_configure():
    """Each worker keeps to its share of the CPUs, as llama.cpp crawls on one that is contended."""
    if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
        cpus, count = sorted(os.sched_getaffinity(0)), int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
        os.sched_setaffinity(0, cpus[int(worker.removeprefix("gw")) :: count] or cpus)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Mark each test by what its fixtures need, and leave out those that were not asked for."""
    for item in items:
        for fixture in MARKER_OF_FIXTURE.keys() & set(item.fixturenames):
            item.add_marker(MARKER_OF_FIXTURE[fixture])
    if not config.getoption("--whole"):
        items[:] = [each for each in items if not each.get_closest_marker("whole")]
    if config.getoption("--quick"):
        slow = {*MARKER_OF_FIXTURE.values(), "slow"}
        items[:] = [each for each in items if slow.isdisjoint(m.name for m in each.iter_markers())]


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests with a marker")
    parser.addoption("--whole", action="store_true", help="check benchmarks whole, not on samples")
    parser.addoption("--pin", action="store_true", help="write the missing files of release/pinned")


@pytest.fixture(scope="session")
def common(tmp_path_factory) -> Path:
    """All the workers of this test run share this folder."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory) -> Path:
    return toy.make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def small_weights(common) -> Path:
    """The small model, fetched by name and converted as it is for a user."""
    from spanwise.extractors.providers.local.weights import find_or_download_gguf

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPANWISE_HOME", str(common / "weights"))
        return find_or_download_gguf(SMALL_MODEL)
