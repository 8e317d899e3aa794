"""Load models of Transformers quietly, on the best device, with errors that name the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from spanwise.core.errors import UsageError


def find_revision(name: str) -> str | None:
    """Return the commit of a model that was downloaded from the hub."""
    config = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name[:12] if isinstance(config, str) else None


def find_torch_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def explaining_load_errors(name: str, role: str = "") -> Iterator[None]:
    try:
        with silence_transformers_logging():
            yield
    except UsageError:
        raise
    except Exception as error:  # Transformers raises errors of many kinds, and its client's too.
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"cannot load {role}{name}: {cause} Check the name and the connection, or name "
            "a folder with config.json, the weights and the tokenizer"
        ) from None


@contextmanager
def silence_transformers_logging() -> Iterator[None]:
    """Silence the warnings and progress bars of the Transformers library in a `with` block.

    Its reports about unused weights are expected when only an encoder is loaded.
    """
    level = transformers.logging.get_verbosity()
    had_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)
        if had_bars:
            transformers.logging.enable_progress_bar()
