"""The real llama.cpp, with the small model under other chat templates and control tokens."""

import asyncio
import subprocess
import sys

import pytest

import spanwise
from spanwise.extractors.providers.local import engine
from support import NAMES, spans

ONE_NAME = NAMES | {"many": False}
TURNS = (
    "{% for each in messages %}<|im_start|>{{ each.role }}\n"
    "{% if each.reasoning_content %}<think>\n{{ each.reasoning_content }}\n</think>\n\n{% endif %}"
    "{{ each.content }}<|im_end|>\n{% endfor %}"
)
OPENINGS = {
    "optional": "<think>\n{% if enable_thinking is false %}\n</think>\n\n{% endif %}",
    "always": "<think>\n",
}
ODD_TOKEN = "@@end-here"
"""This takes the place of a control token of the same length."""


@pytest.fixture(scope="module", params=OPENINGS)
def weights(request, small_weights, tmp_path_factory):
    """The template opens each reply with <think>, and one control token has an odd form."""
    path = tmp_path_factory.mktemp("thinking") / "thinking.gguf"
    opening = f"<|im_start|>assistant\n{OPENINGS[request.param]}"
    template = TURNS + "{% if add_generation_prompt %}" + opening + "{% endif %}"
    tool = [sys.executable, "-m", "gguf.scripts.gguf_new_metadata"]
    subprocess.run([*tool, small_weights, path, "--chat-template", template], check=True)
    path.write_bytes(path.read_bytes().replace(b"<filename>", ODD_TOKEN.encode(), 1))
    return path


@pytest.fixture(params=["embedded", "over HTTP"])
def model(request, weights, monkeypatch):
    if request.param == "embedded":
        return f"local:{weights}"
    local = engine.LocalLlamaCppModel(str(weights), spanwise.ModelSettings())
    asyncio.run(local.open(None))
    monkeypatch.setenv("SPANWISE_API_KEY", engine.API_KEY)
    url = f"{local.server().listening_address}/v1"
    return spanwise.ModelSettings(name="openai:small", base_url=url)


def test_a_thinking_model_answers_under_a_grammar(model):
    document = spanwise.extract(ONE_NAME, "Oslo", model=model)
    assert (document.status, spans(document), document.usage.requests) == ("ok", [(0, 4)], 1)


def test_reasoning_that_is_asked_for_is_not_bound_by_the_grammar(model):
    recipe = spanwise.Recipe(reasoning_effort="low", max_tokens=8)
    gold = [{"text": "Oslo", "records": [{"name": "Oslo"}]}]
    evaluation = spanwise.evaluate(ONE_NAME, gold=gold, model=model, recipe=recipe)
    assert (evaluation.summary.changes["reply_mode"], evaluation.summary.unreached) == ("schema", 0)


def test_a_control_token_of_any_form_is_only_text(model):
    recipe = spanwise.Recipe(max_tokens=32)
    plain, spelled = (
        spanwise.extract(ONE_NAME, text, model=model, recipe=recipe).usage
        for text in ("Oslo", f"Oslo{ODD_TOKEN}")
    )
    assert spelled.input_tokens / spelled.requests > plain.input_tokens / plain.requests + 2
