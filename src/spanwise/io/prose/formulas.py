"""Write a formula on one line, whether it is in MathML, in Word's equation markup or in TeX."""

import re
from collections.abc import Iterable

from spanwise.io.prose.scripts import GAP, grouped, subscript, superscript
from spanwise.io.syntax.xml import Element, local_name

_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_COMPOUND = re.compile(r"\w[-+−/×·*^]\w|\w[⁰¹²³⁴-⁹]$")
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.S)


def tex_to_text(source: str) -> str:
    """Return the TeX of a formula, without the dollar signs and the preamble around it."""
    body = _TEX_BODY.search(source)
    return GAP + (body[1] if body else source).strip().strip("$").strip() + GAP


def mathml_to_text(element: Element) -> str:
    parts = [mathml_to_text(child) for child in element]
    match local_name(element), parts:
        case "annotation" | "annotation-xml" | "mphantom" | "none", _:
            return ""
        case "mspace", _:
            return " "
        case "math", [_, *_]:
            return GAP + "".join(parts) + GAP
        case "mfrac", [above, below]:
            has_bar = not re.fullmatch(r"0[a-z]*", element.get("linethickness", ""))
            return _fraction(above, below, has_bar)
        case "msup" | "mover", [base, above]:
            return _with_scripts(base, "", above)
        case "msub" | "munder", [base, below]:
            return _with_scripts(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _with_scripts(base, below, above)
        case "mmultiscripts", [base, *scripts]:
            tags = [local_name(child) for child in element[1:]]
            split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            before, after = (
                _with_scripts("", "".join(side[::2]), "".join(side[1::2]))
                for side in (scripts[split + 1 :], scripts[:split])
            )
            return GAP + before + base + after
        case "msqrt", _:
            return _root("".join(parts), "")
        case "mroot", [base, degree]:
            return _root(base, degree)
        case "mfenced", _:
            between = element.get("separators", ",").strip()[:1]
            return _fenced(element.get("open", "("), parts, between, element.get("close", ")"))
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
    name = local_name(element)

    def parts(tag: str) -> list[str]:
        return [omml_to_text(child) for child in element.iterfind(f"{{*}}{tag}")]

    def part(tag: str) -> str:
        return "".join(parts(tag))

    def setting(tag: str, default: str) -> str:
        found = element.find(f"{{*}}{name}Pr/{{*}}{tag}")
        return default if found is None else next(iter(found.attrib.values()), default)

    match name:
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "oMathPara":
            return "; ".join(parts("oMath"))
        case "f":
            return _fraction(part("num"), part("den"), setting("type", "bar") != "noBar")
        case "sSup" | "sSub" | "sSubSup":
            return _with_scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return GAP + _with_scripts("", part("sub"), part("sup")) + part("e")
        case "limLow":
            return _with_scripts(part("e"), part("lim"), "")
        case "limUpp":
            return _with_scripts(part("e"), "", part("lim"))
        case "nary":
            return _with_scripts(setting("chr", "∫"), part("sub"), part("sup")) + GAP + part("e")
        case "rad":
            return _root(part("e"), part("deg"))
        case "func":
            return GAP + part("fName") + GAP + part("e")
        case "acc":
            return grouped(part("e")) + setting("chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
        case "bar":
            return grouped(part("e")) + "\N{COMBINING OVERLINE}"
        case "d":
            between = setting("sepChr", "|")
            return _fenced(setting("begChr", "("), parts("e"), between, setting("endChr", ")"))
        case "m" | "eqArr":
            return "; ".join(parts("mr") + parts("e"))
        case "mr":
            return " ".join(parts("e"))
    inner = "".join(map(omml_to_text, element))
    return GAP + inner + GAP if name == "oMath" else inner


def _fraction(above: str, below: str, has_bar: bool) -> str:
    is_product = len(below := below.strip(GAP)) > 1 and below.isalpha()
    divisor = f"({below})" if is_product else grouped(below)
    return GAP + grouped(above) + ("/" if has_bar else ", ") + divisor + GAP


def _with_scripts(base: str, below: str, above: str) -> str:
    bare = base.replace(GAP, "")
    if _COMPOUND.search(bare) and bare[-1] not in ")]}|":
        base = f"({base})"
    return base.rstrip(GAP) + subscript(below.strip(GAP)) + superscript(above.strip(GAP))


def _root(base: str, degree: str) -> str:
    return (GAP + superscript(degree) if degree else "") + "√" + grouped(base) + GAP


def _fenced(opening: str, parts: Iterable[str], between: str, closing: str) -> str:
    return opening + f"{between} ".join(parts) + closing
