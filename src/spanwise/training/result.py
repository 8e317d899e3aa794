"""Say what came of a training run, to its caller and in the model's card."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from spanwise.core.fields import leaf_fields
from spanwise.core.task import Task
from spanwise.extractors.encoder.folder import ModelManifest, read_model_manifest
from spanwise.extractors.encoder.heads import select_learnable_fields
from spanwise.scoring.result import Result

_MIN_HELD_OUT = 30
_MAX_INTERVAL = 20
_MAX_UNREPRESENTABLE = 0.05


@dataclass(frozen=True)
class TrainedModel(os.PathLike[str]):
    """A trained model's folder, held-out score and caveats, as `spanwise.train` returns them.

    It can be passed as `model`, as its folder can.
    """

    folder: Path
    result: Result
    """The model's score on the held-out texts, which also chose its thresholds.

    With `seeds`, it is the mean of their models, and the other attributes are of the first.
    """
    caveats: tuple[str, ...]
    """Sentences that say why the score, or the model, should not be taken at face value."""
    stopped: bool = False
    """Whether training was interrupted, so that the model is only the best one up to then."""
    kind: str = ""
    """The kind of model that did best and was written, such as "fine-tuned encoder" or "TF-IDF"."""
    scores: Mapping[str, float | None] = dataclasses.field(default_factory=dict)
    """The held-out score of each kind of model that was tried."""

    def __fspath__(self) -> str:
        return str(self.folder)

    @classmethod
    def read(cls, folder: Path) -> Self:
        facts = read_model_manifest(folder).training
        result, caveats = Result.from_dict(facts["held_out_score"]), tuple(facts["caveats"])
        return cls(folder, result, caveats, facts["stopped"], facts["kind"], facts["scores"])


def list_training_caveats(
    result: Result,
    *,
    baseline: float | None,
    is_silver: bool,
    unrepresentable: float,
    has_luckier_rival: bool,
    dropped_layers: int,
    has_read_all: bool,
    stopped: bool,
) -> tuple[str, ...]:
    low, high = result.interval or (0, 100)
    is_vague = result.documents < _MIN_HELD_OUT or high - low > _MAX_INTERVAL
    is_like_baseline = result.interval is not None and baseline is not None and low <= baseline
    caveats = {
        "That is too little data to tell how good the model is. Label more texts, and measure it "
        "on some that it was not trained on.": is_vague or result.score is None,
        "The model is not clearly better than always giving the commonest answer, so it may have "
        "learned nothing.": is_like_baseline,
        "The encoder's higher score is from only some of these texts, on which a simple model did "
        "better still.": has_luckier_rival,
        "The held-out texts are model-labelled, so this score is agreement with that model, and "
        "not accuracy.": is_silver,
        f"The model cannot represent {unrepresentable:.0%} of the labelled records, such as those "
        "whose mentions are far apart or within words.": unrepresentable > _MAX_UNREPRESENTABLE,
        f"Time was short, so the model lacks the encoder's top {dropped_layers} layers. Give more "
        "--max-minutes for a better one.": dropped_layers > 0,
        "Training ended before it had read every text. Give more --epochs or --max-minutes to "
        "learn from them all.": not (has_read_all or stopped),
        "Training was stopped early, so this is only the best model up to then. The same command "
        "goes on from its last checkpoint.": stopped,
    }
    return tuple(sentence for sentence, applies in caveats.items() if applies)


def render_model_card(task: Task, manifest: ModelManifest) -> str:
    """Render a trained model's card (README.md), which describes its data but quotes none of it."""
    facts = manifest.training
    held_out = facts["held_out_score"]
    score = "undefined" if held_out["score"] is None else f"{held_out['score']:.1f}"
    if held_out["interval"]:
        score += " (95% interval {:.1f} to {:.1f})".format(*held_out["interval"])
    fields = [
        f"- `{name}`: a {field.kind}" + (f" ({', '.join(field.labels)})" if field.labels else "")
        for name, field in leaf_fields(select_learnable_fields(task))
    ]
    unit = "one sentence" if manifest.profile.by_sentence else f"{manifest.profile.window} tokens"
    scores = ", ".join(f"{kind} {score or 0:.1f}" for kind, score in facts["scores"].items())
    teacher = facts["teacher"]
    return _CARD.format(
        taught=f"\n- A teacher, {teacher}, labelled more texts for it." if teacher else "",
        method=" in cross-validation" if facts["folds"] > 1 else "",
        task=task,
        manifest=manifest,
        fields="\n".join(fields),
        score=score,
        metric=held_out["metric"].replace("f1", "F1").replace("_", " "),
        unit=unit,
        **facts | {"caveats": " ".join(facts["caveats"]), "scores": scores},
    )


_CARD = """\
# A spanwise model for the task "{task.name}"

{task.instruction}

It fills these fields:

{fields}

Run it with `spanwise extract FOLDER/task.json FILE --model FOLDER`.

## Training

- Its kind is "{kind}". The held-out scores of those that were tried are: {scores}.
- The encoder is {manifest.encoder}, and the weights are stored as {manifest.weights}.
- It learned from {gold:,} texts with gold labels, and {silver:,} with a model's labels.{taught}
- It took {steps:,} steps in spanwise {manifest.spanwise}, with preset {preset} and seed {seed}.
- {unrepresentable:.1%} of the labelled records have a form that it cannot give.

## Score

On {held_out:,} held-out texts it scores {score} by {metric}{method}. They also chose its kind and
its thresholds, so the score may be a little high. {caveats}

## Limits

It reads {unit} at a time, and finds no record whose mentions are further apart. It will do worse on
texts that differ from those it learned from. The terms of the encoder and of the training data may
apply to it. `seen.txt` has a hash of each text that it was trained or tuned on, and no text.
"""
