"""Tag words or classify texts with a model of Transformers, however long the texts are."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import regex
import torch
import transformers

from spanwise.core.document import Document
from spanwise.core.downloads import retry_download
from spanwise.core.errors import UsageError
from spanwise.core.record import Record
from spanwise.extractors.libraries.loading import (
    explaining_load_errors,
    find_revision,
    find_torch_device,
)
from spanwise.extractors.libraries.tags import join_tags, parse_tag, split_into_words
from spanwise.extractors.libraries.targets import LabelledSpan, RecordMaker, Target, make_encodable

_MAX_TOKENS = 512
_TOKENS_IN_BATCH = 1024
_MARKS = regex.compile(r"[\p{P}\s]+")


class HuggingFaceModel:
    batch_size = 256

    def __init__(
        self, name: str, target: Target, renames: Mapping[str, str], threshold: float
    ) -> None:
        self._is_tagger, self._threshold = bool(target.mention), threshold
        with explaining_load_errors(name):
            self._config = config = retry_download(
                lambda: transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            )
            self.revision = find_revision(name)
            head = "ForTokenClassification" if self._is_tagger else "ForSequenceClassification"
            if not any(each.endswith(head) for each in config.architectures or ()):
                raise UsageError(
                    f"{name} is a {', '.join(config.architectures or ['bare encoder'])}, and this "
                    f"task needs a model {head}; name one, or `spanwise train` one"
                )
            self._labels = [config.id2label[number] for number in sorted(config.id2label)]
            types = dict.fromkeys(filter(None, (parse_tag(each)[1] for each in self._labels)))
            self._maker = RecordMaker(
                name, target, types if self._is_tagger else self._labels, renames
            )
            retry_download(lambda: self._load(name, head))

    def _load(self, name: str, head: str) -> None:
        spacing = {"add_prefix_space": True} if self._is_tagger else {}
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, split_special_tokens=True, **spacing
        )
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise UsageError(f"{name} has no vocabulary; add its tokenizer.json or vocab.txt")
        model, loaded = getattr(transformers, f"AutoModel{head}").from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        if missing := sorted(loaded["missing_keys"]):
            raise UsageError(f"{name} lacks weights such as {missing[0]}, which would be random")
        self._model = model.to(find_torch_device())

    def extract(self, documents: Sequence[Document]) -> list[list[Record]]:
        texts = [document.text for document in documents]
        return list(self._tag(texts) if self._is_tagger else self._classify(texts))

    def _tag(self, texts: list[str]) -> Iterator[list[Record]]:
        """Tag texts a sentence at a time, as taggers are trained."""
        sentences = [(text, own) for text in dict.fromkeys(texts) for own in split_into_words(text)]
        words = [[make_encodable(text[slice(*each)]) for each in own] for text, own in sentences]
        found: dict[str, list[LabelledSpan]] = defaultdict(list)
        for (text, own), tags in zip(sentences, self._tag_words(words), strict=True):
            spans = join_tags((span, *tags[n][1:]) for n, span in enumerate(own) if n in tags)
            # A model may never have seen a mark apart from its word, as in "1.", and mistag it.
            found[text] += [each for each in spans if not _MARKS.fullmatch(text, *each[:2])]
        return (self._maker.from_spans(text, found[text]) for text in texts)

    def _tag_words(self, sentences: list[list[str]]) -> list[dict[int, tuple[int, str, float]]]:
        """Give each word its first token's tag, from the window in which it is most central."""
        best: list[dict[int, tuple[int, str, float]]] = [{} for _ in sentences]
        for owner, word_numbers, logits in self._run_in_windows(sentences) if sentences else ():
            chances, tags = (each.tolist() for each in logits.softmax(-1).max(-1))
            for place, word in enumerate(word_numbers):
                if word is not None and not (place and word_numbers[place - 1] == word):
                    margin = min(place, len(word_numbers) - place)
                    tagged = margin, self._labels[tags[place]], chances[place]
                    best[owner][word] = max(best[owner].get(word, tagged), tagged)
        return best

    def _classify(self, texts: list[str]) -> Iterator[list[Record]]:
        """Average a text's windows or, if labels may hold together, take the highest of each."""
        is_multiple = self._config.problem_type == "multi_label_classification"
        are_exclusive = len(self._labels) > 1 and not is_multiple
        windows = defaultdict(list)
        for owner, _, logits in self._run_in_windows(list(map(make_encodable, texts))):
            windows[owner].append(logits.softmax(-1) if are_exclusive else logits.sigmoid())
        for owner in range(len(texts)):
            chances = torch.stack(windows[owner])
            pooled = chances.mean(0) if are_exclusive else chances.amax(0)
            scores = dict(zip(self._labels, pooled.tolist(), strict=True))
            yield self._maker.from_scores(scores, self._threshold, are_exclusive=are_exclusive)

    def _run_in_windows(
        self, texts: list[str] | list[list[str]]
    ) -> Iterator[tuple[int, list[int | None], torch.Tensor]]:
        """Yield each overlapping window's text number, its tokens' word numbers, and logits."""
        # RoBERTa and its relatives keep two of their positions for padding.
        positions = getattr(self._config, "max_position_embeddings", _MAX_TOKENS) - 2
        size = min(positions, self._tokenizer.model_max_length, _MAX_TOKENS)
        windows = self._tokenizer(
            texts,
            is_split_into_words=self._is_tagger,
            truncation=True,
            max_length=size,
            stride=size // 4,
            return_overflowing_tokens=True,
        )
        owners = windows.pop("overflow_to_sample_mapping")
        lengths = list(map(len, windows["input_ids"]))
        waiting = sorted(range(len(owners)), key=lengths.__getitem__, reverse=True)
        while waiting:
            count = (
                _TOKENS_IN_BATCH // max(lengths[waiting[0]], 1) if self._tokenizer.pad_token else 1
            )
            batch, waiting = waiting[:count], waiting[count:]
            inputs = self._tokenizer.pad(
                {key: [rows[number] for number in batch] for key, rows in windows.items()},
                padding=len(batch) > 1,
                padding_side="right",
                return_tensors="pt",
            )
            with torch.inference_mode():
                logits = self._model(**inputs.to(self._model.device)).logits.cpu()
            for number, row in zip(batch, logits, strict=True):
                yield owners[number], windows.word_ids(number), row
