"""Read the characters of fonts such as Symbol, in which the letter m is drawn as μ."""

import unicodedata
from html.entities import html5

_PRIVATE_PAGE = 0xF000
"""The offset in Unicode's private use area at which Word and PDF store a symbol font's codes."""
_FONTS = ("Symbol", "Wingdings", "Wingdings 2", "Wingdings 3", "Webdings")

UNREADABLE = "\N{REPLACEMENT CHARACTER}"


def decode_symbols(text: str, font: str) -> str:
    """Convert text in a font such as Symbol or Wingdings to the Unicode characters displayed.

    Text in an ordinary font is returned unchanged.
    """
    name = font.strip("'\" ").title()
    if name not in _FONTS and (name or text.isascii() or not any(map(is_private_use_symbol, text))):
        return text
    from mammoth.docx.dingbats import dingbats

    def decode(character: str) -> str:
        code = ord(character)
        # A private character whose font is not stated is nearly always one of Symbol's.
        key = (
            (name or "Symbol", code - _PRIVATE_PAGE)
            if is_private_use_symbol(character)
            else (name, code)
        )
        return chr(dingbats.get(key, code))

    return "".join(map(decode, text))


def alt_text_to_character(description: str) -> str | None:
    """Return the character that an image stands for, from alt text like "μ", "mu" or "[mu]"."""
    name = description.strip(" []{}&;")
    if len(name) == 1:
        return name
    character = html5.get(f"{name};", " ")[0]
    return character if unicodedata.category(character) in ("Ll", "Lu", "Sm") else None


def is_private_use_symbol(character: str) -> bool:
    return _PRIVATE_PAGE <= ord(character) <= _PRIVATE_PAGE + 0xFF
