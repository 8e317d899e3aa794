"""Record how a run's predictions were made, so that they can be made again."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Self

from spanwise.core.document import Document
from spanwise.core.hashing import fingerprint_json
from spanwise.core.text.words import fold_text

_RECORDED_PREFIXES = ("replies:", "predictions:")
_INCIDENTAL_SETTINGS = ("reply_mode", "layout", "synonyms")
"""What changes by itself: with what a server offers that day, or as a table of names grows."""


@dataclass(frozen=True)
class Provenance:
    """The model and the settings behind a run's predictions, for any kind of extractor."""

    model: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """All the settings that shaped the records, under their names in `Recipe`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The default of each setting. A run's signature lists only the settings that differ."""
    demonstrations: str | None = None
    """A fingerprint of the labelled texts that the model was shown, if there were any."""
    seen: bytes | None = field(default=None, repr=False)
    """The hashes of the texts that a model was trained or tuned on, from `hash_training_texts`."""
    revision: str | None = None
    """Which weights the model's name stood for, if that may change and is known."""

    def count_seen(self, documents: Iterable[Document]) -> int | None:
        """Count the documents whose text was in a model's training data, to detect leakage.

        Return None for a model that has no hashes of its training texts.
        """
        if self.seen is None:
            return None
        hashes = set(self.seen.split())
        return sum(_hash_normalised_text(document.text) in hashes for document in documents)

    @property
    def is_recorded(self) -> bool:
        """Whether a run's predictions were made elsewhere and read from a file for scoring."""
        return self.model.startswith(_RECORDED_PREFIXES)

    @property
    def changed_settings(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.settings.items() if value != self.defaults.get(name)
        }

    def name_configuration(self) -> str:
        """Return the model's name with a hash of all that decides its records, for a document."""
        settings = {
            name: str(value)
            for name, value in self.changed_settings.items()
            if name not in _INCIDENTAL_SETTINGS
        }
        deciding = [self.settings.get("base"), sorted(settings.items()), self.demonstrations]
        return f"{self.model}#{fingerprint_json([self.model, self.revision, *deciding])}"

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return replace(self, settings={**self.settings, **settings})

    def list_signature_parts(self) -> dict[str, str | None]:
        changes = (f"{name}={value}" for name, value in self.changed_settings.items())
        recipe = "+".join([self.settings.get("base", "default"), *changes])
        return {
            "recipe": recipe if self.settings else None,
            "demos": self.demonstrations,
            "model": self.model,
            "revision": self.revision,
        }


def shorten_model_name(model: str) -> str:
    """Return a model's short name for a results table, or "" for predictions read from a file."""
    if model.startswith(_RECORDED_PREFIXES):
        return ""
    kind, _, rest = model.partition(":")
    parts = {
        "python": rest.rpartition(":")[2],
        "local": rest.partition(":")[0],
        "trained": rest.rpartition("@")[0],
        **dict.fromkeys(["hf", "spacy", "gliner"], rest.partition("@")[0]),
        "openai": rest,
        "anthropic": rest,
    }
    return PurePath(parts.get(kind, model)).name


def hash_training_texts(documents: Iterable[Document]) -> bytes:
    """Hash each document's text, one per line, to recognise training texts without storing them."""
    return (
        b"\n".join(sorted({_hash_normalised_text(document.text) for document in documents})) + b"\n"
    )


def _hash_normalised_text(text: str) -> bytes:
    return hashlib.sha256(fold_text(text).encode(errors="replace")).hexdigest()[:16].encode()
