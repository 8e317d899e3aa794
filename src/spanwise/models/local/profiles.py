"""A profile holds what was tuned for one family of models, on dev data. Other models get none."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from spanwise.models.local.metadata import read_string
from spanwise.models.protocol import Request

Biases = tuple[tuple[str, float], ...]
"""Each of these tokens has a number added to its logit."""


@dataclass(frozen=True)
class Profile:
    writes_rows: bool = True
    """If false, the model does better in JSON than in rows."""
    closing_biases: Biases = ()
    """These tokens end a mention."""
    empty_biases: Biases = ()
    """These tokens give an empty list of records."""

    def biases_for(self, request: Request) -> Biases:
        """Return the biases under a grammar. A list within a record is not pushed to be empty."""
        has_one_list = json.dumps(request.schema).count('"type": "array"') == 1
        return self.closing_biases + (self.empty_biases if has_one_list else ())


SMOLLM2 = Profile(closing_biases=(('"}', 1.0), ('"},', 1.0)))
"""Two tokens can close a record, and split its probability. So its mentions would run on."""

SMOLLM3 = Profile(writes_rows=False, empty_biases=((" []", 2.0),))
"""In rows it goes on past its last record. The bias trades a few records for fewer false alarms."""

_BY_SIGN = {"smollm3": SMOLLM3, "smollm": SMOLLM2}
"""A sign is part of a model's name, or is what its file calls its architecture or its tokenizer."""


def choose_profile(source: str) -> Profile:
    """Return the profile for a GGUF file or, if `source` is not yet one, for a model's name."""
    if (path := Path(source).expanduser()).is_file():
        signs = [read_string(path, key) for key in ("general.architecture", "tokenizer.ggml.pre")]
    else:
        signs = re.findall("|".join(_BY_SIGN), source.lower())
    return next((_BY_SIGN[each] for each in signs if each in _BY_SIGN), Profile())
