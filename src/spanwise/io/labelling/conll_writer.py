"""Write CoNLL columns: a token and its tag on each line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spanwise.core.text.segment import WORD
from spanwise.io.labelling.conll import DOCUMENT_START
from spanwise.io.standoff.annotations import Article, Losses
from spanwise.io.standoff.tokens import Tokens


def write_conll(articles: Iterable[Article], path: Path, losses: Losses) -> None:
    """Write IOB2 tags. Tokens end at spaces and at the edges of mentions."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for article in articles:
            tagged = list(_tag_tokens(article, losses))
            file.writelines([*(f"{token}\t{tag}\n" for token, tag in tagged), "\n"])
            losses["ids of documents"] += 1
            losses["empty texts"] += not article.text
            losses["relations, events and labels"] += len(article.frames)
            tokens = [token for token, _ in tagged]
            losses["the spacing of texts"] += " ".join(tokens) != article.text
            losses["words that mean something else in CoNLL"] += not all(map(_is_plain, tokens))


def _is_plain(token: str) -> bool:
    is_marked = token.startswith(DOCUMENT_START) or token != token.strip().strip("\ufeff")
    return not is_marked and Tokens([token]).text == token


def _tag_tokens(article: Article, losses: Losses) -> Iterator[tuple[str, str]]:
    """Yield each token with its tag. Of overlapping mentions, the earlier or longer is kept."""
    position = 0
    text = article.text
    spans = [(each.mention.span or (0, 0), each) for each in article.annotations]
    for (start, end), each in sorted(spans, key=lambda entry: (entry[0][0], -entry[0][1])):
        if start < position:
            losses["mentions that overlap another"] += 1
            continue
        losses["concept ids, attributes and confidence"] += bool(
            each.mention.ids or each.attributes
        )
        losses["the gaps in discontinuous mentions"] += bool(each.mention.fragments)
        yield from ((token, "O") for token in WORD.findall(text[position:start]))
        for index, token in enumerate(WORD.findall(text[start:end])):
            yield token, f"{'I' if index else 'B'}-{' '.join(each.type.split())}"
        position = end
    yield from ((token, "O") for token in WORD.findall(text[position:]))
