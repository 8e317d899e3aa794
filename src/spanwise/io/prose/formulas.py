"""Write a formula on one line, whether it is in MathML, in Word's equation markup or in TeX."""

import re
from collections.abc import Iterable

from spanwise.io.prose.scripts import (
    GAP,
    format_subscript_as_text,
    format_superscript_as_text,
    parenthesise_if_needed,
)
from spanwise.io.syntax.xml import Element, get_local_name

_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_COMPOUND = re.compile(r"\w[-+−/×·*^]\w|\w[⁰¹²³⁴-⁹]$")
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.S)


def strip_tex_formula_wrapper(source: str) -> str:
    """Return the TeX of a formula, without the dollar signs and the preamble around it."""
    body = _TEX_BODY.search(source)
    return GAP + (body[1] if body else source).strip().strip("$").strip() + GAP


def mathml_to_text(element: Element) -> str:
    parts = [mathml_to_text(child) for child in element]
    match get_local_name(element), parts:
        case "annotation" | "annotation-xml" | "mphantom" | "none", _:
            return ""
        case "mspace", _:
            return " "
        case "math", [_, *_]:
            return GAP + "".join(parts) + GAP
        case "mfrac", [above, below]:
            has_bar = not re.fullmatch(r"0[a-z]*", element.get("linethickness", ""))
            return _format_fraction_as_text(above, below, has_bar)
        case "msup" | "mover", [base, above]:
            return _append_sub_and_superscript(base, "", above)
        case "msub" | "munder", [base, below]:
            return _append_sub_and_superscript(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _append_sub_and_superscript(base, below, above)
        case "mmultiscripts", [base, *scripts]:
            tags = [get_local_name(child) for child in element[1:]]
            split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            before, after = (
                _append_sub_and_superscript("", "".join(side[::2]), "".join(side[1::2]))
                for side in (scripts[split + 1 :], scripts[:split])
            )
            return GAP + before + base + after
        case "msqrt", _:
            return _format_nth_root_as_text("".join(parts), "")
        case "mroot", [base, degree]:
            return _format_nth_root_as_text(base, degree)
        case "mfenced", _:
            between = element.get("separators", ",").strip()[:1]
            return _join_within_brackets(
                element.get("open", "("), parts, between, element.get("close", ")")
            )
        case "mtable", _:
            return "; ".join(parts)
        case "mtr" | "mlabeledtr", _:
            return " ".join(parts)
        case "mtext", _:
            return "".join(element.itertext())
        case _, []:
            word = _INVISIBLE_OPERATORS.sub(GAP, (element.text or "").strip())
            return GAP + word + GAP if len(word) > 1 and word.isalpha() else word
    return "".join(parts)


def word_equation_to_text(element: Element) -> str:
    """Convert a Word equation, in OMML markup, to one line of plain text."""
    name = get_local_name(element)

    def read_parts(tag: str) -> list[str]:
        return [word_equation_to_text(child) for child in element.iterfind(f"{{*}}{tag}")]

    def read_part(tag: str) -> str:
        return "".join(read_parts(tag))

    def read_setting(tag: str, default: str) -> str:
        option = element.find(f"{{*}}{name}Pr/{{*}}{tag}")
        return default if option is None else next(iter(option.attrib.values()), default)

    match name:
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "oMathPara":
            return "; ".join(read_parts("oMath"))
        case "f":
            has_bar = read_setting("type", "bar") != "noBar"
            return _format_fraction_as_text(read_part("num"), read_part("den"), has_bar)
        case "sSup" | "sSub" | "sSubSup":
            return _append_sub_and_superscript(read_part("e"), read_part("sub"), read_part("sup"))
        case "sPre":
            return (
                GAP
                + _append_sub_and_superscript("", read_part("sub"), read_part("sup"))
                + read_part("e")
            )
        case "limLow":
            return _append_sub_and_superscript(read_part("e"), read_part("lim"), "")
        case "limUpp":
            return _append_sub_and_superscript(read_part("e"), "", read_part("lim"))
        case "nary":
            operator = _append_sub_and_superscript(
                read_setting("chr", "∫"), read_part("sub"), read_part("sup")
            )
            return operator + GAP + read_part("e")
        case "rad":
            return _format_nth_root_as_text(read_part("e"), read_part("deg"))
        case "func":
            return GAP + read_part("fName") + GAP + read_part("e")
        case "acc":
            accent = read_setting("chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
            return parenthesise_if_needed(read_part("e")) + accent
        case "bar":
            return parenthesise_if_needed(read_part("e")) + "\N{COMBINING OVERLINE}"
        case "d":
            between = read_setting("sepChr", "|")
            opening, closing = read_setting("begChr", "("), read_setting("endChr", ")")
            return _join_within_brackets(opening, read_parts("e"), between, closing)
        case "m" | "eqArr":
            return "; ".join(read_parts("mr") + read_parts("e"))
        case "mr":
            return " ".join(read_parts("e"))
    inner = "".join(map(word_equation_to_text, element))
    return GAP + inner + GAP if name == "oMath" else inner


def _format_fraction_as_text(above: str, below: str, has_bar: bool) -> str:
    is_product = len(below := below.strip(GAP)) > 1 and below.isalpha()
    divisor = f"({below})" if is_product else parenthesise_if_needed(below)
    return GAP + parenthesise_if_needed(above) + ("/" if has_bar else ", ") + divisor + GAP


def _append_sub_and_superscript(base: str, below: str, above: str) -> str:
    bare = base.replace(GAP, "")
    if _COMPOUND.search(bare) and bare[-1] not in ")]}|":
        base = f"({base})"
    scripts = format_subscript_as_text(below.strip(GAP)) + format_superscript_as_text(
        above.strip(GAP)
    )
    return base.rstrip(GAP) + scripts


def _format_nth_root_as_text(base: str, degree: str) -> str:
    return (
        (GAP + format_superscript_as_text(degree) if degree else "")
        + "√"
        + parenthesise_if_needed(base)
        + GAP
    )


def _join_within_brackets(opening: str, parts: Iterable[str], between: str, closing: str) -> str:
    return opening + f"{between} ".join(parts) + closing
