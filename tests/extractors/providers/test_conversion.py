"""Our conversion of the default model's architecture and tokenizer, beside the original's."""

import asyncio
import json
import urllib.request
from pathlib import Path

import pytest

import spanwise
from spanwise.extractors.providers.local import engine
from spanwise.pipeline.settings import DEFAULT_MODEL
from support import PAIRS

pytestmark = pytest.mark.model
TEXTS = [
    "She's had 12345.678 mg of N-acetyl-β-D-glucosaminidase; THEY'LL stop.\r\n\n\t  Done  ",
    "小猫住在杭州。🙂👩‍👩‍👧 سافر أحمد cafe\u0301 हिन्दी ไทย",
    '<think>\n\n</think>\n{"records": []}<|im_end|>',
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A SmolLM3 with the real tokenizer and chat template, and four small random layers."""
    import torch
    from huggingface_hub import snapshot_download
    from transformers import AutoConfig, AutoModelForCausalLM

    folder = tmp_path_factory.mktemp("tiny")
    described = ["config.json", "tokenizer*.json", "chat_template.jinja"]
    name = DEFAULT_MODEL.removeprefix("local:")
    snapshot_download(name, allow_patterns=described, local_dir=folder)
    config = json.loads((folder / "config.json").read_bytes())
    config |= {key: config[key][:4] for key in ("layer_types", "no_rope_layers")}
    config |= {"num_hidden_layers": 4, "hidden_size": 64, "intermediate_size": 64}
    config |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.2}
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(AutoConfig.for_model(**config)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def weights(folder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPANWISE_HOME", str(tmp_path_factory.mktemp("weights")))
        return engine.find_or_download_gguf(str(folder))


def call(weights, route, **body):
    model = engine.LocalLlamaCppModel(str(weights), spanwise.ModelSettings())
    asyncio.run(model.open(None))
    headers = {"Authorization": f"Bearer {engine.API_KEY}", "Content-Type": "application/json"}
    address = f"{model.server().listening_address}/{route}"
    request = urllib.request.Request(address, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request))


def test_it_tokenises_as_the_original_does(folder, weights):
    from tokenizers import Tokenizer

    original = Tokenizer.from_file(str(folder / "tokenizer.json"))
    # Some words of the vocabulary cannot be reached by merges, so all of them are tried.
    words = "\n".join(original.decode_batch([[number] for number in range(128_000)]))
    for text in [*TEXTS, words.replace("\ufffd", "")]:
        tokens = call(weights, "tokenize", content=text, add_special=True)["tokens"]
        assert tokens == original.encode(text).ids


def test_it_predicts_as_the_original_does(folder, weights):
    import torch
    from transformers import AutoModelForCausalLM

    tokens = call(weights, "tokenize", content=TEXTS[0])["tokens"]
    original = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    expected = original(torch.tensor([tokens])).logits[0, -1].log_softmax(-1)
    answer = call(weights, "completion", prompt=tokens, n_predict=1, n_probs=20)
    likeliest = answer["completion_probabilities"][0]["top_logprobs"]
    assert [token["logprob"] for token in likeliest] == pytest.approx(
        [expected[token["id"]].item() for token in likeliest], abs=0.5
    )


def test_its_prompt_is_the_same_on_every_day(folder, weights):
    assert "strftime_now" in (folder / "chat_template.jinja").read_text("utf-8")
    messages = [{"role": "system", "content": "Read."}, {"role": "user", "content": "Oslo"}]
    prompt = call(weights, "apply-template", messages=messages)["prompt"]
    assert "Today Date: 01 January 2026\n" in prompt


@pytest.fixture
def bodies(monkeypatch):
    """The requests that the engine is given."""
    bodies, build = [], engine._build_llama_cpp_request_body
    monkeypatch.setattr(
        engine,
        "_build_llama_cpp_request_body",
        lambda *arguments: bodies.append(build(*arguments)) or bodies[-1],
    )
    return bodies


def test_each_model_gets_only_its_own_layout_and_biases(weights, small_weights, bodies):
    other = Path("other.gguf")
    other.write_bytes(
        small_weights.read_bytes().replace(b"\6\0\0\0\0\0\0\0smollm", b"\6\0\0\0\0\0\0\0refact")
    )
    task = PAIRS | {"examples": [{"text": "x y", "records": [{"drug": "x", "effect": "y"}]}]}
    seen = []
    for file in (weights, small_weights, other):
        recipe = spanwise.Recipe(max_tokens=1, repair=False, corrections=0)
        spanwise.extract(task, "Oslo", model=f"local:{file}", recipe=recipe)
        seen.append(
            (
                bodies[-1]["messages"][2]["content"][0],
                [token for token, _ in bodies[-1]["logit_bias"]],
            )
        )
    assert seen == [("{", [" []"]), ("-", ['"}', '"},']), ("-", [])]


NAME, CITY = {"name": "mention"}, {"city": "mention"}
SORT = {"sort": {"kind": "label", "labels": ["city", "river"]}}
NOTHING = [{"text": "It rained.", "records": []}]


@pytest.mark.parametrize(
    ("fields", "examples", "evidence", "biases"),
    [
        (NAME | SORT, [], False, [[" []", 2]]),
        (NAME | SORT, NOTHING, False, [[" []", -2]]),
        (NAME, NOTHING, True, [[" []", -2]]),
        (NAME | CITY, NOTHING, False, [[" []", 4]]),
        (CITY | {"rivers": {"kind": "mention", "list": True}}, NOTHING, False, []),
        (SORT, NOTHING, False, []),
    ],
)
def test_the_bias_towards_nothing_depends_on_what_a_record_holds(
    weights, bodies, fields, examples, evidence, biases
):
    recipe = spanwise.Recipe(max_tokens=1, repair=False, corrections=0, evidence=evidence)
    task = {"instruction": "Find places.", "fields": fields, "examples": examples}
    spanwise.extract(task, "Oslo", model=f"local:{weights}", recipe=recipe)
    assert bodies[-1]["logit_bias"] == biases


@pytest.mark.parametrize(
    ("full", "empty", "options", "bias"),
    [
        (10, 10, {}, 3),
        (20, 0, {}, 0),
        (1, 19, {}, 4),
        (19, 0, {}, 4),
        (20, 0, {"conventions": False}, 4),
    ],
)
def test_the_bias_towards_nothing_follows_the_labelled_texts(
    weights, bodies, full, empty, options, bias
):
    pair = {"drug": "x", "effect": "y"}
    demos = [{"text": f"x y {n}", "records": [pair] * (n < full)} for n in range(full + empty)]
    options |= {"model": f"local:{weights}", "max_tokens": 1, "repair": False, "corrections": 0}
    spanwise.extract(PAIRS, "Oslo", demos=demos, **options)
    assert dict(bodies[-1]["logit_bias"]).get(" []", 0) == bias
    spanwise.evaluate(PAIRS, gold=demos, limit=1, shots=1, **options)
    assert bodies[-1]["logit_bias"] == [[" []", 4]], "the scored texts' answers do not count"
