"""Find a property of a Word run or paragraph, whether it is stated there or in a style."""

from spanwise.io.syntax.xml import Element, local_name

Properties = dict[str, str]
"""These map a name such as "vertAlign" to its value, and one such as "rFonts.ascii" to that."""

_OFF = ("0", "false", "off")
_LONGEST_CHAIN = 20


class WordStyles:
    def __init__(self, styles: Element | None) -> None:
        listed = [] if styles is None else styles.findall("{*}style")
        by_id = {attribute(style, "styleId"): style for style in listed}
        self._by_id = {name: _inherit(name, by_id) for name in by_id}

    def of_paragraph(self, paragraph: Element) -> Properties:
        own = _stated(paragraph.find("{*}pPr"))
        return self._by_id.get(own.get("pStyle", ""), {}) | own

    def of_run(self, run: Element, paragraph: Properties) -> Properties:
        own = _stated(run.find("{*}rPr"))
        return paragraph | self._by_id.get(own.get("rStyle", ""), {}) | own


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, _OFF[0]) not in _OFF


def attribute(element: Element | None, name: str) -> str:
    """Return an attribute in any namespace, since strict documents have another one."""
    items = () if element is None else element.attrib.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


def _inherit(name: str, by_id: dict[str, Element]) -> Properties:
    properties: Properties = {}
    for _ in range(_LONGEST_CHAIN):
        if not name or (style := by_id.get(name)) is None:
            break
        properties = _stated(style.find("{*}pPr")) | _stated(style.find("{*}rPr")) | properties
        name = attribute(style.find("{*}basedOn"), "val")
    return properties


def _stated(holder: Element | None) -> Properties:
    properties = {}
    for each in () if holder is None else holder:
        properties[name := local_name(each)] = attribute(each, "val") or "true"
        if name == "rFonts":
            fonts = {f"{name}.{kind}": attribute(each, kind) for kind in ("ascii", "hAnsi")}
            properties |= {kind: font for kind, font in fonts.items() if font}
    return properties
