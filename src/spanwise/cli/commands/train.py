"""`spanwise train` trains a small model on labelled texts."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from spanwise.cli import options
from spanwise.cli.exits import INCOMPLETE, running_command


def command(
    task: Annotated[
        str,
        typer.Argument(help="A task file, a benchmark, or a suite for a model of each benchmark."),
    ],
    *,
    folder: Annotated[
        Path, Option("--out", "--output", "-o", metavar="FOLDER", help="The model's folder.")
    ],
    gold: Annotated[Path | None, Option(metavar="FILE", help="Texts that people labelled.")] = None,
    silver: Annotated[
        Path | None, Option(metavar="FILE", help="A model's output, to learn before the gold.")
    ] = None,
    dev: Annotated[
        Path | None,
        Option(metavar="FILE", help="Texts to choose and measure by. Default: a held-out tenth."),
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="PATH", help="Your own copy of the benchmark's files.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="The benchmark's split. Default: train.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(min=1, metavar="N", help="A seeded sample of the gold, or else of the silver."),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="A Hugging Face name or folder. Default: a small English one."),
    ] = None,
    epochs: Annotated[
        float | None, Option(metavar="N", help="Passes over the texts. Default: by their number.")
    ] = None,
    max_minutes: Annotated[
        float | None, Option(metavar="M", help="Fit the training into this time.")
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="Seeds the samples and the training.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Train a small, fast model on your labels, on a model's output, or on both."""
    from spanwise.display.terminal.scores import show_training
    from spanwise.training.suites import train_each

    models = []
    with running_command(advice="The model that was in training was not written.") as out:
        for model in train_each(
            task,
            folder,
            gold=gold,
            silver=silver,
            dev=dev,
            data=data,
            split=split,
            limit=limit,
            encoder=encoder,
            epochs=epochs,
            max_minutes=max_minutes,
            seed=seed,
        ):
            models.append(model)
            if not as_json:
                out.show(show_training(model), soft_wrap=True)
            out.tell(f"The model is in {model.folder}. Use it with --model {model.folder}")
        if as_json:
            results = [each.result.to_dict() for each in models]
            caveats = list(dict.fromkeys(one for each in models for one in each.caveats))
            written = models[0].folder if models and models[0].folder.parent != folder else folder
            stopped = any(each.stopped for each in models)
            out.show_json(
                {"results": results, "folder": str(written), "stopped": stopped, "caveats": caveats}
            )
    if any(each.stopped for each in models):
        raise typer.Exit(INCOMPLETE)
