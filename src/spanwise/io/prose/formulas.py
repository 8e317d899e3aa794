"""Write a formula on one line, whether it is in MathML, in Word's equation markup or in TeX."""

import re
from collections.abc import Iterable

from spanwise.io.prose.scripts import GAP, parenthesise, spell_subscript, spell_superscript
from spanwise.io.syntax.xml import Element, get_local_name

_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_COMPOUND = re.compile(r"\w[-+−/×·*^]\w|\w[⁰¹²³⁴-⁹]$")
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.S)


def tex_to_text(source: str) -> str:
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
            return _spell_fraction(above, below, has_bar)
        case "msup" | "mover", [base, above]:
            return _attach_scripts(base, "", above)
        case "msub" | "munder", [base, below]:
            return _attach_scripts(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _attach_scripts(base, below, above)
        case "mmultiscripts", [base, *scripts]:
            tags = [get_local_name(child) for child in element[1:]]
            split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            before, after = (
                _attach_scripts("", "".join(side[::2]), "".join(side[1::2]))
                for side in (scripts[split + 1 :], scripts[:split])
            )
            return GAP + before + base + after
        case "msqrt", _:
            return _spell_root("".join(parts), "")
        case "mroot", [base, degree]:
            return _spell_root(base, degree)
        case "mfenced", _:
            between = element.get("separators", ",").strip()[:1]
            return _enclose(element.get("open", "("), parts, between, element.get("close", ")"))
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


def omml_to_text(element: Element) -> str:
    """Write an equation of Word's, whose markup is called OMML."""
    name = get_local_name(element)

    def read_parts(tag: str) -> list[str]:
        return [omml_to_text(child) for child in element.iterfind(f"{{*}}{tag}")]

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
            return _spell_fraction(read_part("num"), read_part("den"), has_bar)
        case "sSup" | "sSub" | "sSubSup":
            return _attach_scripts(read_part("e"), read_part("sub"), read_part("sup"))
        case "sPre":
            return GAP + _attach_scripts("", read_part("sub"), read_part("sup")) + read_part("e")
        case "limLow":
            return _attach_scripts(read_part("e"), read_part("lim"), "")
        case "limUpp":
            return _attach_scripts(read_part("e"), "", read_part("lim"))
        case "nary":
            operator = _attach_scripts(read_setting("chr", "∫"), read_part("sub"), read_part("sup"))
            return operator + GAP + read_part("e")
        case "rad":
            return _spell_root(read_part("e"), read_part("deg"))
        case "func":
            return GAP + read_part("fName") + GAP + read_part("e")
        case "acc":
            accent = read_setting("chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
            return parenthesise(read_part("e")) + accent
        case "bar":
            return parenthesise(read_part("e")) + "\N{COMBINING OVERLINE}"
        case "d":
            between = read_setting("sepChr", "|")
            opening, closing = read_setting("begChr", "("), read_setting("endChr", ")")
            return _enclose(opening, read_parts("e"), between, closing)
        case "m" | "eqArr":
            return "; ".join(read_parts("mr") + read_parts("e"))
        case "mr":
            return " ".join(read_parts("e"))
    inner = "".join(map(omml_to_text, element))
    return GAP + inner + GAP if name == "oMath" else inner


def _spell_fraction(above: str, below: str, has_bar: bool) -> str:
    is_product = len(below := below.strip(GAP)) > 1 and below.isalpha()
    divisor = f"({below})" if is_product else parenthesise(below)
    return GAP + parenthesise(above) + ("/" if has_bar else ", ") + divisor + GAP


def _attach_scripts(base: str, below: str, above: str) -> str:
    bare = base.replace(GAP, "")
    if _COMPOUND.search(bare) and bare[-1] not in ")]}|":
        base = f"({base})"
    scripts = spell_subscript(below.strip(GAP)) + spell_superscript(above.strip(GAP))
    return base.rstrip(GAP) + scripts


def _spell_root(base: str, degree: str) -> str:
    return (GAP + spell_superscript(degree) if degree else "") + "√" + parenthesise(base) + GAP


def _enclose(opening: str, parts: Iterable[str], between: str, closing: str) -> str:
    return opening + f"{between} ".join(parts) + closing
