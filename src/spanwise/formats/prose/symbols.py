"""Read the characters of fonts such as Symbol, in which the letter m is drawn as μ."""

_PRIVATE_PAGE = 0xF000
"""Word and PDF often store such a character at this offset, in Unicode's private use area."""
_FONTS = ("Symbol", "Wingdings", "Wingdings 2", "Wingdings 3", "Webdings")

UNREADABLE = "\N{REPLACEMENT CHARACTER}"


def as_drawn(text: str, font: str) -> str:
    """Return the characters that `font` draws for `text`. Most fonts draw what the text says."""
    if (name := font.strip("'\" ").title()) not in _FONTS:
        return text
    from mammoth.docx.dingbats import dingbats

    codes = (ord(each) - _PRIVATE_PAGE * is_private(each) for each in text)
    return "".join(
        chr(dingbats.get((name, code), ord(each))) for code, each in zip(codes, text, strict=True)
    )


def is_private(character: str) -> bool:
    return _PRIVATE_PAGE <= ord(character) <= _PRIVATE_PAGE + 0xFF
